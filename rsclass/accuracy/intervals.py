"""95% limits for a figure hits / (hits + misses), where both are areas estimated from a stratified sample.

The mid-p binomial interval averages two distributions: that of the sample with one more hit, and that with one more
miss. Here the extra point goes to the stratum where it moves the figure most, as in Fay and Kim's (2017) mid-p gamma
interval, so the limits allow for errors that the sample happened not to meet. docs/intervals.md has the formulas.
"""

import math
from typing import NamedTuple

import numpy as np

from rsclass.base.frozen import frozen

# What a point is to one figure. These number the columns of every (strata, 3) array.
HIT, MISS, NEITHER = range(3)
OUTCOMES = 3

TAIL = 0.025
# A limit lies about three extra points from a count of zero, so points that weigh half the room clear all of it.
_POINTS_IN_ROOM = 2
_LARGEST_SHAPE = 1e9  # stands for an area that is known exactly
_LARGEST_LOG_ODDS = 36.0  # beyond this, a figure rounds to 1
_HALVINGS = 40


class Limits(NamedTuple):
    low: float
    high: float


@frozen(eq=False)
class Evidence:
    """A sample as one figure sees it. A point's weight is its share of its stratum."""

    sizes: np.ndarray  # (strata,) areas
    points: np.ndarray  # (strata,) sample sizes
    sampled: np.ndarray  # (strata,) the sampling fraction, or 0 for no finite-population correction
    settled: np.ndarray  # (strata,) the share of the area whose outcomes are known for certain
    weights: np.ndarray  # (strata, 3) the sum of the weights
    squares: np.ndarray  # (strata, 3) the sum of their squares
    room: np.ndarray  # (strata, 3) the most area that an outcome can take: 0 if impossible, inf if nothing is known


class _Odds(NamedTuple):
    """The odds of a hit, as a ratio of two gamma variables with these means and shapes."""

    hits: float
    misses: float
    hit_shape: float = math.inf
    miss_shape: float = math.inf


def limits(evidence: Evidence, value: float) -> Limits:
    """The interval around the estimate `value`. It is NaN where that is."""
    if math.isnan(value):
        return Limits(math.nan, math.nan)
    least = _extreme(evidence, [MISS, NEITHER, HIT])
    most = _extreme(evidence, [HIT, NEITHER, MISS])
    if least == most:
        return Limits(value, value)
    mixture = _mixture(evidence)
    low = max(_quantile(mixture, TAIL), least)
    high = min(_quantile(mixture, 1 - TAIL), most)
    return Limits(min(low, value), max(high, value))


def p_of_even_odds(evidence: Evidence) -> float:
    """The two-sided p of hits and misses having equal areas. It is under 0.05 where the limits leave out a half."""
    below = _probability_below(_mixture(evidence), 1.0)
    return 2 * min(below, 1 - below)


def _mixture(evidence: Evidence) -> list[_Odds]:
    """The odds with the extra point that lowers the figure most, and with the one that raises it most."""
    extra = _extra_weights(evidence)
    moved = _figures_with(evidence, extra)
    mixture = []
    for cell in (np.nanargmin(moved), np.nanargmax(moved)):
        stratum, outcome = divmod(int(cell), OUTCOMES)
        mixture.append(_odds_with(evidence, extra, stratum, outcome))
    return mixture


def _extreme(evidence: Evidence, preferred: list[int]) -> float:
    """The figure if all the unsettled area of each stratum took the first outcome that it can."""
    first_possible = np.argmax(evidence.room[:, preferred] > 0, axis=1)
    unsettled = evidence.sizes * (1 - evidence.settled)
    areas = (evidence.sizes * evidence.settled) @ evidence.weights
    areas[preferred] += np.bincount(first_possible, unsettled, OUTCOMES)
    counted = areas[HIT] + areas[MISS]
    if not counted:
        return float(preferred[0] == HIT)
    return float(areas[HIT] / counted)


def _extra_weights(evidence: Evidence) -> np.ndarray:
    """The weight of one more point, for each stratum and outcome. It shrinks to nothing as a sample nears a census."""
    typical = evidence.squares.sum(axis=1) * np.sqrt(1 - evidence.sampled)
    fitting = evidence.room / (_POINTS_IN_ROOM * evidence.sizes[:, None])
    return np.minimum(typical[:, None], fitting)


def _figures_with(evidence: Evidence, extra: np.ndarray) -> np.ndarray:
    """The figure after adding each extra point alone, or NaN for a point that cannot occur."""
    areas = evidence.sizes @ evidence.weights
    taken = evidence.sizes[:, None] * extra / (1 + extra)
    outcomes = np.arange(OUTCOMES)
    hits = areas[HIT] + taken * ((outcomes == HIT) - evidence.weights[:, [HIT]])
    misses = areas[MISS] + taken * ((outcomes == MISS) - evidence.weights[:, [MISS]])
    return np.where(extra > 0, hits / (hits + misses), np.nan)


def _odds_with(evidence: Evidence, extra: np.ndarray, stratum: int, outcome: int) -> _Odds:
    """Fit the odds to the means, variances and covariance of the two areas, with one extra point in the sample."""
    added = extra[stratum, outcome]
    weights = evidence.weights.copy()
    weights[stratum, outcome] += added
    weights[stratum] /= 1 + added
    hits = float(evidence.sizes @ weights[:, HIT])
    misses = float(evidence.sizes @ weights[:, MISS])
    if not hits or not misses:
        return _Odds(hits, misses)

    squares = evidence.squares * (1 - evidence.sampled[:, None])
    squares[stratum, outcome] += added**2
    squares[stratum] /= (1 + added) ** 2
    # The extra point gives its stratum back the degree of freedom that the mean takes.
    freedom = evidence.points - 1
    freedom[stratum] += 1
    spreads = squares * (evidence.sizes**2 * evidence.points / np.maximum(freedom, 1))[:, None]
    # A lone point shows no spread about its own mean, so it is measured from zero, which overstates the variance.
    centres = weights * (freedom > 0)[:, None]

    outcomes = np.arange(OUTCOMES)
    hit_changes = ((outcomes == HIT) - centres[:, [HIT]]) / hits
    miss_changes = ((outcomes == MISS) - centres[:, [MISS]]) / misses
    covariance = np.vdot(spreads, hit_changes * miss_changes)
    hit_variance = np.vdot(spreads, hit_changes**2) - covariance
    miss_variance = np.vdot(spreads, miss_changes**2) - covariance
    return _Odds(hits, misses, _shape(hit_variance), _shape(miss_variance))


def _shape(relative_variance: float) -> float:
    return 1 / max(float(relative_variance), 1 / _LARGEST_SHAPE)


def _probability_below(mixture: list[_Odds], odds: float) -> float:
    from scipy.special import betainc

    def below(part: _Odds) -> float:
        if not part.hits or not part.misses:
            return float(not part.hits)
        scaled = odds * (part.misses / part.hits) * (part.hit_shape / part.miss_shape)
        return betainc(part.hit_shape, part.miss_shape, scaled / (1 + scaled))

    return float(sum(map(below, mixture)) / len(mixture))


def _quantile(mixture: list[_Odds], probability: float) -> float:
    """The figure below which an equal mixture has this probability, by bisection of the log odds."""
    left = -_LARGEST_LOG_ODDS
    right = _LARGEST_LOG_ODDS
    for _ in range(_HALVINGS):
        middle = (left + right) / 2
        odds = math.exp(middle)
        if _probability_below(mixture, odds) < probability:
            left = middle
        else:
            right = middle
    if left == -_LARGEST_LOG_ODDS:
        return 0.0
    if right == _LARGEST_LOG_ODDS:
        return 1.0
    return odds / (1 + odds)
