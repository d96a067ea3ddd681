"""Reading rasters, and the lifetime of their handles.

A handle is opened inside the task that uses it and closed with it. So no two threads share one, the
descriptions pickle, and GDAL's block cache never holds more than the tiles in progress.
"""

from __future__ import annotations

import contextlib
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window as GdalWindow

from rsclass.base.control import Control, ControlPoint
from rsclass.base.errors import InputError, listing, require
from rsclass.base.grid import Grid, Window
from rsclass.base.sources import PathLike
from rsclass.io.files import existing, is_remote, without_secrets
from rsclass.io.tiff import end_of_tags

# Such scenes are supported. `catch_warnings` is not safe in threads, hence a lasting filter.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)

GDAL_ERRORS = (RasterioError, CPLE_BaseError)
_LOCAL = {"GDAL_ERROR_ON_LIBJPEG_WARNING": True}
_REMOTE = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_HTTP_MAX_RETRY": 2,
    "GDAL_HTTP_RETRY_DELAY": 0.5,
    "GDAL_HTTP_TIMEOUT": 120,
}


class Handle(Protocol):
    def read(self, indexes: Sequence[int], window: Window, out: np.ndarray | None = None) -> np.ndarray:
        """`(bands, rows, columns)` values; bands count from 1."""

    def unmasked(self, index: int, window: Window) -> np.ndarray:
        """Where a band's own mask lets pixels through."""


class Source(Protocol):
    def open(self) -> contextlib.AbstractContextManager[Handle]: ...


@contextlib.contextmanager
def opener() -> Iterator[Callable[[Source], Handle]]:
    """Give a function that opens sources, keeping the last few open until the block ends."""
    stack, handles = contextlib.ExitStack(), dict[Source, Handle]()

    def opened(source: Source) -> Handle:
        if source not in handles:
            if len(handles) == 16:  # hundreds of band files would pass the system's limit
                stack.close()
                handles.clear()
            handles[source] = stack.enter_context(source.open())
        return handles[source]

    with stack:
        yield opened


def gdal_path(path: PathLike) -> str:
    """The name under which any process can open a raster. An ENVI header leads to its data file."""
    if is_remote(path):
        return os.fspath(path)
    file = existing(path)
    if file.suffix.lower() == ".hdr":
        endings = ("", ".dat", ".img", ".bsq", ".bil", ".bip", ".raw", ".bin", ".envi")
        data = [
            f
            for f in file.parent.iterdir()
            if f.is_file() and f.name.lower() in {file.stem.lower() + e for e in endings}
        ]
        require(data, f"{path} is only a header: no data file named {file.stem} or {file.stem}.dat lies beside it.")
        require(len(data) == 1, f"{path} fits several data files: {listing(f.name for f in data)}. Name one of them.")
        file = data[0]
    return os.path.abspath(file)


def shown_name(path: str) -> str:
    return without_secrets(path) if "://" in path else Path(path).name


@contextlib.contextmanager
def open_dataset(path: str, **options: Any) -> Iterator[Any]:
    with rasterio.Env(**(_REMOTE if "://" in path else _LOCAL)):
        try:
            dataset = rasterio.open(path, **options)
        except (*GDAL_ERRORS, UnicodeError) as error:
            reason = without_secrets(error).replace(f"'{path}' ", "").rstrip(".")
            raise InputError(f"Cannot open {shown_name(path)} as a raster: {reason}.") from error
        try:
            with dataset:
                yield dataset
        except GDAL_ERRORS as error:  # GDAL reads much of a header only when it is asked for
            raise InputError(
                f"Cannot read {shown_name(path)}: the file is truncated or damaged ({without_secrets(error)}). "
                "Fetch it again."
            ) from error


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


def _is_vrt(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return b"<VRTDataset" in file.read(1024)


def _control_of(dataset: Any) -> Control:
    gcps, crs = dataset.gcps
    points = tuple(ControlPoint(gcp.row, gcp.col, gcp.x, gcp.y, gcp.z, gcp.id) for gcp in gcps)
    return Control(points, crs or None, dataset.tags(ns="RPC"))


def grid_of(dataset: Any) -> Grid:
    require(dataset.transform.determinant, f"{shown_name(dataset.name)} has pixels of size 0. Repair its header.")
    return Grid(dataset.width, dataset.height, dataset.transform, dataset.crs or None, control=_control_of(dataset))


def check_readable(dataset: Any) -> None:
    """Refuse what GDAL would read wrongly, or not at all."""
    name = shown_name(dataset.name)
    require(
        dataset.count, f"{name} holds no bands of its own. Name one of its parts: {listing(dataset.subdatasets, 4)}."
    )
    require(
        not any("complex" in dtype for dtype in dataset.dtypes),
        f"{name} holds complex numbers. Convert it to amplitude.",
    )
    if os.path.isfile(dataset.name):
        size = os.path.getsize(dataset.name)
        needed = _least_size(dataset)
        require(size >= needed, f"{name} is truncated: it has {size:,} of {needed:,} bytes. Copy it again.")


def _least_size(dataset: Any) -> int:
    """The bytes that a file must have, in the formats of which GDAL reads a short one without complaint."""
    if dataset.driver == "GTiff":
        return end_of_tags(dataset.name)
    header = dataset.tags(ns="ENVI")
    if dataset.driver != "ENVI" or header.get("file_compression") == "1":
        return 0
    values = dataset.count * dataset.width * dataset.height
    return int(header.get("header_offset", 0)) + int(values * np.dtype(dataset.dtypes[0]).itemsize)


@dataclass(frozen=True)
class RasterFile:
    path: str
    driver: str

    @contextlib.contextmanager
    def open(self) -> Iterator[Handle]:
        # Parsing the CRS is most of the cost of opening a GeoTIFF, and reading has no use for it.
        options = {"driver": "GTiff", "georef_sources": "NONE"} if self.driver == "GTiff" else {}
        with open_dataset(self.path, **options) as dataset:
            yield _FileHandle(dataset, self)


@dataclass
class _FileHandle:
    dataset: Any
    file: RasterFile

    def _checked(self, read: Any, window: Window, *arguments: Any, **settings: Any) -> np.ndarray:
        try:
            return read(*arguments, window=GdalWindow(*window), **settings)
        except GDAL_ERRORS as error:
            cause = (
                "the server failed or the file changed"
                if "://" in self.file.path
                else "the file is truncated or damaged"
            )
            raise InputError(
                f"Cannot read rows {window.row}-{window.row + window.height - 1} of {shown_name(self.file.path)}: "
                f"{cause}. Fetch it again."
            ) from error

    def read(self, indexes: Sequence[int], window: Window, out: np.ndarray | None = None) -> np.ndarray:
        return self._checked(self.dataset.read, window, list(indexes), out=out)

    def unmasked(self, index: int, window: Window) -> np.ndarray:
        if self.dataset.count > 1 and self.dataset.colorinterp[-1].name == "alpha":
            return self.read([self.dataset.count], window)[0] != 0
        return self._checked(self.dataset.read_masks, window, index) != 0
