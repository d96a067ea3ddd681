"""TIFFs whose strips are much higher than a tile, as when a whole image is one strip.

A compressed strip can only be decoded from its start, which GDAL would do again for every tile. Here each is decoded
once, as far as it is needed, into a temporary file.
"""

from __future__ import annotations

import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from rsclass.base.errors import InputError
from rsclass.base.frozen import frozen
from rsclass.base.window import View, Window, ceil_divide
from rsclass.io import deflate
from rsclass.io.tiff import Directory, Tag

if TYPE_CHECKING:
    from rasterio.io import DatasetReader

Decoder: TypeAlias = Callable[[Iterable[bytes], int], Iterator[bytes | memoryview]]
"""Turns stored pieces into decoded ones of about the given size."""

_FEWEST_ROWS = 513
_FEWEST_BYTES = 2**22
"""Strips with fewer rows, or with fewer bytes in all bands together, cost little to decode again."""
_PIECE_BYTES = 2**20
_ALL_PIECES_BYTES = 2**23
"""Many separate bands are decoded side by side, and so in smaller pieces."""
_SEPARATE_BANDS = 2
_AS_STORED = (0, 1, 2, 3)
"""Grey, RGB and palettes: the photometric interpretations whose values GDAL does not convert."""
_UNCOMPRESSED = 1
_LZW = 5
_DEFLATE = (8, 32946)
_NO_PREDICTOR, _DIFFERENCES, _BYTE_DIFFERENCES = 1, 2, 3
_LZW_START = b"\x80"
"""Half of a clear code. Files from before 1992 have their bits in another order."""


class DamagedStripError(Exception):
    """A strip ends too soon, or cannot be decoded."""


def _inflated(pieces: Iterable[bytes], size: int) -> Iterator[bytes]:
    stream = deflate.zlib.decompressobj()
    try:
        for piece in pieces:
            yield stream.decompress(piece, size)
            while not stream.eof and (more := stream.decompress(stream.unconsumed_tail, size)):
                yield more
    except deflate.zlib.error as error:
        raise DamagedStripError from error


def _decoder(compression: int) -> Decoder | None:
    if compression == _LZW:
        from rsclass.kernels.lzw import lzw_decoded

        return lzw_decoded
    return _inflated if compression in _DEFLATE else None


@frozen(kw_only=True)
class _Layout:
    """How a file is stored. `dtype` has its byte order, and a strip holds `samples` bands side by side."""

    path: str
    changed_at: int
    width: int
    height: int
    strip_height: int
    samples: int
    dtype: np.dtype
    compression: int
    predictor: int
    offsets: tuple[int, ...]
    sizes: tuple[int, ...]

    @classmethod
    def of(cls, dataset: DatasetReader, path: str) -> _Layout | None:
        """None unless its strips are long, and hold plain numbers that are uncompressed, deflated or in LZW."""
        dtype = np.dtype(dataset.dtypes[0])
        with open(path, "rb") as file:
            tags = Directory(file)
            strip_height = min(tags.number(Tag.ROWS_PER_STRIP, dataset.height), dataset.height)
            strip_bytes = strip_height * dataset.width * dataset.count * dtype.itemsize
            if tags.numbers(Tag.TILE_WIDTH) or strip_height < _FEWEST_ROWS or strip_bytes < _FEWEST_BYTES:
                return None
            compression = tags.number(Tag.COMPRESSION, _UNCOMPRESSED)
            layout = cls(
                path=path,
                changed_at=os.stat(path).st_mtime_ns,
                width=dataset.width,
                height=dataset.height,
                strip_height=strip_height,
                samples=1 if tags.number(Tag.PLANAR_CONFIGURATION, 1) == _SEPARATE_BANDS else dataset.count,
                dtype=dtype.newbyteorder("<" if tags.byte_order == "<" else ">"),
                compression=compression,
                predictor=tags.number(Tag.PREDICTOR, 1) if compression != _UNCOMPRESSED else _NO_PREDICTOR,
                offsets=tags.numbers(Tag.STRIP_OFFSETS),
                sizes=tags.numbers(Tag.STRIP_BYTE_COUNTS),
            )
            strip_count = layout.strips_down * dataset.count // layout.samples
            is_plain = (
                set(tags.numbers(Tag.BITS_PER_SAMPLE)) == {8 * dtype.itemsize}
                and tags.number(Tag.SAMPLES_PER_PIXEL, 1) == dataset.count
                and tags.number(Tag.PHOTOMETRIC, 1) in _AS_STORED
                and tags.number(Tag.FILL_ORDER, 1) == 1
                and compression in (_UNCOMPRESSED, _LZW, *_DEFLATE)
                and layout.predictor in (_NO_PREDICTOR, _DIFFERENCES, _BYTE_DIFFERENCES)
                and len(layout.offsets) == len(layout.sizes) == strip_count
                and all(layout.offsets + layout.sizes)  # a sparse file leaves strips out
            )
            if is_plain and compression == _LZW:
                file.seek(layout.offsets[0])
                is_plain = file.read(1) == _LZW_START
        return layout if is_plain else None

    @property
    def strips_down(self) -> int:
        return ceil_divide(self.height, self.strip_height)

    @property
    def row_bytes(self) -> int:
        return self.width * self.samples * self.dtype.itemsize

    @property
    def piece_bytes(self) -> int:
        return min(_PIECE_BYTES, _ALL_PIECES_BYTES * self.strips_down // len(self.offsets))

    def window_of(self, strip: int) -> Window:
        top = strip % self.strips_down * self.strip_height
        return Window(0, top, self.width, min(self.strip_height, self.height - top))

    def pieces_of(self, strip: int) -> Iterator[bytes]:
        """Its stored bytes. The file is not kept open between pieces, as the next may never be wanted."""
        stop = self.offsets[strip] + self.sizes[strip]
        for start in range(self.offsets[strip], stop, self.piece_bytes):
            with open(self.path, "rb") as file:
                file.seek(start)
                piece = file.read(min(self.piece_bytes, stop - start))
            if not piece:
                return
            yield piece

    def band_of(self, rows: np.ndarray, sample: int) -> np.ndarray:
        """`(rows, columns)` values from `(rows, bytes)` that are decoded, but for their predictor."""
        size = self.dtype.itemsize
        if self.predictor == _BYTE_DIFFERENCES:  # a row has all its highest bytes first
            planes = rows[:, sample :: self.samples].cumsum(axis=1, dtype=np.uint8).reshape(len(rows), size, -1)
            return np.ascontiguousarray(planes.transpose(0, 2, 1)).view(self.dtype.newbyteorder(">"))[..., 0]
        values = rows.view(self.dtype)[:, sample :: self.samples]
        if self.predictor == _DIFFERENCES:  # even floats are added as whole numbers
            steps = values.view(f"{self.dtype.byteorder}u{size}")
            return steps.cumsum(axis=1, dtype=f"u{size}").view(self.dtype.newbyteorder("="))
        return values


class _Decoding:
    """A compressed strip, of which the first `done` bytes are in the file at `path`."""

    def __init__(self, decode: Callable[[], Iterator[bytes | memoryview]], size: int, path: str) -> None:
        self.path = path
        self.done = 0
        self.lock = threading.Lock()
        self._decode = decode
        self._size = size
        self._writing: Iterator[int] | None = None

    def advance(self, needed: int) -> None:
        """Decode one more piece, unless another thread has reached `needed` meanwhile."""
        with self.lock:
            if self.done >= needed:
                return
            writing = self._writing or self._written_counts()
            self._writing = None  # after an interrupt or a fault, it begins again
            self.done = max(self.done, next(writing))
            self._writing = writing if self.done < self._size else None

    def _written_counts(self) -> Iterator[int]:
        pieces = self._decode()
        written = 0
        for piece in pieces:
            self._write(piece, written)
            written += len(piece)
            if written >= self._size:
                next(pieces, None)  # to reach the checksum
            yield written
        raise DamagedStripError

    def _write(self, piece: bytes | memoryview, start: int) -> None:
        try:
            with open(self.path, "r+b" if self.done else "wb") as file:
                file.seek(start)
                file.write(piece)
        except OSError as error:
            raise _no_room(error) from error


def _no_room(error: OSError) -> InputError:
    return InputError(
        f"Cannot decode a TIFF's long strips into the temporary folder: {error.strerror}. Free some space, or set "
        "TMPDIR to another folder."
    )


class LongStrips:
    """Reads a file's bands, from any thread. The decoded strips last as long as it does."""

    def __init__(self, layout: _Layout) -> None:
        self._layout = layout
        self._decoder = _decoder(layout.compression)
        self._decodings: dict[int, _Decoding] = {}
        self._lock = threading.Lock()

    @cached_property
    def _folder(self) -> str:
        try:
            folder = tempfile.TemporaryDirectory(prefix="rsclass-", ignore_cleanup_errors=True)
        except OSError as error:
            raise _no_room(error) from error
        weakref.finalize(self, folder.cleanup)
        return folder.name

    def _decoding(self, strip: int, decoder: Decoder) -> _Decoding:
        layout = self._layout
        with self._lock:
            if strip not in self._decodings:
                size = layout.window_of(strip).height * layout.row_bytes
                path = os.path.join(self._folder, str(strip))
                self._decodings[strip] = _Decoding(
                    lambda: decoder(layout.pieces_of(strip), layout.piece_bytes), size, path
                )
            return self._decodings[strip]

    def _decode(self, parts: dict[int, View], decoder: Decoder) -> None:
        layout = self._layout
        needs = {
            self._decoding(strip, decoder): (part.rows[-1] + 1 - layout.window_of(strip).row) * layout.row_bytes
            for strip, part in parts.items()
        }
        while short := [decoding for decoding, needed in needs.items() if decoding.done < needed]:
            idlest = min(short, key=lambda decoding: decoding.lock.locked())
            idlest.advance(needs[idlest])

    def _rows(self, strip: int, part: View) -> np.ndarray:
        """The `(rows, bytes)` of the whole rows that a view crosses."""
        layout = self._layout
        path, start = (self._decodings[strip].path, 0) if self._decoder else (layout.path, layout.offsets[strip])
        rows = np.empty((part.shape.height, layout.row_bytes), np.uint8)
        stretches = rows.reshape(1, -1) if part.step == 1 else rows
        with open(path, "rb") as file:
            for row, stretch in zip(part.rows - layout.window_of(strip).row, stretches):
                file.seek(start + int(row) * layout.row_bytes)
                if file.readinto(stretch.data) < len(stretch):
                    raise DamagedStripError
        return rows

    def read(self, indexes: Sequence[int], view: View, out: np.ndarray) -> None:
        layout = self._layout
        down = layout.strips_down
        planes = sorted({(index - 1) // layout.samples for index in indexes})
        crossed = range(view.window.row // layout.strip_height, ceil_divide(view.window.bottom, layout.strip_height))
        within = {plane * down + place: view.within(layout.window_of(place)) for plane in planes for place in crossed}
        parts = {strip: part for strip, part in within.items() if not part.window.is_empty}
        if self._decoder:
            self._decode(parts, self._decoder)
        for strip, part in parts.items():
            rows = self._rows(strip, part)
            cols = slice(part.window.col, part.window.right, part.step)
            for target, index in zip(out, indexes):
                plane, sample = divmod(index - 1, layout.samples)
                if plane == strip // down:
                    target[part.slices_in(view)] = layout.band_of(rows, sample)[:, cols]


_in_use: weakref.WeakValueDictionary[_Layout, LongStrips] = weakref.WeakValueDictionary()
_in_use_lock = threading.Lock()


class StripFinder:
    """Keeps a file's `LongStrips`, which all scenes of that file share. A copy in another process starts empty."""

    def __init__(self) -> None:
        self._kept: LongStrips | None = None

    def __reduce__(self) -> tuple[type[StripFinder], tuple[()]]:
        return StripFinder, ()

    def find(self, dataset: DatasetReader, path: str) -> LongStrips | None:
        """Those of the file as it now is. None if GDAL should read it."""
        is_in_strips = dataset.driver == "GTiff" and dataset.block_shapes[0][1] == dataset.width
        layout = _Layout.of(dataset, path) if is_in_strips and os.path.isfile(path) else None
        if layout is None:
            return None
        with _in_use_lock:
            strips = self._kept = _in_use.setdefault(layout, LongStrips(layout))
        return strips
