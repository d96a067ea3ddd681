"""The sieve: small regions join their surroundings."""

from __future__ import annotations

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.kernels.spatial import Regions, regions

# The state of a region. These are plain numbers, as NumPy would widen a whole array to compare it with an enum.
_SETTLED = 0
_SMALL = 1
_UNKNOWN = 2
_NODATA = 3


@frozen
class _Borders:
    """A small region and its neighbour, once for each pair of their pixels that touch."""

    small: np.ndarray
    neighbours: np.ndarray

    def __len__(self) -> int:
        return len(self.small)

    def where(self, chosen: np.ndarray) -> _Borders:
        return _Borders(self.small[chosen], self.neighbours[chosen])


def _first_states(found: Regions, is_small: np.ndarray, nodata: int) -> np.ndarray:
    """A small region at the array's edge is unknown, since it may go on beyond."""
    states = np.where(is_small, _SMALL, _SETTLED).astype(np.uint8)
    numbers = found.numbers
    at_edge = np.concatenate([numbers[0], numbers[-1], numbers[:, 0], numbers[:, -1]])
    states[at_edge[states[at_edge] == _SMALL]] = _UNKNOWN
    states[found.values == nodata] = _NODATA
    return states


def _borders(numbers: np.ndarray, is_small: np.ndarray, diagonal: bool) -> _Borders:
    """The borders of the regions flagged in `is_small`, none of which touches the array's edge."""
    width = numbers.shape[1]
    steps = [-1, 1, -width, width]
    if diagonal:
        steps += [-width - 1, -width + 1, width - 1, width + 1]
    places = np.flatnonzero(is_small.take(numbers))
    own = numbers.take(places)
    small = []
    neighbours = []
    for step in steps:
        other = numbers.take(places + step)
        differs = other != own
        small.append(own[differs])
        neighbours.append(other[differs])
    return _Borders(np.concatenate(small), np.concatenate(neighbours))


def _hold_vote(votes: _Borders, positions: np.ndarray, classes: int) -> None:
    """Change each small region's entry in `positions` to the commonest among its neighbours, the lowest on a tie."""
    ballots = votes.small.astype(np.int64) * classes + positions[votes.neighbours]
    pairs, counts = np.unique(ballots, return_counts=True)
    small, candidates = np.divmod(pairs, classes)
    scores = counts * classes - candidates
    best = np.zeros(len(positions), np.int64)
    np.maximum.at(best, small, scores)
    positions[small] = -best[small] % classes


def sieve(
    positions: np.ndarray, size: float, nodata: int, diagonal: bool, areas: np.ndarray | None = None
) -> np.ndarray:
    """Give each region under `size` pixels the class that it shares most border with, among large regions.

    Regions that touch only small ones follow in later rounds, and islands in nodata stay. `positions` holds whole
    numbers up to `nodata`. Pixels that depend on what lies beyond the array get `nodata + 1`. With the pixels' `areas`,
    `size` is an area too.
    """
    found = regions(positions, diagonal=diagonal)
    sizes = found.sizes if areas is None else np.bincount(found.numbers.ravel(), areas.ravel())
    states = _first_states(found, sizes < size, nodata)
    region_positions = found.values.copy()
    borders = _borders(found.numbers, states == _SMALL, diagonal)
    while len(borders):
        beside = states[borders.neighbours]
        states[borders.small[beside == _UNKNOWN]] = _UNKNOWN
        votes = borders.where((beside == _SETTLED) & (states[borders.small] == _SMALL))
        _hold_vote(votes, region_positions, classes=nodata)
        states[votes.small] = _SETTLED
        waiting = states[borders.small] == _SMALL
        if waiting.all():
            break
        borders = borders.where(waiting)
    region_positions[states == _UNKNOWN] = nodata + 1
    return region_positions.take(found.numbers)
