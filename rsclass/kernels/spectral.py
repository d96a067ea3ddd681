"""Distances, costs and probabilities for `(bands, pixels)` arrays of any numeric type and layout."""

from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from rsclass.base.errors import require
from rsclass.base.window import round_up
from rsclass.kernels import native
from rsclass.kernels.arguments import reals, workspace
from rsclass.kernels.layouts import Centres, Metric, Planes, Pooling, Spectra


def _flags(valid: np.ndarray | None, pixels: int) -> np.ndarray:
    """A byte for each pixel, which is 0 where it is invalid."""
    if valid is None:
        return np.ones(pixels, np.uint8)
    return np.ascontiguousarray(valid, bool).reshape(pixels).view(np.uint8)


def _paired_rows(whiteners: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """For each centre c, its whitener W and the shift -Wc, in the order that `loops.distances` reads them."""
    count, bands = centres.shape
    even = round_up(bands, 2)
    shifts = np.zeros((count, even))
    shifts[:, :bands] = -np.einsum("kij,kj->ki", whiteners, centres)
    matrices = np.zeros((count, even, even))
    matrices[:, :bands, :bands] = reals(whiteners, count, bands, bands)
    pieces = []
    for row in range(0, even, 2):
        pair = matrices[:, row : row + 2, : row + 2]
        pieces.append(shifts[:, row : row + 2])
        pieces.append(pair.transpose(0, 2, 1).reshape(count, -1))
    return np.hstack(pieces)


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
        metric: Metric = Metric.EUCLIDEAN,
        order: float = 2.0,
    ) -> None:
        count, self.bands = centres.shape
        self.centres = reals(centres, count, self.bands)
        self.frame = frame
        self.metric = metric if whiteners is None else Metric.WHITENED
        self._is_linear = self.metric == Metric.EUCLIDEAN and constants is None and sizes is None

        sizes = np.ones(count, np.int64) if sizes is None else np.asarray(sizes, np.int64)
        rows = self._framed(self.centres.T).T if whiteners is None else _paired_rows(whiteners, self.centres)
        all_owned = count > 0 and sizes.sum() == count and 0 < sizes.min() <= sizes.max() <= count
        require(all_owned and np.isfinite(rows).all(), "The model's parameters do not fit together.")
        self.classes = len(sizes)
        self._largest_size = int(sizes.max())
        self._layout = Centres(
            rows=np.ascontiguousarray(rows),
            row_size=rows.shape[1],
            constants=np.zeros(count) if constants is None else reals(constants, count),
            first=np.append(0, sizes.cumsum()),
            classes=self.classes,
            metric=self.metric,
            order=float(order),
            pooling=Pooling.DENSITY,
        )

    def nearest(
        self, pixels: np.ndarray, valid: np.ndarray | None = None, codes: np.ndarray | None = None
    ) -> np.ndarray:
        """The code of each pixel's cheapest class, the first on a tie.

        `codes` has one for each class and then one for invalid pixels, in a type that fits an int32. By default they
        count from 0.
        """
        if codes is None:
            codes = np.arange(self.classes + 1, dtype=np.int32)
        real_codes = reals(codes, self.classes + 1)
        out = np.full(pixels.shape[1], codes[self.classes], codes.dtype)
        flags = _flags(valid, len(out))
        if self._is_linear:
            native.call(
                "spectral.cheapest_plane",
                spectra=Spectra.of(pixels, self.bands),
                valid=flags,
                planes=self._planes,
                codes=real_codes,
                out=out,
                block=workspace(self.bands),
            )
        else:
            native.call(
                "spectral.cheapest_class",
                spectra=Spectra.of(self._framed(pixels), self.bands),
                valid=flags,
                centres=self._layout,
                codes=real_codes,
                out=out,
                block=workspace(round_up(self.bands, 2)),
                parts=workspace(self._largest_size),
            )
        return out

    def costs(self, pixels: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        """Every class's cost, `(classes, pixels)`. Values at invalid pixels mean nothing."""
        return self._class_costs(pixels, valid, self._layout)

    def distances(self, pixels: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        """The squared distance to each class's nearest centre, `(classes, pixels)`."""
        return self._class_costs(pixels, valid, self._bare_layout)

    def distances_to(self, positions: np.ndarray, pixels: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        """Of `distances`, each pixel's for the class at its position alone."""
        spectra = Spectra.of(self._framed(pixels), self.bands)
        out = np.zeros(spectra.pixels)
        native.call(
            "spectral.own_costs",
            spectra=spectra,
            valid=_flags(valid, spectra.pixels),
            centres=self._bare_layout,
            positions=np.ascontiguousarray(positions, np.uint8).reshape(spectra.pixels),
            out=out,
            block=workspace(round_up(self.bands, 2)),
            parts=workspace(self._largest_size),
        )
        return out

    @property
    def _bare_layout(self) -> Centres:
        return self._layout._replace(constants=np.zeros(len(self.centres)), pooling=Pooling.LEAST)

    def _class_costs(self, pixels: np.ndarray, valid: np.ndarray | None, centres: Centres) -> np.ndarray:
        spectra = Spectra.of(self._framed(pixels), self.bands)
        out = np.empty((self.classes, spectra.pixels))
        native.call(
            "spectral.class_costs",
            spectra=spectra,
            valid=_flags(valid, spectra.pixels),
            centres=centres,
            out=out,
            block=workspace(round_up(self.bands, 2)),
            parts=workspace(self._largest_size),
        )
        return out

    def _framed(self, pixels: np.ndarray) -> np.ndarray:
        if self.frame is None:
            return pixels
        return project(pixels, reals(self.frame, self.bands, self.bands), np.zeros(self.bands))

    @cached_property
    def _planes(self) -> Planes:
        return Planes.between(self.centres, self.frame)


def project(pixels: np.ndarray, matrix: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """`matrix @ pixels + shift`. Unlike BLAS, it rounds a pixel the same way wherever it lies."""
    rows, bands = matrix.shape
    spectra = Spectra.of(pixels, bands)
    planes = Planes(weights=reals(matrix, rows, bands), constants=reals(shift, rows), functions=rows)
    out = np.empty((rows, spectra.pixels))
    native.call("spectral.project", spectra=spectra, planes=planes, out=out, block=workspace(bands))
    return out


def standardise(pixels: np.ndarray, mean: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """`(pixels - mean) / deviations`, with a number of each for every band."""
    spectra = Spectra.of(pixels, len(mean))
    out = np.empty((spectra.bands, spectra.pixels))
    factors = reals(1 / deviations, spectra.bands)
    native.call("spectral.standardise", spectra=spectra, mean=reals(mean, spectra.bands), factors=factors, out=out)
    return out


def bounded_ratio(pixels: np.ndarray, planes: Planes, out: np.ndarray) -> None:
    """Fill `out` with the first of two linear functions over the second, held to -1 to 1.

    A negative value of a band counts as 0, and so does 0 / 0.
    """
    spectra = Spectra.of(pixels, planes.weights.shape[1])
    if out.size != spectra.pixels or not out.flags.c_contiguous or out.dtype.kind != "f":
        raise ValueError("The output must be contiguous floats, one for each pixel.")
    checked = Planes(reals(planes.weights, 2, spectra.bands), reals(planes.constants, 2), functions=2)
    native.call("spectral.bounded_ratio", spectra=spectra, planes=checked, out=out, block=workspace(spectra.bands))


def softmax(costs: np.ndarray, valid: np.ndarray | None = None, dtype: DTypeLike = np.float64) -> np.ndarray:
    """Probabilities in proportion to exp(-cost / 2), `(classes, pixels)`; 0 at invalid pixels."""
    classes, pixels = costs.shape
    out = np.empty(costs.shape, dtype)
    native.call(
        "spectral.softmax",
        costs=reals(costs, classes, pixels),
        classes=classes,
        pixels=pixels,
        valid=_flags(valid, pixels),
        out=out,
        block=workspace(classes),
    )
    return out
