"""Mahalanobis distance with the pooled covariance."""

import numpy as np

from rsclass.kernels.spectral import Components
from rsclass.models.statistics import whitener
from rsclass.models.supervised.base import Supervised


class Mahalanobis(Supervised):
    """The nearest class mean, measured with the covariance that all classes share.

    With the pooled covariance S, a pixel x gets the class whose mean m has the least

        cost = (x - m)ᵀ S⁻¹ (x - m)

    Parameters
    ----------
    reduce
        "pca:N" or "fisher:N", to project the bands onto N features first.

    Attributes
    ----------
    means_ : (classes, features) array
    covariance_ : (features, features) array
        S, with the divisor n - classes.
    classes_ : (classes,) array
        The ids or labels of the classes.
    legend_ : Legend
        Their ids, names and colours in a map.

    Examples
    --------
    >>> samples = rsclass.read_samples("scenes/olinda.tif", "training_rois/olinda_training.geojson")
    >>> model = rsclass.Mahalanobis(reduce="fisher:3").fit(samples)
    >>> model.means_.shape, model.covariance_.shape
    ((5, 3), (3, 3))
    """

    method = "mahalanobis"
    gaussian = True

    def __init__(self, *, reduce: str | None = None) -> None:
        self.reduce = reduce

    def _learn(self, features: np.ndarray, class_index: np.ndarray) -> None:
        stats = self._statistics(features, class_index)
        self.means_ = stats.means
        self.covariance_ = stats.pooled

    def _components(self) -> Components:
        return Components(self.means_, frame=whitener(self.covariance_))
