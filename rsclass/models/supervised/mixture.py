"""A Gaussian mixture for each class."""

import numpy as np

from rsclass.base.errors import require
from rsclass.base.threads import in_threads
from rsclass.kernels.spectral import Components
from rsclass.models.blocks import thinned
from rsclass.models.statistics import whitener
from rsclass.models.supervised.base import Supervised
from rsclass.models.supervised.em import Mixture, grow_mixture
from rsclass.models.supervised.maxlik import gaussians
from rsclass.models.supervised.priors import Priors, resolve_priors

_CLASS_PIXELS = 4000


class GaussianMixture(Supervised):
    """The Bayes classifier for classes that are several things, each a Gaussian.

    A pixel x gets the class, of prior p and of components with weights w, means m and covariances C, with the least

        cost = -2 ln (p Σ w N(x; m, C))

    A class gains components for as long as the Bayesian information criterion falls.

    Parameters
    ----------
    max_components
        The most components that a class may have.
    priors
        As in `MaximumLikelihood`.
    seed
        Picks the 4,000 pixels that a larger class is fitted on.
    reduce
        "pca:N" or "fisher:N", to project the bands onto N features first.

    Attributes
    ----------
    sizes_ : (classes,) array
        How many components each class has. The next three arrays list them class by class.
    weights_ : (components,) array
        They sum to 1 within a class.
    means_ : (components, features) array
    covariances_ : (components, features, features) array
    priors_ : (classes,) array
    classes_ : (classes,) array
        The ids or labels of the classes.
    legend_ : Legend
        Their ids, names and colours in a map.

    Examples
    --------
    >>> import numpy as np
    >>> levels = np.repeat([10, 50, 90], 100)  # crops are dark or bright, and grass lies between
    >>> X = np.random.default_rng(0).normal(levels)[:, None]
    >>> model = rsclass.GaussianMixture().fit(X, np.where(levels == 50, "grass", "crops"))
    >>> model.sizes_.tolist()
    [2, 1]
    """

    method = "mixture"
    gaussian = True
    assigns_by_costs = True

    def __init__(
        self, *, max_components: int = 5, priors: Priors = "equal", seed: int = 0, reduce: str | None = None
    ) -> None:
        self.max_components = max_components
        self.priors = priors
        self.seed = seed
        self.reduce = reduce

    def _learn(self, features: np.ndarray, class_index: np.ndarray) -> None:
        require(self.max_components >= 1, "`max_components=` must be 1 or more.")
        stats = self._statistics(features, class_index)
        self.priors_ = resolve_priors(self.priors, stats.counts, self.legend_)
        frame = whitener(stats.pooled)

        def fit_class(position: int) -> Mixture:
            own = thinned(features.compress(class_index == position, axis=1), _CLASS_PIXELS, self.seed)
            whitened = frame @ (own - stats.means[position][:, None])
            return grow_mixture(whitened, self.max_components)

        mixtures = in_threads(fit_class, range(len(stats.counts)))
        back = np.linalg.inv(frame)
        self.sizes_ = np.array([len(mixture) for mixture in mixtures])
        self.weights_ = np.concatenate([mixture.weights for mixture in mixtures])
        self.means_ = np.vstack([mixture.means @ back.T + mean for mixture, mean in zip(mixtures, stats.means)])
        self.covariances_ = back @ np.concatenate([mixture.covariances for mixture in mixtures]) @ back.T

    def _components(self) -> Components:
        weights = self.weights_ * np.repeat(self.priors_, self.sizes_)
        return gaussians(self.means_, self.covariances_, weights, self.sizes_)
