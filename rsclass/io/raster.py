"""Opening rasters through GDAL, with clear errors."""

from __future__ import annotations

import contextlib
import os
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.enums import MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader

from rsclass.base.control import Control, ControlPoint
from rsclass.base.errors import InputError, UnreadableError, listing, require
from rsclass.base.grid import Grid
from rsclass.base.sources import PathLike
from rsclass.io.files import existing, is_remote, without_secrets
from rsclass.io.tiff import end_of_tags

GDAL_ERRORS = (RasterioError, CPLE_BaseError)

_NETCDF = {"GDAL_NETCDF_IGNORE_XY_AXIS_NAME_CHECKS": "YES"}
"""GDAL otherwise passes over coordinates with no attributes, as xarray writes them, and turns the image over."""
_LOCAL = _NETCDF | {"GDAL_ERROR_ON_LIBJPEG_WARNING": True}
_REMOTE = _NETCDF | {
    "GDAL_DISABLE_READDIR_ON_OPEN": "TRUE",  # ask for each sidecar by name, as few servers list a folder
    "GDAL_HTTP_MAX_RETRY": 2,
    "GDAL_HTTP_RETRY_DELAY": 0.5,
    "GDAL_HTTP_TIMEOUT": 120,
}
_SIGNED = _REMOTE | {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR"}
"""An address with a query has no sidecars: its signature holds for one file."""
_ENVI_DATA_SUFFIXES = ("", ".dat", ".img", ".bsq", ".bil", ".bip", ".raw", ".bin", ".envi")


@contextlib.contextmanager
def no_georeferencing_needed() -> Iterator[None]:
    """Silence rasterio's warning about such rasters, which are supported.

    `warnings.catch_warnings` restores the whole list of filters, which is not safe in threads. This adds one entry,
    and removes one.
    """
    entry = ("ignore", None, NotGeoreferencedWarning, None, 0)
    filters = warnings.filters
    assert isinstance(filters, list)
    filters.insert(0, entry)
    try:
        yield
    finally:
        with contextlib.suppress(ValueError):
            filters.remove(entry)


def is_address(path: str) -> bool:
    return "://" in path


def _data_file_of(header: Path) -> Path:
    names = {header.stem.lower() + suffix for suffix in _ENVI_DATA_SUFFIXES}
    found = [file for file in header.parent.iterdir() if file.is_file() and file.name.lower() in names]
    require(found, f"{header} is only a header: no data file named {header.stem} or {header.stem}.dat lies beside it.")
    require(len(found) == 1, f"{header} fits several data files: {listing(file.name for file in found)}. Name one.")
    return found[0]


def gdal_path(path: PathLike) -> str:
    """The name under which any process can open a raster. An ENVI header leads to its data file."""
    if is_remote(path):
        return os.fspath(path)
    file = existing(path)
    if file.suffix.lower() == ".hdr":
        file = _data_file_of(file)
    return os.path.abspath(file)


def shown_name(path: str) -> str:
    return without_secrets(path) if is_address(path) else Path(path).name


def _settings_for(path: str) -> Mapping[str, object]:
    if not is_address(path):
        return _LOCAL
    return _SIGNED if "?" in path else _REMOTE


@contextlib.contextmanager
def open_dataset(path: str, **options: str) -> Iterator[DatasetReader]:
    """Open a raster with GDAL's open `options`. Within the block, GDAL's errors become rsclass's."""
    with rasterio.Env(**_settings_for(path)):
        try:
            with no_georeferencing_needed():
                dataset = rasterio.open(path, **options)
        except (*GDAL_ERRORS, UnicodeError) as error:
            reason = without_secrets(str(error)).replace(f"'{path}' ", "").rstrip(".")
            raise UnreadableError(f"Cannot open {shown_name(path)} as a raster: {reason}.") from error
        try:
            with dataset:
                yield dataset
        except GDAL_ERRORS as error:  # GDAL reads much of a header only when it is asked for
            raise UnreadableError(
                f"Cannot read {shown_name(path)}: the file is truncated or damaged ({without_secrets(str(error))}). "
                "Fetch it again."
            ) from error


def _is_vrt(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return b"<VRTDataset" in file.read(1024)


def files_behind(path: str) -> list[str]:
    """The file, and if it is a VRT every file that it reads, however deeply VRTs are nested."""
    found = {os.path.realpath(path): path}
    waiting = [path]
    while waiting:
        file = waiting.pop()
        if not _is_vrt(file):
            continue
        with contextlib.suppress(InputError), open_dataset(file) as dataset:  # reading it will report any fault
            new = {os.path.realpath(part): part for part in dataset.files if os.path.realpath(part) not in found}
            found |= new
            waiting += new.values()
    return list(found.values())


def _control_of(dataset: DatasetReader) -> Control:
    gcps, crs = dataset.gcps
    points = tuple(ControlPoint(row=gcp.row, col=gcp.col, x=gcp.x, y=gcp.y, z=gcp.z, id=gcp.id) for gcp in gcps)
    return Control(points, crs or None, dataset.tags(ns="RPC"))


def has_own_mask(dataset: DatasetReader) -> bool:
    """Whether a mask is stored in the file or beside it, and not merely derived from nodata or an alpha band."""
    return set(dataset.mask_flag_enums[0]) <= {MaskFlags.per_dataset}


def _has_false_degrees(grid: Grid, driver: str) -> bool:
    """GDAL gives an ERDAS .LAN or .GIS file with no map information a CRS in degrees, which its copies keep."""
    if grid.crs is None or not grid.crs.is_geographic:
        return False
    passes_a_pole = max(abs(grid.bounds.top), abs(grid.bounds.bottom)) > 90
    has_unit_pixels = abs(grid.transform.a) == abs(grid.transform.e) == 1
    return bool(grid.transform.is_identity or (driver == "LAN" and (passes_a_pole or has_unit_pixels)))


def grid_of(dataset: DatasetReader) -> Grid:
    require(dataset.transform.determinant, f"{shown_name(dataset.name)} has pixels of size 0. Repair its header.")
    grid = Grid(dataset.width, dataset.height, dataset.transform, dataset.crs or None, control=_control_of(dataset))
    if _has_false_degrees(grid, dataset.driver):
        return Grid(grid.width, grid.height, control=grid.control)
    return grid


def _least_size(dataset: DatasetReader) -> int:
    """The bytes that a file must have, in the formats of which GDAL reads a short one without complaint."""
    if dataset.driver == "GTiff":
        return end_of_tags(dataset.name)
    header = dataset.tags(ns="ENVI")
    if dataset.driver != "ENVI" or header.get("file_compression") == "1":
        return 0
    values = dataset.count * dataset.width * dataset.height
    return int(header.get("header_offset", 0)) + int(values * np.dtype(dataset.dtypes[0]).itemsize)


def check_readable(dataset: DatasetReader) -> None:
    """Refuse what GDAL would read wrongly, or not at all."""
    name = shown_name(dataset.name)
    parts = listing(dataset.subdatasets, 4)
    require(dataset.count, f"{name} holds no bands of its own. Name one of its parts: {parts}.")
    is_complex = any("complex" in dtype for dtype in dataset.dtypes)
    require(not is_complex, f"{name} holds complex numbers. Convert it to amplitude.")
    if os.path.isfile(dataset.name):
        size = os.path.getsize(dataset.name)
        needed = _least_size(dataset)
        require(size >= needed, f"{name} is truncated: it has {size:,} of {needed:,} bytes. Copy it again.")
