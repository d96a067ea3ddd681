"""What the clustering methods share: starts, numbering and merging."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import require
from rsclass.base.legend import LandClass, Legend
from rsclass.kernels.spectral import Components, softmax
from rsclass.models.blocks import thinned
from rsclass.models.clustering import hierarchy, starts
from rsclass.models.clustering.starts import Init, Start
from rsclass.models.clustering.sweeps import TRIAL_PIXELS, Population, Sweep, sum_clusters
from rsclass.models.codes import Codes
from rsclass.models.envelope import Envelope
from rsclass.models.inputs import PixelSource
from rsclass.models.model import Model
from rsclass.models.reduction import Reduction

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from sklearn.utils import Tags

_LEAST_VARIANCE = 1e-300


class Clusterer(Model):
    """A method that finds its own classes. A subclass supplies `_cluster`.

    Clusters run from dark to bright. `predict` numbers them from 0, as scikit-learn does, and maps from 1.
    The clusters that a method finds are leaves, which `merge_to` may join into the clusters that are mapped.

    Attributes
    ----------
    cluster_centers_ : (clusters, bands) array
        In the units of the bands, also after `reduce`.
    sizes_ : (clusters,) array
        How many of the fitted pixels each has.
    labels_ : (pixels,) array
        The cluster of each pixel that was given to `fit`.
    inertia_ : float
        The sum of the fitted pixels' squared distances from their leaves.
    n_iter_ : int
    converged_ : bool
    leaf_centers_ : (leaves, features) array
    leaf_sizes_ : (leaves,) array
    groups_ : (leaves,) array
        The cluster that each leaf belongs to.
    linkage_ : (leaves - 1, 4) array or None
        The joins that `merge_to` chose from, as SciPy's linkage matrix; None without it.
    """

    depends_on_scale = True

    n_clusters: int
    init: Init
    max_iter: int
    seed: int
    merge_to: int | None

    cluster_centers_: np.ndarray
    sizes_: np.ndarray
    labels_: np.ndarray
    inertia_: float
    variance_: float
    n_iter_: int
    converged_: bool
    leaf_centers_: np.ndarray
    leaf_sizes_: np.ndarray
    groups_: np.ndarray
    linkage_: np.ndarray | None = None

    def fit(self, X: PixelSource, y: ArrayLike | None = None) -> Self:
        """Find clusters, keep each pixel's in `labels_`, and return the model. For a scene, use `cluster`.

        Parameters
        ----------
        X : Samples, or (pixels, bands) array
        y
            Not used. scikit-learn's pipelines pass it.

        Examples
        --------
        >>> rsclass.KMeans(2).fit([[30], [10], [32], [12]]).labels_.tolist()
        [1, 0, 1, 0]
        """
        super().fit(X)
        self.labels_ = self.predict(X)
        return self

    def fit_predict(self, X: PixelSource, y: ArrayLike | None = None) -> np.ndarray:
        """`fit`, returning the `(pixels,)` array `labels_`."""
        return self.fit(X).labels_

    def fit_quietly(
        self, X: PixelSource, y: ArrayLike | None = None, *, scene: Sweep | None = None, stream: bool = False
    ) -> Self:
        """Fit to `X`, which is drawn from what `scene` covers; with `stream`, start there and fit to it all."""
        with self._fitting(X) as pixels:
            self._check_settings()
            self._fit_reduction(X, pixels)
            population = Population.of(pixels, self.reduction_, scene, stream)
            self._keep_leaves(self._cluster(population), population)
            self._group_leaves()
            self.envelope_ = self._outline(thinned(pixels, TRIAL_PIXELS, self.seed))
            self.classes_ = np.arange(len(self.sizes_))
            numbers = range(1, len(self.sizes_) + 1)
            self.legend_ = Legend.of(LandClass(number, f"Cluster {number}") for number in numbers)
        return self

    def score(self, X: PixelSource, y: ArrayLike | None = None) -> float:
        """The squared error of some pixels, negated so that more is better, as in scikit-learn.

            score = -Σ |x - the nearest leaf's centre|²

        Parameters
        ----------
        X : Samples, or (pixels, bands) array
        y
            Not used. scikit-learn's pipelines pass it.

        Examples
        --------
        >>> rsclass.KMeans(2).fit([[10], [12], [30], [32]]).score([[11], [34]])
        -9.0
        """
        errors = self._in_blocks(X, lambda features: self._kernel.distances(features).min(axis=0))
        return -float(errors.sum())

    def __sklearn_tags__(self) -> Tags:
        from rsclass.models.sklearn_types import clusterer_tags

        return clusterer_tags()

    def assign(self, features: np.ndarray, valid: np.ndarray | None = None, codes: Codes | None = None) -> np.ndarray:
        codes = codes or Codes.positions(len(self.classes_))
        leaf_codes = Codes(codes.of_classes[self.groups_], codes.invalid)
        return super().assign(features, valid, leaf_codes)

    def costs(self, features: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        leaf_costs = self._leaf_costs(super().costs(features, valid))
        if self.merge_to is None:
            return leaf_costs
        shares = softmax(leaf_costs)
        return -2 * np.log([shares[self.groups_ == cluster].sum(axis=0) for cluster in self.classes_])

    def distances(self, features: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        to_leaves = super().distances(features, valid)
        return np.array([to_leaves[self.groups_ == cluster].min(axis=0) for cluster in self.classes_])

    def _components(self) -> Components:
        return Components(self.leaf_centers_)

    def _leaf_costs(self, squared_distances: np.ndarray) -> np.ndarray:
        return squared_distances / self.variance_

    def _check_settings(self) -> None:
        require(
            1 <= self.n_clusters <= limits.CLASSES,
            f"`n_clusters=` takes 1 to {limits.CLASSES} clusters, not {self.n_clusters}.",
        )
        require(self.max_iter >= 0, "`max_iter=` cannot be negative.")

    def _cluster(self, population: Population) -> np.ndarray:
        """Find `(leaves, features)` centres, and set `n_iter_` and `converged_`."""
        raise NotImplementedError

    def _fixed_start(self, population: Population, count: int) -> np.ndarray:
        """The centres of any start but kmeans++, as features. Given centres keep their own number."""
        start = Start.of(self.init)
        if start is Start.MAX_MIN:
            return starts.max_min(population.sample, count)
        if start is Start.ENVI:
            return starts.along_diagonal(population.whole, count)
        return self.features(starts.given(self.init, self.n_features_in_).T).T

    def _keep_leaves(self, centres: np.ndarray, population: Population) -> None:
        sums = sum_clusters(population.fitted, centres)
        self.inertia_ = sums.objective
        variance = sums.objective / float(sums.weights.sum()) / len(population.sample)
        self.variance_ = variance or _LEAST_VARIANCE
        order = _dark_to_bright(self.reduction_.unprojected(centres))
        self.leaf_centers_ = centres[order]
        self.leaf_sizes_ = sums.weights[order]

    def _group_leaves(self) -> None:
        groups = self._merged_groups()
        members = np.eye(groups.max() + 1)[groups].T * np.maximum(self.leaf_sizes_, hierarchy.LEAST_SIZE)
        shares = members / members.sum(axis=1, keepdims=True)
        centres = shares @ self.reduction_.unprojected(self.leaf_centers_)
        order = _dark_to_bright(centres)
        self.groups_ = np.argsort(order)[groups]
        self.cluster_centers_ = self.reduction_.in_band_units(centres[order])
        self.sizes_ = np.bincount(self.groups_, self.leaf_sizes_).astype(np.int64)

    def _merged_groups(self) -> np.ndarray:
        """Each leaf's group under `merge_to`, whose joins are kept in `linkage_`."""
        leaves = len(self.leaf_centers_)
        if self.merge_to is None:
            return np.arange(leaves)
        require(1 <= self.merge_to <= leaves, f"`merge_to=` must be from 1 to {leaves}, the clusters found.")
        self.linkage_ = hierarchy.ward(self.leaf_centers_, self.leaf_sizes_ / self.leaf_sizes_.sum())
        joins = leaves - self.merge_to
        return list(hierarchy.cuts(self.linkage_))[joins]

    def _outline(self, pixels: np.ndarray) -> Envelope:
        nearest = self._components().nearest(self.features(pixels))
        without_gaps = np.unique_inverse(nearest).inverse_indices
        return Envelope.around(pixels, without_gaps, Reduction())


def _dark_to_bright(spectra: np.ndarray) -> np.ndarray:
    return np.argsort(spectra.sum(axis=1), kind="stable")
