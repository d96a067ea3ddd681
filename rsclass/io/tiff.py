"""How long a TIFF file must be to hold its tags. GDAL passes over those that are cut off, such as the CRS."""

import struct

from rsclass.base.frozen import frozen

_TYPE_BYTES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8}
"""The size of one value by a tag's type. The other types take a byte."""
_BIGTIFF_VERSION = 43


@frozen
class _Flavour:
    """The `struct` formats of the header, of a directory's length and of its entries."""

    header: str
    length: str
    entry: str
    inline_bytes: int


_CLASSIC = _Flavour(header="4xI", length="H", entry="2xHII", inline_bytes=4)
_BIG = _Flavour(header="8xQ", length="Q", entry="2xHQQ", inline_bytes=8)


def end_of_tags(path: str) -> int:
    """The offset at which the last tag value of the first image ends. GDAL must have opened the file."""
    with open(path, "rb") as file:
        start = file.read(16)
        order = "<" if start.startswith(b"II") else ">"
        (version,) = struct.unpack_from(f"{order}2xH", start)
        flavour = _BIG if version == _BIGTIFF_VERSION else _CLASSIC
        (directory,) = struct.unpack_from(order + flavour.header, start)
        file.seek(directory)
        (entries,) = struct.unpack_from(order + flavour.length, file.read(8))
        file.seek(directory + struct.calcsize(order + flavour.length))
        table = file.read(entries * struct.calcsize(order + flavour.entry))
    end = 0
    for kind, count, offset in struct.iter_unpack(order + flavour.entry, table):
        size = count * _TYPE_BYTES.get(kind, 1)
        if size > flavour.inline_bytes:
            end = max(end, offset + size)
    return end
