"""Layers that are arithmetic on others, pixel by pixel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rsclass.base.bands import BandId
from rsclass.base.grid import Grid
from rsclass.scenes.added.expressions import Expression
from rsclass.scenes.layer import Layer, Pixels, Reading, common_dtype
from rsclass.scenes.stored_band import StoredBand

_STRIP_PIXELS = 2**15
"""So many are worked on at once, which keeps each step's result in the processor's cache."""


@dataclass(frozen=True, kw_only=True)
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
        values, valid = out
        operands = reading.stack(self.operands, self.grid.window)
        valid &= operands.valid
        height, width = valid.shape
        strip_height = max(1, _STRIP_PIXELS // width)
        dtype = self.dtype
        for top in range(0, height, strip_height):
            rows = slice(top, top + strip_height)
            self._compute(operands.values[:, rows].astype(dtype), Pixels(values[rows], valid[rows]))

    def _evaluate(self, operands: np.ndarray) -> np.ndarray:
        return self.expression.evaluate(dict(zip(self.expression.names, operands)), operands.dtype)

    def _compute(self, operands: np.ndarray, out: Pixels) -> None:
        """Fill `out` from `(operands, rows, columns)` floats, which it may change."""
        values, valid = out
        values[...] = self._evaluate(operands)
        valid &= np.isfinite(values)


@dataclass(frozen=True, kw_only=True)
class IndexLayer(Computed):
    """A spectral index, from -1 to 1, which every valid pixel has.

    Surface reflectance can be negative over water, where a plain ratio would leap to any value. So a negative operand
    counts as 0, and so does 0 / 0.
    """

    def _compute(self, operands: np.ndarray, out: Pixels) -> None:
        index = self._evaluate(operands.clip(0, None, out=operands))
        index[np.isnan(index)] = 0
        index.clip(-1, 1, out=out.values)
