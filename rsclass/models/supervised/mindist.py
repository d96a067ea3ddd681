"""Minimum distance to class means."""

import math
import re

import numpy as np

from rsclass.base.errors import require, unknown
from rsclass.base.frozen import frozen
from rsclass.kernels.layouts import Metric
from rsclass.kernels.spectral import Components
from rsclass.models.blocks import blocks
from rsclass.models.statistics import ClassStatistics
from rsclass.models.supervised.base import Supervised

_LEAST_ORDER = 0.1
_LEAST_VARIANCE = 1e-6
"""As a share of the largest squared distance between two means. It serves classes whose pixels are all alike."""


@frozen
class _Measure:
    metric: Metric
    order: float = 2.0


_METRICS = {
    "euclidean": _Measure(Metric.EUCLIDEAN),
    "manhattan": _Measure(Metric.MINKOWSKI, order=1.0),
    "chebyshev": _Measure(Metric.MINKOWSKI, order=math.inf),
    "angle": _Measure(Metric.ANGLE),
    "tanimoto": _Measure(Metric.TANIMOTO),
}
_ALIASES = {"sam": "angle", "spectral-angle": "angle", "cityblock": "manhattan"}


def _parse_metric(text: str) -> _Measure:
    word = text.strip().lower()
    if match := re.fullmatch(r"minkowski\s*[:=]\s*(?P<order>\d*\.?\d+|inf)", word):
        order = float(match["order"])
        require(order >= _LEAST_ORDER, f"The Minkowski order in `metric=` must be {_LEAST_ORDER} or more.")
        return _Measure(Metric.EUCLIDEAN) if order == 2 else _Measure(Metric.MINKOWSKI, order)
    word = _ALIASES.get(word, word)
    if word not in _METRICS:
        raise unknown("metric", text, [*_METRICS, "minkowski:P"])
    return _METRICS[word]


class MinimumDistance(Supervised):
    """The nearest class mean.

    A pixel x gets the class whose mean m has the least distance d:

        minkowski:P   d = (Σ |x - m|^P)^(1 / P), where P is 2 for euclidean, 1 for manhattan and ∞ for chebyshev
        angle         d = arccos(x·m / |x||m|), in radians
        tanimoto      d = 1 - x·m / (|x|² + |m|² - x·m)

    Probabilities treat the classes as round Gaussians with the training pixels' spread.

    Parameters
    ----------
    metric
        "euclidean", "manhattan", "chebyshev", "minkowski:P", "angle" or "tanimoto".
    reduce
        "pca:N" or "fisher:N", to project the bands onto N features first.

    Attributes
    ----------
    means_ : (classes, features) array
    variance_ : float
        The variance of those Gaussians in each feature.
    classes_ : (classes,) array
        The ids or labels of the classes.
    legend_ : Legend
        Their ids, names and colours in a map.

    Examples
    --------
    >>> model = rsclass.MinimumDistance(metric="angle").fit([[10, 1], [20, 100]], ["water", "forest"])
    >>> model.predict([[2, 9]]).tolist()  # dark, but with the spectrum of forest
    ['forest']
    """

    method = "mindist"
    depends_on_scale = True

    def __init__(self, *, metric: str = "euclidean", reduce: str | None = None) -> None:
        self.metric = metric
        self.reduce = reduce

    def costs(self, features: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        return super().costs(features, valid) / self.variance_

    def distances(self, features: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        measured = self._kernel.distances(features, valid).clip(0)
        if self._kernel.metric == Metric.TANIMOTO:
            return measured
        if self._kernel.metric == Metric.ANGLE:  # the kernel gives the squared chord between unit vectors
            return 2 * np.arcsin(np.sqrt(measured.clip(max=4)) / 2)
        return np.sqrt(measured)

    def _learn(self, features: np.ndarray, class_index: np.ndarray) -> None:
        self.means_ = ClassStatistics.of(features, class_index).means
        means = self._components()
        squared_error = 0.0
        for block in blocks(len(class_index), len(self.means_)):
            to_each_class = means.costs(features[:, block])
            squared_error += float(np.take_along_axis(to_each_class, class_index[None, block], axis=0).sum())
        widest_gap = float(means.costs(self.means_.T).max())
        least = _LEAST_VARIANCE * widest_gap or 1.0
        self.variance_ = max(squared_error / features.size, least)

    def _components(self) -> Components:
        measure = _parse_metric(self.metric)
        return Components(self.means_, metric=measure.metric, order=measure.order)
