"""Opening a scene with the user's choices: bands, window, clip, mask, nodata, clouds, reflectance."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rsclass.base import bands as naming
from rsclass.base.errors import InputError, listing, require
from rsclass.base.grid import Window
from rsclass.base.sources import CrsSource, RoiSource, SceneSource
from rsclass.scenes.products.describe import describe
from rsclass.scenes.products.product import Product
from rsclass.scenes.scene import Scene
from rsclass.tiling.runner import Progress, RunOptions


class SceneOptions(RunOptions, total=False):
    bands: str | Sequence[str | int] | None
    window: str | Sequence[int] | None
    clip: RoiSource | None
    mask: RoiSource | None
    nodata: float | str | None
    keep_clouds: bool
    reflectance: bool
    roi_crs: CrsSource | None


def _as_reflectance(product: Product) -> Product:
    if product.units in (naming.TOA, naming.SURFACE):
        return product
    lacking = [band.id for band in product.bands if band.toa is None and "thermal" not in (band.id.role or "")]
    require(
        not lacking,
        f"{product.name} cannot be converted to reflectance: no MTL file gives a calibration and a sun above the "
        f"horizon for band {listing(lacking)}. Give the whole Landsat product, or leave out `reflectance=True`.",
    )
    bands = tuple(replace(band, gain=band.toa[0], offset=band.toa[1]) if band.toa else band for band in product.bands)
    return replace(product, bands=bands, units=naming.TOA)


def _window(value: str | Sequence[int], scene: Scene) -> Window:
    words = re.split(r"[,;\s]+", value.strip()) if isinstance(value, str) else map(str, value)
    try:
        window = Window(*map(int, words))
    except (TypeError, ValueError):
        raise InputError(f"`window=` takes four whole numbers, COL,ROW,WIDTH,HEIGHT, not '{value}'.") from None
    grid = scene.grid
    require(
        min(window.shape) > 0 and window.overlap(grid.window) == window,
        f"The window {','.join(map(str, window))} does not lie within the {grid.width} × {grid.height} pixels of "
        f"{scene.name}. It is COL,ROW,WIDTH,HEIGHT, counted from 0.",
    )
    return window.moved(scene.extent.col, scene.extent.row)


def _within(scene: Scene, area: Any, crop: bool, roi_crs: Any) -> Scene:
    from rsclass.scenes.areas import read_area

    keep, box, files = read_area(area, scene.product.grid, roi_crs)
    box = box.overlap(scene.extent)
    require(
        box.width and box.height,
        f"The area of `{'clip' if crop else 'mask'}=` lies outside the window. Widen one of them.",
    )
    product = replace(scene.product, files=(*scene.files, *files))
    return replace(scene, product=product, keep=(*scene.keep, keep), extent=box if crop else scene.extent)


def open_scene(
    source: SceneSource,
    *,
    bands: str | Sequence[str | int] | None = None,
    window: str | Sequence[int] | None = None,
    clip: RoiSource | None = None,
    mask: RoiSource | None = None,
    nodata: float | str | None = None,
    keep_clouds: bool = False,
    reflectance: bool = False,
    roi_crs: CrsSource | None = None,
    tile_size: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Scene:
    """Describe a scene, reading no pixels.

    Parameters
    ----------
    source
        An image, a Landsat product (folder, MTL file or archive), a list of band files, an xarray object, or a
        `Scene` to narrow further.
    bands
        Sensor numbers or roles, as in "1,2,3,4,5,7" or ["red", "nir"]; or "all".
    window
        Column, row, width and height, in pixels from 0.
    clip
        Polygons to crop to. Pixels outside them are nodata.
    mask
        Polygons around the pixels to keep, or a raster that is not 0 there.
    nodata
        Another value to take as nodata, or "none" to keep pixels that are 0 in every band.
    keep_clouds
        Do not mask what the QA band flags.
    reflectance
        Convert a Level-1 product to top-of-atmosphere reflectance.
    roi_crs
        The CRS of shapes that have none, or "pixel" for columns and rows.
    tile_size, workers, scheduler, progress
        How the work is run: the side of a tile, the number of threads, the address of a dask scheduler, and a function
        that is told each step's title, the tiles done and their total. None of them changes a result.

    Examples
    --------
    >>> scene = rsclass.open_scene("scenes/olinda.tif", bands="red,nir", window=(0, 0, 200, 100))
    >>> values, valid = scene.read()
    >>> values.shape, valid.shape
    ((2, 100, 200), (100, 200))
    """
    options = dict(locals())
    scene: Any = source
    if not isinstance(source, Scene):
        product = describe(source)
        scene = Scene(product, tuple(naming.default_choice([band.id for band in product.bands])), product.grid.window)
    run: Any = {
        name: value for name, value in options.items() if name in RunOptions.__annotations__ and value is not None
    }
    scene = replace(scene, runner=replace(scene.runner, **run)).with_nodata(options.get("nodata"))
    if options.get("keep_clouds"):
        scene = replace(scene, mask_clouds=False)
    if options.get("reflectance"):
        scene = replace(scene, product=_as_reflectance(scene.product))
    if (bands := options.get("bands")) is not None:
        ids = [band.id for band in scene.product.bands]
        chosen = (
            range(len(ids))
            if isinstance(bands, str) and bands.lower() == "all"
            else naming.choose(ids, bands, scene.name)
        )
        scene = replace(scene.with_bands(chosen), bands_were_named=True)
    if (window := options.get("window")) is not None:
        scene = replace(scene, extent=_window(window, scene))
    for area, crop in ((options.get("clip"), True), (options.get("mask"), False)):
        if area is not None:
            scene = _within(scene, area, crop, options.get("roi_crs"))
    return scene
