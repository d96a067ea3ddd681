"""ISODATA's thresholds in the data's own units, from a pilot k-means."""

import contextlib
from functools import cached_property

import numpy as np

from rsclass import limits
from rsclass.classifiers import hierarchy
from rsclass.classifiers.clustering import TRIAL_PIXELS, thinned
from rsclass.classifiers.kmeans import KMeans
from rsclass.classifiers.statistics import ClassStatistics
from rsclass.errors import InputError
from rsclass.kernels.spectral import Components

_WELL_SEPARATED = 2.4
"""Two groups are apart when their means differ by this many times the sum of their deviations along
the line between them. The halves of one uniform cloud reach 1.73."""


def _gaps(means: np.ndarray) -> np.ndarray:
    gaps = np.linalg.norm(means[:, None] - means, axis=2)
    np.fill_diagonal(gaps, np.inf)
    return gaps


def _groups(pixels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each pixel's nearest centre, numbered without gaps."""
    nearest = Components(centres).nearest(pixels)
    return (np.cumsum(np.bincount(nearest) > 0) - 1)[nearest]


def _well_separated(stats: ClassStatistics) -> bool:
    lines = stats.means[:, None] - stats.means
    deviations = np.sqrt(((lines @ stats.covariances) * lines).sum(axis=2).clip(0))  # times the line's length
    return bool(np.all((lines**2).sum(axis=2) >= _WELL_SEPARATED * (deviations + deviations.T)))


class Pilot:
    """The clusters that the thresholds should leave alone.

    They are the data's well-separated groups, if it has more than K/2 and at most 2K of them, and otherwise the K
    clusters of k-means. Nothing is computed until it is asked for.
    """

    def __init__(self, pixels: np.ndarray, wanted: int, least_share: float, seed: int) -> None:
        self.everything, self.least_share = pixels, least_share
        self.pixels, self.wanted, self.seed = thinned(pixels, TRIAL_PIXELS, seed), wanted, seed

    def _kmeans(self, count: int) -> np.ndarray:
        """The centres of clusters: `count` or as many as there are distinct spectra, less any that risk a discard."""
        for attempt in range(min(count, self.pixels.shape[1]), 1, -1):
            with contextlib.suppress(InputError):
                model = KMeans(attempt, n_init=4, tol=1e-2, seed=self.seed).fit_quietly(self.pixels.T)
                kept = model.sizes_ >= min(1.5 * self.least_share * model.sizes_.sum(), model.sizes_.max())
                return model.cluster_centers_[kept]
        return self.pixels[:, :1].T

    @cached_property
    def _plain(self) -> ClassStatistics:
        return ClassStatistics.of(self.everything, _groups(self.everything, self._kmeans(self.wanted)))

    @cached_property
    def _natural(self) -> ClassStatistics | None:
        fine = _groups(self.pixels, self._kmeans(min(2 * self.wanted, limits.CLASSES)))
        parts = ClassStatistics.of(self.pixels, fine)
        for groups in hierarchy.cuts(hierarchy.ward(parts.means, parts.counts)):
            if groups.max() + 1 <= max(1, self.wanted / 2):
                break
            if _well_separated(stats := ClassStatistics.of(self.pixels, groups[fine])):
                return stats
        return None

    @property
    def start(self) -> np.ndarray:
        return self._plain.means

    @property
    def max_std(self) -> float:
        stats = self._natural or self._plain
        return 1.1 * float(np.sqrt(np.diagonal(stats.covariances, axis1=1, axis2=2).max()))

    @property
    def min_distance(self) -> float:
        gap = float(_gaps((self._natural or self._plain).means).min())
        return 0.8 * gap if np.isfinite(gap) else 0.0
