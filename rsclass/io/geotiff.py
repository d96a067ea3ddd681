"""Writing tiled GeoTIFFs, a tile at a time."""

import contextlib
import json
import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import rasterio
import rasterio.shutil
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.windows import Window as GdalWindow

from rsclass.base.footprint import Footprint
from rsclass.base.grid import Grid, Window
from rsclass.base.legend import Legend, rgb
from rsclass.base.sources import PathLike
from rsclass.io.markup import add
from rsclass.io.raster import GDAL_ERRORS
from rsclass.io.records import write_record

SUFFIXES = (".tif", ".tiff", ".gtif")
LEGEND_TAG, DOMAIN = "RSCLASS_LEGEND", "rsclass"
RECORD_TAG = "RSCLASS_TRAINING_ID"
MAP_FORMAT = 2
_CACHE_BYTES = 32 * 2**20
_OVERVIEW_SUFFIXES = (".aux", ".ovr", ".rrd", ".msk")


@dataclass(frozen=True)
class Layout:
    """What a raster holds. `private` is metadata that other programs need not show.

    `footprint` goes into a training record beside the raster, never into the raster itself.
    """

    dtype: Any
    nodata: float | None
    descriptions: Sequence[str]
    legend: Legend | None = None
    tags: dict[str, str] = field(default_factory=dict)
    private: dict[str, str] = field(default_factory=dict)
    rgb: bool = False
    footprint: Footprint | None = None


def legend_tag(legend: Legend) -> str:
    return json.dumps({"format_version": MAP_FORMAT, **legend.to_json()})


def _write_sidecar(path: Path, legend: Legend) -> None:
    """Category names and an attribute table, which QGIS and ArcGIS read and rasterio cannot write.

    They join what GDAL has put there, such as a CRS that GeoTIFF's own keys cannot express.
    """
    sidecar = Path(f"{path}.aux.xml")
    root = ElementTree.parse(sidecar).getroot() if sidecar.exists() else ElementTree.Element("PAMDataset")
    band = root.find("PAMRasterBand")
    if band is None:
        band = add(root, "PAMRasterBand", band="1")
    entries = sorted(legend.with_unclassified(), key=lambda entry: entry.id)
    if legend.codes.dtype.kind == "u":
        names, categories = {entry.id: entry.name for entry in entries}, add(band, "CategoryNames")
        for value in range(entries[-1].id + 1):
            add(categories, "Category", names.get(value))
    table = add(band, "GDALRasterAttributeTable", tableType="thematic")
    columns = [("Value", 0, 5), ("Class_Name", 2, 2), ("Red", 0, 6), ("Green", 0, 7), ("Blue", 0, 8)]
    for index, column in enumerate(columns):
        definition = add(table, "FieldDefn", index=str(index))
        for tag, text in zip(("Name", "Type", "Usage"), column):
            add(definition, tag, text)
    for index, entry in enumerate(entries):
        row = add(table, "Row", index=str(index))
        for cell in (entry.id, entry.name, *rgb(entry.color)):
            add(row, "F", cell)
    sidecar.write_bytes(ElementTree.tostring(root, "utf-8"))


def verify_blocks(path: Path) -> None:
    """GDAL only logs a failure to flush, so look that every block reached the disk."""
    size = os.path.getsize(path)
    if os.path.exists(sidecar := f"{path}.aux.xml"):
        try:
            ElementTree.parse(sidecar)
        except ElementTree.ParseError:
            raise OSError("part of its .aux.xml file did not reach the disk") from None
    with rasterio.open(path) as dataset:
        height, width = dataset.block_shapes[0]
        for band in dataset.indexes:
            for col, row, _, _ in Window(0, 0, dataset.width, dataset.height).split(height, width):
                start, length = (
                    int(dataset.get_tag_item(f"BLOCK_{what}_{col // width}_{row // height}", "TIFF", band) or 0)
                    for what in ("OFFSET", "SIZE")
                )
                if not length or start + length > size:
                    raise OSError("part of it did not reach the disk")


def remove_stale_overviews(path: PathLike) -> None:
    """Remove the overviews and masks that GDAL would pair with a file just written, such as `map.aux`.

    Only GDAL can tell whether a file of such a name belongs to this raster or to another.
    """
    name = os.path.expanduser(path)
    for spelling in {name, os.path.realpath(name)}:
        with rasterio.open(spelling) as dataset:
            beside = dataset.files[1:]
        for file in beside:
            if file.lower().endswith(_OVERVIEW_SUFFIXES):
                Path(file).unlink(missing_ok=True)


def _georeferencing(grid: Grid) -> dict[str, Any]:
    """The arguments of `rasterio.open` that place a raster on this grid."""
    control = grid.control
    arguments: dict[str, Any] = {}
    if control.polynomials:
        arguments["rpcs"] = dict(control.polynomials)
    if grid.georeferenced:
        return arguments | {"transform": grid.transform, "crs": grid.crs}
    if control.points:
        points = [GroundControlPoint(**vars(point)) for point in control.points]
        return arguments | {"gcps": points, "crs": control.crs or CRS()}
    if not control.polynomials and not grid.transform.is_identity:
        return {"transform": grid.transform}  # a part of an image that has no place on the ground
    return arguments


@contextlib.contextmanager
def tile_writer(
    path: Path, grid: Grid, tile: Window, layout: Layout, cog: bool = False
) -> Iterator[Callable[[Window, np.ndarray], None]]:
    """Create a GeoTIFF whose blocks divide tiles like `tile`, and give the function that writes one."""
    plain = path.with_suffix(".plain.tif") if cog else path
    count, floats = len(layout.descriptions), np.dtype(layout.dtype).kind == "f"
    block = [256 if side == whole else math.gcd(side, 256) for side, whole in zip(tile.shape, grid.shape)]
    place = _georeferencing(grid)
    try:
        with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES, GDAL_PAM_ENABLED=True):
            with rasterio.open(
                plain, "w", "GTiff", grid.width, grid.height, count, dtype=layout.dtype, nodata=layout.nodata, **place,
                tiled=True, blockysize=block[0], blockxsize=block[1], interleave="band", bigtiff="if_safer",
                compress="deflate", zlevel=1, num_threads="all_cpus" if count > 1 or floats else 1,
                **({} if layout.legend else {"photometric": "rgb" if layout.rgb else "minisblack"}),
            ) as dataset:  # fmt: skip
                dataset.descriptions = tuple(layout.descriptions)
                dataset.update_tags(**layout.tags)
                dataset.update_tags(ns=DOMAIN, **layout.private)
                if RECORD_TAG in layout.private:  # gdalwarp and gdal_translate copy only the default domain
                    dataset.update_tags(**{RECORD_TAG: layout.private[RECORD_TAG]})
                if legend := layout.legend:
                    dataset.update_tags(**{LEGEND_TAG: legend_tag(legend)})
                    if legend.codes.dtype.kind == "u":
                        dataset.write_colormap(1, {entry.id: rgb(entry.color) for entry in legend.with_unclassified()})
                yield lambda window, values: dataset.write(
                    values.reshape(count, *window.shape), window=GdalWindow(*window)
                )
            verify_blocks(plain)
            if cog:
                rasterio.shutil.copy(
                    plain, path, driver="COG", compress="deflate", level=1, bigtiff="if_safer", copy_src_mdd=True,
                    resampling="nearest" if layout.legend else "average", num_threads="all_cpus",
                )  # fmt: skip
                verify_blocks(path)
    except GDAL_ERRORS as error:
        raise OSError(str(error.__cause__ or error)) from None
    if layout.legend:
        _write_sidecar(path, layout.legend)
    if layout.footprint:
        write_record(path, layout.footprint)
