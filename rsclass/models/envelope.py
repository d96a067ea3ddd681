"""What training pixels look like, whatever the method: a Gaussian for each class."""

from __future__ import annotations

import math
from statistics import NormalDist

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.kernels.spectral import Components
from rsclass.models.reduction import Reduction
from rsclass.models.statistics import ClassStatistics, principal_axes, whitener

TAIL = 0.001
"""The share of a Gaussian class that lies outside its envelope."""

_MOST_DIMENSIONS = 10
"""More bands are projected onto principal components, as few classes have the pixels to outline them all."""

_BORROWED = 2
"""A class's covariance is averaged with the pooled one, which counts for this many pixels a dimension."""


def _critical_square(dimensions: int) -> float:
    """Chi-squared's upper `TAIL` point by Wilson and Hilferty's formula, which spares importing SciPy."""
    variance = 2 / (9 * dimensions)
    return dimensions * (1 - variance + NormalDist().inv_cdf(1 - TAIL) * math.sqrt(variance)) ** 3


def _leading_components(stats: ClassStatistics) -> np.ndarray:
    """Rows that project onto the first principal components of the standardised bands."""
    total = stats.pooled + stats.between
    scale = np.sqrt(np.diag(total))
    correlation = total / np.outer(scale, scale)
    return principal_axes(correlation, _MOST_DIMENSIONS) / scale


@frozen(eq=False)
class Envelope:
    """`(classes, dimensions)` means and their covariances, in the space that `reduction` leads to."""

    reduction: Reduction
    means: np.ndarray
    covariances: np.ndarray

    @classmethod
    def around(cls, pixels: np.ndarray, class_index: np.ndarray, reduction: Reduction) -> Envelope:
        """Outline `(bands, pixels)` values in classes numbered from 0, once `reduction` has been applied to them."""
        stats = ClassStatistics.of(pixels, class_index)
        if len(pixels) > _MOST_DIMENSIONS and reduction.matrix is None:
            matrix = _leading_components(stats)
            reduction = Reduction(reduction.kept, matrix, stats.mean)
            means = (stats.means - stats.mean) @ matrix.T
            stats = ClassStatistics(stats.counts, means, matrix @ stats.covariances @ matrix.T)
        own = (stats.counts - 1)[:, None, None]
        _, dimensions = stats.means.shape
        borrowed = _BORROWED * dimensions
        covariances = (own * stats.covariances + borrowed * stats.pooled) / (own + borrowed)
        return cls(reduction, stats.means, covariances)

    def excess(self, pixels: np.ndarray) -> np.ndarray:
        """For `(bands, pixels)` values, the distance to the nearest class as a multiple of its envelope's radius."""
        classes = Components(self.means, whiteners=whitener(self.covariances))
        squares = classes.distances(self.reduction.apply(pixels)).min(axis=0)
        _, dimensions = self.means.shape
        return np.sqrt(squares / _critical_square(dimensions))

    def unlike(self, pixels: np.ndarray) -> np.ndarray:
        """Which of `(bands, pixels)` values lie outside every class. One whose distance overflows does."""
        return ~(self.excess(pixels) <= 1)
