"""A Gaussian mixture for each class."""

from typing import NamedTuple

import numpy as np

from rsclass.base.errors import require
from rsclass.base.threads import in_threads
from rsclass.kernels.spectral import Components, softmax
from rsclass.models.blocks import thinned
from rsclass.models.statistics import ClassStatistics, whitener
from rsclass.models.supervised.base import Priors, Supervised, resolve_priors
from rsclass.models.supervised.maxlik import gaussians

_FIT_PIXELS = 4000
_ITERATIONS, _TOLERANCE = 60, 2e-3
_BORROWED = 2.0
"""Each component borrows this many pixels a band from the pooled covariance, so that none can collapse."""


class _Mixture(NamedTuple):
    means: np.ndarray
    covariances: np.ndarray
    weights: np.ndarray
    memberships: np.ndarray
    bic: float


def _em(pixels: np.ndarray, memberships: np.ndarray) -> _Mixture:
    """Expectation-maximisation, on pixels whose pooled covariance is the identity."""
    (bands, count), previous = pixels.shape, np.inf
    borrowed = _BORROWED * bands
    for _ in range(_ITERATIONS if len(memberships) > 1 else 1):
        sizes = memberships.sum(axis=1) + 1e-12
        means = memberships @ pixels.T / sizes[:, None]
        centred = pixels - means[:, :, None]
        scatter = (centred * memberships[:, None]) @ centred.transpose(0, 2, 1)
        covariances = (scatter + borrowed * np.eye(bands)) / (sizes + borrowed)[:, None, None]
        costs = gaussians(means, covariances, sizes / count).costs(pixels)
        memberships = softmax(costs)
        cost = float((costs.min(axis=0) + 2 * np.log(memberships.max(axis=0))).sum())
        if previous - cost < _TOLERANCE * count:
            break
        previous = cost
    parameters = len(means) * (bands + 1) * (bands + 2) / 2 - 1
    return _Mixture(means, covariances, sizes / count, memberships, cost + parameters * np.log(count))


def _split(pixels: np.ndarray, mixture: _Mixture, which: int) -> np.ndarray:
    """Memberships with one component cut in two, across its longest axis."""
    axis = np.linalg.eigh(mixture.covariances[which])[1][:, -1]
    side = axis @ (pixels - mixture.means[which][:, None]) > 0
    own = mixture.memberships[which]
    return np.vstack([np.delete(mixture.memberships, which, axis=0), own * side, own * ~side])


def _grow(pixels: np.ndarray, most: int) -> _Mixture:
    """Split a component for as long as that lowers the Bayesian information criterion."""
    best = _em(pixels, np.ones((1, pixels.shape[1])))
    while len(best.weights) < most and pixels.shape[1] > 4 * len(pixels) * (len(best.weights) + 1):
        widest = np.argsort(-np.linalg.eigvalsh(best.covariances)[:, -1] * best.weights)
        trials = (_em(pixels, _split(pixels, best, which)) for which in widest[:2])
        better = next((trial for trial in trials if trial.bic < best.bic), None)
        if better is None:
            break
        best = better
    return best


class GaussianMixture(Supervised):
    """The Bayes classifier for classes that are several things, each a Gaussian.

    A class gets up to `max_components`, as many as its pixels support; `sizes_` says how many.
    `seed` picks the 4,000 pixels that a larger class is fitted on. `priors` are as in `MaximumLikelihood`.
    """

    method = "mixture"
    gaussian = True

    def __init__(
        self, *, max_components: int = 5, priors: Priors = "equal", seed: int = 0, reduce: str | None = None
    ) -> None:
        self.max_components, self.priors, self.seed, self.reduce = max_components, priors, seed, reduce

    def _learn(self, features: np.ndarray, index: np.ndarray) -> None:
        require(self.max_components >= 1, "A mixture needs one component or more.")
        stats = ClassStatistics.of(features, index)
        self.priors_ = resolve_priors(self.priors, stats.counts, self.legend_)
        frame = whitener(stats.pooled)
        back = np.linalg.inv(frame)

        def fit_class(k: int) -> _Mixture:
            own = thinned(features.compress(index == k, axis=1), _FIT_PIXELS, self.seed)
            return _grow(frame @ (own - stats.means[k][:, None]), self.max_components)

        mixtures = in_threads(fit_class, range(len(stats.counts)))
        self.sizes_ = np.array([len(mixture.weights) for mixture in mixtures])
        self.weights_ = np.concatenate([mixture.weights for mixture in mixtures])
        self.means_ = np.vstack([mixture.means @ back.T + mean for mixture, mean in zip(mixtures, stats.means)])
        self.covariances_ = back @ np.concatenate([mixture.covariances for mixture in mixtures]) @ back.T

    def _components(self) -> Components:
        weights = self.weights_ * np.repeat(self.priors_, self.sizes_)
        return gaussians(self.means_, self.covariances_, weights, self.sizes_)
