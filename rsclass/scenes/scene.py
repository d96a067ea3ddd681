"""A scene: a grid and a list of layers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.bands import BandId
from rsclass.base.crs import crs_name
from rsclass.base.errors import listing, require
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.window import Shape, View, Window
from rsclass.io.chunks import computed
from rsclass.io.raster_source import RasterFile
from rsclass.io.sources import Handles
from rsclass.scenes import clouds, copies
from rsclass.scenes.band_choice import choose
from rsclass.scenes.choices import Choices
from rsclass.scenes.layer import Layer, Mask, Pixels, Reading, common_dtype
from rsclass.scenes.products.product import Product
from rsclass.scenes.rescaled import grid_for, layers_on
from rsclass.scenes.stored_band import StoredBand
from rsclass.tiling.runner import Runner
from rsclass.tiling.tiles import covers
from rsclass.tiling.work import Result

if TYPE_CHECKING:
    import xarray
    from dask.delayed import Delayed

    from rsclass.scenes.added.addition import Addition

_MASK_BYTES = 2
"""What a pixel's validity takes while it is read."""


@frozen(kw_only=True)
class Scene:
    """Layers on one grid. It is a frozen, picklable description that reads pixels on request; see `open_scene`.

    Attributes
    ----------
    layers
        Each has its own identity, units and validity. A pixel of the scene is valid where it is in all of them.
    product
        The input that the scene was opened from, with the bands that were not chosen too.
    extent
        The part of the product's grid that the scene shows. The layers lie on that whole grid.
    areas
        The clips and masks.
    additions
        What was added to the product's bands. Their layers are among `layers`, unless `bands` chose others.
    choices
        The options that its bands are read with.
    bands_were_named
        Whether the user chose the bands.
    resolution
        The side of a pixel, if the user chose it.

    Examples
    --------
    >>> scene = rsclass.open_scene("scenes/LT05", reflectance=True)
    >>> scene.bands[3]
    BandId(name='4', role='nir', by_position=False)
    >>> scene.layers[3].units
    'top-of-atmosphere reflectance'
    """

    layers: tuple[Layer, ...]
    product: Product
    extent: Window
    areas: tuple[Mask, ...] = ()
    additions: tuple[Addition, ...] = ()
    choices: Choices = field(default_factory=Choices)
    bands_were_named: bool = False
    resolution: float | None = None
    runner: Runner = field(default_factory=Runner)

    @classmethod
    def of(cls, product: Product, bands: Sequence[StoredBand], resolution: float | None = None) -> Scene:
        grid = grid_for(bands, resolution, product.name)
        product = replace(product, grid=grid)
        return cls(layers=layers_on(grid, bands), product=product, extent=grid.window, resolution=resolution)

    def __repr__(self) -> str:
        grid = self.grid
        return f"<Scene {self.name}: {grid.width} × {grid.height}, {crs_name(grid.crs)}, bands {listing(self.bands)}>"

    @property
    def name(self) -> str:
        return self.product.name

    @property
    def files(self) -> tuple[str, ...]:
        of_others = [file for addition in self.additions if addition.warp for file in addition.warp.other.files]
        return (*self.product.files, *of_others)

    @cached_property
    def grid(self) -> Grid:
        whole = self.product.grid
        return whole if self.extent == whole.window else whole.cut(self.extent)

    @property
    def bands(self) -> tuple[BandId, ...]:
        """The identity of each layer."""
        return tuple(layer.id for layer in self.layers)

    @property
    def band_layers(self) -> tuple[Layer, ...]:
        """The layers that are not those of `additions`."""
        added = {layer.id for layer in self.added_layers}
        rasters = {addition.name for addition in self.additions if addition.warp}
        return tuple(layer for layer in self.layers if layer.id not in added and layer.id.raster not in rasters)

    @property
    def added_layers(self) -> list[Layer]:
        """Those of `additions`, whether they are chosen or not."""
        return [layer for addition in self.additions for layer in addition.layers]

    @property
    def stored_bands(self) -> list[StoredBand]:
        """The product's bands that are its `band_layers`, and then any others that added layers are made from."""
        chosen = [band for layer in self.band_layers for band in layer.stored_bands]
        ids = {band.id for band in chosen}
        others = {band.id: band for layer in self.layers for band in layer.stored_bands if band.id not in ids}
        return [*chosen, *others.values()]

    @property
    def dtype(self) -> np.dtype:
        return common_dtype(self.layers)

    @property
    def blocks(self) -> Shape:
        """Those of its first layer, but as high as those of any added raster, which tiles should not cut either.

        They are as wide too, if it is on the same grid.
        """
        height, width = self.layers[0].blocks
        warps = [addition.warp for addition in self.additions if addition.warp]
        heights = [warp.other.blocks.height for warp in warps]
        widths = [warp.other.blocks.width for warp in warps if warp.place]
        return Shape(max([height, *heights]), max([width, *widths]))

    def with_bands(self, bands: Sequence[StoredBand]) -> Scene:
        """The scene with these of its product's bands as its only layers, on the same grid."""
        return replace(self, layers=layers_on(self.product.grid, bands), additions=())

    def with_layers_named(self, wanted: str | Sequence[str | int], *, repeats: bool = False) -> Scene:
        """The scene with these of its product's bands and its added layers, on the same grid."""
        bands = self.product.bands
        added = self.added_layers
        positions = choose([layer.id for layer in (*bands, *added)], wanted, self.name, repeats=repeats)
        of_bands = [position for position in positions if position < len(bands)]
        layers = dict(zip(of_bands, layers_on(self.product.grid, [bands[position] for position in of_bands])))
        layers |= dict(enumerate(added, len(bands)))
        return replace(self, layers=tuple(layers[position] for position in positions))

    def without_additions(self) -> Scene:
        return replace(self, layers=self.band_layers, additions=())

    def regridded(self, bands: Sequence[StoredBand]) -> Scene:
        """`with_bands`, on the grid that suits them. A part of a scene keeps its grid."""
        if not (self.is_whole and bands):
            return self.with_bands(bands)
        fresh = Scene.of(self.product, bands, self.resolution)
        return replace(self, layers=fresh.layers, product=fresh.product, extent=fresh.extent, additions=())

    @property
    def is_whole(self) -> bool:
        return self.extent == self.product.grid.window and not self.areas

    def with_bands_changed(self, change: Callable[[StoredBand], StoredBand]) -> Scene:
        """The scene with a change made to each band of its product, whether it is chosen or not."""
        layers = tuple(layer.with_bands_changed(change) for layer in self.layers)
        return replace(self, layers=layers, product=self.product.with_bands_changed(change))

    def part(self, window: Window) -> Scene:
        return replace(self, extent=window.moved(self.extent.col, self.extent.row))

    def whole(self) -> Scene:
        """The same layers, without any window, clip or mask."""
        return replace(self, extent=self.product.grid.window, areas=())

    def reads_like(self, other: Scene) -> bool:
        """Whether both give the same values at the same pixels, however their work is run."""
        return self.layers == other.layers and self.extent == other.extent and self.areas == other.areas

    def require_complete(self) -> None:
        """Refuse to go on quietly with fewer bands than the product should have, or without its cloud mask."""
        require(
            self.bands_were_named or not self.product.absent,
            f"{self.name} lacks the file of band {listing(self.product.absent)}. "
            "Fetch it, or choose others with `bands=`.",
        )
        self.product.require_cloud_mask()

    def tiles(self, extra_bytes: int = 0, *, is_quick: bool = True) -> list[Window]:
        """Tiles for a job that needs `extra_bytes` a pixel beside the layers, and `is_quick` once it has them."""
        pixel_bytes = len(self.layers) * self.dtype.itemsize + _MASK_BYTES + extra_bytes
        return self.runner.tiles(self.grid, self.blocks, pixel_bytes, is_quick=is_quick and self._is_quick_to_read)

    @property
    def _is_quick_to_read(self) -> bool:
        """Whether its layers come straight from files, with nothing to compute."""
        return all(
            isinstance(layer, StoredBand) and isinstance(layer.channel.source, RasterFile) for layer in self.layers
        )

    def collect(self, job: Callable[[Window], Result], tiles: Sequence[Window], title: str) -> list[Result]:
        """Run a job that reads this scene on each tile."""
        return self.runner.collect(job, tiles, title, self.lazy_inputs)

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        """The chunks that dask must compute before this window can be read. A scene in files has none."""
        on_product = window.moved(self.extent.col, self.extent.row).overlap(self.extent)
        if on_product.is_empty:
            return []
        of_layers = [chunk for layer in self.layers for chunk in layer.lazy_inputs(on_product)]
        return of_layers + [chunk for area in self.areas for chunk in area.lazy_inputs(on_product)]

    def read(self, window: Window | Sequence[int] | None = None, *, step: int = 1, rough: bool = False) -> Pixels:
        """Read pixels into memory.

        Parameters
        ----------
        window
            Column, row, width and height; by default the whole scene. It may overhang, and is invalid where it does.
        step
            Take only every so many rows and columns, starting with the first. The rows between are not read.
        rough
            With a `step`, take a file's overviews where it has them. That is quicker, but their values are averages.

        Returns
        -------
        values
            `(layers, rows, columns)` numbers.
        valid
            `(rows, columns)` booleans. Where they are false, the values mean nothing.

        Examples
        --------
        >>> scene = rsclass.open_scene("scenes/olinda.tif")
        >>> scene.read(step=10).values.shape
        (6, 36, 35)
        >>> scene.read((-2, 0, 4, 1)).valid
        array([[False, False,  True,  True]])
        """
        whole = self.grid.window if window is None else Window.parse(window)
        (pixels,) = self.read_views([View(whole, step, rough)])
        return pixels

    def read_views(self, views: Sequence[View]) -> list[Pixels]:
        """`read` for several views, opening the files once. GDAL keeps every block that they touch until the end."""
        inputs = [chunk for view in views for chunk in self.lazy_inputs(view.window)]
        with computed(inputs, self.runner.workers), Handles() as handles:
            return [self.reading(view, handles).stack(self.layers, self.extent, self.areas) for view in views]

    def reading(self, view: View, handles: Handles) -> Reading:
        return Reading(view.moved(self.extent.col, self.extent.row), handles)

    def blank_pixels(self, count: int) -> Pixels:
        """Room for `(layers, count)` values."""
        return Pixels(np.empty((len(self.layers), count), self.dtype), np.empty(count, bool))

    def read_at(self, tile: Window, positions: np.ndarray) -> Pixels:
        """`(layers, pixels)` values at flat positions in a tile, reading little else."""
        found = self.blank_pixels(len(positions))
        parts = list(covers(tile, positions, self.blocks))
        for part, pixels in zip(parts, self.read_views([View(part.window) for part in parts])):
            found.values[:, part.which], found.valid[part.which] = pixels.at(part.positions)
        return found

    def cloud_share(self) -> float | None:
        """The share of the scene's data that its QA bands flag as cloud, cirrus or shadow; None without any."""
        return clouds.cloud_share(self)

    def to_xarray(self) -> xarray.DataArray:
        """A lazy `(band, y, x)` DataArray. Invalid pixels are nodata in every band.

        Examples
        --------
        >>> rsclass.open_scene("scenes/olinda.tif").to_xarray().sizes
        Frozen({'band': 6, 'y': 352, 'x': 349})
        """
        return copies.SceneCopy.of(self).to_xarray()

    @property
    def no_valid_pixel(self) -> str:
        """The message for a job that finds none."""
        return (
            f"{self.name} has no valid pixel here: all is nodata, cloud or masked. "
            "Check `window=`, `mask=`, `nodata=` and `keep_clouds=`."
        )
