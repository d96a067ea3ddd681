"""How far apart two Gaussian classes are."""

import math
from typing import NamedTuple

import numpy as np

from rsclass.base.frozen import frozen


class Gaussian(NamedTuple):
    mean: np.ndarray
    covariance: np.ndarray


@frozen(kw_only=True)
class Separability:
    """Two distances, each with its form that saturates at 2."""

    bhattacharyya: float
    jeffries_matusita: float
    divergence: float
    transformed_divergence: float


def _log_determinant(covariance: np.ndarray) -> float:
    return np.linalg.slogdet(covariance).logabsdet


def _bhattacharyya(first: Gaussian, second: Gaussian) -> float:
    gap = first.mean - second.mean
    middle = (first.covariance + second.covariance) / 2
    from_means = gap @ np.linalg.solve(middle, gap) / 8
    mean_log_determinant = (_log_determinant(first.covariance) + _log_determinant(second.covariance)) / 2
    from_shapes = (_log_determinant(middle) - mean_log_determinant) / 2
    return float(from_means + from_shapes)


def _divergence(first: Gaussian, second: Gaussian) -> float:
    gap = first.mean - second.mean
    first_inverse = np.linalg.inv(first.covariance)
    second_inverse = np.linalg.inv(second.covariance)
    from_shapes = ((first.covariance - second.covariance) * (second_inverse - first_inverse)).sum()
    from_means = gap @ (first_inverse + second_inverse) @ gap
    return float(from_shapes + from_means) / 2


def separability(first: Gaussian, second: Gaussian) -> Separability:
    bhattacharyya = _bhattacharyya(first, second)
    divergence = _divergence(first, second)
    return Separability(
        bhattacharyya=bhattacharyya,
        jeffries_matusita=-2 * math.expm1(-bhattacharyya),
        divergence=divergence,
        transformed_divergence=-2 * math.expm1(-divergence / 8),
    )
