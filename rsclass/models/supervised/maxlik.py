"""Gaussian maximum likelihood."""

import numpy as np

from rsclass.kernels.spectral import Components
from rsclass.models.statistics import ClassStatistics, log_determinant, whitener
from rsclass.models.supervised.base import Priors, Supervised, resolve_priors


def gaussians(
    means: np.ndarray, covariances: np.ndarray, weights: np.ndarray, sizes: np.ndarray | None = None
) -> Components:
    """Components whose cost is (x - m)ᵀ C⁻¹ (x - m) + ln det C - 2 ln weight."""
    whiteners = whitener(covariances)
    constants = log_determinant(whiteners) - 2 * np.log(weights)
    return Components(means, whiteners=whiteners, constants=constants, sizes=sizes)


class MaximumLikelihood(Supervised):
    """The Bayes classifier for one Gaussian a class.

    `priors` is "equal", "sample" (the training shares), a number for each class in id order, or a
    mapping from class name or id. `reduce` is "pca:N" or "fisher:N".
    """

    method = "maxlik"
    gaussian = True

    def __init__(self, *, priors: Priors = "equal", reduce: str | None = None) -> None:
        self.priors, self.reduce = priors, reduce

    def _learn(self, features: np.ndarray, index: np.ndarray) -> None:
        stats = ClassStatistics.of(features, index)
        self.priors_ = resolve_priors(self.priors, stats.counts, self.legend_)
        self.means_ = stats.means
        self.covariances_, notes = stats.invertible(self.legend_.names)
        self.notes_ += notes

    def _components(self) -> Components:
        return gaussians(self.means_, self.covariances_, self.priors_)
