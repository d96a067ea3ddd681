"""Fuzzy k-means (Bezdek's fuzzy c-means)."""

import numpy as np

from rsclass.base.errors import require
from rsclass.models.clustering.kmeans import KMeans
from rsclass.models.clustering.starts import Init
from rsclass.models.clustering.sweeps import Population


class FuzzyKMeans(KMeans):
    """k-means in which each pixel belongs to every cluster in part. `predict_proba` gives the memberships.

    With the fuzzifier m, the memberships u of a pixel x in the clusters of centres c sum to 1, and

        u ∝ |x - c|^(-2 / (m - 1))
        objective = Σ u^m |x - c|²

    Parameters
    ----------
    n_clusters
        How many clusters to find.
    fuzzifier
        Any number above 1: the larger, the softer.
    init, n_init, max_iter, tol, seed
        As in `KMeans`.
    merge_to
        Join the clusters by Ward's rule until this many remain.
    reduce
        "pca:N", to cluster N principal components.

    Attributes
    ----------
    objective_ : float
    cluster_centers_ : (clusters, bands) array
        From dark to bright. `predict` numbers them from 0, and maps from 1.
    sizes_ : (clusters,) array
        How many of the fitted pixels are nearest to each.
    labels_ : (pixels,) array
        The cluster of each pixel that was given to `fit`.
    inertia_ : float
        The squared error of the fitted pixels, before any `merge_to`.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> model = rsclass.FuzzyKMeans(n_clusters=2).fit([[10], [12], [30], [32]])
    >>> model.predict_proba([[11], [16], [21]]).round(2).tolist()
    [[1.0, 0.0], [0.9, 0.1], [0.5, 0.5]]
    """

    method = "fuzzy-kmeans"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        fuzzifier: float = 2.0,
        init: Init = "kmeans++",
        n_init: int = 4,
        max_iter: int = 500,
        tol: float = 1e-4,
        seed: int = 0,
        merge_to: int | None = None,
        reduce: str | None = None,
    ) -> None:
        super().__init__(
            n_clusters,
            init=init,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            seed=seed,
            merge_to=merge_to,
            reduce=reduce,
        )
        self.fuzzifier = fuzzifier

    @property
    def clear_odds(self) -> float:
        """Those of a centre that is half as far again as the nearest."""
        return 1.5 ** min(self._exponent, 80)

    @property
    def _exponent(self) -> float:
        return 2 / (self.fuzzifier - 1)

    def _check_settings(self) -> None:
        super()._check_settings()
        require(
            1 < self.fuzzifier < np.inf, f"`fuzzifier=` must be above 1, not {self.fuzzifier}. The usual value is 2."
        )

    def _cluster(self, population: Population) -> np.ndarray:
        centres = super()._cluster(population)
        self.objective_ = self._objective(population.fitted, centres)
        return centres

    def _leaf_costs(self, squared_distances: np.ndarray) -> np.ndarray:
        costs = squared_distances.clip(1e-300, out=squared_distances)
        np.log(costs, out=costs)
        costs *= self._exponent
        return costs
