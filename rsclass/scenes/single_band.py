"""A raster of class ids or a mask, as a scene of one layer."""

from dataclasses import replace

from rsclass.base.errors import InputError, require
from rsclass.base.grid import Grid
from rsclass.scenes.nodata import means_none, with_nodata
from rsclass.scenes.painted import as_class_ids, is_picture
from rsclass.scenes.products.describe import describe
from rsclass.scenes.products.product import Product
from rsclass.scenes.scene import Scene
from rsclass.scenes.stored_band import UNSCALED, StoredBand
from rsclass.tiling.runner import Runner


def laid_over(own: Grid, grid: Grid, name: str) -> Grid:
    """Without georeferencing on both sides, a raster lies where an image of its size does."""
    place = grid.drawn_on(own.width, own.height)
    if place is None:
        raise InputError(
            f"{name} has {own.width} × {own.height} pixels and the scene {grid.width} × {grid.height}. "
            "Without georeferencing on both, their sizes must be equal."
        )
    return grid.cut(place)


def _on_borrowed_grid(product: Product, grid: Grid) -> Product:
    borrowed = laid_over(product.grid, grid, product.name)
    return replace(product.with_bands_changed(lambda band: replace(band, grid=borrowed)), grid=borrowed)


def as_codes(band: StoredBand) -> StoredBand:
    """Class ids are neither scaled nor guessed to be fill."""
    return replace(band.without_fill_guess(), scaling=UNSCALED)


def single_band(source: object, runner: Runner, onto: Grid | None = None) -> Scene:
    """Open a raster of one band; with `onto`, only the part that this grid needs."""
    product = describe(source, is_labels=True).with_bands_changed(as_codes)
    if is_picture(product):
        product = as_class_ids(product, runner)
    require(
        len(product.bands) == 1,
        f"{product.name} has {len(product.bands)} bands, but a map or mask has one. Check the order of the files.",
    )
    if onto and not (product.grid.georeferenced and onto.georeferenced):
        product = _on_borrowed_grid(product, onto)
    scene = replace(Scene.of(product, product.bands), runner=runner)
    if onto is None:
        return scene
    needed = product.grid.reach(onto)
    require(
        not needed.is_empty,
        f"{product.name} does not overlap the scene: it covers {product.grid.extent}, and the scene {onto.extent}.",
    )
    return scene.part(needed)


def with_label_nodata(raster: Scene, nodata: float | str | None) -> Scene:
    """Take this value as nodata too; with "none", not even the value that the file declares."""
    if nodata is None:
        return raster
    if means_none(nodata):
        return raster.with_bands_changed(lambda band: replace(band, nodata=()))
    return with_nodata(raster, nodata)


def nodata_of(raster: Scene) -> tuple[float, ...]:
    """The values that the file declares, and then any that the user gave."""
    return raster.stored_bands[0].nodata
