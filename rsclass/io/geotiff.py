"""Writing one tiled GeoTIFF, a tile at a time."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, field
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

import numpy as np
import rasterio
import rasterio.shutil
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.io import DatasetWriter

from rsclass.base.colors import rgb
from rsclass.base.footprint import Footprint
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.legend import Legend
from rsclass.base.window import Shape, Window
from rsclass.io.deflated_blocks import BlockWriter
from rsclass.io.legends import write_class_names
from rsclass.io.map_tags import DOMAIN, LEGEND_TAG, legend_tag
from rsclass.io.raster import GDAL_ERRORS, no_georeferencing_needed
from rsclass.io.records import write_record
from rsclass.io.stored_counts import write_counts
from rsclass.io.tiff import Directory, Tag, end_of_tags

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

SUFFIXES = (".tif", ".tiff", ".gtif")

_CACHE_BYTES = 32 * 2**20
_BLOCK_SIDE = 256
_CUT_SHORT = "part of it did not reach the disk"


@frozen
class Layout:
    """What a raster holds. `private_tags` are those that other programs need not show.

    `footprint` goes into a training record beside the raster, never into the raster itself. `counts` gives a map's
    pixels by value, once all are written.
    """

    dtype: DTypeLike
    nodata: float | None
    descriptions: Sequence[str]
    legend: Legend | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    private_tags: Mapping[str, str] = field(default_factory=dict)
    rgb: bool = False
    footprint: Footprint | None = None
    counts: Callable[[], Mapping[int, int]] | None = None


@frozen
class Storage:
    """How rasters are stored: in blocks that divide tiles of this shape, compressed by so many threads."""

    tile_shape: Shape
    threads: int = 1
    cog: bool = False


def _verify_header(path: Path) -> None:
    """GDAL only logs a failure to flush, so look that its tags reached the disk. Raise `OSError` if not."""
    sidecar = Path(f"{path}.aux.xml")
    if sidecar.exists():
        try:
            ElementTree.parse(sidecar)
        except ElementTree.ParseError:
            raise OSError("part of its .aux.xml file did not reach the disk") from None
    with no_georeferencing_needed():
        rasterio.open(path, driver="GTiff", georef_sources="NONE").close()
    if end_of_tags(str(path)) > os.path.getsize(path):
        raise OSError(_CUT_SHORT)


def verify_blocks(path: Path) -> None:
    """Raise `OSError` unless the file has all its tags and blocks."""
    _verify_header(path)
    with open(path, "rb") as file:
        directory = Directory(file)
        offsets = directory.numbers(Tag.TILE_OFFSETS) or directory.numbers(Tag.STRIP_OFFSETS)
        lengths = directory.numbers(Tag.TILE_BYTE_COUNTS) or directory.numbers(Tag.STRIP_BYTE_COUNTS)
    size = os.path.getsize(path)
    if not all(length and offset + length <= size for offset, length in zip(offsets, lengths)):
        raise OSError(_CUT_SHORT)


def _georeferencing(grid: Grid) -> dict[str, object]:
    """The arguments of `rasterio.open` that place a raster on this grid."""
    control = grid.control
    arguments: dict[str, object] = {}
    if control.polynomials:
        arguments["rpcs"] = dict(control.polynomials)
    if grid.georeferenced:
        return arguments | {"transform": grid.transform, "crs": grid.crs}
    if control.points:
        points = [GroundControlPoint(**asdict(point)) for point in control.points]
        return arguments | {"gcps": points, "crs": control.crs or CRS()}
    if not control.polynomials and not grid.transform.is_identity:
        return {"transform": grid.transform}  # a part of an image that has no place on the ground
    return arguments


def _block_side(tile_side: int, grid_side: int) -> int:
    return _BLOCK_SIDE if tile_side == grid_side else math.gcd(tile_side, _BLOCK_SIDE)


def _create(path: Path, grid: Grid, layout: Layout, storage: Storage) -> DatasetWriter:
    """A file that gets no blocks from GDAL."""
    colors = {} if layout.legend else {"photometric": "rgb" if layout.rgb else "minisblack"}
    with no_georeferencing_needed():
        return rasterio.open(
            path,
            "w",
            driver="GTiff",
            width=grid.width,
            height=grid.height,
            count=len(layout.descriptions),
            dtype=layout.dtype,
            nodata=layout.nodata,
            tiled=True,
            blockysize=_block_side(storage.tile_shape.height, grid.height),
            blockxsize=_block_side(storage.tile_shape.width, grid.width),
            interleave="band",
            bigtiff="if_safer",
            compress="deflate",
            sparse_ok=True,
            **_georeferencing(grid),
            **colors,
        )


def _describe(dataset: DatasetWriter, layout: Layout) -> None:
    dataset.descriptions = tuple(layout.descriptions)
    dataset.update_tags(**layout.tags)
    dataset.update_tags(ns=DOMAIN, **layout.private_tags)
    legend = layout.legend
    if legend:
        dataset.update_tags(**{LEGEND_TAG: legend_tag(legend)})
    if legend and legend.fits_palette:
        dataset.write_colormap(1, {entry.id: rgb(entry.color) for entry in legend.with_unclassified()})


def _copy_as_cog(plain: Path, path: Path, layout: Layout, storage: Storage) -> None:
    with no_georeferencing_needed():
        rasterio.shutil.copy(
            plain,
            path,
            driver="COG",
            compress="deflate",
            level=1,
            bigtiff="if_safer",
            copy_src_mdd=True,
            resampling="nearest" if layout.legend else "average",
            num_threads=storage.threads,
        )


@contextlib.contextmanager
def tile_writer(
    path: Path, grid: Grid, layout: Layout, storage: Storage
) -> Iterator[Callable[[Window, np.ndarray], None]]:
    """Create a GeoTIFF and its sidecars, and give the function that writes a tile. A failure is an `OSError`."""
    plain = path.with_suffix(".plain.tif") if storage.cog else path
    bands = len(layout.descriptions)

    def write(tile: Window, values: np.ndarray) -> None:
        blocks.add(tile, np.asarray(values, layout.dtype).reshape(bands, *tile.shape))

    try:
        with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES, GDAL_PAM_ENABLED=True):
            with _create(plain, grid, layout, storage) as dataset:
                _describe(dataset, layout)
                block_shape = Shape(*dataset.block_shapes[0])
            _verify_header(plain)
            with open(plain, "r+b") as file:
                blocks = BlockWriter(file, bands, grid.shape, block_shape, storage.threads)
                yield write
                blocks.finish()
            verify_blocks(plain)
            if storage.cog:
                _copy_as_cog(plain, path, layout, storage)
                verify_blocks(path)
    except GDAL_ERRORS as error:
        raise OSError(str(error.__cause__ or error)) from None
    if layout.legend:
        write_class_names(path, layout.legend)
    if layout.counts:
        write_counts(path, layout.counts())
    if layout.footprint:
        write_record(path, layout.footprint)
