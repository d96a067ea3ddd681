"""The type of shape that a GeoPackage's layer declares."""

import re
import sqlite3
from collections.abc import Sequence

import shapely

_ANY = "GEOMETRY"
_BY_DIMENSION = (("POINT",), ("LINESTRING", "CURVE"), ("POLYGON", "SURFACE"))
_COLLECTIONS = {"Point": shapely.MultiPoint, "LineString": shapely.MultiLineString, "Polygon": shapely.MultiPolygon}


def as_declared(shape: shapely.Geometry, type_name: str) -> shapely.Geometry:
    collection = _COLLECTIONS.get(shape.geom_type)
    return collection([shape]) if collection and type_name.startswith("MULTI") else shape


def admits(type_name: str, shapes: Sequence[shapely.Geometry]) -> bool:
    """Whether QGIS would show these shapes in a layer of this type."""
    dimensions = {int(shapely.get_dimensions(shape)) for shape in shapes}
    return type_name == _ANY or all(type_name.endswith(_BY_DIMENSION[dimension]) for dimension in dimensions)


def declare_any_type(database: sqlite3.Connection, layer: str, column: str, type_name: str) -> None:
    """The type stands in two places. SQLite has no command to change a column's, so its definition is reworded."""
    database.execute("UPDATE gpkg_geometry_columns SET geometry_type_name = ? WHERE table_name = ?", [_ANY, layer])
    table = "type = 'table' AND name = ? COLLATE NOCASE"
    (definition,) = database.execute(f"SELECT sql FROM sqlite_master WHERE {table}", [layer]).fetchone()
    declaration = rf'([(,]\s*"?{re.escape(column)}"?\s+){re.escape(type_name)}\b'
    reworded, count = re.subn(declaration, rf"\1{_ANY}", definition, flags=re.I)
    if count != 1:
        return
    (version,) = database.execute("PRAGMA schema_version").fetchone()
    database.execute("PRAGMA writable_schema = ON")
    database.execute(f"UPDATE sqlite_master SET sql = ? WHERE {table}", [reworded, layer])
    database.execute(f"PRAGMA schema_version = {version + 1}")
    database.execute("PRAGMA writable_schema = RESET")
