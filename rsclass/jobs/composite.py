"""Making one scene of many."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple, Unpack, cast

import numpy as np

from rsclass.base.errors import announce, counted, require
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import PathLike, SceneSource
from rsclass.base.window import View, Window
from rsclass.io.geotiff import Layout, Storage
from rsclass.io.raster_out import RasterOutput, raster_writer
from rsclass.io.sources import Handles
from rsclass.report import Report, pictures
from rsclass.report.composite import CompositeSummary
from rsclass.report.run import Run
from rsclass.scenes.added.requests import requests_in
from rsclass.scenes.composite.additions import Plan
from rsclass.scenes.composite.agreement import require_same_units, value_notes, with_same_bands
from rsclass.scenes.composite.dates import Dates
from rsclass.scenes.composite.grids import require_placeable, union_grid
from rsclass.scenes.composite.inputs import Input, open_inputs
from rsclass.scenes.composite.placed import coarsened_for
from rsclass.scenes.composite.product import count_band, describe_series, placing_notes, series_of
from rsclass.scenes.composite.source import COUNT_DTYPE, Series
from rsclass.scenes.composite.statistics import parse_statistic
from rsclass.scenes.copies import SceneCopy
from rsclass.scenes.nodata import means_none
from rsclass.scenes.opening import SceneOptions, open_scene
from rsclass.scenes.products.describe import describe
from rsclass.scenes.products.product import Product
from rsclass.scenes.rescaled import at_resolution, layers_on
from rsclass.scenes.scene import Scene
from rsclass.tiling.runner import RunOptions

_OF_THE_RESULT = {"window", "clip", "mask", "roi_crs", *RunOptions.__annotations__}
_OF_THE_SERIES = {"bands", "resolution", "add"}
"""The options that are in neither set say how each scene is read."""


class _Tile(NamedTuple):
    """`pixels` has the number of pixels, within any clip or mask, that had each count."""

    values: np.ndarray
    counts: np.ndarray
    pixels: np.ndarray


def _read_tile(scene: Composite, tile: Window) -> _Tile:
    with Handles() as handles:
        reading = scene.reading(View(tile), handles)
        (counts,), is_inside = reading.stack(scene.counts.layers, scene.extent, scene.areas)
        values, valid = reading.stack(scene.layers, scene.extent, scene.areas)
    np.copyto(values, np.nan, where=~valid)
    counts = np.where(is_inside, counts.round(), 0).astype(COUNT_DTYPE)  # another resolution gives fractions
    return _Tile(values, counts, np.bincount(counts[is_inside], minlength=len(scene.series.days) + 1))


class _Tally:
    """The sum of the tiles' `pixels`, and a thumbnail of their counts."""

    def __init__(self, scene: Composite) -> None:
        self.pixels = np.zeros(len(scene.series.days) + 1, np.int64)
        self.whole = View(scene.grid.window, scene.grid.step_for())
        self.thumbnail = np.zeros(self.whole.shape, COUNT_DTYPE)

    def add(self, tile: Window, read: _Tile) -> None:
        self.pixels += read.pixels
        part = self.whole.within(tile)
        self.thumbnail[part.slices_in(self.whole)] = part.thin(read.counts[part.window.slices_in(tile)])


@frozen(kw_only=True, repr=False)
class Composite(Scene):
    """A `Scene` whose pixels are made from those of many when they are read; see `composite`.

    Examples
    --------
    >>> median = rsclass.composite(["scenes/olinda.tif"] * 3, window=(0, 0, 64, 32))
    >>> median.read().values.shape
    (6, 32, 64)
    """

    series: Series
    notes: tuple[str, ...] = ()

    @property
    def counts(self) -> Scene:
        """A scene of one band: each pixel's number of clear observations.

        Examples
        --------
        >>> int(rsclass.composite(["scenes/olinda.tif"] * 3).counts.read().values.max())
        3
        """
        band = count_band(self.series)
        product = Product(name=f"the counts of {self.name}", grid=self.product.grid, bands=(band,), files=self.files)
        return Scene(
            layers=layers_on(product.grid, [band]),
            product=product,
            extent=self.extent,
            areas=self.areas,
            runner=self.runner,
        )

    def _report(self, tally: _Tally, shown: Scene) -> Report:
        """`shown` has the same pixels, and may be quicker to read."""
        paint = partial(pictures.of_composite, shown, tally.thumbnail, tally.whole.step)
        settings = {"statistic": self.series.statistic.name}
        return Report(
            title="Composite",
            done=f"Made {self.name}, from {counted(len(self.series.days), 'day')}.",
            results=[CompositeSummary(self, self.series, tally.pixels)],
            run=Run(settings=settings, notes=self.notes),
            painters=[paint],
            files=self.files,
        )

    def report(self) -> Report:
        """Read every scene, and report on the clear observations under the key "composite". `write` does that too.

        Examples
        --------
        >>> rsclass.composite(["scenes/olinda.tif"] * 2).report()["composite"]["pixels_by_count"]
        [0, 0, 122848]
        """
        tally = _Tally(self)
        self.runner.stream(partial(_read_tile, self), self.tiles(), tally.add, "Counting", self.lazy_inputs)
        return self._report(tally, self)

    def write(
        self, path: PathLike, *, count: PathLike | None = None, overwrite: bool = False, cog: bool = False
    ) -> Report:
        """Write a GeoTIFF of floats, with NaN where no observation was clear, and give the `report`.

        Parameters
        ----------
        path
            The GeoTIFF to write.
        count
            Another, for each pixel's number of clear observations.
        overwrite
            Replace files that exist. An input is never replaced.
        cog
            Write cloud-optimised GeoTIFFs.

        Examples
        --------
        >>> report = rsclass.composite(["scenes/olinda.tif"] * 3).write("median.tif", count="count.tif")
        >>> report["composite"]["mean_count"]
        3.0
        """
        copy = SceneCopy(self, self.dtype, math.nan)
        outputs = [RasterOutput(path, Layout(copy.dtype, copy.nodata, copy.descriptions, tags=copy.tags))]
        if count is not None:
            outputs.append(RasterOutput(count, Layout(COUNT_DTYPE, None, [str(*self.counts.bands)])))
        tiles = self.tiles()
        storage = Storage(tiles[0].shape, threads=self.runner.threads, cog=cog)
        tally = _Tally(self)
        with raster_writer(outputs, self.grid, storage, overwrite=overwrite, inputs=self.files) as write:

            def keep(tile: Window, read: _Tile) -> None:
                write(tile, [read.values] if count is None else [read.values, read.counts])
                tally.add(tile, read)

            self.runner.stream(partial(_read_tile, self), tiles, keep, "Compositing", self.lazy_inputs)
            require(tally.pixels[1:].any(), self.no_valid_pixel)
        return self._report(tally, open_scene(path, bands="all"))


class _Frame(NamedTuple):
    """A grid, and the files that it was taken from."""

    grid: Grid
    files: tuple[str, ...]


def _frame(inputs: Sequence[Input], like: SceneSource | None, resolution: float | None) -> _Frame:
    model = inputs[0].scene if like is None else like
    raster = model if isinstance(model, Scene) else describe(model)
    require_placeable(raster.grid, raster.name, inputs)
    grid = raster.grid if resolution is None else at_resolution(raster.grid, resolution, raster.name)
    return _Frame(union_grid(grid, inputs) if like is None else grid, raster.files)


@takes_options_of(open_scene)
def composite(
    scenes: SceneSource | Iterable[SceneSource],
    *,
    statistic: str | Sequence[str] = "median",
    like: SceneSource | None = None,
    dates: Dates | None = None,
    same_units: bool = False,
    **reading: Unpack[SceneOptions],
) -> Composite:
    """Describe a scene whose pixels are a statistic of the clear observations in many. It is computed when it is read.

    Its grid is the union of theirs, aligned with the first. `bands` are named as in the first, and matched by role.
    Indices, expressions and texture in `add` are computed for each date first. Its rasters are added to the result,
    to which `window`, `clip` and `mask` apply too.

    Parameters
    ----------
    scenes
        A list of whatever `open_scene` takes, or an xarray object with a time dimension.
    statistic
        "median", "medoid", or percentiles such as "p10,p50,p90".
    like
        A raster or scene whose grid to take.
    dates
        A date for each scene, in place of those found. Of scenes of one day, a pixel takes the first that is clear.
        With "none", each scene is an observation of its own.
    same_units
        Vouch that scenes which declare no units have the same as the others.
    **reading
        The options of `open_scene`.

    Examples
    --------
    >>> west = rsclass.open_scene("scenes/olinda.tif", window=(0, 0, 200, 100))
    >>> east = rsclass.open_scene("scenes/olinda.tif", window=(100, 0, 200, 100))
    >>> rsclass.composite([west, east], statistic="p10,p90", bands="nir")
    <Scene the p10,p90 of 2 scenes: 300 × 100, EPSG:31985, bands nir p10, nir p90>
    """
    of_result = {name: value for name, value in reading.items() if name in _OF_THE_RESULT}
    of_each = {name: value for name, value in reading.items() if name not in _OF_THE_RESULT | _OF_THE_SERIES}
    bands = reading.get("bands")
    keeps_bands = not means_none(bands)
    add = reading.get("add")
    inputs = open_inputs(scenes, dates, cast("SceneOptions", of_each))
    inputs = with_same_bands(inputs, bands if keeps_bands else None)
    require_same_units(inputs, same_units=same_units)
    frame = _frame(inputs, like, reading.get("resolution"))
    inputs = [coarsened_for(frame.grid, one) for one in inputs]
    plan = Plan.of(inputs[0], [] if add is None else requests_in(add))
    inputs = plan.added_to_dates(inputs, keeps_bands=keeps_bands)
    first = inputs[0].scene
    series = series_of(inputs, frame.grid, parse_statistic(statistic, [layer.units for layer in first.layers]))
    product = describe_series(series, inputs, frame.files)
    notes = (*value_notes(inputs), *placing_notes(series))
    announce(notes)
    whole = Composite(
        layers=product.bands,
        product=product,
        extent=frame.grid.window,
        choices=first.choices,
        series=series,
        notes=notes,
    )
    part = open_scene(whole, **cast("SceneOptions", of_result))
    return cast("Composite", plan.added_to_result(part, statistics=len(product.bands) // len(first.layers)))
