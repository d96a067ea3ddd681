"""Iteratively reweighted multivariate alteration detection (IR-MAD), and a threshold for its distances."""

from __future__ import annotations

import math

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.kernels.spectral import project

_MOST_ROUNDS = 100
_SETTLED = 1e-3
"""The rounds end when no canonical correlation moves further than this."""
_NOISE_SHARE = 1e-3
"""The lowest threshold is the one that this share of pixels would pass, if only Gaussian noise told the dates apart."""
_LEAST_VARIANCE = 1e-8
"""As a share of a band's own. It keeps repeated bands, and equal scenes, from being divided by zero."""


@frozen(eq=False, kw_only=True)
class Alteration:
    """How far each pixel lies from the linear relation between two dates that holds where nothing changed.

    `weights @ pixels + shift` are the standardised differences of the canonical variates. A distance is their length,
    in multiples of `typical`, which is that of the median pixel.
    """

    weights: np.ndarray
    shift: np.ndarray
    correlations: np.ndarray
    rounds: int
    typical: float

    def distances(self, pixels: np.ndarray) -> np.ndarray:
        """For `(bands, pixels)` values, with the earlier date's bands first."""
        squares = np.zeros(pixels.shape[1])
        for variate in project(pixels, self.weights, self.shift):
            variate *= variate
            squares += variate
        return np.sqrt(squares) / self.typical

    @property
    def noise_threshold(self) -> float:
        pairs = len(self.correlations)
        return _chi_exceeded_by(_NOISE_SHARE, pairs) / _chi_exceeded_by(0.5, pairs)


def _chi_exceeded_by(share: float, freedom: int) -> float:
    from scipy.special import chdtri

    return math.sqrt(chdtri(freedom, share))


def _rounding_variance(band: np.ndarray) -> float:
    """What rounding to the band's finest step adds to it."""
    return float(np.diff(np.unique(band)).min()) ** 2 / 12


def _whitener(covariance: np.ndarray) -> np.ndarray:
    return np.linalg.inv(np.linalg.cholesky(covariance))


def _canonical_differences(covariance: np.ndarray, earlier_bands: int) -> tuple[np.ndarray, np.ndarray]:
    """The weights that give each pair's difference a variance of 1, and the pairs' correlations."""
    earlier = slice(earlier_bands)
    later = slice(earlier_bands, None)
    white_earlier = _whitener(covariance[earlier, earlier])
    white_later = _whitener(covariance[later, later])
    between = white_earlier @ covariance[earlier, later] @ white_later.T
    left, correlations, right = np.linalg.svd(between, full_matrices=False)
    differences = np.hstack([left.T @ white_earlier, -right @ white_later])
    return differences / np.sqrt(2 * (1 - correlations))[:, None], correlations


def fit_alteration(pixels: np.ndarray, earlier_bands: int) -> Alteration:
    """Fit `(bands, pixels)` values, of which the first `earlier_bands` are of one date. No band may be constant.

    Each round weights a pixel by its chance of being unchanged. The bands' rounding noise stays in the covariance, or
    the weights could close in on the few pixels that happen to agree exactly.
    """
    from scipy.special import chdtrc

    means = pixels.mean(axis=1, dtype=float)
    deviations = pixels.std(axis=1, dtype=float)
    standard = (pixels - means[:, None]) / deviations[:, None]
    noise = np.diag([max(_rounding_variance(band), _LEAST_VARIANCE) for band in standard])
    unchanged = np.ones(pixels.shape[1])
    history: list[np.ndarray] = []
    while len(history) < _MOST_ROUNDS and not _has_settled(history):
        centre = standard @ unchanged / unchanged.sum()
        centred = standard - centre[:, None]
        covariance = (centred * unchanged) @ centred.T / unchanged.sum()
        weights, correlations = _canonical_differences(covariance + noise, earlier_bands)
        chi_squared = np.square(weights @ centred).sum(axis=0)
        unchanged = chdtrc(len(correlations), chi_squared)
        history.append(correlations)
    return Alteration(
        weights=weights / deviations,
        shift=-weights @ (means / deviations + centre),
        correlations=correlations,
        rounds=len(history),
        typical=max(math.sqrt(np.median(chi_squared)), _chi_exceeded_by(0.5, len(correlations))),
    )


def _has_settled(history: list[np.ndarray]) -> bool:
    return len(history) > 1 and bool(np.abs(history[-1] - history[-2]).max() < _SETTLED)


def otsu_threshold(values: np.ndarray) -> float:
    """The cut that leaves the most variance between the values below it and those above."""
    rising = np.sort(values)
    below = np.arange(1, len(rising))
    above = len(rising) - below
    sums_below = np.cumsum(rising)[:-1]
    gaps = (rising.sum() - sums_below) / above - sums_below / below
    last_below = int(np.argmax(below * above * gaps**2))
    return float(rising[last_below : last_below + 2].mean())
