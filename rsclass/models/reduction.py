"""Features from bands: leaving out useless bands, principal components, Fisher's discriminants."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from rsclass.base.errors import InputError, require
from rsclass.kernels.spectral import project
from rsclass.models.statistics import ClassStatistics, whitener


@dataclass(frozen=True, eq=False)
class Reduction:
    """Keep the bands at positions `kept`, then take `matrix @ (x - mean)`. None skips a step."""

    kept: np.ndarray | None = None
    matrix: np.ndarray | None = None
    mean: np.ndarray | None = None

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        if self.kept is not None:
            pixels = pixels[self.kept]
        if self.matrix is None or self.mean is None:
            return pixels
        return project(pixels, self.matrix, -self.matrix @ self.mean)


def useful_bands(pixels: np.ndarray, names: list[str]) -> tuple[np.ndarray | None, list[str]]:
    """Find the bands that are neither constant nor a copy of an earlier one, and name the others."""
    kept: list[int] = []
    notes = []
    by_sample: dict[bytes, list[int]] = {}
    for i, band in enumerate(pixels):
        alike = by_sample.setdefault(band[:: len(band) // 64 + 1].tobytes(), [])
        twin = next((j for j in alike if np.array_equal(band, pixels[j])), None)
        if band.min() == band.max():
            notes.append(f"Band {names[i]} is constant in all training pixels, and is left out.")
        elif twin is not None:
            notes.append(f"Band {names[i]} duplicates band {names[twin]} in all training pixels, and is left out.")
        else:
            kept.append(i)
            alike.append(i)
    require(kept, "All training pixels have the same values in every band. Check the ROIs and the bands.")
    return np.array(kept) if notes else None, notes


def fit_reduction(
    setting: str | None, pixels: np.ndarray, index: np.ndarray | None = None, kept: np.ndarray | None = None
) -> Reduction:
    """Fit "pca:N", or "fisher:N" to pixels whose classes are `index`."""
    if setting is None:
        return Reduction(kept)
    match = re.fullmatch(r"(pca|fisher)\s*[:=]\s*(\d{1,4})", setting.strip().lower())
    if not match:
        raise InputError(f"`reduce=` takes pca:N or fisher:N, such as pca:3, not '{setting}'.")
    pixels, count = Reduction(kept).apply(pixels), int(match[2])
    if match[1] == "pca":
        stats = ClassStatistics.of(pixels, np.zeros(pixels.shape[1], np.uint8))
        most, frame, scatter = len(pixels), np.eye(len(pixels)), stats.covariances[0]
    elif index is None:
        raise InputError("Fisher's discriminants need classes. Before clustering, use `reduce='pca:N'`.")
    else:
        stats = ClassStatistics.of(pixels, index)
        most, frame = min(len(pixels), len(stats.counts) - 1), whitener(stats.pooled)
        scatter = frame @ stats.between @ frame.T
    require(1 <= count <= most, f"`reduce={setting!r}`: these bands and classes give from 1 to {most} components.")
    matrix = np.linalg.eigh(scatter)[1][:, ::-1][:, :count].T @ frame
    matrix *= np.sign(matrix[np.arange(count), abs(matrix).argmax(axis=1)])[:, None]
    return Reduction(kept, matrix, stats.mean)
