"""How far apart two Gaussian classes are."""

import math

import numpy as np


def separability(
    mean1: np.ndarray, covariance1: np.ndarray, mean2: np.ndarray, covariance2: np.ndarray
) -> dict[str, float]:
    """Bhattacharyya distance and divergence, and their forms that saturate at 2."""
    gap, middle = np.subtract(mean1, mean2), (covariance1 + covariance2) / 2
    both, first, second = (np.linalg.slogdet(c)[1] for c in (middle, covariance1, covariance2))
    bhattacharyya = float(gap @ np.linalg.solve(middle, gap) / 8 + (both - (first + second) / 2) / 2)
    inverse1, inverse2 = np.linalg.inv(covariance1), np.linalg.inv(covariance2)
    divergence = (
        float(((covariance1 - covariance2) * (inverse2 - inverse1)).sum() + gap @ (inverse1 + inverse2) @ gap) / 2
    )
    return {
        "bhattacharyya": bhattacharyya,
        "jeffries_matusita": -2 * math.expm1(-bhattacharyya),
        "divergence": divergence,
        "transformed_divergence": -2 * math.expm1(-divergence / 8),
    }
