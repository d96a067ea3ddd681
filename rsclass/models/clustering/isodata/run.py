"""ISODATA's iterations: Tou and Gonzalez's steps, held to a range and made to end."""

from dataclasses import dataclass

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.models.clustering import starts
from rsclass.models.clustering.isodata.partition import Partition, cheapest_pairs, disjoint, gaps_between
from rsclass.models.clustering.isodata.range import ClusterRange
from rsclass.models.clustering.isodata.relocation import relocate
from rsclass.models.clustering.sweeps import Sweep

_QUIET_ITERATIONS = 2
"""Odd and even iterations follow different rules, so one of each must change nothing."""
_MOST_REPEATS = 3
"""Splitting ends once it has come back this often to a number of clusters that it had reached before."""
_MOST_REFILLS = 8
"""After making up for discards this often, a run gives up either its least size or its least number."""


@frozen(kw_only=True)
class Rules:
    """The settings of `Isodata` with every default filled in. `min_size` is in pixels."""

    count: ClusterRange
    min_size: float
    size_outranks_range: bool
    """Whether to go below `count.fewest` rather than keep a cluster below `min_size`."""
    max_std: float
    min_distance: float
    max_merges: int
    split_factor: float
    change_threshold: float
    max_iter: int
    seed: int


@dataclass
class Iteration:
    """What one iteration did."""

    number: int
    clusters: int = 0
    """How many it ended with."""
    discarded: int = 0
    refilled: int = 0
    """Clusters added because discards had left fewer than the range allows."""
    split: int = 0
    merged: int = 0
    relocated: int = 0
    changed_share: float | None = None
    """The share of pixels that changed cluster; None where the clusters are not those of the iteration before."""


class Run:
    """One run, from the starting `centres`. `pixels` is a sample of what `sweep` covers.

    It cannot cycle. Splits and refills are limited, so the number of clusters at last only falls, and
    relocation comes at most once after each change in that number. What remains is k-means, which converges.
    """

    def __init__(self, rules: Rules, pixels: np.ndarray, sweep: Sweep, centres: np.ndarray) -> None:
        self.rules = rules
        self.pixels = pixels
        self.sweep = sweep
        self.centres = centres
        self.iterations: list[Iteration] = []
        self.converged = False
        self.undersized = 0
        """How many clusters below `min_size` the last iteration kept for the range's sake."""
        self.too_wide = 0
        """How many clusters were wider than `max_std` when the run converged."""
        self.too_close = False
        """Whether a merge was still due when the run converged."""
        self._earlier: np.ndarray | None = None
        self._counts_after_splits: list[int] = []
        self._refills = 0
        self._quiet = 0
        self._may_relocate = True

    @property
    def splitting_ended(self) -> bool:
        """Whether splits were undone so often that no more are made."""
        repeats = len(self._counts_after_splits) - len(set(self._counts_after_splits))
        return repeats >= _MOST_REPEATS

    @property
    def _refills_failed(self) -> bool:
        return self._refills >= _MOST_REFILLS

    def finish(self) -> None:
        """Iterate until the run converges or reaches `max_iter`."""
        while not self.converged and len(self.iterations) < self.rules.max_iter:
            record = Iteration(number=len(self.iterations) + 1)
            self._iterate(record)
            record.clusters = len(self.centres)
            self.iterations.append(record)

    def _iterate(self, record: Iteration) -> None:
        partition = self._assign(record)
        record.changed_share = partition.changed_share
        self.centres = partition.means
        self._earlier = partition.centres
        last = record.number == self.rules.max_iter

        proposed = self._split_or_merged(partition, record.number)
        if len(proposed) != len(partition):
            if not last:  # no iteration would follow to fit the new centres
                self._change_count(proposed, record)
            return

        still = record.changed_share is not None and record.changed_share <= self.rules.change_threshold
        self._quiet = self._quiet + 1 if still else 0
        if self._quiet >= _QUIET_ITERATIONS:
            self._relocate_or_converge(partition, record, last)

    def _relocate_or_converge(self, partition: Partition, record: Iteration, last: bool) -> None:
        too_wide = int((partition.widths > self.rules.max_std).sum())
        too_close = len(self._pairs_to_merge(partition)) > 0
        if (too_wide or too_close) and self._may_relocate and not last:
            self._relocate(partition, record)
        if record.relocated:
            return
        self.centres = partition.centres  # unlike the means, these have passed the test of size
        self.too_wide = too_wide
        self.too_close = too_close
        self.converged = True

    def _assign(self, record: Iteration) -> Partition:
        """Steps 2 and 3: group the pixels, discard small clusters, and make up any shortfall from the range."""
        partition = Partition(self.sweep, self.centres, self._earlier)
        while True:
            kept = self._worth_keeping(partition)
            range_yields = self._refills_failed and self.rules.size_outranks_range
            if not kept.all():
                centres = partition.centres[kept]
                record.discarded += len(partition) - len(centres)
            elif len(partition) < self.rules.count.fewest and not range_yields:
                centres = self._refilled(partition)
                record.refilled += len(centres) - len(partition)
                self._refills += 1
            else:
                self.undersized = int((partition.sizes < self.rules.min_size).sum())
                return partition
            self._may_relocate = True
            partition = Partition(self.sweep, centres)

    def _worth_keeping(self, partition: Partition) -> np.ndarray:
        kept = partition.sizes >= self.rules.min_size
        largest_first = np.argsort(-partition.sizes, kind="stable")
        if self._refills_failed and not self.rules.size_outranks_range:
            kept[largest_first[: self.rules.count.fewest]] = True
        elif not kept.any():  # drop only the smallest, as its pixels may make the others large enough
            kept[largest_first[:-1]] = True
        return kept & (partition.sizes > 0)

    def _refilled(self, partition: Partition) -> np.ndarray:
        """More centres, toward the fewest allowed, from splitting the largest clusters."""
        fewest = self.rules.count.fewest
        if self._refills_failed:  # a centre placed on a pixel cannot come out empty
            return starts.farthest(self.pixels, partition.centres, fewest)
        largest_first = np.argsort(-partition.sizes, kind="stable")
        splittable = largest_first[partition.widths[largest_first] > 0]
        return partition.split(splittable[: fewest - len(partition)], self.rules.split_factor)

    def _split_or_merged(self, partition: Partition, number: int) -> np.ndarray:
        """Steps 7 to 13: the centres after the splits of iteration `number` or, if it has none, its merges."""
        few = len(partition) <= self.rules.count.target / 2
        room = self.rules.count.most - len(partition)
        if (few or number % 2 == 1) and room > 0 and not self.splitting_ended:
            wanted = partition.widths > self.rules.max_std
            if not few:
                wanted &= partition.mean_distances > np.average(partition.mean_distances, weights=partition.sizes)
                wanted &= partition.sizes > 2 * (self.rules.min_size + 1)
            if wanted.any():
                return partition.split(partition.worst(wanted, room), self.rules.split_factor)
        spare = len(partition) - self.rules.count.fewest
        return partition.merged(disjoint(self._pairs_to_merge(partition), spare))

    def _pairs_to_merge(self, partition: Partition) -> np.ndarray:
        gaps = gaps_between(partition.means)
        gaps[gaps >= self.rules.min_distance] = np.inf
        return cheapest_pairs(gaps)[: self.rules.max_merges]

    def _change_count(self, centres: np.ndarray, record: Iteration) -> None:
        if len(centres) > len(self.centres):
            record.split = len(centres) - len(self.centres)
            self._counts_after_splits.append(len(centres))
        else:
            record.merged = len(self.centres) - len(centres)
        self.centres = centres
        self._earlier = None
        self._may_relocate = True

    def _relocate(self, partition: Partition, record: Iteration) -> None:
        """Where the thresholds cannot all be met, they settle only the count, and squared error places the centres."""
        least_share = self.rules.min_size / partition.sizes.sum()
        found = relocate(self.pixels, self.centres, self.rules.seed, least_share)
        self._may_relocate = False
        if found.moves:
            record.relocated = found.moves
            self.centres = found.centres
            self._earlier = None
