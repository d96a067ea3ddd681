"""Means and covariances of classes, made invertible without any tolerance in the data's units."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from rsclass.base.frozen import frozen

_SINGULAR = 1e-9
"""A variance below this share of the pooled one, in any direction, counts as none."""
_LEAST_SHRINKAGE = 1e-3
_BLOCK_VALUES = 2**21


def whitener(covariance: np.ndarray) -> np.ndarray:
    """The lower-triangular W with W C Wᵀ = I, for one covariance or a stack."""
    deviations = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))[..., None, :]
    correlation = covariance / deviations / np.swapaxes(deviations, -1, -2)
    return np.tril(np.linalg.inv(np.linalg.cholesky(correlation))) / deviations


def log_determinant(whiteners: np.ndarray) -> np.ndarray:
    """ln det C, from the whitener of C."""
    return -2 * np.log(np.diagonal(whiteners, axis1=-2, axis2=-1)).sum(axis=-1)


def principal_axes(covariance: np.ndarray, count: int) -> np.ndarray:
    """The `count` directions of largest variance, as rows, from the largest down."""
    rising = np.linalg.eigh(covariance).eigenvectors
    return np.flip(rising, axis=1)[:, :count].T


@frozen(eq=False)
class Shrunk:
    """An invertible covariance, and the share of it that is borrowed."""

    covariance: np.ndarray
    share: float


def _shrink(covariance: np.ndarray, freedom: int, *, target: np.ndarray, frame: np.ndarray) -> Shrunk:
    """Borrow one pixel's worth of `target`, whose whitener is `frame`, for each direction with no variance."""
    variances = np.linalg.eigvalsh(frame @ covariance @ frame.T)
    missing = int((variances < _SINGULAR).sum())
    share = max(missing / (missing + freedom), _LEAST_SHRINKAGE) if missing else 0.0
    return Shrunk((1 - share) * covariance + share * target, share)


@frozen(eq=False)
class ClassStatistics:
    """The first two moments of each class."""

    counts: np.ndarray
    """`(classes,)` numbers of pixels."""
    means: np.ndarray
    """`(classes, bands)` values."""
    covariances: np.ndarray
    """`(classes, bands, bands)` values, with the divisor n - 1."""

    @classmethod
    def of(cls, pixels: np.ndarray, class_index: np.ndarray) -> ClassStatistics:
        """Measure `(bands, pixels)` values whose classes are numbered from 0 without gaps."""
        bands = len(pixels)
        counts = np.bincount(class_index)
        means = np.zeros((len(counts), bands))
        scatter = np.zeros((len(counts), bands, bands))
        for position, count in enumerate(counts):
            part_count = count * bands // _BLOCK_VALUES + 1
            parts = np.array_split(pixels.compress(class_index == position, axis=1), part_count, axis=1)
            means[position] = sum(part.sum(axis=1, dtype=np.float64) for part in parts) / count
            for part in parts:
                centred = part - means[position][:, None]
                scatter[position] += centred @ centred.T
        freedom = np.maximum(counts - 1, 1)
        return cls(counts, means, scatter / freedom[:, None, None])

    @property
    def mean(self) -> np.ndarray:
        """The mean of all pixels."""
        return self.counts @ self.means / self.counts.sum()

    @property
    def between(self) -> np.ndarray:
        """The covariance of the class means, weighted by pixels."""
        centred = self.means - self.mean
        return (centred.T * self.counts) @ centred / self.counts.sum()

    @cached_property
    def pooled(self) -> np.ndarray:
        """The within-class covariance (divisor n - classes); if singular, shrunk toward its diagonal."""
        freedom = int(self.counts.sum()) - len(self.counts)
        pooled = np.tensordot(self.counts - 1, self.covariances, 1) / max(freedom, 1)
        within = np.diag(pooled)
        overall = within + np.diag(self.between)
        substitutes = np.where(overall > 0, overall, 1)
        variances = np.where(within > _SINGULAR * overall, within, substitutes)
        return _shrink(pooled, freedom, target=np.diag(variances), frame=np.diag(variances**-0.5)).covariance

    def invertible(self) -> list[Shrunk]:
        """Each class's covariance, shrunk toward the pooled one if it is singular."""
        frame = whitener(self.pooled)
        return [
            _shrink(covariance, count - 1, target=self.pooled, frame=frame)
            for count, covariance in zip(self.counts, self.covariances)
        ]
