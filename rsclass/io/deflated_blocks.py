"""Compressing a raster's blocks, and adding them to a TIFF file that GDAL has laid out without any.

ISA-L deflates three times as fast as GDAL does, and any reader of deflate reads what it makes.
"""

import math
import os
import threading
from typing import BinaryIO, NamedTuple

import numpy as np

from rsclass.base.threads import at_most, in_threads
from rsclass.base.window import Shape, Window
from rsclass.io import deflate
from rsclass.io.tiff import Directory, Tag

_LEVEL = 1
_LEAST_SHARED_BYTES = 2**22
"""A smaller tile is compressed in about the time that starting threads takes."""


class _Row(NamedTuple):
    """One band's values for a row of blocks, and the place of the first in a `(bands, rows, columns)` table."""

    values: np.ndarray
    band: int
    row: int
    col: int


def _deflated(values: np.ndarray, block: Shape) -> bytes:
    """A block at the raster's edge is filled up to the size of the others."""
    if values.shape == block:
        return deflate.zlib.compress(np.ascontiguousarray(values).data, _LEVEL)
    whole = np.zeros(block, values.dtype)
    whole[: values.shape[0], : values.shape[1]] = values
    return deflate.zlib.compress(whole.data, _LEVEL)


class BlockWriter:
    """For a file whose bands are stored apart, in blocks of this shape. Tiles come in any order, but one at a time."""

    def __init__(self, file: BinaryIO, bands: int, raster: Shape, block: Shape, threads: int) -> None:
        file.seek(0, os.SEEK_END)
        self._file = file
        self._lock = threading.Lock()
        self._raster = raster
        self._block = block
        self._threads = threads
        shape = (bands, math.ceil(raster.height / block.height), math.ceil(raster.width / block.width))
        self._offsets = np.zeros(shape, np.int64)
        self._lengths = np.zeros(shape, np.int64)

    def _has_whole_blocks(self, tile: Window) -> bool:
        height, width = self._block
        has_whole_rows = tile.height % height == 0 or tile.bottom == self._raster.height
        has_whole_columns = tile.width % width == 0 or tile.right == self._raster.width
        return has_whole_rows and has_whole_columns and tile.row % height == 0 and tile.col % width == 0

    def add(self, tile: Window, values: np.ndarray) -> None:
        """Store `(bands, rows, columns)` values, which have the file's type."""
        if not self._has_whole_blocks(tile):
            raise ValueError(f"The tile {tile} cuts blocks of {self._block}.")
        height, width = self._block
        rows = [
            _Row(plane[top : top + height], band, row=(tile.row + top) // height, col=tile.col // width)
            for band, plane in enumerate(values)
            for top in range(0, tile.height, height)
        ]
        with at_most(self._threads if values.nbytes >= _LEAST_SHARED_BYTES else 1):
            in_threads(self._add_row, rows)

    def _add_row(self, row: _Row) -> None:
        lefts = range(0, row.values.shape[1], self._block.width)
        blocks = [_deflated(row.values[:, left : left + self._block.width], self._block) for left in lefts]
        lengths = np.array([len(block) for block in blocks])
        with self._lock:
            start = self._file.tell()
            self._file.write(b"".join(blocks))
        places = row.band, row.row, slice(row.col, row.col + len(blocks))
        self._offsets[places] = start + lengths.cumsum() - lengths
        self._lengths[places] = lengths

    def finish(self) -> None:
        """Tell the file's header where the blocks lie."""
        directory = Directory(self._file)
        directory.overwrite(Tag.TILE_OFFSETS, self._offsets.ravel().tolist())
        directory.overwrite(Tag.TILE_BYTE_COUNTS, self._lengths.ravel().tolist())
