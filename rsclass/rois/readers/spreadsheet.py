"""ROIs from a CSV file of points or WKT."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from rsclass.base.errors import InputError, require
from rsclass.base.grid import LONLAT
from rsclass.io.tables import Table, read_table
from rsclass.rois.features import Features, parse_crs
from rsclass.rois.field_names import key
from rsclass.rois.fields import AttributeTable, Columns
from rsclass.rois.options import RoiOptions
from rsclass.rois.readers.vector import features_of

_HEADINGS = {
    "wkt": ("wkt", "geometry", "geom", "thegeom", "wktgeom"),
    "x": ("x", "easting", "east", "xcoord", "pointx", "mapx", "utmx"),
    "y": ("y", "northing", "north", "ycoord", "pointy", "mapy", "utmy"),
    "lon": ("lon", "long", "lng", "longitude", "经度"),
    "lat": ("lat", "latitude", "纬度"),
    "col": ("col", "column"),
    "row": ("row",),
    "crs": ("crs", "epsg"),
}


def _find(header: list[str]) -> dict[str, int]:
    """The positions of the columns that say where, if they are enough. Units in brackets are passed over."""
    keys = [key(re.sub(r"[(\[].*", "", cell)) for cell in header]
    found = {what: keys.index(name) for what, names in _HEADINGS.items() for name in names if name in keys}
    return found if any(set(need) <= set(found) for need in (["wkt"], "xy", ["lon", "lat"], ["col", "row"])) else {}


def _points(table: Table, x: int, y: int) -> np.ndarray:
    return shapely.points([(table.number(row, x), table.number(row, y)) for row in range(1, len(table.rows))])


def _without_emptied(at: dict[str, int], cells: list[list[str]]) -> dict[str, int]:
    """Pass over `x` and `y` if either was emptied, and `lon` and `lat` can stand in."""
    if {"x", "y", "lon", "lat"} <= set(at) and not (any(cells[at["x"]]) and any(cells[at["y"]])):
        return {what: position for what, position in at.items() if what not in ("x", "y")}
    return at


def _describes_other_columns(crs: str, lon_lat: np.ndarray, row: list[str], path: Path) -> bool:
    """Whether the column `crs` is that of an `x` and `y` which were deleted. In a sample file, it always is."""
    in_degrees = bool((abs(shapely.get_coordinates(lon_lat)) <= (360, 90)).all())
    is_sample = any(cell.startswith("rsclass-") for cell in row)
    return in_degrees and (is_sample or not parse_crs(crs, path.name).is_geographic)


def read_spreadsheet(path: Path, options: RoiOptions) -> Iterator[Features]:
    table = read_table(path, options.encoding, _find, "header that names the columns x and y, lon and lat, or WKT")
    header, *rows = table.rows
    require(rows, f"{path} has a header but no rows.")
    for row, line in zip(rows, table.lines[1:]):
        require(
            not any(row[len(header) :]),
            f"Line {line} of {path} has more cells than the header. "
            f"Put quotes around text or numbers that contain '{table.separator}'.",
        )
    cells = [[row[i] if i < len(row) else "" for row in rows] for i in range(len(header))]
    headed = _find(header)
    at = _without_emptied(headed, cells)
    systems = {text.upper() for text in cells[at["crs"]] if text} if "crs" in at else set()
    require(len(systems) < 2, f"{path} mixes several CRSs. Use one for all rows.")
    crs, in_pixels = next(iter(systems), None), False
    if "wkt" in at:
        with np.errstate(invalid="ignore"):
            geometries = shapely.from_wkt(cells[at["wkt"]], on_invalid="fix")
        if shapely.is_missing(geometries).any():
            line = table.lines[1 + int(shapely.is_missing(geometries).argmax())]
            raise InputError(f"Line {line} of {path} has no readable WKT. A spreadsheet may have cut it short.")
    elif {"x", "y"} <= set(at) and (crs or options.roi_crs or not {"lon", "lat"} <= set(at)):
        geometries = _points(table, at["x"], at["y"])
    elif {"lon", "lat"} <= set(at):
        geometries = _points(table, at["lon"], at["lat"])
        if crs and _describes_other_columns(crs, geometries, rows[0], path):
            crs = LONLAT
        crs = crs or (None if options.roi_crs else LONLAT)
    else:
        geometries, in_pixels = _points(table, at["col"], at["row"]), True
    used = [name for i, name in enumerate(header) if name and i not in headed.values()]
    require(len(set(used)) == len(used), f"{path} has two columns of the same name. Rename one.")
    # The apostrophe is the one that keeps a formula-like name as text.
    columns: Columns = {
        name: [re.sub(r"^'(?=[-=+@])", "", cell) for cell in cells[header.index(name)]] for name in used
    }
    attributes = AttributeTable(path.name, path.stem, columns, len(geometries))
    yield replace(features_of(geometries, attributes, crs, options), in_pixels=in_pixels)
