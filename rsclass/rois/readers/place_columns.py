"""Which columns of a table say where its features lie."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import NamedTuple

from rsclass.base.frozen import frozen
from rsclass.rois.field_names import key

_LONGITUDES = ("经度", "longitude", "lng", "long", "lon")
_LATITUDES = ("纬度", "latitude", "lat")
_XS = ("utmx", "mapx", "pointx", "xcoord", "east", "easting", "x")
_YS = ("utmy", "mapy", "pointy", "ycoord", "north", "northing", "y")
_SHAPES = ("wktgeom", "thegeom", "geom", "geometry", "wkt", "geo")
_CRSS = ("epsg", "crs", "locationsrs")


class Pair(NamedTuple):
    """The columns of a point's two coordinates."""

    x: int
    y: int


def _without_units(heading: str) -> str:
    return re.sub(r"[(\[].*", "", heading)


def _positions(header: list[str], names: tuple[str, ...]) -> list[int]:
    keys = [key(_without_units(heading)) for heading in header]
    return [keys.index(name) for name in names if name in keys]


def _first(header: list[str], names: tuple[str, ...]) -> int | None:
    return next(iter(_positions(header, names)), None)


def _pair(header: list[str], xs: tuple[str, ...], ys: tuple[str, ...]) -> Pair | None:
    x = _first(header, xs)
    y = _first(header, ys)
    return None if x is None or y is None else Pair(x, y)


def _by_other_words(header: list[str], axis_names: tuple[str, ...]) -> dict[tuple[str, ...], int]:
    """The headings with a word for this axis, by their other words: "center" for center_lon or centerLon."""
    found: dict[tuple[str, ...], int] = {}
    for position, heading in enumerate(header):
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _without_units(heading))
        words = re.findall(r"[^\W_]+", spaced.casefold())
        others = tuple(word for word in words if word not in axis_names)
        if len(others) == len(words) - 1:
            found.setdefault(others, position)
    return found


def _worded_pairs(header: list[str], xs: tuple[str, ...], ys: tuple[str, ...]) -> list[Pair]:
    """The pairs of headings that are alike but for their axis, such as location_x and location_y."""
    x_columns = _by_other_words(header, xs)
    y_columns = _by_other_words(header, ys)
    return [Pair(x, y_columns[words]) for words, x in x_columns.items() if words in y_columns]


@frozen
class PlaceColumns:
    """The positions of the columns that say where a feature lies."""

    shape: int | None = None
    x_y: Pair | None = None
    lon_lat: Pair | None = None
    col_row: Pair | None = None
    crs: int | None = None
    rivals: tuple[Pair, ...] = ()
    """Pairs of which the user must choose one."""

    @classmethod
    def in_header(cls, header: list[str]) -> PlaceColumns:
        plain = cls(
            shape=_first(header, _SHAPES),
            x_y=_pair(header, _XS, _YS),
            lon_lat=_pair(header, _LONGITUDES, _LATITUDES),
            col_row=_pair(header, ("column", "col"), ("row",)),
            crs=_first(header, _CRSS),
        )
        if plain.pairs:
            return plain
        in_degrees = _worded_pairs(header, _LONGITUDES, _LATITUDES)
        on_a_map = _worded_pairs(header, _XS, _YS)
        if len(in_degrees or on_a_map) > 1:
            return replace(plain, rivals=(*in_degrees, *on_a_map))
        return replace(plain, lon_lat=next(iter(in_degrees), None), x_y=next(iter(on_a_map), None))

    @classmethod
    def named(cls, header: list[str], names: tuple[str, ...]) -> PlaceColumns | None:
        """The columns that the user has named, if the header has them all."""
        keys = [key(heading) for heading in header]
        if not names or not all(key(name) in keys for name in names):
            return None
        positions = [header.index(name) if name in header else keys.index(key(name)) for name in names]
        evident = cls.in_header(header)
        if len(positions) == 1:
            return cls(shape=positions[0], crs=evident.crs)
        pair = Pair(*positions)
        if pair == evident.col_row:
            return cls(col_row=pair)
        if set(pair) in map(set, _worded_pairs(header, _LONGITUDES, _LATITUDES)):
            return cls(lon_lat=pair, crs=evident.crs)
        return cls(x_y=pair, crs=evident.crs)

    @property
    def pairs(self) -> list[Pair]:
        return [pair for pair in (self.x_y, self.lon_lat, self.col_row, *self.rivals) if pair]

    @property
    def are_found(self) -> bool:
        return self.shape is not None or bool(self.pairs)

    @property
    def positions(self) -> set[int]:
        singles = {position for position in (self.shape, self.crs) if position is not None}
        return singles.union(*self.pairs)
