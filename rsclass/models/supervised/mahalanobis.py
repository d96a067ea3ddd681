"""Mahalanobis distance with the pooled covariance."""

import numpy as np

from rsclass.kernels.spectral import Components
from rsclass.models.statistics import ClassStatistics, whitener
from rsclass.models.supervised.base import Supervised


class Mahalanobis(Supervised):
    """The nearest class mean, measured with the covariance that all classes share."""

    method = "mahalanobis"
    gaussian = True

    def __init__(self, *, reduce: str | None = None) -> None:
        self.reduce = reduce

    def _learn(self, features: np.ndarray, index: np.ndarray) -> None:
        stats = ClassStatistics.of(features, index)
        self.means_, self.covariance_ = stats.means, stats.pooled

    def _components(self) -> Components:
        return Components(self.means_, frame=whitener(self.covariance_))
