"""Moving centres from where they are least needed to where they are most, while their number stays the same.

Lloyd's iterations move a centre only among its neighbours, so they cannot mend a poor share-out of centres.
The search here follows the idea of Fritzke's "breathing k-means": add a few centres, then take as many away.
"""

from typing import NamedTuple

import numpy as np

from rsclass.classifiers.clustering import Sweep
from rsclass.classifiers.isodata_partition import Partition, cheapest_pairs, disjoint, gaps_between

_CLUSTERS_PER_MOVE = 5
"""The first trial moves one centre in this many."""
_LEAST_GAIN = 2e-3
"""A trial, or a step of Lloyd's within one, is worthwhile if it lowers the squared error by this share."""
_MOST_TRIALS = 50
_SPLIT_FACTOR = 0.8
"""The halves of a Gaussian have their means this many deviations from its own."""


class Relocation(NamedTuple):
    centres: np.ndarray
    moves: int


def _is_better(new: Partition, old: Partition) -> bool:
    return new.squared_error < (1 - _LEAST_GAIN) * old.squared_error


def _settled(sweep: Sweep, centres: np.ndarray) -> Partition:
    """Run Lloyd's iterations while they are worthwhile."""
    partition = Partition(sweep, centres)
    while True:
        following = Partition(sweep, partition.means)
        if not _is_better(following, partition):
            return following
        partition = following


def _merge_costs(partition: Partition) -> np.ndarray:
    """What merging each pair of clusters adds to the squared error, by Ward's formula."""
    sizes = np.maximum(partition.sizes, 1e-12)
    return np.outer(sizes, sizes) / np.add.outer(sizes, sizes) * gaps_between(partition.means) ** 2


def _trial(partition: Partition, chosen: np.ndarray) -> Partition:
    """Split the chosen clusters, then merge as many pairs, the cheapest first."""
    grown = _settled(partition.sweep, partition.split(chosen, _SPLIT_FACTOR))
    pairs = disjoint(cheapest_pairs(_merge_costs(grown)), len(chosen))
    return _settled(partition.sweep, grown.merged(pairs))


def relocate(sweep: Sweep, centres: np.ndarray, least_share: float = 0.0) -> Relocation:
    """As many centres with less squared error, and the number of moves that led to them.

    Each trial that fails makes the next one smaller. No move leaves a cluster empty, or with less than
    `least_share` of the pixels. If no move helps, `centres` come back as they are.
    """
    best = _settled(sweep, centres)
    least_size = max(1.0, least_share * best.sizes.sum())
    batch = 1 + len(centres) // _CLUSTERS_PER_MOVE
    moves = 0
    for _ in range(_MOST_TRIALS):
        chosen = best.worst(best.sizes >= 2 * least_size, batch)
        if len(chosen) == 0:
            break
        trial = _trial(best, chosen)
        if _is_better(trial, best) and trial.sizes.min() >= least_size:
            best = trial
            moves += len(chosen)
        else:
            batch = 2 * len(chosen) // 3
    return Relocation(centres=best.means if moves else centres, moves=moves)
