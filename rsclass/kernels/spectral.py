"""Distances, costs and cluster sums for `(bands, pixels)` arrays of any numeric type and layout."""

from typing import Any

import numpy as np

from rsclass.errors import require
from rsclass.kernels.native import call, workspace

EUCLIDEAN, WHITENED, MINKOWSKI, ANGLE, TANIMOTO = range(5)
LABELS, COSTS, DISTANCES = range(3)

_READABLE = {np.dtype(name) for name in ("uint8", "uint16", "int16", "float32", "float64")}


def _spectra(pixels: np.ndarray, bands: int) -> tuple[Any, ...]:
    """The arguments that describe a pixel array to a loop."""
    require(len(pixels) == bands, f"The model takes {bands} bands, but the pixels have {len(pixels)}.")
    if pixels.dtype not in _READABLE or not pixels.flags.aligned:
        pixels = pixels.astype(np.float64)
    band_step, pixel_step = (step // pixels.itemsize for step in pixels.strides)
    return pixels, band_step, pixel_step, *pixels.shape


def _flags(valid: np.ndarray | None, count: int) -> np.ndarray:
    if valid is None:
        return np.ones(count, np.uint8)
    return np.ascontiguousarray(valid, bool).reshape(count).view(np.uint8)


def _reals(values: Any, *shape: int) -> np.ndarray:
    return np.ascontiguousarray(values, np.float64).reshape(shape)


class Components:
    """Centres in spectral space. A class's cost is its distance plus a constant.

    With `whiteners`, lower-triangular and one a centre, the distance is Mahalanobis's. A lower-triangular
    `frame` is applied to each pixel once instead, and the centres lie in it. With `sizes`, class k owns the
    next `sizes[k]` centres, and their densities exp(-cost / 2) add up.
    """

    def __init__(
        self,
        centres: np.ndarray,
        *,
        whiteners: np.ndarray | None = None,
        frame: np.ndarray | None = None,
        constants: np.ndarray | None = None,
        sizes: np.ndarray | None = None,
        metric: int = EUCLIDEAN,
        order: float = 2.0,
    ) -> None:
        count, self.bands = centres.shape
        self.metric, self.order = metric, float(order)
        self.table = _reals(centres, count, self.bands)
        if whiteners is not None:
            shifts = -np.einsum("kij,kj->ki", _reals(whiteners, count, self.bands, self.bands), centres)
            rows = np.concatenate([shifts[:, :, None], whiteners], axis=2)
            self.table = _reals(rows[:, np.tri(self.bands, self.bands + 1, 1, bool)], count, -1)
            self.metric = WHITENED
        self.frame = np.empty(0) if frame is None else _reals(frame, self.bands, self.bands)
        self.constants = np.zeros(count) if constants is None else _reals(constants, count)
        self.first = np.cumsum([0, *([1] * count if sizes is None else sizes)], dtype=np.int64)
        self.classes = len(self.first) - 1
        whole = count and self.first[-1] == count and (np.diff(self.first) > 0).all()
        require(whole and np.isfinite(self.table).all(), "The model's parameters do not fit together.")

    def nearest(
        self, pixels: np.ndarray, valid: np.ndarray | None = None, codes: np.ndarray | None = None
    ) -> np.ndarray:
        """The code of each pixel's cheapest class, the first on a tie; the last code where invalid."""
        codes = np.arange(self.classes + 1, dtype=np.int32) if codes is None else codes
        labels = np.full(pixels.shape[1], codes[-1], codes.dtype)
        self._score(pixels, valid, LABELS, self.constants, _reals(codes, self.classes + 1), labels, np.empty(0))
        return labels

    def costs(self, pixels: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        """Every class's cost, `(classes, pixels)`. Values at invalid pixels mean nothing."""
        return self._table(pixels, valid, COSTS, self.constants)

    def distances(self, pixels: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        """The squared distance to each class's nearest centre, `(classes, pixels)`."""
        return self._table(pixels, valid, DISTANCES, np.zeros_like(self.constants))

    def _table(self, pixels: np.ndarray, valid: np.ndarray | None, want: int, constants: Any) -> np.ndarray:
        out = np.zeros((self.classes, pixels.shape[1]))
        self._score(pixels, valid, want, constants, np.zeros(1), np.empty(0, np.uint8), out)
        return out

    def _score(self, pixels: np.ndarray, valid: np.ndarray | None, want: int, constants: Any, *rest: Any) -> None:
        call(
            "loops_spectral.score", *_spectra(pixels, self.bands), _flags(valid, pixels.shape[1]),
            self.frame, len(self.frame), self.metric, self.order, self.table, self.table.shape[1],
            constants, self.first, self.classes, want, *rest, workspace(self.bands + len(self.table) + 1),
        )  # fmt: skip


def project(pixels: np.ndarray, matrix: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """`matrix @ pixels + shift`. Unlike BLAS, it rounds a pixel the same way wherever it lies."""
    rows, bands = matrix.shape
    out = np.empty((rows, pixels.shape[1]))
    arguments = (_reals(matrix, rows, bands), _reals(shift, rows), rows, out, workspace(bands + 1))
    call("loops_spectral.project", *_spectra(pixels, bands), *arguments)
    return out


def softmax(costs: np.ndarray, valid: np.ndarray | None = None, dtype: Any = np.float64) -> np.ndarray:
    """Probabilities in proportion to exp(-cost / 2), `(classes, pixels)`; 0 at invalid pixels."""
    classes, count = costs.shape
    out = np.zeros(costs.shape, dtype)
    arguments = (classes, count, _flags(valid, count), out, workspace(classes + 1))
    call("loops_spectral.softmax", _reals(costs, classes, count), *arguments)
    return out


def cluster_sums(pixels: np.ndarray, centres: np.ndarray, fuzzifier: float = 1.0) -> np.ndarray:
    """A row for each cluster: its weighted sum of spectra, its weight, and its share of the objective."""
    clusters, bands = centres.shape
    sums = np.zeros((clusters, bands + 2))
    arguments = (_reals(centres, clusters, bands), clusters, float(fuzzifier), sums)
    call("loops_spectral.cluster_sums", *_spectra(pixels, bands), *arguments, workspace(bands + 2 * clusters))
    return sums


def scatter_sums(pixels: np.ndarray, assign_by: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Group pixels by the centres `assign_by`, and sum their squared gaps and distances from `centres`."""
    clusters, bands = assign_by.shape
    sums = np.zeros((clusters, bands + 1))
    labels = Components(assign_by).nearest(pixels)
    call(
        "loops_spectral.scatter_sums",
        *_spectra(pixels, bands),
        labels,
        _reals(centres, clusters, bands),
        sums,
        workspace(1),
    )
    return sums
