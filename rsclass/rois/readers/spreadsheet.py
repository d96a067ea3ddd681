"""ROIs from a table of points or shapes: a CSV file or a workbook."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from rsclass.base.crs import LONLAT
from rsclass.base.errors import InputError, listing, require
from rsclass.base.frozen import frozen
from rsclass.io.angles import parse_angle
from rsclass.io.csv_out import unguarded
from rsclass.io.tables import Row, Table, is_number, read_table
from rsclass.io.workbooks import read_workbook
from rsclass.rois.features import Features, parse_crs
from rsclass.rois.fields import AttributeTable, Columns
from rsclass.rois.options import RoiOptions
from rsclass.rois.readers.layers import Naming, Offered, read_layers
from rsclass.rois.readers.place_columns import Pair, PlaceColumns
from rsclass.rois.readers.shape_text import is_geojson, looks_like_shape, parse_shapes
from rsclass.rois.readers.vector import features_of


@frozen
class _Shapes:
    geometries: np.ndarray
    columns: tuple[int, ...]
    crs: str | None
    in_pixels: bool = False


def _places(header: list[str], options: RoiOptions) -> PlaceColumns:
    return PlaceColumns.named(header, options.coordinate_names) or PlaceColumns.in_header(header)


def _is_header(options: RoiOptions, cells: list[str]) -> bool:
    return _places(cells, options).are_found


def _expected_header(options: RoiOptions) -> str:
    if options.coordinate_names:
        return f"header with the columns that `coordinates=` names ({listing(options.coordinate_names)})"
    return "header that names the columns x and y, lon and lat, or WKT. Name others with `coordinates=`, x first"


@frozen
class _Sheet:
    path: str
    table: Table
    header: list[str]
    rows: list[Row]
    places: PlaceColumns

    @classmethod
    def of(cls, table: Table, options: RoiOptions) -> _Sheet:
        header, *rows = table.rows
        too_long = next((row for row in rows if any(row.cells[len(header.cells) :])), None)
        if too_long:
            raise InputError(
                f"Line {too_long.line} of {table.source} has more cells than the header. "
                f"Put quotes around text or numbers that contain '{table.separator}'."
            )
        return cls(table.source, table, header.cells, rows, _places(header.cells, options))

    def attributes(self) -> Columns:
        """The named columns that do not say where."""
        taken = self.places.positions | PlaceColumns.in_header(self.header).positions
        named = [(name, column) for column, name in enumerate(self.header) if name and column not in taken]
        columns = {name: list(map(unguarded, self._cells(column))) for name, column in named}
        require(len(columns) == len(named), f"{self.path} has two columns of the same name. Rename one.")
        return columns

    def shapes(self, crs_is_given: bool) -> _Shapes:
        places = self.places
        crs = self._crs()
        # Beside coordinates, a column "geometry" may only say what kind of shape they are.
        if places.shape is not None and (not places.pairs or any(map(looks_like_shape, self._cells(places.shape)))):
            return self._from_text(places.shape, crs, crs_is_given)
        if places.lon_lat:
            # A projected x and y go first, if their CRS is known and they have not been emptied.
            if places.x_y and (crs or crs_is_given) and self._is_filled(places.x_y):
                return self._on_a_map(places.x_y, crs, crs_is_given)
            return self._in_degrees(places.lon_lat, crs, crs_is_given)
        if places.x_y:
            return self._on_a_map(places.x_y, crs, crs_is_given)
        if places.col_row:
            return _Shapes(self._points(places.col_row), places.col_row, crs, in_pixels=True)
        choices = " or ".join(f"`coordinates='{self.header[x]},{self.header[y]}'`" for x, y in places.rivals)
        raise InputError(f"{self.path} has several pairs of coordinates. Choose with {choices}.")

    def _cells(self, column: int) -> list[str]:
        return [row.cell(column) for row in self.rows]

    def _is_filled(self, pair: Pair) -> bool:
        return any(self._cells(pair.x)) and any(self._cells(pair.y))

    def _crs(self) -> str | None:
        if self.places.crs is None:
            return None
        systems = {cell.upper() for cell in self._cells(self.places.crs) if cell}
        require(len(systems) < 2, f"{self.path} mixes several CRSs. Use one for all rows.")
        return next(iter(systems), None)

    def _points(self, pair: Pair) -> np.ndarray:
        numbers = (self.table.number(row, column) for row in self.rows for column in pair)
        return shapely.points(np.fromiter(numbers, float).reshape(-1, 2))

    def _degrees(self, row: Row, column: int, hemispheres: str) -> float:
        cell = row.cell(column)
        angle = None if is_number(cell) else parse_angle(cell)
        if angle is None:
            return self.table.number(row, column)
        require(
            angle.hemisphere is None or angle.hemisphere in hemispheres,
            f"Line {row.line} of {self.path} has latitude and longitude swapped: '{cell}' is under "
            f"'{self.header[column]}'. Exchange the two, or name the columns with `coordinates=`, longitude first.",
        )
        return angle.degrees

    def _from_text(self, column: int, crs: str | None, crs_is_given: bool) -> _Shapes:
        cells = self._cells(column)
        geometries = parse_shapes(cells)
        unreadable = shapely.is_missing(geometries)
        as_json = any(map(is_geojson, cells))
        if unreadable.any():
            line = self.rows[unreadable.argmax()].line
            raise InputError(
                f"Line {line} of {self.path} has no readable {'GeoJSON' if as_json else 'WKT'}. "
                "A spreadsheet may have cut it short."
            )
        if as_json and not (crs or crs_is_given):
            crs = LONLAT
        return _Shapes(geometries, (column,), crs)

    def _on_a_map(self, pair: Pair, crs: str | None, crs_is_given: bool) -> _Shapes:
        if any(parse_angle(cell) for cell in self._cells(pair.x) if not is_number(cell)):
            return self._in_degrees(pair, crs, crs_is_given)
        return _Shapes(self._points(pair), pair, crs)

    def _in_degrees(self, pair: Pair, crs: str | None, crs_is_given: bool) -> _Shapes:
        points = shapely.points(
            [(self._degrees(row, pair.x, "EW"), self._degrees(row, pair.y, "NS")) for row in self.rows]
        )
        if crs is None:
            return _Shapes(points, pair, None if crs_is_given else LONLAT)
        return _Shapes(points, pair, LONLAT if self._describes_other_columns(crs, points) else crs)

    def _describes_other_columns(self, crs: str, lon_lat: np.ndarray) -> bool:
        """Whether the column `crs` is that of an `x` and `y` which were deleted. In a sample file, it always is."""
        in_degrees = bool((abs(shapely.get_coordinates(lon_lat)) <= (360, 90)).all())
        is_sample = any(cell.startswith("rsclass-") for cell in self.rows[0].cells)
        return in_degrees and (is_sample or not parse_crs(crs, self.path).is_geographic)


def _features(table: Table, naming: Naming, options: RoiOptions) -> Features | None:
    sheet = _Sheet.of(table, options)
    if not sheet.rows:
        return None
    shapes = sheet.shapes(crs_is_given=bool(options.roi_crs))
    attributes = AttributeTable(naming.source, naming.layer_name, sheet.attributes(), len(sheet.rows))
    return replace(
        features_of(shapes.geometries, attributes, shapes.crs, options),
        in_pixels=shapes.in_pixels,
        place_columns=tuple(sheet.header[column] for column in shapes.columns),
    )


def read_spreadsheet(path: Path, options: RoiOptions) -> Iterator[Features]:
    table = read_table(path, options.encoding, partial(_is_header, options), _expected_header(options))
    features = _features(table, Naming(path.name, path.stem), options)
    if features is None:
        raise InputError(f"{path} has a header but no rows.")
    yield features


def read_sheets(path: Path, options: RoiOptions) -> Iterator[Features]:
    """Each sheet of a workbook that has coordinates is a vector layer."""
    tables = read_workbook(path, partial(_is_header, options))
    require(tables, f"{path} has no {_expected_header(options)}.")
    sheets = [Offered(name, partial(_features, table)) for name, table in tables.items()]
    yield from read_layers(path, sheets, options, own_name=path.stem)
