"""One reader for each ROI format. A reader takes a path and `RoiOptions`, and yields `Features`."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rsclass.base.errors import InputError, require
from rsclass.io.arrays import is_xarray
from rsclass.io.files import existing, is_remote
from rsclass.io.raster import gdal_path, open_dataset
from rsclass.rois.features import Features, RoiOptions
from rsclass.rois.readers.bundles import read_bundle
from rsclass.rois.readers.envi_classic import read_envi_ascii, read_envi_binary
from rsclass.rois.readers.envi_xml import read_envi_xml
from rsclass.rois.readers.spreadsheet import read_spreadsheet
from rsclass.rois.readers.vector import read_frame, read_vector


def _read_text_file(path: Path, options: RoiOptions) -> Iterator[Features]:
    with path.open("rb") as file:
        start = file.read(2**16).replace(b"\0", b"").lower()
    return (read_envi_ascii if b"roi name:" in start else read_spreadsheet)(path, options)


READERS: dict[str, Callable[[Path, RoiOptions], Iterator[Features]]] = {
    ".xml": read_envi_xml,
    ".roi": read_envi_binary,
    **dict.fromkeys((".txt", ".csv", ".tsv"), _read_text_file),
    **dict.fromkeys((".zip", ".scp"), read_bundle),
    **dict.fromkeys((".shp", ".gpkg", ".geojson", ".json", ".kml", ".kmz", ".gml", ".fgb"), read_vector),
}


def is_raster(source: Any) -> bool:
    """Whether labels come as a mask or a map, and not as shapes."""
    if not isinstance(source, str | os.PathLike):
        return is_xarray(source) or hasattr(source, "legend")
    suffix = Path(source).suffix.lower()
    if suffix in READERS:
        return False
    if is_remote(source) or suffix in (".tif", ".tiff", ".hdr", ".img"):
        return True
    path = gdal_path(source)
    try:
        with open_dataset(path):
            return True
    except InputError:
        return False


def files_of(source: Any) -> list[str]:
    """The files that hold these shapes: a shapefile's parts count too."""
    if not isinstance(source, str | os.PathLike):
        return []
    path = existing(source)
    parts = (".shp", ".dbf", ".shx", ".prj", ".cpg") if path.suffix.lower() == ".shp" else ()
    return [str(path), *(str(path.with_suffix(part)) for part in parts)]


def read_features(source: Any, options: RoiOptions) -> list[Features]:
    """Read a file or a GeoDataFrame."""
    if hasattr(source, "geometry"):
        return list(read_frame(source, options))
    require(
        isinstance(source, str | os.PathLike),
        f"ROIs are a path, a GeoDataFrame or a DataArray, not {type(source).__name__}.",
    )
    path = existing(source)
    try:
        layers = list(READERS.get(path.suffix.lower(), read_vector)(path, options))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    require(any(len(layer.geometries) for layer in layers), f"{path} holds no shapes. Draw some, and save the layer.")
    return layers
