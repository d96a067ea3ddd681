"""How many clusters ISODATA aims for, and the range that it keeps to."""

import math

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import require
from rsclass.base.frozen import frozen

_FIRST_LOOK = 4096


@frozen
class ClusterRange:
    fewest: int
    target: int
    """The textbook's K."""
    most: int


def count_spectra(pixels: np.ndarray) -> int:
    """The number of distinct spectra in `(bands, pixels)` values, or the limit on classes if that is less."""
    stride = 1 + pixels.shape[1] // _FIRST_LOOK
    count = np.unique(pixels[:, ::stride], axis=1).shape[1]
    if count < limits.CLASSES and stride > 1:
        count = np.unique(pixels, axis=1).shape[1]
    return min(count, limits.CLASSES)


def choose_range(
    *,
    n_clusters: int,
    min_clusters: int | None,
    max_clusters: int | None,
    given_centres: int | None,
    spectra: int,
    room: int,
) -> ClusterRange:
    """Check the limits that the user gave, and fill in the others: half of K, and twice K.

    K moves to the nearest number that the limits and the count of distinct `spectra` allow. `room` is how many
    clusters of the least size the pixels could fill. A limit that is filled in yields to `room`, and to the number
    of `given_centres`.
    """
    lowest = _checked("`min_clusters=`", min_clusters, default=1)
    highest = _checked("`max_clusters=`", max_clusters, default=limits.CLASSES)
    require(lowest <= highest, f"`min_clusters=` ({lowest}) is above `max_clusters=` ({highest}).")
    require(
        lowest <= spectra,
        f"The pixels hold only {spectra} distinct spectra, too few for {lowest} clusters. Lower `min_clusters=`.",
    )
    require(
        lowest <= room,
        f"There are too few pixels for {lowest} clusters of that size. Lower `min_size=` or `min_clusters=`.",
    )
    target = min(max(n_clusters, lowest), highest, spectra)
    fewest = min(math.ceil(target / 2), max(1, room // 2))  # clusters are never of one size, so leave slack
    most = min(2 * target, limits.CLASSES)
    if given_centres is not None:
        require(
            given_centres >= lowest,
            f"`min_clusters=` is {lowest}, but the starting centres number {given_centres}. Lower it, or give more.",
        )
        require(
            given_centres <= highest,
            f"`max_clusters=` is {highest}, but there are {given_centres} starting centres. Raise it, or give fewer.",
        )
        fewest = min(fewest, given_centres)
        most = max(most, given_centres)
    return ClusterRange(
        fewest=fewest if min_clusters is None else lowest,
        target=target,
        most=most if max_clusters is None else highest,
    )


def _checked(option: str, value: int | None, default: int) -> int:
    if value is None:
        return default
    require(
        value in range(1, limits.CLASSES + 1), f"{option} takes a whole number from 1 to {limits.CLASSES}, not {value}."
    )
    return int(value)
