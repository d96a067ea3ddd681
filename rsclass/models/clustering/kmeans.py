"""k-means."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rsclass.base.errors import InputError, require
from rsclass.base.threads import in_threads
from rsclass.kernels.sums import cluster_sums
from rsclass.models.blocks import thinned
from rsclass.models.clustering import starts
from rsclass.models.clustering.base import TRIAL_PIXELS, Clusterer, Sweep, sweep_over

_TRIAL_TOLERANCE = 1e-2


class Fit(NamedTuple):
    centres: np.ndarray
    objective: float
    iterations: int
    converged: bool


def iterate(
    pixels: np.ndarray, sweep: Sweep, centres: np.ndarray, max_iter: int, tol: float, fuzzifier: float = 1.0
) -> Fit:
    """Move centres to their weighted means until none moves by `tol` of the typical distance to a centre.

    A centre left without pixels starts again at the one of `pixels` that is farthest from all others.
    """
    objective = np.inf
    for iteration in range(1, max_iter + 1):
        sums = sweep(partial(cluster_sums, centres=centres, fuzzifier=fuzzifier))
        weights, objective = sums[:, -2], float(sums[:, -1].sum())
        alive = weights > 1e-280
        require(alive.any(), "The fuzzifier is so large that every membership vanishes. Use 1.1 to 4.")
        moved = sums[alive, :-2] / weights[alive, None]
        if not alive.all():
            centres = starts.farthest(pixels, moved, len(centres))
            continue
        settled = ((moved - centres) ** 2).sum(axis=1).max() <= tol**2 * objective / weights.sum()
        centres = moved
        if settled:
            return Fit(centres, objective, iteration, True)
    return Fit(centres, objective, max_iter, False)


class KMeans(Clusterer):
    """Lloyd's k-means.

    `init` is "kmeans++", "maxmin", "envi" or an array of centres. With "kmeans++", `n_init` starts are
    tried on up to 20,000 pixels, and the best goes on with all. It stops when no centre moves by `tol`
    times the root-mean-square distance of pixels from their centres. `merge_to` joins the clusters
    hierarchically, and `reduce` is "pca:N".
    """

    method = "kmeans"
    fuzzifier = 1.0

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "kmeans++",
        n_init: int = 12,
        max_iter: int = 300,
        tol: float = 1e-3,
        seed: int = 0,
        merge_to: int | None = None,
        reduce: str | None = None,
    ) -> None:
        self.n_clusters, self.init, self.n_init, self.max_iter = n_clusters, init, n_init, max_iter
        self.tol, self.seed, self.merge_to, self.reduce = tol, seed, merge_to, reduce

    def _best_start(self, pixels: np.ndarray) -> np.ndarray:
        require(self.n_init >= 1, "The number of starts must be 1 or more.")
        trial = thinned(pixels, TRIAL_PIXELS, self.seed)
        tol = _TRIAL_TOLERANCE if trial is not pixels else self.tol

        def attempt(number: int) -> Fit:
            try:
                start, data = self._start(trial, number), trial
            except InputError:  # thinning can lose the rarest spectra
                start, data = self._start(pixels, number), pixels
            # A start is often a pixel, which ties with others; a hair's shift settles ties alike in any units.
            hair = 1e-3 * np.random.default_rng(number).normal(size=start.shape) * start.std(axis=0)
            return iterate(
                data, sweep_over(data), start + hair * bool(self.max_iter), self.max_iter, tol, self.fuzzifier
            )

        fits = in_threads(attempt, range(self.n_init))
        judge = sweep_over(thinned(pixels, 10 * TRIAL_PIXELS, self.seed))
        errors = np.array(
            in_threads(
                lambda fit: judge(partial(cluster_sums, centres=fit.centres, fuzzifier=self.fuzzifier))[:, -1].sum(),
                fits,
            )
        )
        return fits[int(np.argmax(errors <= errors.min() * (1 + 1e-6)))].centres

    def _cluster(self, pixels: np.ndarray, sweep: Sweep) -> np.ndarray:
        drawn = isinstance(self.init, str) and self.init.endswith("++")
        defaults = type(self)()
        require(
            drawn or self.n_init in (1, defaults.n_init),
            "`n_init=` goes with the start kmeans++; the others never vary.",
        )
        start = self._best_start(pixels) if drawn else self._start(pixels)
        require(
            self.n_clusters in (len(start), defaults.n_clusters),
            f"There are {len(start)} starting centres, but `n_clusters=` asks for {self.n_clusters}. Leave it out.",
        )
        fit = iterate(pixels, sweep, start, self.max_iter, self.tol, self.fuzzifier)
        self.n_iter_, self.converged_ = fit.iterations, fit.converged
        if self.max_iter and not fit.converged:
            self.notes_.append(f"The centres were still moving after {self.max_iter} iterations. Raise `max_iter=`.")
        return fit.centres
