"""How large a sample should be, and how it is shared among strata."""

import math

import numpy as np

from rsclass.base.errors import require, unknown

RULES = ("minimum", "proportional", "equal")
_FEWEST = 2
"""A stratum needs two points to have a variance."""
_USUAL_MINIMUM = 50
_HALVINGS = 100


def sample_size(shares: np.ndarray, accuracies: np.ndarray, standard_error: float) -> int:
    """Cochran's size for a target standard error of overall accuracy, given expected user's accuracies."""
    require(0 < standard_error < 1, "The target standard error is a share, such as 0.01.")
    require(np.all((accuracies > 0) & (accuracies < 1)), "Expected accuracies are shares between 0 and 1, such as 0.8.")
    deviations = np.sqrt(accuracies * (1 - accuracies))
    size = (shares @ deviations / standard_error) ** 2
    return math.ceil(round(size, 9))


def _fewest_each(n: int, strata: int, rule: str, minimum: int | None) -> int:
    if rule != "minimum":
        return _FEWEST
    if minimum is None:
        minimum = min(_USUAL_MINIMUM, n // strata)
    return max(_FEWEST, minimum)


def _bounded_shares(n: int, weights: np.ndarray, *, least: np.ndarray, most: np.ndarray) -> np.ndarray:
    """The weights, at the scale where they add up to `n` once they are kept within the bounds."""
    low = 0.0
    high = float(most.max())
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if np.clip(middle * weights, least, most).sum() < n:
            low = middle
        else:
            high = middle
    return np.clip(high * weights, least, most)


def _rounded(shares: np.ndarray, n: int) -> np.ndarray:
    """Whole numbers that add up to `n`. The largest remainders are rounded up."""
    counts = np.floor(shares + 1e-9).astype(int)
    largest_remainders = np.argsort(counts - shares, kind="stable")
    counts[largest_remainders[: n - counts.sum()]] += 1
    return counts


def allocate(n: int, pixels: np.ndarray, rule: str = "minimum", minimum: int | None = None) -> np.ndarray:
    """Share exactly `n` points among strata, giving none more than its pixels.

    Under "minimum", each gets at least `minimum`: by default 50, or an equal share if `n` is too small for that.
    """
    if rule not in RULES:
        raise unknown("allocation", rule, RULES)
    require(n <= pixels.sum(), f"The map has only {pixels.sum():,} pixels to sample from. Lower `n=`.")
    fewest = _fewest_each(n, len(pixels), rule, minimum)
    least = np.minimum(fewest, pixels)
    require(least.sum() <= n, f"{len(pixels)} classes with {fewest} points each need `n={least.sum()}` or more.")
    weights = np.ones(len(pixels)) if rule == "equal" else pixels / pixels.max()
    return _rounded(_bounded_shares(n, weights, least=least, most=pixels), n)
