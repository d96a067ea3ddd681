"""Features from bands: leaving out useless bands, principal components, Fisher's discriminants."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsclass.base.errors import InputError, require
from rsclass.kernels.spectral import project
from rsclass.models.statistics import ClassStatistics, principal_axes, whitener

_GLIMPSE = 64
"""Two bands are compared in full only if they are equal at about this many pixels."""


@dataclass(frozen=True, eq=False)
class Reduction:
    """Keep the bands at positions `kept`, then take `matrix @ (x - mean)`. None skips a step."""

    kept: np.ndarray | None = None
    matrix: np.ndarray | None = None
    mean: np.ndarray | None = None

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """`(features, pixels)` values from `(bands, pixels)` ones."""
        if self.kept is not None:
            pixels = pixels[self.kept]
        if self.matrix is None or self.mean is None:
            return pixels
        return project(pixels, self.matrix, -self.matrix @ self.mean)

    def dimensions(self, bands: int) -> int:
        """How many features it makes of this many bands."""
        if self.matrix is not None:
            return len(self.matrix)
        return bands if self.kept is None else len(self.kept)


@dataclass(frozen=True, eq=False)
class UsefulBands:
    """The reduction to the bands that are neither constant nor a copy, and a notice for each of the others."""

    reduction: Reduction
    notes: list[str]

    @classmethod
    def of(cls, pixels: np.ndarray, names: Sequence[str]) -> UsefulBands:
        kept = []
        notes = []
        by_glimpse: dict[bytes, list[int]] = defaultdict(list)
        for position, band in enumerate(pixels):
            name = names[position]
            if band.min() == band.max():
                notes.append(f"Band {name} is constant in all training pixels, and is left out.")
                continue
            stride = len(band) // _GLIMPSE + 1
            alike = by_glimpse[band[::stride].tobytes()]
            twin = next((other for other in alike if np.array_equal(band, pixels[other])), None)
            if twin is not None:
                notes.append(f"Band {name} duplicates band {names[twin]} in all training pixels, and is left out.")
                continue
            kept.append(position)
            alike.append(position)
        require(kept, "All training pixels have the same values in every band. Check the ROIs and the bands.")
        reduction = Reduction(np.array(kept)) if notes else Reduction()
        return cls(reduction, notes)


def fit_reduction(
    setting: str | None,
    pixels: np.ndarray,
    *,
    class_index: np.ndarray | None = None,
    kept: np.ndarray | None = None,
) -> Reduction:
    """Fit "pca:N" or "fisher:N" to the `kept` bands of `(bands, pixels)` values. The latter needs `class_index`."""
    if setting is None:
        return Reduction(kept)
    match = re.fullmatch(r"(?P<kind>pca|fisher)\s*[:=]\s*(?P<count>\d{1,4})", str(setting).strip().lower())
    if not match:
        raise InputError(f"`reduce=` takes pca:N or fisher:N, such as pca:3, not '{setting}'.")
    pixels = Reduction(kept).apply(pixels)
    if match["kind"] == "pca":
        axes = _principal_components(pixels)
    elif class_index is None:
        raise InputError("Fisher's discriminants need classes. Before clustering, use `reduce='pca:N'`.")
    else:
        axes = _discriminants(pixels, class_index)
    count = int(match["count"])
    require(
        1 <= count <= axes.most,
        f"`reduce={setting!r}` cannot be met: these bands and classes give from 1 to {axes.most} components.",
    )
    return Reduction(kept, axes.leading(count), axes.mean)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Axes:
    """The directions in which `scatter` is largest, in the space that `frame` leads to. `most` have a meaning."""

    scatter: np.ndarray
    frame: np.ndarray
    mean: np.ndarray
    most: int

    def leading(self, count: int) -> np.ndarray:
        """`(count, bands)` rows that project onto them, each with its largest entry positive."""
        matrix = principal_axes(self.scatter, count) @ self.frame
        largest = matrix[np.arange(count), abs(matrix).argmax(axis=1)]
        return matrix * np.sign(largest)[:, None]


def _principal_components(pixels: np.ndarray) -> _Axes:
    bands, count = pixels.shape
    stats = ClassStatistics.of(pixels, np.zeros(count, np.uint8))
    return _Axes(scatter=stats.covariances[0], frame=np.eye(bands), mean=stats.mean, most=bands)


def _discriminants(pixels: np.ndarray, class_index: np.ndarray) -> _Axes:
    stats = ClassStatistics.of(pixels, class_index)
    frame = whitener(stats.pooled)
    most = min(len(pixels), len(stats.counts) - 1)
    return _Axes(scatter=frame @ stats.between @ frame.T, frame=frame, mean=stats.mean, most=most)
