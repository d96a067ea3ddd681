"""How large a sample should be, and how it is shared among strata."""

import math

import numpy as np

from rsclass.base.errors import require, unknown

RULES = ("minimum", "proportional", "equal")
_LEAST = 2
"""A stratum needs two units to have a variance."""


def sample_size(shares: np.ndarray, accuracies: np.ndarray, standard_error: float) -> int:
    """Cochran's size for a target standard error of overall accuracy, given expected user's accuracies."""
    require(0 < standard_error < 1, "The target standard error is a share, such as 0.01.")
    require(np.all((accuracies > 0) & (accuracies < 1)), "Expected accuracies are shares between 0 and 1, such as 0.8.")
    return math.ceil(round((shares @ np.sqrt(accuracies * (1 - accuracies)) / standard_error) ** 2, 9))


def allocate(n: int, pixels: np.ndarray, rule: str = "minimum", minimum: int | None = None) -> np.ndarray:
    """Share exactly `n` units among strata, giving none more than its pixels.

    Under "minimum", each gets at least `minimum`: by default 50, or an equal share if `n` is too small for that.
    """
    if rule not in RULES:
        raise unknown("allocation", rule, RULES)
    require(n <= pixels.sum(), f"The map has only {pixels.sum():,} pixels to sample from. Lower `n=`.")
    least = _LEAST
    if rule == "minimum":
        least = max(_LEAST, min(50, n // len(pixels)) if minimum is None else minimum)
    floor = np.minimum(least, pixels)
    require(floor.sum() <= n, f"{len(pixels)} classes with {least} points each need `n={floor.sum()}` or more.")
    weights = np.ones(len(pixels)) if rule == "equal" else pixels / pixels.max()
    low, high = 0.0, float(pixels.max())
    for _ in range(100):  # the scale at which the bounded shares add up to n
        middle = (low + high) / 2
        low, high = (middle, high) if np.clip(middle * weights, floor, pixels).sum() < n else (low, middle)
    exact = np.clip(high * weights, floor, pixels)
    counts = np.floor(exact + 1e-9).astype(int)
    counts[np.argsort(counts - exact, kind="stable")[: n - counts.sum()]] += 1
    return counts
