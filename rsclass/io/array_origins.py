"""Reading an array straight from its file, if rioxarray opened it and nothing has been loaded, changed or computed.

rioxarray reads under one lock, masks slowly, and by default decodes a file's blocks once for each band. Knowing such
an array takes a look inside xarray and rioxarray, so whatever is not exactly as expected is left to them.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import rasterio
from rasterio.enums import MaskFlags
from rasterio.io import DatasetReader

from rsclass.base.errors import InputError
from rsclass.base.frozen import frozen
from rsclass.base.window import Shape, View, Window
from rsclass.io.array_source import ArrayBands
from rsclass.io.decoded_blocks import decoded_once
from rsclass.io.raster import open_dataset
from rsclass.io.raster_source import RasterFile
from rsclass.io.sources import Handle, Source

if TYPE_CHECKING:
    import xarray
    from dask.delayed import Delayed

_PASSING_ON = ("ImplicitToExplicitIndexingAdapter", "MemoryCachedArray", "CopyOnWriteArray")
"""xarray's wrappers that change no value. Once an array is loaded or written to, they wrap a plain one."""
_READER_FIELDS = {
    *("manager", "lock", "masked", "mask_and_scale", "vrt_params"),
    *("_shape", "_dtype", "_unsigned_dtype", "_fill_value"),
}
_TRIAL_SIDE = 32


class _Decoding(NamedTuple):
    """What rioxarray does to one band: NaN for `nodata`, or for GDAL's mask if it `has_mask`, and then the scale."""

    nodata: float | None = None
    has_mask: bool = False
    scale: float = 1.0
    offset: float = 0.0


@frozen
class FileOfArray:
    """The part `window` of a file whose values are `stored`, with the decoding of each of its bands."""

    file: Source
    window: Window
    stored: np.dtype
    decodings: tuple[_Decoding, ...]

    @contextlib.contextmanager
    def open(self) -> Iterator[_DecodingHandle]:
        with self.file.open() as handle:
            yield _DecodingHandle(self, handle)

    def lazy_inputs(self, indexes: Sequence[int], window: Window) -> list[Delayed]:
        return []


@frozen
class _DecodingHandle:
    source: FileOfArray
    handle: Handle

    def unmasked(self, index: int, view: View) -> np.ndarray:
        return np.ones(view.shape, bool)

    def read(self, indexes: Sequence[int], view: View, out: np.ndarray) -> None:
        source = self.source
        on_file = View(view.window.moved(source.window.col, source.window.row), view.step)
        stored = out if out.dtype == source.stored else np.empty(out.shape, source.stored)
        self.handle.read(indexes, on_file, stored)
        for index, band, values in zip(indexes, stored, out):
            decoding = source.decodings[index - 1]
            if stored is not out:
                values[...] = band
            if decoding.nodata is not None:
                np.copyto(values, np.nan, where=_is_nodata(band, decoding.nodata))
            if decoding.has_mask:
                np.copyto(values, np.nan, where=~self.handle.unmasked(index, on_file))
            if (decoding.scale, decoding.offset) != (1, 0):
                values *= decoding.scale
                values += decoding.offset


def _is_nodata(band: np.ndarray, nodata: float) -> np.ndarray:
    """As GDAL judges it: a float may differ in its last few bits."""
    value = band.dtype.type(nodata)
    if band.dtype.kind != "f":
        return band == value
    with np.errstate(over="ignore", invalid="ignore"):
        return (band == value) | (abs(band - value) < np.finfo(np.float32).eps * abs(band + value) * 2)


def _selection_of(variable: xarray.Variable) -> Any:
    """xarray's lazy selection from a reader of rioxarray's, if the variable is nothing more."""
    data: Any = variable._data
    if variable.chunks is not None:
        key = f"original-{data.name}"
        layers = data.dask.layers
        if set(layers) != {key, data.name}:
            return None
        data = layers[key][key]
    while type(data).__name__ in _PASSING_ON:
        data = data.array
    is_selection = type(data).__name__ == "LazilyIndexedArray" and type(data.array).__name__ == "RasterioArrayWrapper"
    return data if is_selection and set(vars(data.array)) == _READER_FIELDS else None


def _path_of(reader: Any) -> str | None:
    """The local file that it reads, unless it was opened in any special way."""
    manager = reader.manager
    is_plain = manager._opener is rasterio.open and set(manager._kwargs) <= {"sharing"} and len(manager._args) == 1
    if not is_plain or reader.vrt_params is not None or reader._unsigned_dtype is not None:
        return None
    (path,) = manager._args
    return os.path.abspath(path) if isinstance(path, str | os.PathLike) and os.path.isfile(path) else None


def _decodings(reader: Any, dataset: DatasetReader) -> Iterator[_Decoding | None]:
    """None for a band whose mask is of a rare kind."""
    for flags, nodata, scale, offset in zip(
        dataset.mask_flag_enums, dataset.nodatavals, dataset.scales, dataset.offsets
    ):
        decoding = _Decoding(scale=scale, offset=offset) if reader.mask_and_scale else _Decoding()
        if not reader.masked or flags == [MaskFlags.all_valid]:
            yield decoding
        elif flags == [MaskFlags.nodata]:
            yield decoding if np.isnan(nodata) else decoding._replace(nodata=nodata)
        else:
            yield decoding._replace(has_mask=True) if flags == [MaskFlags.per_dataset] else None


def _reads_alike(source: FileOfArray, index: int, file: RasterFile, selection: Any) -> bool:
    """Try a few pixels, in case the path now leads to another file. GDAL would take long over long strips."""
    with file.open() as handle:
        if handle.strips:
            return True
    whole = Window(0, 0, source.window.width, source.window.height)
    middle = Window(whole.width // 2, whole.height // 2, _TRIAL_SIDE, _TRIAL_SIDE).overlap(whole)
    ours = np.empty((1, *middle.shape), selection.dtype)
    with source.open() as reading:
        reading.read([index], View(middle), ours)
    on_file = middle.moved(source.window.col, source.window.row)
    theirs = selection.array._getitem(
        (slice(index - 1, index), slice(on_file.row, on_file.bottom), slice(on_file.col, on_file.right))
    )
    return np.array_equal(ours, theirs, equal_nan=True)


def _find_origin(variable: xarray.Variable) -> ArrayBands | None:
    selection = _selection_of(variable)
    path = None if selection is None else _path_of(selection.array)
    if path is None:
        return None
    reader = selection.array
    bands, rows, cols = (np.arange(size)[key] for size, key in zip(reader.shape, selection.key.tuple))
    if any(axis.ndim != 1 or (np.diff(axis) != 1).any() for axis in (rows, cols)):
        return None
    with open_dataset(path) as dataset:
        decodings = tuple(filter(None, _decodings(reader, dataset)))
        if (len(decodings), *dataset.shape) != reader.shape:
            return None
        file = RasterFile(path, dataset.driver)
        blocks = Shape(*dataset.block_shapes[0])
        source = FileOfArray(
            file=decoded_once(file, Window(0, 0, dataset.width, dataset.height), blocks),
            window=Window(int(cols[0]), int(rows[0]), len(cols), len(rows)),
            stored=np.dtype(dataset.dtypes[0]),
            decodings=decodings,
        )
    indexes = (np.atleast_1d(bands) + 1).tolist()
    return ArrayBands(source, indexes, blocks) if _reads_alike(source, indexes[0], file, selection) else None


def origin_of(variable: xarray.Variable) -> ArrayBands | None:
    """The file of a `(band, y, x)` or `(y, x)` variable, if reading that gives just the variable's values."""
    try:
        return _find_origin(variable)
    except (AttributeError, LookupError, TypeError, InputError):  # another version's insides, or an unreadable file
        return None
