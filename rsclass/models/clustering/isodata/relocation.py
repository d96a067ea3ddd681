"""Moving centres from where they are least needed to where they are most, while their number stays the same.

Lloyd's iterations move a centre only among its neighbours, so they cannot mend a poor share-out of centres.
The search here follows the idea of Fritzke's "breathing k-means": add a few centres, then take as many away.
"""

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.models.blocks import thinned
from rsclass.models.clustering import hierarchy, starts
from rsclass.models.clustering.isodata.partition import Partition, cheapest_pairs, disjoint, gaps_between
from rsclass.models.clustering.sweeps import Sweep, sweep_over

_MOST_PIXELS = 200_000
"""The search takes hundreds of passes, so it thins a larger array to this many pixels."""
_CLUSTERS_PER_MOVE = 5
"""The first trial moves one centre in this many."""
_LEAST_GAIN = 2e-3
"""A trial, or a step of Lloyd's within one, is worthwhile if it lowers the squared error by this share."""
_MOST_TRIALS = 60
_PATIENCE = 8
"""The search ends when this many trials fail one after another."""
_CANDIDATES = 12
"""A drawn centre is the best of this many pixels."""
_SPLIT_FACTOR = 0.8
"""The halves of a Gaussian have their means this many deviations from its own."""


@frozen(eq=False)
class Relocation:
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
    sizes = np.maximum(partition.sizes, hierarchy.LEAST_SIZE)
    return np.outer(sizes, sizes) / np.add.outer(sizes, sizes) * gaps_between(partition.means) ** 2


def _with_splits(partition: Partition, count: int, least_size: float) -> np.ndarray:
    """Up to `count` more centres, from splitting the clusters that hold most error."""
    return partition.split(partition.worst(partition.sizes >= 2 * least_size, count), _SPLIT_FACTOR)


def _with_draws(pixels: np.ndarray, centres: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Up to `count` more centres, drawn as by k-means++. They find small, distant groups, which a split misses."""
    nearest = starts.squared_distances(pixels, centres)
    for _ in range(count):
        if not nearest.any():
            break
        draw = starts.best_draw(pixels, nearest, _CANDIDATES, random)
        centres = np.vstack([centres, pixels[:, draw.pixel]])
        nearest = draw.squared_distances
    return centres


def _shrunk(sweep: Sweep, centres: np.ndarray, count: int) -> Partition:
    """Let `centres` settle, then merge the cheapest pairs so that `count` remain."""
    grown = _settled(sweep, centres)
    pairs = disjoint(cheapest_pairs(_merge_costs(grown)), len(grown) - count)
    return _settled(sweep, grown.merged(pairs))


def relocate(pixels: np.ndarray, centres: np.ndarray, seed: int, least_share: float = 0.0) -> Relocation:
    """As many centres with less squared error on `(bands, pixels)` values, and the number of moves that led there.

    Trials add centres by splits and by draws in turn. Each that fails makes the next one smaller. No move leaves a
    cluster empty, or with less than `least_share` of the pixels. If no move helps, `centres` come back as they are.
    """
    sample = thinned(pixels, _MOST_PIXELS, seed)
    sweep = sweep_over(sample)
    random = np.random.default_rng(seed)
    best = _settled(sweep, centres)
    least_size = max(1.0, least_share * sample.shape[1])
    batch = 1 + len(centres) // _CLUSTERS_PER_MOVE
    moves = 0
    failures = 0
    for number in range(_MOST_TRIALS):
        if number % 2 == 0:
            more = _with_splits(best, batch, least_size)
        else:
            more = _with_draws(sample, best.means, batch, random)
        added = len(more) - len(centres)
        trial = _shrunk(sweep, more, len(centres))
        if added and _is_better(trial, best) and trial.sizes.min() >= least_size:
            best = trial
            moves += added
            failures = 0
            continue
        failures += 1
        if failures == _PATIENCE:
            break
        batch = max(1, 3 * batch // 4)
    if not moves:
        return Relocation(centres, moves=0)
    return Relocation(best.means, moves)
