"""Opening a scene with the user's choices: bands, window, clip, mask, nodata, clouds, reflectance."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypedDict, Unpack

from rsclass import bands as naming
from rsclass.errors import InputError, listing, require
from rsclass.grid import Window
from rsclass.io.product import Product
from rsclass.io.scenes import describe
from rsclass.pipeline import Progress
from rsclass.scene import Scene


class RunOptions(TypedDict, total=False):
    tile_size: int | None
    workers: int | None
    scheduler: str | None
    progress: Progress | None


class SceneOptions(RunOptions, total=False):
    bands: str | Sequence[str | int] | None
    window: str | Sequence[int] | None
    clip: Any
    mask: Any
    nodata: float | str | None
    keep_clouds: bool
    reflectance: bool
    roi_crs: Any


def _as_reflectance(product: Product) -> Product:
    if product.units in (naming.TOA, naming.SURFACE):
        return product
    lacking = [band.id for band in product.bands if band.toa is None and "thermal" not in (band.id.role or "")]
    require(
        not lacking,
        f"{product.name} cannot be converted to reflectance: no MTL file gives a calibration and a sun above the "
        f"horizon for band {listing(lacking)}. Give the whole Landsat product, or leave out --reflectance.",
    )
    bands = tuple(replace(band, gain=band.toa[0], offset=band.toa[1]) if band.toa else band for band in product.bands)
    return replace(product, bands=bands, units=naming.TOA)


def _window(value: str | Sequence[int], scene: Scene) -> Window:
    words = re.split(r"[,;\s]+", value.strip()) if isinstance(value, str) else map(str, value)
    try:
        window = Window(*map(int, words))
    except (TypeError, ValueError):
        raise InputError(f"--window takes four whole numbers, COL,ROW,WIDTH,HEIGHT, not '{value}'.") from None
    grid = scene.grid
    require(
        min(window.shape) > 0 and window.overlap(grid.window) == window,
        f"The window {','.join(map(str, window))} does not lie within the {grid.width} × {grid.height} pixels of "
        f"{scene.name}. It is COL,ROW,WIDTH,HEIGHT, counted from 0.",
    )
    return window.moved(scene.extent.col, scene.extent.row)


def _within(scene: Scene, area: Any, crop: bool, roi_crs: Any) -> Scene:
    from rsclass.labels.areas import read_area

    keep, box, files = read_area(area, scene.product.grid, roi_crs)
    box = box.overlap(scene.extent)
    require(
        box.width and box.height,
        f"The area of --{'clip' if crop else 'mask'} lies outside the window. Widen one of them.",
    )
    product = replace(scene.product, files=(*scene.files, *files))
    return replace(scene, product=product, keep=(*scene.keep, keep), extent=box if crop else scene.extent)


def open_scene(source: Any, **options: Unpack[SceneOptions]) -> Scene:
    """Describe a scene, reading no pixels.

    `source` is an image, a Landsat product (folder, MTL file or archive), a list of band files, an xarray
    object, or a `Scene` to narrow further.

    bands: sensor numbers or roles, as in "1,2,3,4,5,7" or ["red", "nir"].
    window: column, row, width and height, in pixels from 0.
    clip: polygons to crop to; pixels outside them are nodata.
    mask: polygons, or a raster that is not 0 at the pixels to keep.
    nodata: another value to take as nodata, or "none" to keep pixels that are 0 in every band.
    keep_clouds: do not mask what the QA band flags.
    reflectance: convert a Level-1 product to top-of-atmosphere reflectance.
    roi_crs: the CRS of a clip or mask that has none.
    tile_size, workers, scheduler, progress: how the work is run. They change no result.
    """
    for name in options.keys() - SceneOptions.__annotations__.keys():
        raise TypeError(f"There is no option '{name}'.")
    scene = source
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
