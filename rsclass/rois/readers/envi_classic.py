"""ENVI Classic ROIs: the binary .roi file and the ASCII export."""

import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from rsclass.base.errors import InputError, require
from rsclass.base.grid import LONLAT
from rsclass.base.legend import parse_color
from rsclass.io.files import decode, read_bytes, read_text
from rsclass.rois.features import FeatureClass, Features, RoiOptions, as_objects, parse_crs

_COLORS = {
    0: "#000000", 1: "#ffffff", 2: "#ff0000", 3: "#00ff00", 4: "#0000ff", 5: "#ffff00", 6: "#00ffff",
    7: "#ff00ff", 8: "#b03060", 9: "#2e8b57", 11: "#ff7f50", 14: "#a0522d", 15: "#7fff00", 16: "#d8bfd8",
    18: "#cd0000", 19: "#8b0000", 21: "#00cd00", 22: "#008b00", 40: "#551a8b", 42: "#ee9a00",
}  # fmt: skip
_EXPORT = "Export the ROIs with 'Output ROIs to ASCII', or as ENVI 5 XML."


class _Cursor:
    """Big-endian values, one after another."""

    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def take(self, size: int) -> bytes:
        if not 0 <= size <= len(self.data) - self.at:
            raise struct.error
        self.at += size
        return self.data[self.at - size : self.at]

    def integers(self, count: int) -> tuple[int, ...]:
        return struct.unpack(f">{count}i", self.take(4 * count))


def _binary_roi(cursor: _Cursor, path: Path, options: RoiOptions) -> Features:
    length = cursor.integers(2)[0]
    name = decode(cursor.take(-(-length // 4) * 4)[:length], options.encoding, path).strip("\0 ")
    width, height, _, _, color, _, _, _, padding = cursor.integers(9)
    cursor.take(padding)
    other, polygons, another, points = cursor.integers(4)
    unseen = f"ROI '{name}' in {path.name} is of a kind that rsclass does not read. {_EXPORT}"
    require(not (other or another or (polygons and points)) and min(width, height) > 0, unseen)
    shapes = []
    for _ in range(polygons):
        count, kind = cursor.integers(2)
        ring = np.frombuffer(cursor.take(8 * count), ">f4").reshape(2, -1).T
        with np.errstate(invalid="ignore"):
            require(kind == 4 and count > 3 and (ring[0] == ring[-1]).all() and (ring % 1 == 0).all(), unseen)
        shapes.append(shapely.Polygon(ring))
    if points:
        require(cursor.integers(1) == (3,), unseen)
        rows, cols = np.divmod(np.frombuffer(cursor.take(4 * points), ">i4"), width)
        shapes.append(shapely.multipoints(np.column_stack([cols, rows]) + 0.5))
    geometries = as_objects(shapes or [None])
    labels: list[FeatureClass | None] = [FeatureClass(None, name or "ROI", _COLORS.get(color))] * len(geometries)
    return Features(path.name, geometries, labels, None, "pixels" if points else "envi classic", True, (width, height))


def read_envi_binary(path: Path, options: RoiOptions) -> Iterator[Features]:
    cursor = _Cursor(read_bytes(path))
    require(cursor.data.startswith(b"JoeB"), f"{path} is not an ENVI Classic ROI file (ImageJ uses .roi too).")
    try:
        yield from [_binary_roi(cursor, path, options) for _ in range(cursor.integers(2)[1])]
    except struct.error as error:
        raise InputError(f"{path} is truncated or damaged. {_EXPORT}") from error
    require(cursor.at == len(cursor.data), f"{path} goes on past its last ROI, so part of it would be lost. {_EXPORT}")


def _centres(pixels: np.ndarray, corners: np.ndarray) -> np.ndarray | None:
    """Move upper-left corners to pixel centres, by the pixel steps that the list itself shows."""
    steps, _, rank, _ = np.linalg.lstsq(pixels - pixels[0], corners - corners[0], rcond=None)
    return corners + steps.sum(axis=0) / 2 if rank == 2 else None


def _ascii_table(text: str, path: Path) -> tuple[list[str], np.ndarray]:
    """The first columns' names, and their numbers."""
    title = re.search(r"^[ \t]*;[ \t]*((?:ID|X|Map X|Lat|B1)\b(?![^\n]*:)[^\n]*)", text, re.M | re.I)
    columns = re.sub(r"map ([xy])", r"map_\1", title[1].lower()).split() if title else []
    require({"x", "y"} <= set(columns), f"{path} has no X and Y columns. Export it again with 'ROI Location' ticked.")
    columns = [name for name in columns if not re.fullmatch(r"b\d+", name)]
    rows = [
        line.split()[: len(columns)] for line in text.splitlines() if line.strip() and not line.lstrip().startswith(";")
    ]
    try:
        table = np.array(rows, float).reshape(len(rows), len(columns))
    except ValueError:
        table = np.array([np.nan])
    require(
        (abs(table) < 1e12).all(),
        f"{path} has rows that do not fit its columns ({' '.join(columns)[:80]}). Export it again.",
    )
    return columns, table


def read_envi_ascii(path: Path, options: RoiOptions) -> Iterator[Features]:
    text = "\n".join(read_text(path, options.encoding).splitlines())

    def values(name: str) -> list[str]:
        return [value.strip() for value in re.findall(rf"^[ \t]*;[ \t]*{name}:(.*)", text, re.M | re.I)]

    names, colors, counts = values("ROI name"), values("ROI rgb value"), values("ROI npts")
    columns, table = _ascii_table(text, path)
    sizes = [int(count) if re.fullmatch(r"[0-9]{1,12}", count) else -1 for count in counts]
    require(
        len(names) == len(sizes) and min(sizes, default=-1) >= 0 and sum(sizes) == len(table) > 0,
        f"{path} lists {len(table):,} pixels, which its ROI headers do not add up to. It is truncated or edited; "
        "export it again.",
    )
    colors = colors if len(colors) == len(names) else [""] * len(names)
    labels: list[FeatureClass | None] = [
        FeatureClass(None, name or "ROI", parse_color(color)) for name, color in zip(names, colors)
    ]
    size = re.fullmatch(r"([0-9]{1,9}) *x *([0-9]{1,9})", "".join(values("File Dimension")[:1]), re.I)

    def pair(x: str, y: str) -> np.ndarray:
        return table[:, [columns.index(x), columns.index(y)]]

    def as_features(points: np.ndarray) -> Features:
        parts = [shapely.multipoints(part) if len(part) else None for part in np.split(points, np.cumsum(sizes)[:-1])]
        return Features(path.name, as_objects(parts), labels, rule="pixels")

    pixels, otherwise = pair("x", "y") - 1, None
    for x, y, crs in (("lon", "lat", parse_crs(LONLAT, path)), ("map_x", "map_y", None)):
        if {x, y} <= set(columns) and (centres := _centres(pixels, pair(x, y))) is not None:
            otherwise = replace(as_features(centres), crs=crs, otherwise=otherwise)
    image_size = (int(size[1]), int(size[2])) if size else None
    yield replace(as_features(pixels + 0.5), in_pixels=True, image_size=image_size, otherwise=otherwise)
