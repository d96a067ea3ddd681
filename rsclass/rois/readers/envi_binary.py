"""ENVI Classic's binary .roi file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely

from rsclass.base.errors import InputError, require
from rsclass.io.files import decode, read_bytes
from rsclass.rois.features import FeatureClass, Features, ImageSize, geometry_array
from rsclass.rois.options import RoiOptions

_MAGIC = b"JoeB"
_POINT_LIST = 3
_POLYGON = 4
_COLORS = {
    0: "#000000",
    1: "#ffffff",
    2: "#ff0000",
    3: "#00ff00",
    4: "#0000ff",
    5: "#ffff00",
    6: "#00ffff",
    7: "#ff00ff",
    8: "#b03060",
    9: "#2e8b57",
    11: "#ff7f50",
    14: "#a0522d",
    15: "#7fff00",
    16: "#d8bfd8",
    18: "#cd0000",
    19: "#8b0000",
    21: "#00cd00",
    22: "#008b00",
    40: "#551a8b",
    42: "#ee9a00",
}
_EXPORT = "Export the ROIs with 'Output ROIs to ASCII', or as ENVI 5 XML."


class _Cursor:
    """Big-endian values, one after another. Reading past the end raises `EOFError`."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._offset = 0

    @property
    def bytes_left(self) -> int:
        return len(self._data) - self._offset

    def take(self, size: int) -> bytes:
        if not 0 <= size <= self.bytes_left:
            raise EOFError
        start = self._offset
        self._offset += size
        return self._data[start : self._offset]

    def integer(self) -> int:
        return int.from_bytes(self.take(4), "big", signed=True)

    def skip_integers(self, count: int) -> None:
        self.take(4 * count)

    def text(self) -> bytes:
        """A string: its length twice, then its bytes, padded to a multiple of four."""
        length = self.integer()
        self.skip_integers(1)
        return self.take(length + -length % 4)[:length]


def _read_polygon(cursor: _Cursor, unsupported: str) -> shapely.Polygon:
    vertex_count = cursor.integer()
    kind = cursor.integer()
    ring = np.frombuffer(cursor.take(8 * vertex_count), ">f4").reshape(2, -1).T
    require(kind == _POLYGON and vertex_count > 3, unsupported)
    with np.errstate(invalid="ignore"):
        is_closed = (ring[0] == ring[-1]).all()
        is_whole = (ring % 1 == 0).all()
    require(is_closed and is_whole, unsupported)
    return shapely.Polygon(ring)


def _read_pixels(cursor: _Cursor, count: int, image: ImageSize, unsupported: str) -> shapely.MultiPoint:
    require(cursor.integer() == _POINT_LIST, unsupported)
    rows, cols = np.divmod(np.frombuffer(cursor.take(4 * count), ">i4"), image.width)
    return shapely.multipoints(np.column_stack([cols, rows]) + 0.5)


def _read_roi(cursor: _Cursor, path: Path, encoding: str | None) -> Features:
    name = decode(cursor.text(), encoding, path).strip("\0 ")
    image = ImageSize(width=cursor.integer(), height=cursor.integer())
    cursor.skip_integers(2)
    color = _COLORS.get(cursor.integer())
    cursor.skip_integers(3)
    padding = cursor.integer()
    cursor.take(padding)
    other_count = cursor.integer()
    polygon_count = cursor.integer()
    another_count = cursor.integer()
    pixel_count = cursor.integer()

    unsupported = f"ROI '{name}' in {path.name} is of a kind that rsclass does not read. {_EXPORT}"
    is_mixed = polygon_count and pixel_count
    require(not (other_count or another_count or is_mixed) and min(image) > 0, unsupported)
    if pixel_count:
        shapes = [_read_pixels(cursor, pixel_count, image, unsupported)]
    else:
        shapes = [_read_polygon(cursor, unsupported) for _ in range(polygon_count)]
    geometries = geometry_array(shapes or [None])
    return Features(
        path.name,
        geometries,
        [FeatureClass(None, name or "ROI", color)] * len(geometries),
        rule="pixels" if pixel_count else "envi classic",
        in_pixels=True,
        image_size=image,
    )


def read_envi_binary(path: Path, options: RoiOptions) -> Iterator[Features]:
    data = read_bytes(path)
    require(data.startswith(_MAGIC), f"{path} is not an ENVI Classic ROI file (ImageJ uses .roi too).")
    cursor = _Cursor(data.removeprefix(_MAGIC))
    try:
        roi_count = cursor.integer()
        rois = [_read_roi(cursor, path, options.encoding) for _ in range(roi_count)]
    except EOFError as error:
        raise InputError(f"{path} is truncated or damaged. {_EXPORT}") from error
    require(not cursor.bytes_left, f"{path} goes on past its last ROI, so part of it would be lost. {_EXPORT}")
    yield from rois
