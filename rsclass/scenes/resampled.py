"""A layer on another grid than its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.bands import BandId
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.resample import lookups
from rsclass.base.window import View, Window
from rsclass.scenes.layer import Layer, Pixels, Reading
from rsclass.scenes.stored_band import StoredBand

if TYPE_CHECKING:
    from dask.delayed import Delayed


@frozen
class Resampled(Layer):
    """Each pixel takes the value, and the validity, of the pixel of `original` that its centre lies in."""

    id: BandId
    units: str
    grid: Grid
    original: Layer

    @classmethod
    def onto(cls, grid: Grid, original: Layer) -> Resampled:
        return cls(original.id, original.units, grid, original)

    @property
    def dtype(self) -> np.dtype:
        return self.original.dtype

    @property
    def inputs(self) -> Sequence[Layer]:
        return (self.original,)

    def with_bands_changed(self, change: Callable[[StoredBand], StoredBand]) -> Resampled:
        return self.onto(self.grid, self.original.with_bands_changed(change))

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        return lazy_inputs_onto(self.grid, window, self.original.grid, self.original.lazy_inputs)

    def fill(self, reading: Reading, out: Pixels) -> None:
        values, valid = out
        if place := self.grid.place(self.original.grid):
            shifted = reading.of(reading.view.moved(-place.col, -place.row)).layer(self.original)
            values[...] = shifted.values
            valid &= shifted.valid
            return
        values[...] = 0
        found = np.zeros_like(valid)
        for lookup in lookups(self.original.grid, self.grid, reading.view):
            near = Reading(View(lookup.needed), reading.handles).layer(self.original)
            lookup.copy(near.values, values)
            lookup.copy(near.valid, found)
        valid &= found


def lazy_inputs_onto(
    target: Grid, window: Window, source: Grid, lazy_inputs: Callable[[Window], list[Delayed]]
) -> list[Delayed]:
    """The chunks of something on the grid `source` that a window on `target` needs."""
    if not lazy_inputs(source.window):  # the usual case, which is spared reprojecting the window
        return []
    return lazy_inputs(source.reach(target.cut(window)))


def resampling_notes(name: str, source: Grid, target: Grid) -> list[str]:
    return [] if target.place(source) else [f"{name} lies on another grid, and is resampled by nearest neighbour."]
