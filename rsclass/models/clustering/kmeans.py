"""k-means."""

from functools import partial

import numpy as np

from rsclass.base.errors import InputError, require
from rsclass.base.threads import in_threads
from rsclass.models.blocks import thinned
from rsclass.models.clustering import starts
from rsclass.models.clustering.base import Clusterer
from rsclass.models.clustering.lloyd import Fit, iterate
from rsclass.models.clustering.starts import Init, Start
from rsclass.models.clustering.sweeps import TRIAL_PIXELS, Population, Sweep, sum_clusters, sweep_over

_TRIAL_TOLERANCE = 1e-2
_JUDGED_PIXELS = 10 * TRIAL_PIXELS
_HAIR = 1e-3


class KMeans(Clusterer):
    """Lloyd's k-means.

    It moves each centre c to the mean of the pixels x that are nearest to it, which lowers the

        squared error = Σ |x - c|²

    Parameters
    ----------
    n_clusters
        How many clusters to find.
    init
        "kmeans++", "maxmin", "envi" or a `(clusters, bands)` array of centres. `cluster` also takes a CSV file of them.
    n_init
        How many starts "kmeans++" tries on up to 20,000 pixels. The best goes on with all.
    max_iter
        The most iterations. With 0, pixels are only assigned to the starting centres.
    tol
        It stops when no centre moves by this share of the root-mean-square distance of pixels from their centres.
    seed
        Sets the starts, and the pixels that they are tried on.
    merge_to
        Join the clusters by Ward's rule until this many remain.
    reduce
        "pca:N", to cluster N principal components.

    Attributes
    ----------
    cluster_centers_ : (clusters, bands) array
        From dark to bright. `predict` numbers them from 0, and maps from 1.
    sizes_ : (clusters,) array
        How many of the fitted pixels are nearest to each.
    labels_ : (pixels,) array
        The cluster of each pixel that was given to `fit`.
    inertia_ : float
        The squared error of the fitted pixels, before any `merge_to`.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> model = rsclass.KMeans(n_clusters=2).fit([[10, 4], [12, 6], [30, 80], [32, 84]])
    >>> model.cluster_centers_.tolist()
    [[11.0, 5.0], [31.0, 82.0]]
    """

    method = "kmeans"
    fuzzifier = 1.0

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Init = "kmeans++",
        n_init: int = 12,
        max_iter: int = 300,
        tol: float = 1e-3,
        seed: int = 0,
        merge_to: int | None = None,
        reduce: str | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.seed = seed
        self.merge_to = merge_to
        self.reduce = reduce

    def _check_settings(self) -> None:
        super()._check_settings()
        if Start.of(self.init) is Start.KMEANS_PLUS_PLUS:
            require(self.n_init >= 1, "`n_init=` must be 1 or more.")
        else:
            require(
                self.n_init in (1, self.default_of("n_init")),
                "`n_init=` goes with the start kmeans++; the others never vary.",
            )

    def _cluster(self, population: Population) -> np.ndarray:
        fit = self._iterate(population.sample, population.fitted, self._start(population), self.tol)
        self.n_iter_ = fit.iterations
        self.converged_ = fit.converged
        if self.max_iter and not fit.converged:
            self.notes_.append(f"The centres were still moving after {self.max_iter} iterations. Raise `max_iter=`.")
        return fit.centres

    def _iterate(self, pixels: np.ndarray, sweep: Sweep, start: np.ndarray, tol: float) -> Fit:
        return iterate(pixels, sweep, start, max_iter=self.max_iter, tol=tol, fuzzifier=self.fuzzifier)

    def _objective(self, sweep: Sweep, centres: np.ndarray) -> float:
        return sum_clusters(sweep, centres, self.fuzzifier).objective

    def _start(self, population: Population) -> np.ndarray:
        if Start.of(self.init) is Start.KMEANS_PLUS_PLUS:
            return self._best_attempt(population.sample)
        centres = self._fixed_start(population, self.n_clusters)
        require(
            self.n_clusters in (len(centres), self.default_of("n_clusters")),
            f"There are {len(centres)} starting centres, but `n_clusters=` asks for {self.n_clusters}. Leave it out.",
        )
        return centres

    def _best_attempt(self, pixels: np.ndarray) -> np.ndarray:
        trial_pixels = thinned(pixels, TRIAL_PIXELS, self.seed)
        attempts = in_threads(partial(self._attempt, pixels, trial_pixels), range(self.n_init))
        judge = sweep_over(thinned(pixels, _JUDGED_PIXELS, self.seed))
        errors = np.array(in_threads(partial(self._objective, judge), attempts))
        as_good_as_any = errors <= errors.min() * (1 + starts.TIE)
        return attempts[as_good_as_any.argmax()]

    def _attempt(self, pixels: np.ndarray, trial_pixels: np.ndarray, number: int) -> np.ndarray:
        """The centres that one random start leads to."""
        tol = self.tol if trial_pixels is pixels else _TRIAL_TOLERANCE
        try:
            start = self._drawn_start(trial_pixels, number)
        except InputError:  # thinning can lose the rarest spectra
            trial_pixels = pixels
            start = self._drawn_start(pixels, number)
        if self.max_iter:
            # A start is a pixel, which ties with others; a hair's shift settles ties alike in any units.
            noise = np.random.default_rng(number).normal(size=start.shape)
            start = start + _HAIR * noise * start.std(axis=0)
        return self._iterate(trial_pixels, sweep_over(trial_pixels), start, tol).centres

    def _drawn_start(self, pixels: np.ndarray, number: int) -> np.ndarray:
        return starts.kmeans_plus_plus(pixels, self.n_clusters, np.random.default_rng([self.seed, number]))
