"""Lloyd's iterations, which with a fuzzifier are Bezdek's."""

import numpy as np

from rsclass.base.errors import require
from rsclass.base.frozen import frozen
from rsclass.models.clustering import starts
from rsclass.models.clustering.sweeps import Sweep, sum_clusters

_LEAST_WEIGHT = 1e-280


@frozen(eq=False)
class Fit:
    centres: np.ndarray
    iterations: int
    converged: bool


def iterate(
    pixels: np.ndarray, sweep: Sweep, centres: np.ndarray, *, max_iter: int, tol: float, fuzzifier: float
) -> Fit:
    """Move centres to their weighted means until none moves by `tol` of the typical distance to a centre.

    A centre left without pixels starts again at the one of `pixels` that is farthest from all others.
    """
    for iteration in range(1, max_iter + 1):
        sums = sum_clusters(sweep, centres, fuzzifier)
        alive = sums.weights > _LEAST_WEIGHT
        require(alive.any(), "`fuzzifier=` is so large that every membership vanishes. Use 1.1 to 4.")
        means = sums.totals[alive] / sums.weights[alive, None]
        if not alive.all():
            centres = starts.farthest(pixels, means, len(centres))
            continue
        largest_squared_move = ((means - centres) ** 2).sum(axis=1).max()
        centres = means
        if largest_squared_move <= tol**2 * sums.objective / sums.weights.sum():
            return Fit(centres, iteration, converged=True)
    return Fit(centres, max_iter, converged=False)
