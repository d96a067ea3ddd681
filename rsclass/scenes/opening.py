"""Opening a scene with the user's choices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from rsclass.base.errors import require
from rsclass.base.sensors import OTHER_RESOLUTION
from rsclass.base.sources import AddSources, CrsSource, RoiSource, SceneSource
from rsclass.base.window import Window
from rsclass.scenes.band_choice import choose, default_choice
from rsclass.scenes.choices import Choices
from rsclass.scenes.nodata import means_none, with_nodata
from rsclass.scenes.products.describe import describe
from rsclass.scenes.products.given import Given
from rsclass.scenes.products.product import Product
from rsclass.scenes.products.recognition import recognised
from rsclass.scenes.reflectance import as_reflectance
from rsclass.scenes.scene import Scene
from rsclass.scenes.stored_band import StoredBand
from rsclass.tiling.runner import Runner, RunOptions
from rsclass.tiling.work import Progress

if TYPE_CHECKING:
    from rsclass.scenes.added.addition import Request


class SceneOptions(RunOptions, total=False):
    """The keyword options of `open_scene`."""

    bands: str | Sequence[str | int] | None
    add: AddSources | None
    window: str | Sequence[int] | None
    clip: RoiSource | None
    mask: RoiSource | None
    nodata: float | str | None
    keep_clouds: bool
    reflectance: bool
    resolution: float | None
    sensor: str | None
    band_names: str | Sequence[str | int] | None
    scale: float | None
    offset: float | None
    cloud_band: str | int | None
    cloud_values: str | Sequence[int] | None
    cloud_buffer: float | None
    roi_crs: CrsSource | None


def _wanted_bands(product: Product, wanted: str | Sequence[str | int]) -> list[StoredBand]:
    if means_none(wanted):
        return []
    if not (isinstance(wanted, str) and wanted.lower() == "all"):
        return [product.bands[position] for position in choose(product.band_ids, wanted, product.name)]
    usual = default_choice(product.bands)[0].grid
    alike = [band for band in product.bands if band.grid == usual or band.id.role not in OTHER_RESOLUTION]
    return [band for band in alike if not band.is_auxiliary] or alike


def _opened(product: Product, bands: str | Sequence[str | int] | None, resolution: float | None) -> Scene:
    chosen = default_choice(product.bands) if bands is None else _wanted_bands(product, bands)
    scene = Scene.of(product, chosen or default_choice(product.bands), resolution)
    return replace(scene, layers=scene.layers if chosen else (), bands_were_named=bands is not None)


def _narrowed(scene: Scene, bands: str | Sequence[str | int] | None, resolution: float | None) -> Scene:
    if resolution is not None:
        require(scene.is_whole, "Give `resolution=` before, or together with, a window, clip or mask.")
        offered = {band.id: band for band in scene.product.bands}
        scene = replace(scene, resolution=resolution).regridded([offered[id] for id in scene.bands])
    if bands is not None:
        scene = replace(scene.regridded(_wanted_bands(scene.product, bands)), bands_were_named=True)
    return scene


def _with_clouds_kept(scene: Scene) -> Scene:
    scene = scene.with_bands_changed(StoredBand.with_clouds_kept)
    return replace(scene, product=replace(scene.product, missing_quality=None))


def with_choices(scene: Scene, choices: Choices) -> Scene:
    """A scene without additions, read with these options too."""
    for nodata in choices.nodata:
        scene = (
            scene.with_bands_changed(StoredBand.without_fill_guess)
            if means_none(nodata)
            else with_nodata(scene, nodata)
        )
    if choices.keep_clouds:
        scene = _with_clouds_kept(scene)
    if choices.reflectance:
        scene = as_reflectance(scene)
    return replace(scene, choices=scene.choices.followed_by(choices))


class _Adding(NamedTuple):
    """What is to be added, of which the first `known` were there before, and any choice among all the layers."""

    requests: Sequence[Request] = ()
    known: int = 0
    layers: str | Sequence[str | int] | None = None


def _adding(earlier: Scene | None, add: AddSources | None, bands: str | Sequence[str | int] | None) -> _Adding:
    """The additions of an `earlier` scene are made again, as its bands are about to change."""
    requests = [addition.request for addition in earlier.additions] if earlier else []
    if not requests and add is None:
        return _Adding()
    from rsclass.scenes.added.requests import names_added_layer, requests_in

    known = len(requests)
    requests += [] if add is None else requests_in(add)
    if bands is not None:
        return _Adding(requests, known, layers=bands if names_added_layer(bands, requests) else None)
    if earlier and earlier.layers != (*earlier.band_layers, *earlier.added_layers) and add is None:
        return _Adding(requests, known, layers=[band.name for band in earlier.bands])
    return _Adding(requests, known)


def _with_additions(scene: Scene, adding: _Adding) -> Scene:
    from rsclass.scenes.added.adding import announce_coverage, with_added

    first_new = len(scene.additions) + adding.known
    scene = with_added(scene, adding.requests)
    announce_coverage(scene, scene.additions[first_new:])
    return scene if adding.layers is None else scene.with_layers_named(adding.layers)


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
    add: AddSources | None = None,
    window: str | Sequence[int] | None = None,
    clip: RoiSource | None = None,
    mask: RoiSource | None = None,
    nodata: float | str | None = None,
    keep_clouds: bool = False,
    reflectance: bool = False,
    resolution: float | None = None,
    sensor: str | None = None,
    band_names: str | Sequence[str | int] | None = None,
    scale: float | None = None,
    offset: float | None = None,
    cloud_band: str | int | None = None,
    cloud_values: str | Sequence[int] | None = None,
    cloud_buffer: float | None = None,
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
        An image, a Landsat, Sentinel-2 or HLS product (folder, metadata file or archive), a list of band files, an
        xarray object, or a `Scene` to narrow further.
    bands
        Sensor numbers or roles, as in "1,2,3,4,5,7" or ["red", "nir"]; "all"; or "none", for the added
        layers alone. If it names an added layer, it chooses among those too.
    add
        Layers to follow the bands, as a list. Each is an index such as "ndvi"; "texture"; "NAME=EXPRESSION"; a raster,
        product or scene on any grid, which "NAME=FILE" or {"NAME": raster} names; or "slope", after one of heights.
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
    resolution
        The side of a pixel, in the units of the CRS. By default it is that of the finest chosen band.
    sensor, band_names
        For a file that does not say: a sensor such as "Sentinel-2" or "OLI", and a number, role or name for each band.
    scale, offset
        Values are stored × scale + offset, in place of what the file declares.
    cloud_band, cloud_values
        The band that marks cloud, and its values that do, as in 8 and [2, 4].
    cloud_buffer
        Mask this many metres around cloud and shadow too.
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
    >>> scene = rsclass.open_scene(scene, add=["ndvi", "ratio=nir/red"])
    >>> [band.name for band in scene.bands]
    ['3', '4', 'ndvi', 'ratio']
    """
    runner = Runner(tile_size=tile_size, workers=workers, scheduler=scheduler, progress=progress)
    given = Given(
        sensor=sensor,
        band_names=band_names,
        scale=scale,
        offset=offset,
        cloud_band=cloud_band,
        cloud_values=cloud_values,
        cloud_buffer=cloud_buffer,
    )
    choices = Choices(nodata=() if nodata is None else (nodata,), keep_clouds=keep_clouds, reflectance=reflectance)
    changes_bands = bands is not None or resolution is not None or choices != Choices()
    adding = _adding(source if isinstance(source, Scene) and changes_bands else None, add, bands)
    own_bands = bands if adding.layers is None else None
    if isinstance(source, Scene):
        require(given == Given(), "A scene's sensor, band names, scale and clouds are given when it is first opened.")
        scene = _narrowed(source.without_additions() if changes_bands else source, own_bands, resolution)
    else:
        described = describe(source)
        scene = _opened(recognised(described, given, keep_clouds=keep_clouds), own_bands, resolution)
        scene = replace(scene, choices=Choices(kind=described.kind, given=given))
    scene = with_choices(replace(scene, runner=scene.runner.changed_by(runner)), choices)
    if window is not None:
        scene = _within_window(scene, Window.parse(window))
    if clip is not None:
        scene = _within_area(scene, clip, roi_crs, crop=True)
    if mask is not None:
        scene = _within_area(scene, mask, roi_crs, crop=False)
    if adding.requests:
        scene = _with_additions(scene, adding)
    require(scene.layers, "With `bands='none'`, there is no layer. Give some with `add=`.")
    return scene
