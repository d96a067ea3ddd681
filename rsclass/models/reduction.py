"""Features from bands: leaving out useless bands, standardising, principal components, Fisher's discriminants."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen
from rsclass.kernels.spectral import project, standardise
from rsclass.models.statistics import ClassStatistics, principal_axes, whitener

_GLIMPSE = 64
"""Two bands are compared in full only if they are equal at about this many pixels."""


@frozen(eq=False)
class Reduction:
    """Keep the bands at positions `kept`, then take `matrix @ ((x - mean) / deviations)`. None skips a step."""

    kept: np.ndarray | None = None
    matrix: np.ndarray | None = None
    mean: np.ndarray | None = None
    deviations: np.ndarray | None = None

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """`(features, pixels)` values from `(bands, pixels)` ones."""
        if self.kept is not None:
            pixels = pixels[self.kept]
        if self.mean is None:
            return pixels
        if self.matrix is None:
            return pixels if self.deviations is None else standardise(pixels, self.mean, self.deviations)
        matrix = self.matrix if self.deviations is None else self.matrix / self.deviations
        return project(pixels, matrix, -matrix @ self.mean)

    def unprojected(self, centres: np.ndarray) -> np.ndarray:
        """`(centres, bands)` values from `(centres, features)` ones. If it standardises, they stay standardised."""
        if self.matrix is None:
            return centres
        spectra: np.ndarray = centres @ self.matrix
        return spectra + self.mean if self.deviations is None else spectra

    def in_band_units(self, unprojected: np.ndarray) -> np.ndarray:
        return unprojected if self.deviations is None else unprojected * self.deviations + self.mean

    def dimensions(self, bands: int) -> int:
        """How many features it makes of this many bands."""
        if self.matrix is not None:
            return len(self.matrix)
        return bands if self.kept is None else len(self.kept)


@frozen(eq=False)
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


def standardising(pixels: np.ndarray, kept: np.ndarray | None = None) -> Reduction:
    """By the mean and standard deviation, with the divisor n, of all the pixels. A constant band keeps its scale."""
    bands = Reduction(kept).apply(pixels)
    mean = np.array([band.mean(dtype=np.float64) for band in bands])
    deviations = np.array([band.std(dtype=np.float64) if band.min() < band.max() else 1.0 for band in bands])
    return Reduction(kept, mean=mean, deviations=deviations)


def fit_reduction(
    setting: str | None,
    pixels: np.ndarray,
    *,
    class_index: np.ndarray | None = None,
    kept: np.ndarray | None = None,
    units_differ: bool = False,
) -> Reduction:
    """Fit "pca:N" or "fisher:N" to the `kept` bands of `(bands, pixels)` values. The latter needs `class_index`.

    Bands whose `units_differ` are standardised first, but for Fisher's discriminants, which no scale changes.
    """
    if setting is None:
        return standardising(pixels, kept) if units_differ else Reduction(kept)
    match = re.fullmatch(r"(?P<kind>pca|fisher)\s*[:=]\s*(?P<count>\d{1,4})", str(setting).strip().lower())
    if not match:
        raise InputError(f"`reduce=` takes pca:N or fisher:N, such as pca:3, not '{setting}'.")
    first = standardising(pixels, kept) if units_differ and match["kind"] == "pca" else Reduction(kept)
    pixels = first.apply(pixels)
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
    return replace(first, matrix=axes.leading(count), mean=axes.mean if first.mean is None else first.mean)


@frozen(eq=False, kw_only=True)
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
