"""Opening a scene with the user's choices: bands, window, clip, mask, nodata, clouds, reflectance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rsclass.base.errors import listing, require
from rsclass.base.sources import CrsSource, RoiSource, SceneSource
from rsclass.base.units import SURFACE, TOA
from rsclass.base.window import Window
from rsclass.scenes.band_choice import choose, default_choice
from rsclass.scenes.nodata import means_none, with_nodata
from rsclass.scenes.products.describe import describe
from rsclass.scenes.scene import Scene
from rsclass.scenes.stored_band import StoredBand
from rsclass.tiling.runner import Runner, RunOptions
from rsclass.tiling.work import Progress


class SceneOptions(RunOptions, total=False):
    """The keyword options of `open_scene`."""

    bands: str | Sequence[str | int] | None
    window: str | Sequence[int] | None
    clip: RoiSource | None
    mask: RoiSource | None
    nodata: float | str | None
    keep_clouds: bool
    reflectance: bool
    roi_crs: CrsSource | None


def _with_usual_bands(source: SceneSource) -> Scene:
    product = describe(source)
    return Scene.of(product, default_choice(product.bands))


def _with_named_bands(scene: Scene, wanted: str | Sequence[str | int]) -> Scene:
    bands = list(scene.product.bands)
    if not (isinstance(wanted, str) and wanted.lower() == "all"):
        bands = [bands[position] for position in choose(scene.product.band_ids, wanted, scene.name)]
    return replace(scene.with_bands(bands), bands_were_named=True)


def _with_clouds_kept(scene: Scene) -> Scene:
    scene = scene.with_bands_changed(StoredBand.with_clouds_kept)
    return replace(scene, product=replace(scene.product, missing_quality=None))


def _band_as_reflectance(band: StoredBand) -> StoredBand:
    return replace(band, scaling=band.to_reflectance, units=TOA) if band.to_reflectance else band


def _as_reflectance(scene: Scene) -> Scene:
    if scene.product.units in (TOA, SURFACE):
        return scene
    lacking = [band.id for band in scene.product.bands if band.to_reflectance is None and not band.is_thermal]
    require(
        not lacking,
        f"{scene.name} cannot be converted to reflectance: no MTL file gives a calibration and a sun above the "
        f"horizon for band {listing(lacking)}. Give the whole Landsat product, or leave out `reflectance=True`.",
    )
    scene = scene.with_bands_changed(_band_as_reflectance)
    return replace(scene, product=replace(scene.product, units=TOA))


def _within_window(scene: Scene, window: Window) -> Scene:
    grid = scene.grid
    require(
        min(window.shape) > 0 and grid.window.contains(window),
        f"The window {','.join(map(str, window))} does not lie within the {grid.width} × {grid.height} pixels of "
        f"{scene.name}. It is COL,ROW,WIDTH,HEIGHT, counted from 0.",
    )
    return scene.part(window)


def _within_area(scene: Scene, source: RoiSource, roi_crs: CrsSource | None, *, crop: bool) -> Scene:
    from rsclass.scenes.areas import read_area  # it imports shapely

    area = read_area(source, scene.product.grid, roi_crs)
    box = area.box.overlap(scene.extent)
    option = "`clip=`" if crop else "`mask=`"
    require(not box.is_empty, f"The area of {option} lies outside the window. Widen one of them.")
    return replace(
        scene,
        product=replace(scene.product, files=(*scene.files, *area.files)),
        areas=(*scene.areas, area.mask),
        extent=box if crop else scene.extent,
    )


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
    runner = Runner(tile_size=tile_size, workers=workers, scheduler=scheduler, progress=progress)
    scene = source if isinstance(source, Scene) else _with_usual_bands(source)
    scene = replace(scene, runner=scene.runner.changed_by(runner))
    if means_none(nodata):
        scene = scene.with_bands_changed(StoredBand.without_fill_guess)
    elif nodata is not None:
        scene = with_nodata(scene, nodata)
    if keep_clouds:
        scene = _with_clouds_kept(scene)
    if reflectance:
        scene = _as_reflectance(scene)
    if bands is not None:
        scene = _with_named_bands(scene, bands)
    if window is not None:
        scene = _within_window(scene, Window.parse(window))
    if clip is not None:
        scene = _within_area(scene, clip, roi_crs, crop=True)
    if mask is not None:
        scene = _within_area(scene, mask, roi_crs, crop=False)
    return scene
