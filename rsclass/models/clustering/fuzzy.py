"""Fuzzy k-means (Bezdek's fuzzy c-means)."""

from functools import partial
from typing import Any

import numpy as np

from rsclass.base.errors import require
from rsclass.kernels.sums import cluster_sums
from rsclass.models.clustering.base import Sweep
from rsclass.models.clustering.kmeans import KMeans


class FuzzyKMeans(KMeans):
    """k-means in which each pixel belongs to every cluster in part; `predict_proba` gives the memberships.

    `fuzzifier` is any number above 1: the larger, the softer. `objective_` is the sum of membership to that
    power times squared distance. The other settings are those of `KMeans`.
    """

    method = "fuzzy-kmeans"

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        fuzzifier: float = 2.0,
        init: Any = "kmeans++",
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

    def _cluster(self, pixels: np.ndarray, sweep: Sweep) -> np.ndarray:
        require(
            1 < self.fuzzifier < np.inf, f"The fuzzifier must be above 1, not {self.fuzzifier}. The usual value is 2."
        )
        centres = super()._cluster(pixels, sweep)
        self.objective_ = float(sweep(partial(cluster_sums, centres=centres, fuzzifier=self.fuzzifier))[:, -1].sum())
        return centres

    @property
    def clear_odds(self) -> float:
        """Those of a centre that is half as far again as the nearest."""
        return 1.5 ** min(2 / (self.fuzzifier - 1), 80)

    def _leaf_costs(self, squared: np.ndarray) -> np.ndarray:
        costs = np.log(squared.clip(1e-300, out=squared), out=squared)
        costs *= 2 / (self.fuzzifier - 1)
        return costs
