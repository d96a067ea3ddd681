"""One scene, read on the grid of a composite."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base import limits
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.resample import lookups
from rsclass.base.rescale import pixel_side, with_pixel_side
from rsclass.base.window import View, Window
from rsclass.io.sources import Handles
from rsclass.scenes.added.warp import Warp
from rsclass.scenes.composite.inputs import Input, blamed_on
from rsclass.scenes.layer import Pixels, Reading, no_pixels
from rsclass.scenes.opening import open_scene
from rsclass.scenes.scene import Scene

if TYPE_CHECKING:
    from dask.delayed import Delayed

ALIGNED = "aligned"
OUTSIDE = "outside"

_LEAST_AVERAGED = 1.5
"""Pixels must be so many times smaller than the composite's to be averaged."""


def coarsened_for(grid: Grid, one: Input) -> Input:
    """The scene at the grid's resolution, if its pixels then coincide. A product may have its bands stored so."""
    scene = one.scene
    side = pixel_side(grid)
    if not (scene.is_whole and _LEAST_AVERAGED <= side / pixel_side(scene.grid) <= limits.RESOLUTION_RATIO):
        return one
    if grid.crs != scene.grid.crs or not grid.place(with_pixel_side(scene.grid, side)):
        return one
    with blamed_on(one.name):
        return replace(one, scene=open_scene(scene, resolution=side))


def _averaging(scene: Scene, grid: Grid) -> Warp | None:
    warp = Warp.onto(grid, scene)
    return warp if max(warp.span) >= _LEAST_AVERAGED else None


@frozen(eq=False, kw_only=True)
class Placed:
    """A scene that has pixels only within `reach` of `grid`.

    It fills `place`, if its pixels coincide with the grid's. Much smaller ones have their `averaging`.
    """

    input: Input
    grid: Grid
    reach: Window
    place: Window | None
    averaging: Warp | None
    is_lazy: bool

    @classmethod
    def of(cls, one: Input, grid: Grid) -> Placed:
        scene = one.scene
        reach = grid.reach(scene.grid)
        place = grid.place(scene.grid)
        averaging = None if place or reach.is_empty else _averaging(scene, grid)
        is_lazy = bool(scene.lazy_inputs(scene.grid.window))
        return cls(input=one, grid=grid, reach=reach, place=place, averaging=averaging, is_lazy=is_lazy)

    @property
    def method(self) -> str:
        if self.reach.is_empty:
            return OUTSIDE
        if self.place:
            return ALIGNED
        return "averaged" if self.averaging else "nearest neighbour"

    @property
    def dtype(self) -> np.dtype:
        return (self.averaging or self.input.scene).dtype

    def touches(self, view: View) -> bool:
        return not view.within(self.reach).window.is_empty

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        scene = self.input.scene
        if not (self.is_lazy and self.touches(View(window))):
            return []
        if self.averaging:
            return self.averaging.lazy_inputs(window)
        if self.place:
            return scene.lazy_inputs(window.moved(-self.place.col, -self.place.row))
        return scene.lazy_inputs(scene.grid.reach(self.grid.cut(window)))

    def read(self, view: View) -> Pixels:
        """`(layers, rows, columns)` values."""
        scene = self.input.scene
        with blamed_on(self.input.name), Handles() as handles:

            def read_own(own: View) -> Pixels:
                return scene.reading(own, handles).stack(scene.layers, scene.extent, scene.areas)

            if self.averaging:
                return self.averaging.read(Reading(view, handles))
            if self.place:
                return read_own(view.moved(-self.place.col, -self.place.row))
            pixels = no_pixels(scene.layers, view.shape)
            for lookup in lookups(scene.grid, self.grid, view):
                near = read_own(View(lookup.needed))
                lookup.copy(near.values, pixels.values)
                lookup.copy(near.valid, pixels.valid)
            return pixels
