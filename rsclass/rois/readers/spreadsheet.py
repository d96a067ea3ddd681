"""ROIs from a CSV file of points or WKT."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from rsclass.base.crs import LONLAT
from rsclass.base.errors import InputError, require
from rsclass.io.csv_out import unguarded
from rsclass.io.tables import Row, Table, read_table
from rsclass.rois.features import Features, parse_crs
from rsclass.rois.field_names import key
from rsclass.rois.fields import AttributeTable, Columns
from rsclass.rois.options import RoiOptions
from rsclass.rois.readers.vector import features_of


@dataclass(frozen=True)
class _Pair:
    """The columns of a point's two coordinates."""

    x: int
    y: int

    @classmethod
    def of(cls, x: int | None, y: int | None) -> _Pair | None:
        return None if x is None or y is None else cls(x, y)


@dataclass(frozen=True)
class _PlaceColumns:
    """The position of each column that says where a feature lies, or None."""

    wkt: int | None
    x: int | None
    y: int | None
    lon: int | None
    lat: int | None
    col: int | None
    row: int | None
    crs: int | None

    @classmethod
    def in_header(cls, header: list[str]) -> _PlaceColumns:
        keys = [key(re.sub(r"[(\[].*", "", heading)) for heading in header]  # without units in brackets

        def first_of(*names: str) -> int | None:
            return next((keys.index(name) for name in names if name in keys), None)

        return cls(
            wkt=first_of("wktgeom", "thegeom", "geom", "geometry", "wkt"),
            x=first_of("utmx", "mapx", "pointx", "xcoord", "east", "easting", "x"),
            y=first_of("utmy", "mapy", "pointy", "ycoord", "north", "northing", "y"),
            lon=first_of("经度", "longitude", "lng", "long", "lon"),
            lat=first_of("纬度", "latitude", "lat"),
            col=first_of("column", "col"),
            row=first_of("row"),
            crs=first_of("epsg", "crs"),
        )

    @property
    def x_y(self) -> _Pair | None:
        return _Pair.of(self.x, self.y)

    @property
    def lon_lat(self) -> _Pair | None:
        return _Pair.of(self.lon, self.lat)

    @property
    def col_row(self) -> _Pair | None:
        return _Pair.of(self.col, self.row)


@dataclass(frozen=True)
class _Shapes:
    geometries: np.ndarray
    crs: str | None
    in_pixels: bool = False


def _is_header(cells: list[str]) -> bool:
    places = _PlaceColumns.in_header(cells)
    return places.wkt is not None or bool(places.x_y or places.lon_lat or places.col_row)


@dataclass(frozen=True)
class _Sheet:
    path: Path
    table: Table
    header: list[str]
    rows: list[Row]
    places: _PlaceColumns

    @classmethod
    def read(cls, path: Path, encoding: str | None) -> _Sheet:
        table = read_table(path, encoding, _is_header, "header that names the columns x and y, lon and lat, or WKT")
        header, *rows = table.rows
        require(rows, f"{path} has a header but no rows.")
        too_long = next((row for row in rows if any(row.cells[len(header.cells) :])), None)
        if too_long:
            raise InputError(
                f"Line {too_long.line} of {path} has more cells than the header. "
                f"Put quotes around text or numbers that contain '{table.separator}'."
            )
        return cls(path, table, header.cells, rows, _PlaceColumns.in_header(header.cells))

    def attributes(self) -> Columns:
        """The named columns that do not say where."""
        taken = astuple(self.places)
        named = [(name, column) for column, name in enumerate(self.header) if name and column not in taken]
        columns = {name: list(map(unguarded, self._cells(column))) for name, column in named}
        require(len(columns) == len(named), f"{self.path} has two columns of the same name. Rename one.")
        return columns

    def shapes(self, crs_is_given: bool) -> _Shapes:
        places = self.places
        crs = self._crs()
        if places.wkt is not None:
            return _Shapes(self._from_wkt(places.wkt), crs)
        if places.lon_lat:
            # A projected x and y go first, if their CRS is known and they have not been emptied.
            if places.x_y and (crs or crs_is_given) and self._is_filled(places.x_y):
                return _Shapes(self._points(places.x_y), crs)
            return self._in_degrees(places.lon_lat, crs, crs_is_given)
        if places.x_y:
            return _Shapes(self._points(places.x_y), crs)
        assert places.col_row, "a header has one of the four"
        return _Shapes(self._points(places.col_row), crs, in_pixels=True)

    def _cells(self, column: int) -> list[str]:
        return [row.cell(column) for row in self.rows]

    def _is_filled(self, pair: _Pair) -> bool:
        return any(self._cells(pair.x)) and any(self._cells(pair.y))

    def _crs(self) -> str | None:
        if self.places.crs is None:
            return None
        systems = {cell.upper() for cell in self._cells(self.places.crs) if cell}
        require(len(systems) < 2, f"{self.path} mixes several CRSs. Use one for all rows.")
        return next(iter(systems), None)

    def _points(self, pair: _Pair) -> np.ndarray:
        numbers = (self.table.number(row, column) for row in self.rows for column in (pair.x, pair.y))
        return shapely.points(np.fromiter(numbers, float).reshape(-1, 2))

    def _from_wkt(self, column: int) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            geometries = shapely.from_wkt(self._cells(column), on_invalid="fix")
        unreadable = shapely.is_missing(geometries)
        if unreadable.any():
            line = self.rows[unreadable.argmax()].line
            raise InputError(f"Line {line} of {self.path} has no readable WKT. A spreadsheet may have cut it short.")
        return geometries

    def _in_degrees(self, pair: _Pair, crs: str | None, crs_is_given: bool) -> _Shapes:
        points = self._points(pair)
        if crs is None:
            return _Shapes(points, None if crs_is_given else LONLAT)
        return _Shapes(points, LONLAT if self._describes_other_columns(crs, points) else crs)

    def _describes_other_columns(self, crs: str, lon_lat: np.ndarray) -> bool:
        """Whether the column `crs` is that of an `x` and `y` which were deleted. In a sample file, it always is."""
        in_degrees = bool((abs(shapely.get_coordinates(lon_lat)) <= (360, 90)).all())
        is_sample = any(cell.startswith("rsclass-") for cell in self.rows[0].cells)
        return in_degrees and (is_sample or not parse_crs(crs, self.path.name).is_geographic)


def read_spreadsheet(path: Path, options: RoiOptions) -> Iterator[Features]:
    sheet = _Sheet.read(path, options.encoding)
    shapes = sheet.shapes(crs_is_given=bool(options.roi_crs))
    table = AttributeTable(path.name, path.stem, sheet.attributes(), len(sheet.rows))
    yield replace(features_of(shapes.geometries, table, shapes.crs, options), in_pixels=shapes.in_pixels)
