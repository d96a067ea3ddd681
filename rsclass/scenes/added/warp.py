"""Another scene on this one's grid, warped as it is read."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base import limits
from rsclass.base.bands import BandId
from rsclass.base.errors import require
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.resample import source_positions
from rsclass.base.units import KELVIN, SURFACE, TOA, own_units
from rsclass.base.window import Shape, View, Window, ceil_divide
from rsclass.io.sources import Handles
from rsclass.kernels.layouts import Span
from rsclass.kernels.surfaces import box_means
from rsclass.scenes.layer import Layer, Pixels, Reading
from rsclass.scenes.resampled import lazy_inputs_onto
from rsclass.scenes.scene import Scene
from rsclass.scenes.single_band import laid_over
from rsclass.scenes.stored_band import StoredBand

if TYPE_CHECKING:
    from dask.delayed import Delayed

_PART = Shape(272, 512)
"""A tile of the usual height is one part, with the margin of a texture."""
_MOST_VALUES = 2**22
"""Of the other scene, no more are read at once."""


def _span(source: Grid, target: Grid, shared: Window) -> Span:
    """How many of the source's columns and rows a pixel of the target spans, amid what they share; at least one."""
    cols = shared.col + shared.width / 2 + np.array([0, 1, 0])
    rows = shared.row + shared.height / 2 + np.array([0, 0, 1])
    on_source = source.to_pixels(*target.to_map(cols, rows), target.crs)
    spans = [np.hypot(*(axis[1:] - axis[0])).round(6) for axis in on_source]
    return Span(*np.fmax(spans, 1.0).tolist())


@frozen(eq=False, kw_only=True)
class Warp:
    """Each pixel of `target` is the mean of `other` in a box of `span` around its centre.

    That interpolates a coarser raster linearly, and averages a finer one. A pixel is valid where the one under its
    centre is, and invalid pixels add nothing to their neighbours. `source` is where `other` lies, and `place` its
    window on the target if their pixels coincide.
    """

    other: Scene
    source: Grid
    target: Grid
    place: Window | None
    span: Span
    is_lazy: bool

    @classmethod
    def onto(cls, target: Grid, other: Scene) -> Warp:
        source = other.grid
        if not (source.georeferenced and target.georeferenced):
            source = laid_over(source, target, other.name)
        shared = target.reach(source)
        require(
            not shared.is_empty,
            f"{other.name} does not overlap the scene: it covers {source.extent}, and the scene {target.extent}.",
        )
        span = _span(source, target, shared)
        require(
            max(span) <= limits.FINER_RASTER,
            f"The pixels of {other.name} are {max(span):,.0f} times finer than the scene's; the limit is "
            f"{limits.FINER_RASTER:,}. Check its CRS, or make it coarser.",
        )
        is_lazy = bool(other.lazy_inputs(other.grid.window))
        return cls(other=other, source=source, target=target, place=target.place(source), span=span, is_lazy=is_lazy)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Warp) and self.target == other.target and self.other.reads_like(other.other)

    def __hash__(self) -> int:
        return hash(self.other.bands)

    @property
    def dtype(self) -> np.dtype:
        return np.result_type(self.other.dtype, np.float32)

    @property
    def method(self) -> str:
        if self.place:
            return "on the scene's grid"
        return "averaged onto the scene's grid" if max(self.span) > 1.5 else "interpolated onto the scene's grid"

    @property
    def _margin(self) -> int:
        return int(max(self.span) / 2) + 1

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        if not self.is_lazy:
            return []
        if self.place:
            return self.other.lazy_inputs(window.moved(-self.place.col, -self.place.row))
        return lazy_inputs_onto(
            self.target, window, self.source, lambda needed: self.other.lazy_inputs(needed.grown(self._margin))
        )

    def _read_other(self, view: View, handles: Handles) -> Pixels:
        other = self.other
        return other.reading(view, handles).stack(other.layers, other.extent, other.areas)

    def read(self, reading: Reading) -> Pixels:
        """`(layers, rows, columns)` values of the other scene, in a view of the target."""
        view = reading.view
        if self.place:
            return self._read_other(view.moved(-self.place.col, -self.place.row), reading.handles)
        out = Pixels(np.zeros((len(self.other.layers), *view.shape), self.dtype), np.zeros(view.shape, bool))
        for window in view.window.split(_PART.height * view.step, _PART.width * view.step):
            self._fill(window, reading, out)
        return out

    def _fill(self, window: Window, reading: Reading, out: Pixels) -> None:
        """Fill the part of the view that lies in a window, by quarters if it needs too much of the other scene."""
        part = reading.view.within(window)
        if part.window.is_empty:
            return
        cols, rows = source_positions(self.source, self.target, part)
        covered = self.source.window.grown(1).holds(rows, cols)
        if not covered.any():
            return
        centres = Window.around(rows, cols) if covered.all() else Window.around(rows[covered], cols[covered])
        needed = centres.grown(self._margin).overlap(self.source.window)
        if needed.size * len(self.other.layers) > _MOST_VALUES and covered.size > 1:
            for quarter in window.split(ceil_divide(window.height, 2), ceil_divide(window.width, 2)):
                self._fill(quarter, reading, out)
            return
        near = self._read_other(View(needed), reading.handles)
        means, found = box_means(near.values, near.valid, needed, cols=cols, rows=rows, span=self.span)
        out.values[part.slices_in(reading.view)] = means
        out.valid[part.slices_in(reading.view)] = found


@frozen(kw_only=True)
class Warped(Layer):
    """The layer at `position` of another scene. It is none of this product's bands, so it has no `stored_bands`."""

    id: BandId
    units: str
    grid: Grid
    warp: Warp
    position: int
    keeps_type: bool = False
    """Whether values that need no interpolation stay in their own type, which is quicker than floats."""

    @classmethod
    def of(cls, warp: Warp, position: int, id: BandId) -> Warped:
        """Only declared physical units are taken to be the same as those of another file."""
        units = warp.other.layers[position].units
        if units not in (TOA, SURFACE, KELVIN):
            units = own_units(str(id.raster), units)
        return cls(id=id, units=units, grid=warp.target, warp=warp, position=position)

    @property
    def dtype(self) -> np.dtype:
        return self.original.dtype if self.keeps_type and self.warp.place else self.warp.dtype

    @property
    def blocks(self) -> Shape:
        return self.warp.other.blocks

    @property
    def original(self) -> Layer:
        return self.warp.other.layers[self.position]

    def with_bands_changed(self, change: Callable[[StoredBand], StoredBand]) -> Warped:
        return self

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        return self.warp.lazy_inputs(window)

    def fill(self, reading: Reading, out: Pixels) -> None:
        values, valid = out
        warped = reading.shared(self.warp, self.warp.read)
        values[...] = warped.values[self.position]
        valid &= warped.valid
