"""What every class map can do, given a way to read a window."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from rsclass.base.by_class import ByClass
from rsclass.base.errors import listing
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.ground import SQUARE_METRES_A_HECTARE, VaryingAreas
from rsclass.base.legend import Legend
from rsclass.base.sources import PathLike
from rsclass.base.window import Shape, View, Window
from rsclass.io.arrays import LazyRaster
from rsclass.io.chunks import computed
from rsclass.io.geotiff import Layout, Storage
from rsclass.io.map_tags import LEGEND_TAG, legend_tag
from rsclass.io.raster_out import RasterOutput, raster_writer
from rsclass.kernels.spatial import areas_by_value, value_counts
from rsclass.maps.provenance import Provenance
from rsclass.scenes.resampled import lazy_inputs_onto
from rsclass.tiling.mosaic import mosaic
from rsclass.tiling.runner import Runner
from rsclass.tiling.tiles import covers
from rsclass.tiling.work import Result

if TYPE_CHECKING:
    import xarray
    from dask.delayed import Delayed
    from matplotlib.axes import Axes

    from rsclass.models import Model
    from rsclass.scenes.scene import Scene

FOOTPRINT_KEY = "rsclass_footprint"
"""Where a DataArray holds its training record: in `encoding`, which no writer copies into a file."""

_PIXEL_BYTES = 8
_PLOT_SIDE = 1000


@frozen(eq=False)
class TileToWrite:
    """An array for each output, and the pixels of each code. With `square_metres`, no later pass measures them."""

    arrays: Sequence[np.ndarray]
    counts: np.ndarray
    square_metres: np.ndarray | None = field(default=None, kw_only=True)


def _total_area(by_tile: Sequence[np.ndarray | None]) -> np.ndarray | None:
    """The same sums in whatever order the tiles came. None if they were not measured."""
    measured = [areas for areas in by_tile if areas is not None]
    return np.sort(measured, axis=0).sum(axis=0) if measured else None


class ClassMap(ABC):
    """Class ids on a grid. Pixels are computed, or read, only when they are asked for.

    `classify`, `cluster`, `filter_map` and `open_map` return one.

    Attributes
    ----------
    grid
        The size, transform and CRS.
    legend
        The classes, and the codes for Unclassified and nodata.
    provenance
        The legend, and how the map was made.

    Examples
    --------
    >>> class_map = rsclass.open_map("training_rois/olinda_training_mask.tif")
    >>> class_map
    <ClassMap olinda_training_mask.tif: 349 × 352, classes water, forest, grass, urban, sand>
    >>> class_map.counts["water"], round(class_map.areas()["water"], 1)
    (658, 53.4)
    """

    def __init__(self, *, name: str, grid: Grid, blocks: Shape, runner: Runner, provenance: Provenance) -> None:
        self.name = name
        self.grid = grid
        self.blocks = blocks
        self.runner = runner
        self.provenance = provenance
        self._counts: np.ndarray | None = None
        self._square_metres: np.ndarray | None = None

    def __repr__(self) -> str:
        return f"<ClassMap {self.name}: {self.grid.width} × {self.grid.height}, classes {listing(self.legend.names)}>"

    @abstractmethod
    def _read(self, view: View) -> np.ndarray:
        """The codes of a view that lies on the grid."""

    @abstractmethod
    def lazy_inputs(self, window: Window) -> list[Delayed]:
        """What dask must compute before this window can be read."""

    @property
    def legend(self) -> Legend:
        return self.provenance.legend

    @property
    def model(self) -> Model | None:
        """The fitted model, for a map from `classify` or `cluster`."""
        return self.provenance.model

    @property
    def scene(self) -> Scene | None:
        return self.provenance.scene

    @property
    def files(self) -> tuple[str, ...]:
        return self.provenance.files

    @property
    def notes(self) -> tuple[str, ...]:
        return self.provenance.notes

    def with_provenance(self, provenance: Provenance) -> Self:
        changed = copy.copy(self)
        changed.provenance = provenance
        return changed

    def run_by(self, runner: Runner) -> Self:
        """The same map, with its work run in another way."""
        scene = self.scene and replace(self.scene, runner=runner)
        changed = self.with_provenance(replace(self.provenance, scene=scene))
        changed.runner = runner
        return changed

    def tiles(self, extra_bytes: int = 0) -> list[Window]:
        """Tiles for a job that needs `extra_bytes` a pixel beside the codes."""
        return self.runner.tiles(self.grid, self.blocks, _PIXEL_BYTES + extra_bytes, is_quick=True)

    def collect(self, job: Callable[[Window], Result], tiles: Sequence[Window], title: str) -> list[Result]:
        """Run a job that reads this map on each tile."""
        return self.runner.collect(job, tiles, title, self.lazy_inputs)

    def lazy_inputs_on(self, grid: Grid, window: Window) -> list[Delayed]:
        """`lazy_inputs` for a window of another grid."""
        return lazy_inputs_onto(grid, window, self.grid, self.lazy_inputs)

    def read(self, window: Window | Sequence[int] | None = None, *, step: int = 1) -> np.ndarray:
        """The `(rows, columns)` codes of every `step`-th pixel of a window. Where it overhangs, they are nodata."""
        wanted = self.grid.window if window is None else Window.parse(window)
        return self.read_view(View(wanted, step))

    def read_view(self, view: View) -> np.ndarray:
        inside = view.within(self.grid.window)
        if inside.window.is_empty:
            return self._nodata(view.shape)
        with computed(self.lazy_inputs(inside.window), self.runner.workers):
            found = self._read(inside)
        if inside == view:
            return found
        codes = self._nodata(view.shape)
        codes[inside.slices_in(view)] = found
        return codes

    @cached_property
    def _part_shape(self) -> Shape:
        return self.run_by(Runner()).tiles()[0].shape

    def read_in_parts(self, window: Window) -> np.ndarray:
        """As `read`, for a window so large that what it takes to make its codes may not fit in memory at once."""
        codes = self._nodata(window.shape)
        height, width = self._part_shape
        stacked = max(1, width // window.width)
        for part in window.overlap(self.grid.window).cut_by(Shape(height * stacked, width)):
            codes[part.slices_in(window)] = self.read(part)
        return codes

    def _nodata(self, shape: Shape) -> np.ndarray:
        return np.full(shape, self.legend.nodata, self.legend.code_dtype)

    def read_at(self, tile: Window, positions: np.ndarray) -> np.ndarray:
        """The codes at flat positions in a tile, reading little else."""
        codes = np.empty(len(positions), self.legend.code_dtype)
        for part in covers(tile, positions, self.blocks):
            codes[part.which] = self.read(part.window).take(part.positions)
        return codes

    def _count(self, codes: np.ndarray) -> np.ndarray:
        found = value_counts(codes)
        return np.array([found.get(code, 0) for code in self.legend.codes.tolist()])

    def _count_tile(self, tile: Window) -> np.ndarray:
        return self._count(self.read(tile))

    def _by_class(self, values: np.ndarray) -> ByClass:
        return ByClass.of(values, [*(entry.name for entry in self.legend.with_unclassified()), "nodata"])

    @property
    def counts(self) -> ByClass:
        """Pixels of each class, then Unclassified ones, then nodata. It takes a class's name as an index too."""
        if self._counts is None:
            self._counts = np.sum(self.collect(self._count_tile, self.tiles(), "Counting"), axis=0)
        return self._by_class(self._counts)

    @property
    def pixels_by_class(self) -> np.ndarray:
        """Pixels of each class, then Unclassified ones."""
        return self.counts[: self.legend.nodata_position]

    def pixels_by_code(self) -> dict[int, int]:
        """The pixels of each class that has any, and of Unclassified."""
        codes = self.legend.mapped_codes.tolist()
        return {code: pixels for code, pixels in zip(codes, self.pixels_by_class.tolist()) if pixels}

    @property
    def nodata_pixels(self) -> int:
        return int(self.counts[self.legend.nodata_position])

    def _measure(self, codes: np.ndarray, tile: Window) -> np.ndarray | None:
        """The square metres of each code, where pixels differ in area."""
        legend = self.legend
        areas = self.grid.areas_over(tile)
        if areas is None:
            return None
        if legend.fits_palette:
            return areas_by_value(codes, areas, int(legend.codes.max()) + 1)[legend.codes]
        return areas_by_value(legend.positions(codes), areas, len(legend.codes))

    def _measure_tile(self, tile: Window) -> np.ndarray | None:
        return self._measure(self.read(tile), tile)

    def areas(self) -> ByClass | None:
        """Hectares, labelled and ordered as `counts` are. None without a CRS."""
        pixel_areas = self.grid.pixel_areas
        if pixel_areas is None:
            return None
        if not isinstance(pixel_areas, VaryingAreas):
            return self._by_class(self.counts * pixel_areas / SQUARE_METRES_A_HECTARE)
        if self._square_metres is None:
            self._square_metres = _total_area(self.collect(self._measure_tile, self.tiles(), "Measuring"))
        return self._by_class(np.asarray(self._square_metres) / SQUARE_METRES_A_HECTARE)

    @property
    def hectares_by_class(self) -> np.ndarray | None:
        """The area of each class, then of Unclassified. None without a CRS."""
        areas = self.areas()
        return None if areas is None else areas[: self.legend.nodata_position]

    def to_numpy(self, step: int = 1) -> np.ndarray:
        """The whole map in memory as `(rows, columns)` codes, or every `step`-th row and column of it.

        Examples
        --------
        >>> rsclass.open_map("training_rois/olinda_training_mask.tif").to_numpy(step=10).shape
        (36, 35)
        """
        return mosaic(self, self.read_view, self.tiles(), step)

    def to_xarray(self) -> xarray.DataArray:
        """A lazy `(y, x)` DataArray that carries the CRS, the nodata code and the legend.

        Examples
        --------
        >>> rsclass.open_map("training_rois/olinda_training_mask.tif").to_xarray().dims
        ('y', 'x')
        """
        legend = self.legend
        raster = LazyRaster(self.grid, self.tiles(), legend.code_dtype, self.read, self.lazy_inputs)
        attrs = {
            "_FillValue": legend.code_dtype.type(legend.nodata),
            LEGEND_TAG: legend_tag(legend),
            **self.provenance.recipe_tags,
            **self.provenance.record_tags,
        }
        array = raster.to_xarray("class", attrs)
        if self.provenance.footprint:
            array.encoding[FOOTPRINT_KEY] = self.provenance.footprint
        return array

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the map with its legend on matplotlib axes, by default new ones of pyplot's, and return them.

        The axes are in the map's own coordinates, so shapes in its CRS can be drawn over it. `rsclass.plot` makes a
        whole figure to print.
        """
        from rsclass.maps.drawing import draw_maps
        from rsclass.plots.furniture import Furniture
        from rsclass.plots.maps import draw_on

        if ax is None:
            import matplotlib.pyplot as plt

            _, ax = plt.subplots(figsize=(7, 6), layout="compressed")
        drawing = draw_maps([self], [""], side=_PLOT_SIDE)
        draw_on(ax, drawing.panels[0], drawing.entries, Furniture())
        return ax

    def write(self, path: PathLike, *, overwrite: bool = False, cog: bool = False) -> ClassMap:
        """Write a GeoTIFF with the legend inside it, and its training record beside it.

        Parameters
        ----------
        overwrite
            Replace a file that exists. An input is never replaced.
        cog
            Write a cloud-optimised GeoTIFF.

        Returns
        -------
        ClassMap
            The map as stored, which need not be computed again.

        Examples
        --------
        >>> rsclass.open_map("training_rois/olinda_training_mask.tif").write("copy.tif").name
        'copy.tif'
        """
        return self._write(path, self._tile_to_write, self.tiles(), others=[], overwrite=overwrite, cog=cog)

    def _tile_to_write(self, tile: Window) -> TileToWrite:
        codes = self.read(tile)
        return TileToWrite([codes], self._count(codes))

    def _check_before_keeping(self) -> None:
        """Refuse a map whose pixels are all counted, before its file is put in place."""
        return

    def _write(
        self,
        path: PathLike,
        job: Callable[[Window], TileToWrite],
        tiles: list[Window],
        *,
        others: list[RasterOutput],
        overwrite: bool,
        cog: bool,
        watch: Callable[[TileToWrite], None] | None = None,
    ) -> ClassMap:
        from rsclass.maps.stored import StoredMap

        layout = Layout(
            dtype=self.legend.code_dtype,
            nodata=self.legend.nodata,
            descriptions=["class"],
            legend=self.legend,
            tags=self.provenance.record_tags,  # gdalwarp and gdal_translate copy only these
            private_tags=self.provenance.recipe_tags,
            footprint=self.provenance.footprint,
            counts=self.pixels_by_code,
        )
        outputs = [RasterOutput(path, layout), *others]
        storage = Storage(tiles[0].shape, threads=self.runner.threads, cog=cog)
        counts = []
        square_metres = []
        with raster_writer(outputs, self.grid, storage, overwrite=overwrite, inputs=self.files) as write:

            def keep(tile: Window, result: TileToWrite) -> None:
                write(tile, result.arrays)
                counts.append(result.counts)
                square_metres.append(result.square_metres)
                if watch:
                    watch(result)

            self.runner.stream(job, tiles, keep, "Mapping", self.lazy_inputs)
            self._counts = np.sum(counts, axis=0)
            self._square_metres = _total_area(square_metres)
            self._check_before_keeping()
        return StoredMap.just_written(path, self)
