"""Shapes as a GeoPackage stores them, and the SQL functions that its spatial index calls."""

import sqlite3
import struct
from functools import lru_cache, partial

import shapely

_HEADER_BYTES = 8
_ENVELOPE_BYTES = (0, 32, 48, 48, 64)
_LITTLE_ENDIAN = 0b1
_XY_ENVELOPE = 0b10
_EMPTY = 0b10000
_ENVELOPE_FUNCTIONS = ("ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY")


def as_blob(shape: shapely.Geometry, srs_id: int) -> bytes:
    left, bottom, right, top = shape.bounds
    header = struct.pack("<2sBBi4d", b"GP", 0, _LITTLE_ENDIAN | _XY_ENVELOPE, srs_id, left, right, bottom, top)
    return header + shapely.to_wkb(shape, flavor="iso")


def _envelope_bytes(blob: bytes) -> int:
    return _ENVELOPE_BYTES[blob[3] >> 1 & 0b111]


def shape_of(blob: bytes) -> shapely.Geometry:
    return shapely.from_wkb(blob[_HEADER_BYTES + _envelope_bytes(blob) :], on_invalid="fix")


@lru_cache(maxsize=1)
def envelope(blob: bytes) -> tuple[float, ...]:
    """The least and greatest x, then the least and greatest y."""
    if _envelope_bytes(blob):
        return struct.unpack_from("<4d" if blob[3] & _LITTLE_ENDIAN else ">4d", blob, _HEADER_BYTES)
    left, bottom, right, top = shape_of(blob).bounds
    return left, right, bottom, top


def is_empty(blob: bytes | None) -> bool:
    return not blob or bool(blob[3] & _EMPTY)


def _side(position: int, blob: bytes | None) -> float | None:
    return None if blob is None or is_empty(blob) else envelope(blob)[position]


def add_functions(database: sqlite3.Connection) -> None:
    database.create_function("ST_IsEmpty", 1, is_empty, deterministic=True)
    for position, name in enumerate(_ENVELOPE_FUNCTIONS):
        database.create_function(name, 1, partial(_side, position), deterministic=True)
