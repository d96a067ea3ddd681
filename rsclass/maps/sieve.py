"""The sieve: small regions join their surroundings."""

import numpy as np

from rsclass.kernels.spatial import regions

_SETTLED, _SMALL, _UNKNOWN, _NODATA = range(4)


def _borders(region: np.ndarray, small: np.ndarray, diagonal: bool) -> tuple[np.ndarray, np.ndarray]:
    """A small region and its neighbour, once for each pixel edge between them."""
    height, width = region.shape
    flat, at = region.ravel(), np.flatnonzero(small.take(region))
    rows, cols = np.divmod(at, width)
    at = at[(rows > 0) & (rows < height - 1) & (cols > 0) & (cols < width - 1)]
    steps = [-1, 1, -width, width] + [-width - 1, -width + 1, width - 1, width + 1] * diagonal
    own = flat[at]
    pairs = [
        (own[differs], other[differs]) for step in steps for other in [flat[at + step]] for differs in [other != own]
    ]
    return np.concatenate([a for a, _ in pairs]), np.concatenate([b for _, b in pairs])


def sieve(index: np.ndarray, size: int, nodata: int, diagonal: bool) -> np.ndarray:
    """Give each region under `size` pixels the class that it shares most border with, among large regions.

    Regions that touch only small ones follow in later rounds, and islands in nodata stay. `index` holds whole
    numbers up to `nodata`. Pixels that depend on what lies beyond the array get `nodata + 1`.
    """
    region, value, sizes = regions(index, diagonal)
    state = np.where(sizes < size, _SMALL, _SETTLED).astype(np.uint8)
    edge = np.concatenate([region[0], region[-1], region[:, 0], region[:, -1]])
    state[edge[state[edge] == _SMALL]] = _UNKNOWN
    state[value == nodata] = _NODATA
    small, neighbour = _borders(region, state == _SMALL, diagonal)
    classes = int(value.max()) + 1
    while len(small):
        beside = state[neighbour]
        state[small[beside == _UNKNOWN]] = _UNKNOWN
        voting = (beside == _SETTLED) & (state[small] == _SMALL)
        pairs, votes = np.unique(
            small[voting].astype(np.int64) * classes + value[neighbour[voting]], return_counts=True
        )
        who, what = np.divmod(pairs, classes)
        score = np.zeros(len(sizes), np.int64)
        np.maximum.at(score, who, votes * classes + classes - 1 - what)  # a tie goes to the lowest class
        value[who], state[who] = classes - 1 - score[who] % classes, _SETTLED
        waiting = state[small] == _SMALL
        if waiting.all():
            break
        small, neighbour = small[waiting], neighbour[waiting]
    return np.where(state == _UNKNOWN, nodata + 1, value).take(region)
