"""One reader for each ROI format. A reader takes a path and `RoiOptions`, and yields `Features`."""

from __future__ import annotations

import os
import pkgutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeGuard, runtime_checkable

from rsclass.base.errors import InputError, require
from rsclass.base.legend import Legend
from rsclass.base.sources import PathLike, RoiSource, ShapeSource
from rsclass.io.arrays import is_xarray
from rsclass.io.files import existing, is_remote
from rsclass.io.raster import gdal_path, open_dataset
from rsclass.rois.features import Features
from rsclass.rois.options import RoiOptions
from rsclass.rois.readers.layers import LayerPath
from rsclass.rois.readers.vector import read_frame, read_vector

if TYPE_CHECKING:
    from geopandas import GeoDataFrame, GeoSeries


_READERS = {
    ".xml": "envi_xml:read_envi_xml",
    ".roi": "envi_binary:read_envi_binary",
    **dict.fromkeys((".txt", ".csv", ".tsv"), "text:read_text_file"),
    **dict.fromkeys((".xlsx", ".xlsm", ".ods"), "spreadsheet:read_sheets"),
    **dict.fromkeys((".zip", ".scp"), "bundles:read_bundle"),
    **dict.fromkeys((".shp", ".gpkg", ".geojson", ".json", ".kml", ".kmz", ".gml", ".fgb"), "vector:read_vector"),
}
"""Each reader's module and function. It is imported only when a file needs it."""
_WITHOUT_LAYERS = (".xml", ".roi", ".txt", ".csv", ".tsv")
_RASTER_SUFFIXES = (".tif", ".tiff", ".hdr", ".img", ".npy", ".mat")
_SHAPEFILE_PARTS = (".shp", ".dbf", ".shx", ".prj", ".cpg")


@runtime_checkable
class _HasLegend(Protocol):
    """A class map, whose type lies in a higher layer."""

    legend: Legend


def _reader_of(path: Path) -> Callable[[Path, RoiOptions], Iterator[Features]]:
    name = _READERS.get(path.suffix.lower())
    return pkgutil.resolve_name(f"{__name__}.{name}") if name else read_vector


def is_geopandas(value: object) -> TypeGuard[GeoDataFrame | GeoSeries]:
    geopandas = sys.modules.get("geopandas")  # whoever has such a value has imported it
    return geopandas is not None and isinstance(value, geopandas.GeoDataFrame | geopandas.GeoSeries)


def _opens_as_raster(source: PathLike) -> bool:
    path = gdal_path(source)
    try:
        with open_dataset(path):
            return True
    except InputError:
        return False


def is_raster(source: RoiSource) -> bool:
    """Whether labels come as a mask or a map, and not as shapes."""
    if is_geopandas(source):
        return False
    if not isinstance(source, str | os.PathLike):
        return is_xarray(source) or isinstance(source, _HasLegend)
    suffix = Path(source).suffix.lower()
    if suffix in _READERS or LayerPath.of(source).layer:
        return False
    return is_remote(source) or suffix in _RASTER_SUFFIXES or _opens_as_raster(source)


def files_of(source: RoiSource) -> list[str]:
    """The files that hold these shapes: a shapefile's parts count too."""
    if not isinstance(source, str | os.PathLike):
        return []
    path = existing(LayerPath.of(source).file)
    parts = _SHAPEFILE_PARTS if path.suffix.lower() == ".shp" else ()
    return [str(path), *(str(path.with_suffix(part)) for part in parts)]


def read_features(source: ShapeSource, options: RoiOptions) -> list[Features]:
    """Read a GeoDataFrame, or those vector layers of a file that are meant."""
    if is_geopandas(source):
        return [read_frame(source, options)]
    require(
        isinstance(source, str | os.PathLike),
        f"ROIs are a path, a GeoDataFrame or a DataArray, not {type(source).__name__}.",
    )
    given = LayerPath.of(source)
    path = existing(given.file)
    require(
        given.layer is None or path.suffix.lower() not in _WITHOUT_LAYERS,
        f"{path.name} has no layers. Leave out '{given.layer}' after its name.",
    )
    read = _reader_of(path)
    try:
        layers = list(read(path, replace(options, layer=given.layer)))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    require(any(len(layer.geometries) for layer in layers), f"{source} holds no shapes. Draw some, and save the layer.")
    return layers
