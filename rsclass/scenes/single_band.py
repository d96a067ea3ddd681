"""A raster of class ids or a mask, as a scene of one layer."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from rsclass.base.errors import InputError, require
from rsclass.base.grid import Grid
from rsclass.scenes.products.describe import describe
from rsclass.scenes.scene import Scene
from rsclass.tiling.runner import Runner


def single_band(source: Any, runner: Runner, onto: Grid | None = None) -> Scene:
    """Open a raster of labels; with `onto`, only the part that this grid needs."""
    product = describe(source)
    require(
        len(product.bands) == 1,
        f"{product.name} has {len(product.bands)} bands, but a map or mask has one. Check the order of the files.",
    )
    grid = product.grid
    extent = grid.window
    if onto and not (grid.georeferenced and onto.georeferenced):
        place = onto.drawn_on(grid.width, grid.height)
        if place is None:
            raise InputError(
                f"{product.name} has {grid.width} × {grid.height} pixels and the scene {onto.width} × {onto.height}. "
                "Without georeferencing on both, their sizes must be equal."
            )
        grid = onto.cut(place)
        product = replace(product, grid=grid)
    if onto:
        extent = grid.reach(onto)
        require(
            extent.width and extent.height,
            f"{product.name} does not overlap the scene: it covers {grid.extent}, and the scene {onto.extent}.",
        )
    return Scene(product, (0,), extent, guess_fill=False, runner=runner)


def means_none(nodata: float | str | None) -> bool:
    return isinstance(nodata, str) and nodata.strip().lower() == "none"


def with_label_nodata(raster: Scene, nodata: float | str | None) -> Scene:
    """Take this value as nodata too; with "none", not even the value that the file declares."""
    if not means_none(nodata):
        return raster.with_nodata(nodata)
    bands = tuple(replace(band, nodata=()) for band in raster.product.bands)
    return replace(raster, product=replace(raster.product, bands=bands))
