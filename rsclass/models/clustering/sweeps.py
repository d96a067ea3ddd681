"""Passes over pixels that may lie in memory or all over a scene."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.threads import in_threads
from rsclass.kernels.sums import ClusterSums, cluster_sums
from rsclass.models.reduction import Reduction

Step: TypeAlias = Callable[[np.ndarray], np.ndarray]
"""From `(bands, pixels)` values to an array that adds up over blocks of pixels. It can be pickled."""
Sweep: TypeAlias = Callable[[Step], np.ndarray]
"""Apply a step to every block of some pixels, and add up the results."""

TRIAL_PIXELS = 20_000
"""What only needs to be roughly right is tried on this many pixels."""

_MOST_PARTS = 64
_VALUES_FOR_TWO_PARTS = 2**20


@frozen(eq=False, kw_only=True)
class Population:
    """The pixels to cluster, as features."""

    sample: np.ndarray
    """The `(features, pixels)` values that are in memory."""
    fitted: Sweep
    """Covers the pixels that the centres are to fit: the sample, or all the scene."""
    whole: Sweep
    """Covers all the scene, or the sample if there is no scene."""

    @classmethod
    def of(cls, pixels: np.ndarray, reduction: Reduction, scene: Sweep | None, stream: bool) -> Population:
        """From `(bands, pixels)` values that are drawn from what `scene` covers. With `stream`, all that is fitted."""
        sample = reduction.apply(pixels)
        in_memory = sweep_over(sample)
        whole = in_memory if scene is None else partial(_sweep_features, scene, reduction)
        fitted = whole if stream else in_memory
        return cls(sample=sample, fitted=fitted, whole=whole)


def sweep_over(pixels: np.ndarray) -> Sweep:
    """Sweep an array in threads. The parts depend on its size alone, so sums round alike on any machine."""
    wanted = 2 * (pixels.size // _VALUES_FOR_TWO_PARTS)
    parts = np.array_split(pixels, min(max(wanted, 1), _MOST_PARTS), axis=1)
    return lambda step: np.sum(in_threads(step, parts), axis=0)


def sum_clusters(sweep: Sweep, centres: np.ndarray, fuzzifier: float = 1.0) -> ClusterSums:
    """One pass of k-means."""
    return ClusterSums(sweep(partial(cluster_sums, centres=centres, fuzzifier=fuzzifier)))


def _sweep_features(sweep: Sweep, reduction: Reduction, step: Step) -> np.ndarray:
    return sweep(partial(_step_on_features, reduction, step))


def _step_on_features(reduction: Reduction, step: Step, pixels: np.ndarray) -> np.ndarray:
    return step(reduction.apply(pixels))
