"""What the clustering methods share: starts, passes over pixels, numbering and merging."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import require, unknown
from rsclass.base.legend import LandClass, Legend
from rsclass.base.threads import in_threads
from rsclass.kernels.spectral import Components, softmax
from rsclass.kernels.sums import cluster_sums
from rsclass.models.blocks import thinned
from rsclass.models.clustering import hierarchy, starts
from rsclass.models.codes import Codes
from rsclass.models.envelope import Envelope
from rsclass.models.model import Model
from rsclass.models.reduction import Reduction, fit_reduction

Step = Callable[[np.ndarray], np.ndarray]
Sweep = Callable[[Step], np.ndarray]
"""Apply a step to every block of some `(bands, pixels)` data, and add up the results."""

TRIAL_PIXELS = 20_000


def sweep_over(pixels: np.ndarray) -> Sweep:
    """Sweep an array in threads. The parts depend on its size alone, so sums round alike on any machine."""
    parts = np.array_split(pixels, min(64, 2 * (pixels.size // 2**20) or 1), axis=1)
    return lambda step: np.sum(in_threads(step, parts), axis=0)


def _on_features(reduction: Reduction, step: Step, pixels: np.ndarray) -> np.ndarray:
    return step(reduction.apply(pixels))


def _sweep_features(sweep: Sweep, reduction: Reduction, step: Step) -> np.ndarray:
    return sweep(partial(_on_features, reduction, step))


class Clusterer(Model):
    """A method that finds its own classes. A subclass supplies `_cluster`.

    `predict` gives positions in `cluster_centers_`, from 0 as in scikit-learn; maps number them from 1.
    Both run from dark to bright. `sizes_` and `inertia_` refer to the pixels that were fitted.
    """

    n_clusters: int
    init: Any
    max_iter: int
    seed: int
    merge_to: int | None

    n_iter_: int
    converged_: bool
    inertia_: float
    cluster_centers_: np.ndarray
    sizes_: np.ndarray
    groups_: np.ndarray
    linkage_: np.ndarray | None = None
    """The joins of `merge_to`, as SciPy's linkage matrix; None without it."""

    def _cluster(self, pixels: np.ndarray, sweep: Sweep) -> np.ndarray:
        """Find centres, and set `n_iter_` and `converged_`. `pixels` is a sample of what `sweep` covers."""
        raise NotImplementedError

    def _start(self, pixels: np.ndarray, attempt: int = 0) -> np.ndarray:
        if not isinstance(self.init, str):
            given = np.asarray(self.init, float)
            require(
                given.ndim == 2 and given.shape[1] == self.n_features_in_ and np.isfinite(given).all(),
                f"Starting centres need a row each, with a number for each of the {self.n_features_in_} bands.",
            )
            require(0 < len(given) <= limits.CLASSES, f"Give from 1 to {limits.CLASSES} starting centres.")
            return self.features(given.T).T
        name = self.init.lower().replace("-", "")
        if name not in starts.NAMES:
            raise unknown("start", self.init, starts.NAMES)
        if name == "kmeans++":
            return starts.kmeans_plus_plus(pixels, self.n_clusters, np.random.default_rng([self.seed, attempt]))
        if name == "maxmin":
            return starts.max_min(pixels, self.n_clusters)
        return starts.along_diagonal(self._whole_scene(starts.moments), self.n_clusters)

    def fit_quietly(self, X: Any, y: Any = None, scene: Sweep | None = None, stream: bool = False) -> Self:
        """Fit to the rows of `X`, a sample of what `scene` covers; with `stream`, start there and fit to it all."""
        raw = self._begin(X)
        require(
            1 <= self.n_clusters <= limits.CLASSES, f"Ask for 1 to {limits.CLASSES} clusters, not {self.n_clusters}."
        )
        require(self.max_iter >= 0, "The number of iterations cannot be negative.")
        self.reduction_ = fit_reduction(self.reduce, raw)
        pixels = self.features(raw)
        self._whole_scene = partial(_sweep_features, scene, self.reduction_) if scene else sweep_over(pixels)
        sweep = self._whole_scene if stream else sweep_over(pixels)
        try:
            centres = self._cluster(pixels, sweep)
        finally:
            del self._whole_scene
        sums = sweep(partial(cluster_sums, centres=centres))
        self.inertia_ = float(sums[:, -1].sum())
        self.variance_ = self.inertia_ / float(sums[:, -2].sum()) / len(pixels) or 1e-300
        order = np.argsort(self._spectra(centres).sum(axis=1), kind="stable")
        self.leaf_centers_, self.leaf_sizes_ = centres[order], sums[order, -2]
        self._merge()
        self.envelope_ = self._outline(thinned(raw, TRIAL_PIXELS, self.seed))
        count = len(self.sizes_)
        self.legend_ = Legend.of(LandClass(n, f"Cluster {n}") for n in range(1, count + 1))
        self.classes_ = np.arange(count)
        return self

    def _outline(self, pixels: np.ndarray) -> Envelope:
        nearest = Components(self.leaf_centers_).nearest(self.features(pixels))
        return Envelope.around(pixels, np.unique(nearest, return_inverse=True)[1], Reduction())

    def _spectra(self, centres: np.ndarray) -> np.ndarray:
        """Centres in the units of the bands, undoing a PCA."""
        matrix = self.reduction_.matrix
        return centres if matrix is None else centres @ matrix + self.reduction_.mean

    def _merge(self) -> None:
        """Group the centres that were found into the clusters that are mapped."""
        leaves, sizes = self._spectra(self.leaf_centers_), self.leaf_sizes_
        self.groups_ = np.arange(len(leaves))
        if self.merge_to is not None:
            require(
                1 <= self.merge_to <= len(leaves), f"`merge_to=` must be from 1 to {len(leaves)}, the clusters found."
            )
            self.linkage_ = hierarchy.ward(self.leaf_centers_, sizes / sizes.sum())
            self.groups_ = list(hierarchy.cuts(self.linkage_))[len(leaves) - self.merge_to]
        members = np.eye(self.groups_.max() + 1)[self.groups_].T * np.maximum(sizes, 1e-12)
        centres = (members / members.sum(axis=1, keepdims=True)) @ leaves
        order = np.argsort(centres.sum(axis=1), kind="stable")
        self.groups_, self.cluster_centers_ = np.argsort(order)[self.groups_], centres[order]
        self.sizes_ = np.bincount(self.groups_, sizes).astype(np.int64)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find clusters in a `(pixels, bands)` array, and keep each row's in `labels_`."""
        self.labels_ = super().fit(X).predict(X)
        return self

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X).labels_

    def _components(self) -> Components:
        return Components(self.leaf_centers_)

    def _leaf_costs(self, squared: np.ndarray) -> np.ndarray:
        return squared / self.variance_

    def assign(self, features: np.ndarray, valid: np.ndarray | None = None, codes: Codes | None = None) -> np.ndarray:
        codes = codes or Codes.positions(len(self.classes_))
        return super().assign(features, valid, Codes(codes.of_classes[self.groups_], codes.invalid))

    def costs(self, features: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        costs = self._leaf_costs(super().costs(features, valid))
        if self.merge_to is None:
            return costs
        shares = softmax(costs)
        return -2 * np.log([shares[self.groups_ == k].sum(axis=0) for k in self.classes_])

    def distances(self, features: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        distances = super().distances(features, valid)
        return np.array([distances[self.groups_ == k].min(axis=0) for k in self.classes_])
