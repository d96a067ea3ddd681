"""Fitting a Gaussian mixture, and finding its size, on pixels whose pooled covariance is the identity."""

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.kernels.spectral import softmax
from rsclass.models.statistics import principal_axes
from rsclass.models.supervised.maxlik import gaussians

_MOST_ITERATIONS = 60
_TOLERANCE = 2e-3
"""The iterations end when a pixel's mean cost falls by less."""
_BORROWED = 2.0
"""Each component borrows this many pixels a band from the pooled covariance, so that none can collapse."""
_LEAST_PIXELS = 4
"""A mixture grows only while it has more than this many pixels for each band of each component."""
_SPLITS_TRIED = 2


@frozen(eq=False, kw_only=True)
class Mixture:
    """Each array has a row for each component."""

    means: np.ndarray
    covariances: np.ndarray
    weights: np.ndarray
    memberships: np.ndarray
    bic: float
    """The Bayesian information criterion."""

    def __len__(self) -> int:
        return len(self.weights)


def grow_mixture(pixels: np.ndarray, most: int) -> Mixture:
    """Split a component of `(bands, pixels)` values for as long as that lowers the information criterion."""
    bands, count = pixels.shape
    best = _maximise_expectation(pixels, np.ones((1, count)))
    while len(best) < most and count > _LEAST_PIXELS * bands * (len(best) + 1):
        better = _better_by_a_split(pixels, best)
        if better is None:
            break
        best = better
    return best


def _better_by_a_split(pixels: np.ndarray, mixture: Mixture) -> Mixture | None:
    largest_variances = np.linalg.eigvalsh(mixture.covariances).max(axis=1)
    widest_first = np.argsort(-largest_variances * mixture.weights)
    for component in widest_first[:_SPLITS_TRIED]:
        trial = _maximise_expectation(pixels, _split(pixels, mixture, component))
        if trial.bic < mixture.bic:
            return trial
    return None


def _split(pixels: np.ndarray, mixture: Mixture, component: int) -> np.ndarray:
    """Memberships with one component cut in two, across its longest axis."""
    (axis,) = principal_axes(mixture.covariances[component], 1)
    ahead = axis @ (pixels - mixture.means[component][:, None]) > 0
    own = mixture.memberships[component]
    others = np.delete(mixture.memberships, component, axis=0)
    return np.vstack([others, own * ahead, own * ~ahead])


def _maximise_expectation(pixels: np.ndarray, memberships: np.ndarray) -> Mixture:
    """Iterate from `(components, pixels)` memberships."""
    bands, count = pixels.shape
    borrowed = _BORROWED * bands
    iterations = _MOST_ITERATIONS if len(memberships) > 1 else 1
    previous_cost = np.inf
    for _ in range(iterations):
        sizes = memberships.sum(axis=1) + 1e-12
        weights = sizes / count
        means = memberships @ pixels.T / sizes[:, None]
        centred = pixels - means[:, :, None]
        scatter = (centred * memberships[:, None]) @ centred.transpose(0, 2, 1)
        covariances = (scatter + borrowed * np.eye(bands)) / (sizes + borrowed)[:, None, None]

        costs = gaussians(means, covariances, weights).costs(pixels)
        memberships = softmax(costs)
        # A pixel's density is that of its best component, divided by that component's share of it.
        cost = float((costs.min(axis=0) + 2 * np.log(memberships.max(axis=0))).sum())
        if previous_cost - cost < _TOLERANCE * count:
            break
        previous_cost = cost
    parameters = len(means) * (bands + 1) * (bands + 2) / 2 - 1
    bic = cost + parameters * np.log(count)
    return Mixture(means=means, covariances=covariances, weights=weights, memberships=memberships, bic=bic)
