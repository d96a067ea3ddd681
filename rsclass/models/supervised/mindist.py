"""Minimum distance to class means."""

import math
import re

import numpy as np

from rsclass.base.errors import require, unknown
from rsclass.kernels.layouts import Metric
from rsclass.kernels.spectral import Components
from rsclass.models.blocks import blocks
from rsclass.models.statistics import ClassStatistics
from rsclass.models.supervised.base import Supervised

_METRICS = {
    "euclidean": (Metric.EUCLIDEAN, 2.0),
    "manhattan": (Metric.MINKOWSKI, 1.0),
    "chebyshev": (Metric.MINKOWSKI, math.inf),
    "angle": (Metric.ANGLE, 2.0),
    "tanimoto": (Metric.TANIMOTO, 2.0),
}
_ALIASES = {"sam": "angle", "spectral-angle": "angle", "cityblock": "manhattan"}


def _parse_metric(text: str) -> tuple[Metric, float]:
    word = text.strip().lower()
    if match := re.fullmatch(r"minkowski\s*[:=]\s*(\d*\.?\d+|inf)", word):
        require(float(match[1]) >= 0.1, "A Minkowski order must be 0.1 or more.")
        return Metric.EUCLIDEAN if float(match[1]) == 2 else Metric.MINKOWSKI, float(match[1])
    word = _ALIASES.get(word, word)
    if word not in _METRICS:
        raise unknown("metric", text, [*_METRICS, "minkowski:P"])
    return _METRICS[word]


class MinimumDistance(Supervised):
    """The nearest class mean.

    `metric` is "euclidean", "manhattan", "chebyshev", "minkowski:P", "angle" (in radians) or "tanimoto".
    Probabilities treat the distances as those of round Gaussians with the training pixels' spread.
    """

    method = "mindist"

    def __init__(self, *, metric: str = "euclidean", reduce: str | None = None) -> None:
        self.metric, self.reduce = metric, reduce

    def _learn(self, features: np.ndarray, index: np.ndarray) -> None:
        self.means_ = ClassStatistics.of(features, index).means
        squared = sum(
            np.take_along_axis(self._kernel.costs(features[:, block]), index[None, block], 0).sum()
            for block in blocks(len(index), len(self.means_))
        )
        floor = 1e-6 * self._kernel.costs(self.means_.T).max() or 1.0
        self.variance_ = max(float(squared) / features.size, float(floor))

    def _components(self) -> Components:
        metric, order = _parse_metric(self.metric)
        return Components(self.means_, metric=metric, order=order)

    def costs(self, features: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        return super().costs(features, valid) / self.variance_

    def distances(self, features: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        squared = self._kernel.distances(features, valid).clip(0)
        if self._kernel.metric == Metric.ANGLE:
            return 2 * np.arcsin(np.sqrt(squared.clip(max=4)) / 2)
        return squared if self._kernel.metric == Metric.TANIMOTO else np.sqrt(squared)
