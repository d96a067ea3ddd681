"""Gaussian maximum likelihood."""

import numpy as np

from rsclass.kernels.spectral import Components
from rsclass.models.statistics import log_determinant, whitener
from rsclass.models.supervised.base import Supervised
from rsclass.models.supervised.priors import Priors, resolve_priors


def gaussians(
    means: np.ndarray, covariances: np.ndarray, weights: np.ndarray, sizes: np.ndarray | None = None
) -> Components:
    """Components whose cost is (x - m)ᵀ C⁻¹ (x - m) + ln det C - 2 ln weight."""
    whiteners = whitener(covariances)
    constants = log_determinant(whiteners) - 2 * np.log(weights)
    return Components(means, whiteners=whiteners, constants=constants, sizes=sizes)


class MaximumLikelihood(Supervised):
    """The Bayes classifier for one Gaussian a class.

    A pixel x gets the class, of mean m, covariance C and prior p, with the least

        cost = (x - m)ᵀ C⁻¹ (x - m) + ln det C - 2 ln p

    Parameters
    ----------
    priors
        "equal"; "sample", for the shares of the training pixels; a number for each class, in the order of their ids;
        or a mapping from names or ids to numbers. They need not sum to 1.
    reduce
        "pca:N" or "fisher:N", to project the bands onto N features first.

    Attributes
    ----------
    means_ : (classes, features) array
    covariances_ : (classes, features, features) array
        With the divisor n - 1. A singular one is shrunk toward the pooled covariance, with a notice.
    priors_ : (classes,) array
    classes_ : (classes,) array
        The ids or labels of the classes.
    legend_ : Legend
        Their ids, names and colours in a map.

    Examples
    --------
    >>> samples = rsclass.read_samples("scenes/olinda.tif", "training_rois/olinda_training.geojson")
    >>> model = rsclass.MaximumLikelihood(priors="sample").fit(samples)
    >>> model.means_.shape, model.covariances_.shape
    ((5, 6), (5, 6, 6))
    >>> model.predict_proba(samples.X[:100]).shape
    (100, 5)
    """

    method = "maxlik"
    gaussian = True
    assigns_by_costs = True

    def __init__(self, *, priors: Priors = "equal", reduce: str | None = None) -> None:
        self.priors = priors
        self.reduce = reduce

    def _learn(self, features: np.ndarray, class_index: np.ndarray) -> None:
        stats = self._statistics(features, class_index)
        self.priors_ = resolve_priors(self.priors, stats.counts, self.legend_)
        self.means_ = stats.means
        invertible = stats.invertible()
        self.covariances_ = np.array([shrunk.covariance for shrunk in invertible])
        for name, count, shrunk in zip(self.legend_.names, stats.counts, invertible):
            if shrunk.share:
                self.notes_.append(
                    f"Class '{name}' has a singular covariance: {_why_singular(count, len(features))}. "
                    f"It is shrunk {shrunk.share:.1%} toward the pooled covariance."
                )

    def _components(self) -> Components:
        return gaussians(self.means_, self.covariances_, self.priors_)


def _why_singular(pixels: int, bands: int) -> str:
    if pixels <= bands:
        return f"its pixels ({pixels}) do not outnumber the bands ({bands})"
    return "a band is saturated or depends on others there"
