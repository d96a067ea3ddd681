"""How sure a model is of the classes that were mapped."""

from __future__ import annotations

from functools import cache

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.models.model import Model

_TABLE_STEP = 2.0**-8
_TABLE_SIZE = 2**14


@frozen(eq=False)
class Confidence:
    """A value of each kind for each pixel."""

    posterior: np.ndarray
    """The probability of the mapped class."""
    margin: np.ndarray
    """By how much that exceeds the largest probability of another class."""
    typicality: np.ndarray | None
    """The share of the class that lies farther from its mean. Only Gaussian methods have it."""

    @staticmethod
    def names(model: Model) -> list[str]:
        """What the rows of `as_array` hold for this model."""
        if model.gaussian:
            return ["posterior", "margin", "typicality"]
        return ["posterior", "margin"]

    def as_array(self) -> np.ndarray:
        """`(kinds, pixels)` values."""
        if self.typicality is None:
            return np.array([self.posterior, self.margin])
        return np.array([self.posterior, self.margin, self.typicality])


def best_of_the_rest(probabilities: np.ndarray, winners: np.ndarray) -> np.ndarray:
    """Each pixel's largest probability, of `(classes, pixels)` values, but for that of its winner."""
    best = np.zeros(len(winners))
    for position, of_class in enumerate(probabilities):
        np.maximum(best, of_class * (winners != position), out=best)
    return best


@cache
def critical_distance(freedom: int, alpha: float) -> float:
    """The Mahalanobis distance beyond which the share `alpha` of a Gaussian lies."""
    from scipy.special import chdtri

    return float(np.sqrt(chdtri(freedom, alpha)))


@cache
def _log_tails(freedom: int) -> np.ndarray:
    from scipy.special import chdtrc

    distances = np.arange(_TABLE_SIZE + 1) * _TABLE_STEP
    return np.log(chdtrc(freedom, distances**2).clip(1e-300))


def typicality(distances: np.ndarray, freedom: int) -> np.ndarray:
    """The chi-squared tail beyond each Mahalanobis distance, from a table, as the function itself is slow."""
    table = _log_tails(freedom)
    steps = np.fmin(distances / _TABLE_STEP, _TABLE_SIZE - 1)
    below = steps.astype(int)
    slopes = np.diff(table).take(below)
    return np.exp(table.take(below) + slopes * (steps - below))
