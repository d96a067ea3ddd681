"""Layers that are arithmetic on others, pixel by pixel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from rsclass.base.bands import BandId
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.kernels.layouts import Planes
from rsclass.kernels.spectral import bounded_ratio
from rsclass.scenes.added.expressions import Expression
from rsclass.scenes.layer import Layer, Pixels, Reading, common_dtype
from rsclass.scenes.stored_band import StoredBand

_STRIP_PIXELS = 2**16
"""So many are worked on at once, which keeps each step's result in the processor's cache."""


@frozen(kw_only=True)
class Computed(Layer):
    """`operands` has a layer for each of the expression's names. A pixel where it has no answer is invalid."""

    id: BandId
    units: str
    grid: Grid
    expression: Expression
    operands: tuple[Layer, ...]

    @property
    def dtype(self) -> np.dtype:
        return np.result_type(common_dtype(self.operands), np.float32)

    @property
    def inputs(self) -> Sequence[Layer]:
        return self.operands

    def with_bands_changed(self, change: Callable[[StoredBand], StoredBand]) -> Computed:
        return replace(self, operands=tuple(layer.with_bands_changed(change) for layer in self.operands))

    def fill(self, reading: Reading, out: Pixels) -> None:
        operands = reading.stack(self.operands, self.grid.window)
        np.logical_and(out.valid, operands.valid, out=out.valid)
        self._compute(operands.values, out)

    def _compute(self, operands: np.ndarray, out: Pixels) -> None:
        """Fill `out` from `(operands, rows, columns)` values."""
        values, valid = out
        height, width = valid.shape
        strip_height = max(1, _STRIP_PIXELS // width)
        dtype = self.dtype
        for top in range(0, height, strip_height):
            rows = slice(top, top + strip_height)
            values[rows] = self.expression.evaluate(operands[:, rows], dtype)
        valid &= np.isfinite(values)


@frozen(kw_only=True)
class IndexLayer(Computed):
    """A spectral index: a ratio of two linear functions, from -1 to 1, which every valid pixel has.

    Surface reflectance can be negative over water, where a plain ratio would leap to any value. So a negative operand
    counts as 0, and so does 0 / 0.
    """

    def _compute(self, operands: np.ndarray, out: Pixels) -> None:
        bounded_ratio(operands.reshape(len(operands), -1), _planes(self.expression), out.values)


@cache
def _planes(ratio: Expression) -> Planes:
    """A linear function is known by its values at the origin and one step along each axis."""
    count = len(ratio.names)
    places = np.hstack([np.zeros((count, 1)), np.eye(count)])
    values = np.array([side.evaluate(places, places.dtype) for side in ratio.sides])
    return Planes(weights=values[:, 1:] - values[:, :1], constants=values[:, 0], functions=len(values))
