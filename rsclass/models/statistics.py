"""Means and covariances of classes, made invertible without any tolerance in the data's units."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_SINGULAR = 1e-9
"""A variance below this share of the pooled one, in any direction, counts as none."""
_LEAST_SHRINKAGE = 1e-3
_BLOCK_VALUES = 2**21


def whitener(covariance: np.ndarray) -> np.ndarray:
    """The lower-triangular W with W C Wᵀ = I, for one covariance or a stack."""
    scale = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))[..., None, :]
    return np.tril(np.linalg.inv(np.linalg.cholesky(covariance / scale / np.swapaxes(scale, -1, -2)))) / scale


def log_determinant(whiteners: np.ndarray) -> np.ndarray:
    """ln det C, from the whitener of C."""
    return -2 * np.log(np.diagonal(whiteners, axis1=-2, axis2=-1)).sum(axis=-1)


def _shrunk(covariance: np.ndarray, freedom: int, target: np.ndarray, frame: np.ndarray) -> tuple[np.ndarray, float]:
    """Borrow one pixel's worth of `target`, whose whitener is `frame`, for each direction with no variance."""
    missing = int((np.linalg.eigvalsh(frame @ covariance @ frame.T) < _SINGULAR).sum())
    share = max(missing / (missing + freedom), _LEAST_SHRINKAGE) if missing else 0.0
    return (1 - share) * covariance + share * target, share


@dataclass(frozen=True, eq=False)
class ClassStatistics:
    """Pixel counts, means and covariances (divisor n - 1), a row for each class."""

    counts: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray, index: np.ndarray) -> ClassStatistics:
        """Measure `(bands, pixels)` values whose classes are numbered from 0 without gaps."""
        counts, bands = np.bincount(index), len(pixels)
        means, scatter = np.zeros((len(counts), bands)), np.zeros((len(counts), bands, bands))
        for k, count in enumerate(counts):
            parts = np.array_split(pixels.compress(index == k, axis=1), count * bands // _BLOCK_VALUES + 1, axis=1)
            means[k] = sum(part.sum(axis=1, dtype=np.float64) for part in parts) / count
            for part in parts:
                centred = part - means[k][:, None]
                scatter[k] += centred @ centred.T
        return cls(counts, means, scatter / np.maximum(counts - 1, 1)[:, None, None])

    @property
    def mean(self) -> np.ndarray:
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
        variances = np.where(within > _SINGULAR * overall, within, np.where(overall > 0, overall, 1))
        return _shrunk(pooled, freedom, np.diag(variances), np.diag(variances**-0.5))[0]

    def invertible(self, names: list[str]) -> tuple[np.ndarray, list[str]]:
        """The covariances, each singular one shrunk toward the pooled one, and a notice for each of those."""
        frame, result, notes = whitener(self.pooled), [], []
        for name, count, covariance in zip(names, self.counts, self.covariances):
            covariance, share = _shrunk(covariance, count - 1, self.pooled, frame)
            result.append(covariance)
            if share:
                cause = "a band is saturated or depends on others there"
                if count <= len(covariance):
                    cause = f"its pixels ({count}) do not outnumber the bands ({len(covariance)})"
                notes.append(
                    f"Class '{name}' has a singular covariance: {cause}. "
                    f"It is shrunk {share:.1%} toward the pooled covariance."
                )
        return np.array(result), notes
