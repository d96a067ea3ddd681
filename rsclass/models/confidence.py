"""How sure a model is of the classes that were mapped."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.kernels.evidence import exp_of_table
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
        """What the `rows` hold for this model."""
        if model.gaussian:
            return ["posterior", "margin", "typicality"]
        return ["posterior", "margin"]

    def rows(self) -> list[np.ndarray]:
        return [row for row in (self.posterior, self.margin, self.typicality) if row is not None]


@cache
def critical_distance(freedom: int, alpha: float) -> float:
    """The Mahalanobis distance beyond which the share `alpha` of a Gaussian lies."""
    from scipy.special import chdtri

    return float(np.sqrt(chdtri(freedom, alpha)))


@cache
def _log_tails(freedom: int) -> np.ndarray:
    """The chi-squared tail is a finite sum, which is quicker than importing SciPy.

    With h as half the squared distance, it adds h^n / (n! e^h) for n = freedom / 2 - 1 and so on down to 0 or a half.
    An odd `freedom` adds the tail for 1.
    """
    halves = (np.arange(1, _TABLE_SIZE + 1) * _TABLE_STEP) ** 2 / 2
    logs = np.log(halves)
    tails = np.array([math.erfc(math.sqrt(half)) for half in halves.tolist()]) if freedom % 2 else np.zeros(_TABLE_SIZE)
    for power in np.arange(freedom % 2 / 2, freedom / 2):
        tails += np.exp(power * logs - halves - math.lgamma(power + 1))
    return np.log(np.append(1, tails).clip(1e-300, 1))


def typicality(distances: np.ndarray, freedom: int) -> np.ndarray:
    """The chi-squared tail beyond each Mahalanobis distance, from a table, as the function itself is slow."""
    return exp_of_table(distances, _log_tails(freedom), _TABLE_STEP)
