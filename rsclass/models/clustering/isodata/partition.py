"""Pixels grouped by their nearest centre, and the centres that splitting or merging the groups gives."""

from functools import cached_property, partial

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.kernels.spectral import Components
from rsclass.kernels.sums import ClusterSums, ScatterSums, cluster_sums, scatter_sums
from rsclass.models.clustering.sweeps import Sweep, sum_clusters

_ROUNDING = 1e-10
"""A deviation below this share of its mean comes from rounding: the cluster's pixels are equal in that band."""


def _sums_and_arrivals(pixels: np.ndarray, centres: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """One pass of k-means that also follows the pixels. `_SumsAndArrivals` names the parts."""
    now = Components(centres).nearest(pixels)
    before = Components(earlier).nearest(pixels)
    arrivals = np.bincount(now[now != before], minlength=len(centres))
    return np.column_stack([cluster_sums(pixels, centres), arrivals])


@frozen
class _SumsAndArrivals:
    array: np.ndarray

    @property
    def sums(self) -> ClusterSums:
        return ClusterSums(self.array[:, :-1])

    @property
    def arrivals(self) -> float:
        """How many pixels the earlier centres put in another cluster."""
        return float(self.array[:, -1].sum())


def gaps_between(centres: np.ndarray) -> np.ndarray:
    """The distance between each two centres, above the diagonal of a matrix that is infinite elsewhere."""
    gaps = np.full((len(centres), len(centres)), np.inf)
    for row, centre in enumerate(centres):
        gaps[row, row + 1 :] = np.linalg.norm(centres[row + 1 :] - centre, axis=1)
    return gaps


def cheapest_pairs(costs: np.ndarray) -> np.ndarray:
    """The `(row, column)` of each finite entry of a matrix, from the lowest entry to the highest."""
    finite = np.isfinite(costs)
    return np.argwhere(finite)[np.argsort(costs[finite], kind="stable")]


def disjoint(pairs: np.ndarray, most: int) -> list[list[int]]:
    """Up to `most` of the pairs, in order, passing over each that shares a cluster with one already taken."""
    chosen: list[list[int]] = []
    taken: set[int] = set()
    for pair in pairs.tolist():
        if len(chosen) >= most:
            break
        if taken.isdisjoint(pair):
            chosen.append(pair)
            taken.update(pair)
    return chosen


class Partition:
    """The clusters that `centres` make of the pixels of `sweep`. Arrays have a row for each cluster.

    Building one takes a pass over the pixels, and the first use of a deviation or a distance takes another.
    `earlier` holds the same clusters' centres one iteration before; without it, `changed_share` is None.
    """

    def __init__(self, sweep: Sweep, centres: np.ndarray, earlier: np.ndarray | None = None) -> None:
        self.sweep = sweep
        self.centres = centres
        self.changed_share: float | None = None
        if earlier is None:
            sums = sum_clusters(sweep, centres)
        else:
            followed = _SumsAndArrivals(sweep(partial(_sums_and_arrivals, centres=centres, earlier=earlier)))
            sums = followed.sums
            self.changed_share = followed.arrivals / float(sums.weights.sum())
        self.sizes = sums.weights
        self.squared_error = sums.objective
        self._divisors = np.maximum(self.sizes, 1)
        occupied = self.sizes > 0
        self.means = np.where(occupied[:, None], sums.totals / self._divisors[:, None], centres)

    def __len__(self) -> int:
        return len(self.centres)

    @cached_property
    def _scatter(self) -> ScatterSums:
        return ScatterSums(self.sweep(partial(scatter_sums, assign_by=self.centres, centres=self.means)))

    @property
    def deviations(self) -> np.ndarray:
        """The standard deviation in each band, with divisor n."""
        deviations = np.sqrt(self._scatter.squared_gaps / self._divisors[:, None])
        return np.where(deviations > _ROUNDING * abs(self.means), deviations, 0.0)

    @property
    def widths(self) -> np.ndarray:
        """The standard deviation in the band where it is largest."""
        return self.deviations.max(axis=1)

    @property
    def mean_distances(self) -> np.ndarray:
        """The mean distance of a cluster's pixels from their mean."""
        return self._scatter.distances / self._divisors

    def worst(self, candidates: np.ndarray, most: int) -> np.ndarray:
        """The positions of up to `most` clusters, of those flagged in `candidates`, with the most squared error."""
        errors = self.sizes * (self.deviations**2).sum(axis=1)
        order = np.argsort(-errors, kind="stable")
        splittable = candidates & (errors > 0)
        return order[splittable[order]][:most]

    def split(self, chosen: np.ndarray, factor: float) -> np.ndarray:
        """The means, with each chosen one replaced by two, `factor` deviations either side along its widest band."""
        steps = np.zeros_like(self.means)
        steps[chosen, self.deviations[chosen].argmax(axis=1)] = factor * self.widths[chosen]
        return np.vstack([self.means - steps, (self.means + steps)[chosen]])

    def merged(self, pairs: list[list[int]]) -> np.ndarray:
        """The means, with each of the disjoint `pairs` replaced by the mean of its pixels."""
        joined = [np.average(self.means[pair], axis=0, weights=self._divisors[pair]) for pair in pairs]
        others = np.delete(self.means, np.array(pairs, int).ravel(), axis=0)
        return np.vstack([others, *joined])
