"""Distances, costs and cluster sums for `(bands, pixels)` arrays of any numeric type and layout."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rsclass.base.errors import require
from rsclass.kernels.native import WIDTH, Fixed, call, workspace

EUCLIDEAN, WHITENED, MINKOWSKI, ANGLE, TANIMOTO, LINEAR = range(6)
LABELS, COSTS, DISTANCES = range(3)

_UNROLLED = 16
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


def _paired_rows(whiteners: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The table that `loops_spectral._whitened` reads."""
    count, bands = centres.shape
    even = bands + bands % 2
    rows = np.zeros((count, even, 1 + even))
    rows[:, :bands, 1 : 1 + bands] = _reals(whiteners, count, bands, bands)
    rows[:, :bands, 0] = -np.einsum("kij,kj->ki", whiteners, centres)
    return np.hstack([rows[:, i : i + 2, : i + 3].transpose(0, 2, 1).reshape(count, -1) for i in range(0, even, 2)])


def _planes(centres: np.ndarray, frame: np.ndarray | None = None) -> np.ndarray:
    """Each squared distance less that to the first centre, which is linear in the pixel and half the work."""
    steps = centres - centres[0]
    weights = steps if frame is None else steps @ frame.T @ frame
    return np.column_stack([(weights * (centres + centres[0])).sum(axis=1), -2 * weights])


class Components:
    """Centres in spectral space. A class's cost is its distance plus a constant.

    With `whiteners`, lower-triangular and one a centre, or one `frame` for all, the distance is Mahalanobis's.
    With `sizes`, class k owns the next `sizes[k]` centres, and their densities exp(-cost / 2) add up.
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
        self.metric, self.order, self.frame = metric if whiteners is None else WHITENED, float(order), frame
        self.centres = _reals(centres, count, self.bands)
        self.table = self._framed(self.centres.T).T if whiteners is None else _paired_rows(whiteners, self.centres)
        self.constants = np.zeros(count) if constants is None else _reals(constants, count)
        self.first = np.cumsum([0, *([1] * count if sizes is None else sizes)], dtype=np.int64)
        self.classes = len(self.first) - 1
        self.linear = self.metric == EUCLIDEAN and constants is None and sizes is None
        whole = count and self.first[-1] == count and (np.diff(self.first) > 0).all()
        require(whole and np.isfinite(self.table).all(), "The model's parameters do not fit together.")

    def _framed(self, pixels: np.ndarray) -> np.ndarray:
        if self.frame is None:
            return pixels
        return project(pixels, _reals(self.frame, self.bands, self.bands), np.zeros(self.bands))

    @cached_property
    def _planes(self) -> np.ndarray:
        return _planes(self.centres, self.frame)

    def nearest(
        self, pixels: np.ndarray, valid: np.ndarray | None = None, codes: np.ndarray | None = None
    ) -> np.ndarray:
        """The code of each pixel's cheapest class, the first on a tie; the last code where invalid."""
        codes = np.arange(self.classes + 1, dtype=np.int32) if codes is None else codes
        labels = np.full(pixels.shape[1], codes[-1], codes.dtype)
        metric, table = (LINEAR, self._planes) if self.linear else (self.metric, self.table)
        self._score(pixels, valid, metric, table, LABELS, _reals(codes, self.classes + 1), labels, np.empty(0))
        return labels

    def costs(self, pixels: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        """Every class's cost, `(classes, pixels)`. Values at invalid pixels mean nothing."""
        return self._all(pixels, valid, COSTS)

    def distances(self, pixels: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        """The squared distance to each class's nearest centre, `(classes, pixels)`."""
        return self._all(pixels, valid, DISTANCES)

    def _all(self, pixels: np.ndarray, valid: np.ndarray | None, want: int) -> np.ndarray:
        out = np.zeros((self.classes, pixels.shape[1]))
        self._score(self._framed(pixels), valid, self.metric, self.table, want, np.zeros(1), np.empty(0, "u1"), out)
        return out

    def _score(
        self, pixels: np.ndarray, valid: np.ndarray | None, metric: int, table: np.ndarray, want: int, *rest: Any
    ) -> None:
        call(
            "loops_spectral.score", *_spectra(pixels, self.bands), _flags(valid, pixels.shape[1]),
            metric, self.order, np.ascontiguousarray(table), table.shape[1], self.constants * (want != DISTANCES),
            self.first, self.classes, want, *rest, workspace(self.bands + len(table) + 2),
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


@dataclass(frozen=True)
class ClusterSums:
    """The parts of an array from `cluster_sums`, or of the sum of several."""

    array: np.ndarray

    @property
    def totals(self) -> np.ndarray:
        """Each cluster's weighted sum of spectra, `(clusters, bands)`."""
        return self.array[:, :-2]

    @property
    def weights(self) -> np.ndarray:
        """Each cluster's weight, `(clusters,)`. With a fuzzifier of 1, it is the number of its pixels."""
        return self.array[:, -2]

    @property
    def objective(self) -> float:
        """The weighted sum of squared distances between pixels and centres."""
        return float(self.array[:, -1].sum())


@dataclass(frozen=True)
class ScatterSums:
    """The parts of an array from `scatter_sums`, or of the sum of several."""

    array: np.ndarray

    @property
    def squared_gaps(self) -> np.ndarray:
        """The sum of the squared gaps between a cluster's pixels and its centre, `(clusters, bands)`."""
        return self.array[:, :-1]

    @property
    def distances(self) -> np.ndarray:
        """The sum of the distances between a cluster's pixels and its centre, `(clusters,)`."""
        return self.array[:, -1]


def cluster_sums(pixels: np.ndarray, centres: np.ndarray, fuzzifier: float = 1.0) -> np.ndarray:
    """One pass of k-means, as an array that adds up over tiles. `ClusterSums` names its parts."""
    clusters, bands = centres.shape
    centres, width, work = _reals(centres, clusters, bands), bands + 2, workspace(bands + clusters + 4)
    pixels, *steps, _, count = _spectra(pixels, bands)
    spectra = (pixels, *steps, bands, count)
    if bands <= _UNROLLED:
        spectra = (pixels, *(map(Fixed, steps) if steps == [1, bands] else steps), Fixed(bands), count)
    if fuzzifier == 1:
        padded = -(-width // 4) * 4
        sums = workspace(clusters * padded)[: 4 * clusters * padded].reshape(4, clusters, padded)
        rows = np.arange(0.0, clusters * padded, padded)
        lanes, places = np.append(np.arange(WIDTH), np.arange(WIDTH) % 4 * float(sums[0].size)), np.empty(WIDTH, "i4")
        call("loops_spectral.hard_sums", *spectra, centres, _planes(centres), clusters, rows, lanes, places, sums, work)
        return sums.sum(axis=0)[:, :width]
    sums, lanes = workspace(clusters * width)[: clusters * width * WIDTH], np.arange(WIDTH, dtype=float)
    call("loops_spectral.fuzzy_sums", *spectra, centres, clusters, float(fuzzifier), lanes, sums, work)
    return sums.reshape(clusters, width, WIDTH).sum(axis=2)


def scatter_sums(pixels: np.ndarray, assign_by: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Group pixels by the centres `assign_by`, and sum their spread about `centres`. See `ScatterSums`."""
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
