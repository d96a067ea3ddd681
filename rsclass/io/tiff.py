"""What GDAL does not tell of a TIFF file: how long it must be to hold its tags, and how its blocks are stored."""

import struct
from collections.abc import Sequence
from enum import IntEnum
from typing import BinaryIO, NamedTuple

from rsclass.base.frozen import frozen

_TYPE_BYTES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8}
"""The size of one value by a tag's type. The other types take a byte."""
_WHOLE_FORMATS = {1: "B", 3: "H", 4: "I", 16: "Q"}
_BIGTIFF_VERSION = 43


class Tag(IntEnum):
    BITS_PER_SAMPLE = 258
    COMPRESSION = 259
    PHOTOMETRIC = 262
    FILL_ORDER = 266
    STRIP_OFFSETS = 273
    SAMPLES_PER_PIXEL = 277
    ROWS_PER_STRIP = 278
    STRIP_BYTE_COUNTS = 279
    PLANAR_CONFIGURATION = 284
    PREDICTOR = 317
    TILE_WIDTH = 322
    TILE_OFFSETS = 324
    TILE_BYTE_COUNTS = 325


@frozen
class _Flavour:
    """The `struct` formats of the header, of a directory's length, of its entries and of an offset."""

    header: str
    length: str
    entry: str
    offset: str


_CLASSIC = _Flavour(header="4xI", length="H", entry="HHI4s", offset="I")
_BIG = _Flavour(header="8xQ", length="Q", entry="HHQ8s", offset="Q")


class _Entry(NamedTuple):
    """`content` holds the values if they fit, and otherwise their offset. The entry ends with it, at `end`."""

    end: int
    kind: int
    value_count: int
    content: bytes

    @property
    def size(self) -> int:
        return self.value_count * _TYPE_BYTES.get(self.kind, 1)

    @property
    def is_inline(self) -> bool:
        return self.size <= len(self.content)


class Directory:
    """The tags of the first image of an open file, which GDAL must have opened too."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        file.seek(0)
        start = file.read(16)
        self.byte_order = order = "<" if start.startswith(b"II") else ">"
        (version,) = struct.unpack_from(f"{order}2xH", start)
        self._flavour = flavour = _BIG if version == _BIGTIFF_VERSION else _CLASSIC
        (directory,) = struct.unpack_from(order + flavour.header, start)
        file.seek(directory)
        (entries,) = struct.unpack_from(order + flavour.length, file.read(8))
        first = file.seek(directory + struct.calcsize(order + flavour.length))
        entry = struct.Struct(order + flavour.entry)
        table = enumerate(entry.iter_unpack(file.read(entries * entry.size)), 1)
        self._entries = {tag: _Entry(first + number * entry.size, *rest) for number, (tag, *rest) in table}

    def _offset(self, entry: _Entry) -> int:
        (offset,) = struct.unpack(self.byte_order + self._flavour.offset, entry.content)
        return int(offset)

    @property
    def end(self) -> int:
        """The offset at which the last value ends."""
        return max((self._offset(one) + one.size for one in self._entries.values() if not one.is_inline), default=0)

    def numbers(self, tag: Tag) -> tuple[int, ...]:
        """A tag's whole numbers. One that is missing, or is of another type, has none."""
        entry = self._entries.get(tag)
        if entry is None or entry.kind not in _WHOLE_FORMATS:
            return ()
        content = entry.content
        if not entry.is_inline:
            self._file.seek(self._offset(entry))
            content = self._file.read(entry.size)
        return struct.unpack_from(self._format(entry), content)

    def overwrite(self, tag: Tag, numbers: Sequence[int]) -> None:
        """Replace a tag's whole numbers by as many others."""
        entry = self._entries[tag]
        self._file.seek(entry.end - len(entry.content) if entry.is_inline else self._offset(entry))
        self._file.write(struct.pack(self._format(entry), *numbers))

    def _format(self, entry: _Entry) -> str:
        return f"{self.byte_order}{entry.value_count}{_WHOLE_FORMATS[entry.kind]}"

    def number(self, tag: Tag, default: int) -> int:
        """A tag's first number. A tag that cannot be read has -1."""
        return next(iter(self.numbers(tag)), -1) if tag in self._entries else default


def end_of_tags(path: str) -> int:
    """GDAL passes over tags that are cut off, such as the CRS."""
    with open(path, "rb") as file:
        return Directory(file).end
