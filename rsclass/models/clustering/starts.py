"""Starting centres for clustering. Pixels are `(bands, pixels)` arrays, and centres `(centres, bands)`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import Enum
from typing import TypeAlias

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import require, unknown
from rsclass.base.frozen import frozen
from rsclass.base.sources import PathLike
from rsclass.kernels.spectral import Components
from rsclass.models.clustering.sweeps import Sweep

Init: TypeAlias = PathLike | np.ndarray | Sequence[Sequence[float]]
"""A start's name, or centres. `cluster` also reads them from a file."""

TIE = 1e-6
"""Errors or squared distances that differ by less than this share are equal, so that the units choose nothing."""


class Start(Enum):
    """The starts that have a name."""

    KMEANS_PLUS_PLUS = "kmeans++"
    MAX_MIN = "maxmin"
    ENVI = "envi"

    @classmethod
    def of(cls, init: Init) -> Start | None:
        """The start that a setting names, or None if it gives centres."""
        if not isinstance(init, str):
            return None
        try:
            return cls(init.lower().replace("-", ""))
        except ValueError:
            raise unknown("start", init, [start.value for start in cls]) from None


@frozen(eq=False)
class Draw:
    """A pixel that is to become a centre."""

    pixel: int
    squared_distances: np.ndarray
    """Those of every pixel from the nearest centre, once this one is added."""


def given(init: Init, bands: int) -> np.ndarray:
    """Check the user's own centres."""
    try:
        centres = np.asarray(init, float)
    except (TypeError, ValueError):
        centres = np.zeros(0)
    require(
        centres.shape[1:] == (bands,) and np.isfinite(centres).all(),
        f"Starting centres need a row each, with a number for each of the {bands} bands.",
    )
    require(0 < len(centres) <= limits.CLASSES, f"Give from 1 to {limits.CLASSES} starting centres.")
    return centres


def squared_distances(pixels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each pixel's squared distance from the nearest centre."""
    nearest = np.full(pixels.shape[1], np.inf)
    for centre in centres:
        np.minimum(nearest, _squared_distances_from(centre, pixels), out=nearest)
    return nearest


def best_draw(pixels: np.ndarray, nearest: np.ndarray, draws: int, random: np.random.Generator) -> Draw:
    """The most helpful of some pixels drawn in proportion to `nearest`, their squared distances from the centres."""
    running = np.cumsum(nearest)
    total = running[-1]
    candidates = np.searchsorted(running, random.random(draws) * total, side="right")
    options = np.minimum(Components(pixels[:, candidates].T).costs(pixels), nearest)
    best = options.sum(axis=1).argmin()
    return Draw(int(candidates[best]), options[best])


def kmeans_plus_plus(pixels: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Start at a random pixel, and go on with the best of a few draws each time."""
    first = int(random.integers(pixels.shape[1]))
    chosen = [first]
    nearest = _squared_distances_from(pixels[:, first], pixels)
    draws = 2 + int(math.log(count))
    while len(chosen) < count:
        _require_another_spectrum(nearest, len(chosen), count)
        draw = best_draw(pixels, nearest, draws, random)
        chosen.append(draw.pixel)
        nearest = draw.squared_distances
    return pixels[:, chosen].T.astype(float)


def farthest(pixels: np.ndarray, centres: np.ndarray, count: int) -> np.ndarray:
    """Add the pixel farthest from every centre, again and again, until there are `count` centres."""
    nearest = squared_distances(pixels, centres)
    while len(centres) < count:
        _require_another_spectrum(nearest, len(centres), count)
        as_far_as_any = nearest >= nearest.max() * (1 - TIE)
        centre = pixels[:, as_far_as_any.argmax()]
        centres = np.vstack([centres, centre])
        np.minimum(nearest, _squared_distances_from(centre, pixels), out=nearest)
    return centres


def max_min(pixels: np.ndarray, count: int) -> np.ndarray:
    """Start at the first pixel, and go on by the max-min distance rule."""
    first = pixels[:, :1].T.astype(float)
    return farthest(pixels, first, count)


def along_diagonal(sweep: Sweep, count: int) -> np.ndarray:
    """ENVI's start: centres evenly spaced from mean - sd to mean + sd."""
    counts, totals, squares = sweep(_moments)
    mean = totals / counts
    variance = (squares / counts - mean**2).clip(0)
    steps = np.linspace(-1, 1, count) if count > 1 else np.zeros(1)
    return mean + steps[:, None] * np.sqrt(variance)


def _moments(pixels: np.ndarray) -> np.ndarray:
    counts = [band.size for band in pixels]
    totals = [band.sum(dtype=float) for band in pixels]
    squares = [np.square(band, dtype=float).sum() for band in pixels]
    return np.array([counts, totals, squares])


def _squared_distances_from(centre: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return Components(centre[None]).costs(pixels).ravel()


def _require_another_spectrum(nearest: np.ndarray, found: int, wanted: int) -> None:
    require(
        nearest.any(),
        f"The pixels hold only {found} distinct spectra, too few for {wanted} clusters. "
        "Ask for fewer with `n_clusters=`.",
    )
