"""ISODATA's start, and its thresholds in the data's own units, from a pilot k-means."""

from functools import cached_property

import numpy as np

from rsclass.base import limits
from rsclass.kernels.spectral import Components
from rsclass.models.blocks import thinned
from rsclass.models.clustering import hierarchy
from rsclass.models.clustering.isodata.partition import gaps_between
from rsclass.models.clustering.isodata.range import ClusterRange, count_spectra
from rsclass.models.clustering.isodata.relocation import relocate
from rsclass.models.clustering.kmeans import KMeans
from rsclass.models.clustering.sweeps import TRIAL_PIXELS
from rsclass.models.statistics import ClassStatistics

_WELL_SEPARATED = 2.4
"""Two groups are apart when their means differ by this many times the sum of their deviations along
the line between them. The halves of one uniform cloud reach 1.73."""
_STRAY_SHARE = 0.001
"""Beside well-separated groups, a cluster with a smaller share of the pixels is no group of its own."""


def _groups(pixels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each pixel's nearest centre, numbered without gaps."""
    nearest = Components(centres).nearest(pixels)
    occupied = np.bincount(nearest) > 0
    numbers = np.cumsum(occupied) - 1
    return numbers[nearest]


def _well_separated(stats: ClassStatistics) -> bool:
    lines = stats.means[:, None] - stats.means
    deviations = np.sqrt(((lines @ stats.covariances) * lines).sum(axis=2).clip(0))  # times the line's length
    squared_lengths = (lines**2).sum(axis=2)
    return bool(np.all(squared_lengths >= _WELL_SEPARATED * (deviations + deviations.T)))


class Pilot:
    """The clusters that the thresholds should leave alone.

    They are the data's well-separated groups, if their number is within `count`, and otherwise the K clusters of
    k-means. `least_share` is the user's least cluster size, if any. Nothing is computed until it is asked for.
    """

    def __init__(self, pixels: np.ndarray, count: ClusterRange, least_share: float | None, seed: int) -> None:
        self.pixels = pixels
        self.trial_pixels = thinned(pixels, TRIAL_PIXELS, seed)
        self.count = count
        self.stray_share = _STRAY_SHARE if least_share is None else least_share
        self.seed = seed

    def _kmeans(self, pixels: np.ndarray, clusters: int) -> KMeans:
        return KMeans(clusters, n_init=4, tol=1e-2, seed=self.seed).fit_quietly(pixels.T)

    @cached_property
    def start(self) -> np.ndarray:
        """K centres. Relocation sees more than the trial pixels, as a few bright ones can hold much of the error."""
        enough = count_spectra(self.trial_pixels) >= self.count.target  # thinning can lose the rarest spectra
        pixels = self.trial_pixels if enough else self.pixels
        model = self._kmeans(pixels, self.count.target)
        return relocate(self.pixels, model.cluster_centers_, self.seed).centres

    def _natural_groups(self) -> ClassStatistics | None:
        """Cut the pixels finely, and join the parts until all that remain are well separated."""
        pixels = self.trial_pixels
        wanted = max(2 * self.count.target, self.count.most)
        model = self._kmeans(pixels, min(wanted, limits.CLASSES, count_spectra(pixels)))
        safe_size = min(1.5 * self.stray_share * model.sizes_.sum(), model.sizes_.max())
        fine = _groups(pixels, model.cluster_centers_[model.sizes_ >= safe_size])
        parts = ClassStatistics.of(pixels, fine)
        for groups in hierarchy.cuts(hierarchy.ward(parts.means, parts.counts)):
            if max(2, self.count.fewest) <= groups.max() + 1 <= self.count.most:
                stats = ClassStatistics.of(pixels, groups[fine])
                if _well_separated(stats):
                    return stats
        return None

    @cached_property
    def _clusters(self) -> ClassStatistics:
        return self._natural_groups() or ClassStatistics.of(self.pixels, _groups(self.pixels, self.start))

    @property
    def least_share(self) -> float:
        sizes = self._clusters.counts
        return min(_STRAY_SHARE, 0.5 * float(sizes.min() / sizes.sum()))

    @property
    def max_std(self) -> float:
        variances = np.diagonal(self._clusters.covariances, axis1=1, axis2=2)
        return 1.1 * float(np.sqrt(variances.max()))

    @property
    def min_distance(self) -> float:
        gap = float(gaps_between(self._clusters.means).min())
        return 0.8 * gap if np.isfinite(gap) else 0.0
