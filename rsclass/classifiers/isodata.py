"""ISODATA as Tou and Gonzalez give it: k-means that discards, splits and merges."""

from functools import partial
from typing import Any

import numpy as np

from rsclass import limits
from rsclass.classifiers.clustering import Clusterer, Sweep
from rsclass.classifiers.isodata_defaults import Pilot
from rsclass.errors import require
from rsclass.kernels.spectral import cluster_sums, scatter_sums


class Isodata(Clusterer):
    """Clustering that finds its own number of clusters, near `n_clusters` (the textbook's K).

    `min_size` (θN) is the smallest cluster kept, in fitted pixels; below 1 it is a share of them. A cluster
    may split when its standard deviation in a band passes `max_std` (θS), into centres `split_factor`
    deviations either side. Up to `max_merges` (L) pairs of centres nearer than `min_distance` (θC) merge in
    each of `max_iter` (I) iterations. Thresholds left at None come from the data, and are kept in
    `min_size_`, `max_std_` and `min_distance_`. `history_` says what each iteration did.
    """

    method = "isodata"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        min_size: float = 0.001,
        max_std: float | None = None,
        min_distance: float | None = None,
        max_merges: int = 2,
        split_factor: float = 0.5,
        max_iter: int = 60,
        init: Any = "kmeans++",
        seed: int = 0,
        merge_to: int | None = None,
        reduce: str | None = None,
    ) -> None:
        self.n_clusters, self.min_size, self.max_std, self.min_distance = (n_clusters, min_size, max_std, min_distance)
        self.max_merges, self.split_factor, self.max_iter = max_merges, split_factor, max_iter
        self.init, self.seed, self.merge_to, self.reduce = init, seed, merge_to, reduce

    def _cluster(self, pixels: np.ndarray, sweep: Sweep) -> np.ndarray:
        require(0 < self.split_factor <= 1, "The split factor must be above 0 and at most 1.")
        settings = (self.min_size, self.max_std or 0, self.min_distance or 0, self.max_merges)
        require(all(value >= 0 for value in settings), "ISODATA's thresholds cannot be negative.")
        pilot = Pilot(pixels, self.n_clusters, self.min_size if self.min_size < 1 else 0, self.seed)
        self.max_std_ = pilot.max_std if self.max_std is None else self.max_std
        self.min_distance_ = pilot.min_distance if self.min_distance is None else self.min_distance
        drawn = isinstance(self.init, str) and self.init.endswith("++")
        centres = pilot.start if drawn else self._start(pixels)
        self.history_: list[dict[str, int]] = []
        self.converged_, quiet = False, 0
        for iteration in range(1, self.max_iter + 1):
            kept, sums = self._discard(centres, sweep)
            sizes = sums[:, -2]
            means = sums[:, :-2] / sizes[:, None]
            split = merged = means
            if iteration < self.max_iter:
                few = len(means) <= self.n_clusters / 2
                if few or (iteration % 2 and len(means) < 2 * self.n_clusters):
                    split = merged = self._split(
                        means, sizes, sweep(partial(scatter_sums, assign_by=kept, centres=means)), few
                    )
                if len(split) == len(means):
                    merged = self._merge_pairs(means, sizes)
            changes = {
                "discarded": len(centres) - len(kept),
                "split": len(split) - len(means),
                "merged": len(split) - len(merged),
            }
            self.history_.append({"iteration": iteration, "clusters": len(merged), **changes})
            still = ((means - kept) ** 2).sum(axis=1).max() <= 1e-4 * sums[:, -1].sum() / sizes.sum()
            centres, quiet = merged, quiet + 1 if still and not any(changes.values()) else 0
            if quiet == 2:  # one odd and one even iteration: the rest would repeat them
                self.converged_ = True
                break
        self.n_iter_ = len(self.history_)
        return centres

    def _discard(self, centres: np.ndarray, sweep: Sweep) -> tuple[np.ndarray, np.ndarray]:
        """Drop the clusters that are too small, and give their pixels to the others."""
        sums = sweep(partial(cluster_sums, centres=centres))
        sizes = sums[:, -2]
        self.min_size_ = max(1.0, float(self.min_size * (sizes.sum() if self.min_size < 1 else 1)))
        large = sizes >= self.min_size_
        require(large.any(), f"Every cluster has fewer than {self.min_size_:,.0f} pixels. Lower --min-size.")
        return (centres, sums) if large.all() else self._discard(centres[large], sweep)

    def _split(self, means: np.ndarray, sizes: np.ndarray, scatter: np.ndarray, few: bool) -> np.ndarray:
        deviations, distances = np.sqrt(scatter[:, :-1] / sizes[:, None]), scatter[:, -1] / sizes
        loose = (distances > scatter[:, -1].sum() / sizes.sum()) & (sizes > 2 * (self.min_size_ + 1))
        chosen = np.flatnonzero((deviations.max(axis=1) > self.max_std_) & (loose | few))[: limits.CLASSES - len(means)]
        steps = np.zeros_like(means)
        steps[chosen, deviations[chosen].argmax(axis=1)] = self.split_factor * deviations[chosen].max(axis=1)
        return np.vstack([means - steps, (means + steps)[chosen]])

    def _merge_pairs(self, means: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        pairs = np.transpose(np.triu_indices(len(means), 1))
        gaps = np.linalg.norm(means[pairs[:, 0]] - means[pairs[:, 1]], axis=1)
        nearest = np.argsort(gaps, kind="stable")[: min(self.max_merges, int((gaps < self.min_distance_).sum()))]
        free, joined = np.ones(len(means), bool), []
        for pair in pairs[nearest]:
            if free[pair].all():
                free[pair] = False
                joined.append(np.average(means[pair], axis=0, weights=sizes[pair]))
        return np.vstack([means[free], *joined])
