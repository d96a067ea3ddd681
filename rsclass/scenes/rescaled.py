"""Bands of different resolutions, as the layers of one grid."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rsclass.base import limits
from rsclass.base.errors import require
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.rescale import Interpolation, Placement, covers_same_ground, pixel_side, with_pixel_side
from rsclass.base.window import Shape, View, Window
from rsclass.scenes.derived import Derived
from rsclass.scenes.layer import Layer, Pixels, Reading
from rsclass.scenes.stored_band import StoredBand, chosen_together

if TYPE_CHECKING:
    from dask.delayed import Delayed


@frozen
class Rescaled(Derived):
    """A band at another resolution: interpolated linearly onto smaller pixels, and averaged onto larger ones.

    A pixel is valid where the band's pixel under its centre is. Invalid pixels add nothing to their neighbours.
    """

    @property
    def blocks(self) -> Shape:
        ratio = pixel_side(self.original.grid) / pixel_side(self.grid)
        return Shape(*(max(1, round(side * ratio)) for side in self.original.blocks))

    def with_bands_changed(self, change: Callable[[StoredBand], StoredBand]) -> Rescaled:
        original = self.original.with_bands_changed(change)
        return replace(self, id=original.id, units=original.units, original=original)

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        """Only files have bands of different resolutions, but any scene can be given another."""
        if not self.original.lazy_inputs(self.original.grid.window):
            return []
        placement = Placement.of(View(window), self.grid, self.original.grid)
        return self.original.lazy_inputs(Interpolation.of(placement).needed)

    def fill(self, reading: Reading, out: Pixels) -> None:
        values, valid = out
        view = reading.view
        placement = Placement.of(view, self.grid, self.original.grid)
        if view.rough and view.step > 1:
            read = placement.nearest_view(rough=True)
            near = reading.of(read).layer(self.original)
            values[...] = placement.nearest(near.values, read)
        else:
            interpolation = Interpolation.of(placement)
            read = View(interpolation.needed)
            near = reading.of(read).layer(self.original)
            values[...] = interpolation.apply(near.values, near.valid)
        if not near.valid.all():
            valid &= placement.nearest(near.valid, read)


def at_resolution(grid: Grid, resolution: float, name: str) -> Grid:
    """The grid of `name`, with pixels of the side that the user asks for."""
    side = pixel_side(grid)
    require(grid.georeferenced, f"{name} is not georeferenced, so its pixels have no size. Leave out `resolution=`.")
    require(
        side / limits.RESOLUTION_RATIO <= resolution <= side * limits.RESOLUTION_RATIO,
        f"`resolution=` is in the units of the scene's CRS, in which the pixels of {name} are {side:g} wide. "
        f"Give from {side / limits.RESOLUTION_RATIO:g} to {side * limits.RESOLUTION_RATIO:g}.",
    )
    return with_pixel_side(grid, resolution)


def grid_for(bands: Sequence[StoredBand], resolution: float | None, name: str) -> Grid:
    """The grid of the finest band, or one with pixels of the side `resolution`."""
    finest = min((band.grid for band in bands), key=pixel_side)
    if resolution is None:
        return finest
    rescaled = at_resolution(finest, resolution, name)
    for band in bands:
        if math.isclose(pixel_side(band.grid), resolution) and covers_same_ground(finest, band.grid):
            return band.grid
    return rescaled


def layers_on(grid: Grid, bands: Sequence[StoredBand]) -> tuple[Layer, ...]:
    """Bands of one product as the layers of a scene on this grid."""
    nearest = [band.stored_for(grid) for band in bands]
    layers: dict[int, Layer] = {}
    for own_grid in dict.fromkeys(band.grid for band in nearest):
        positions = [position for position, band in enumerate(nearest) if band.grid == own_grid]
        require(
            own_grid == grid or covers_same_ground(grid, own_grid),
            f"Band {nearest[positions[0]].id} and the other bands lie on different grids, which do not cover the same "
            "ground. Cut them alike, or leave it out with `bands=`.",
        )
        together = chosen_together([nearest[position] for position in positions])
        for position, band in zip(positions, together):
            layers[position] = band if own_grid == grid else Rescaled(band.id, band.units, grid, band)
    return tuple(layers[position] for position in range(len(bands)))
