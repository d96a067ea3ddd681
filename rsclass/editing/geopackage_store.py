"""A GeoPackage's vector layer, edited in one SQLite transaction, which QGIS sees even while it has the file open."""

from __future__ import annotations

import contextlib
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from rasterio.crs import CRS

from rsclass.base.errors import InputError, OutputError, require
from rsclass.editing import geopackage_blobs as blobs
from rsclass.editing.geopackage_record import has_table, read_record, write_record
from rsclass.editing.geopackage_types import admits, as_declared, declare_any_type
from rsclass.editing.store import Edit, Row, Store
from rsclass.editing.text_store import in_turn
from rsclass.io import vector_paths
from rsclass.io.outputs import staged
from rsclass.io.vector_out import LayerWriter

_WAIT_SECONDS = 2
_POLL_WAIT_SECONDS = 0.05
_NUMBER_TYPES = ("INT", "REAL", "DOUBLE", "FLOAT")


class _Geometry(NamedTuple):
    """A layer's row in gpkg_geometry_columns."""

    column: str
    type_name: str
    srs_id: int
    z: int


class _Column(NamedTuple):
    name: str
    type_name: str
    is_key: bool


class _Content(NamedTuple):
    """All that the file holds of one vector layer."""

    geometry: _Geometry
    columns: list[_Column]
    rows: list[tuple[Any, ...]]
    record: str | None

    @property
    def key_column(self) -> str:
        return next(column.name for column in self.columns if column.is_key)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@contextlib.contextmanager
def _connected(path: Path, wait: float = _WAIT_SECONDS) -> Iterator[sqlite3.Connection]:
    """Whatever is not committed by the end of the block is rolled back."""
    address = f"{path.resolve().as_uri()}?mode=rw"
    with contextlib.closing(sqlite3.connect(address, uri=True, timeout=wait, isolation_level=None)) as database:
        blobs.add_functions(database)
        yield database


@contextlib.contextmanager
def _reading(path: Path, wait: float = _WAIT_SECONDS) -> Iterator[sqlite3.Connection]:
    try:
        with _connected(path, wait) as database:
            database.execute("BEGIN")
            yield database
    except sqlite3.Error as error:
        raise InputError(f"Cannot read {path} as a GeoPackage: {error}. Check it in another program.") from error


def layer_names(path: Path, wait: float = _WAIT_SECONDS) -> list[str]:
    with _reading(path, wait) as database:
        query = "SELECT table_name FROM gpkg_contents WHERE data_type = 'features'"
        return [name for (name,) in database.execute(query)]


def is_only_layer(path: Path, layer: str) -> bool:
    """False also if the file is too busy to tell."""
    try:
        return layer_names(path, _POLL_WAIT_SECONDS) == [layer]
    except InputError:
        return False


def has_record(path: Path, layer: str) -> bool:
    with _reading(path) as database:
        return read_record(database, layer) is not None


def _content(database: sqlite3.Connection, layer: str) -> _Content | None:
    if not has_table(database, "gpkg_geometry_columns"):
        return None
    query = "SELECT column_name, upper(geometry_type_name), srs_id, z FROM gpkg_geometry_columns WHERE table_name = ?"
    geometry = database.execute(query, [layer]).fetchone()
    described = database.execute("SELECT name, upper(type), pk FROM pragma_table_info(?)", [layer])
    columns = list(map(_Column._make, described))
    if geometry is None or not any(column.is_key for column in columns):
        return None
    names = ", ".join(_quoted(column.name) for column in columns)
    rows = database.execute(f"SELECT {names} FROM {_quoted(layer)} ORDER BY rowid").fetchall()
    return _Content(_Geometry(*geometry), columns, rows, read_record(database, layer))


def _highest_key_ever(database: sqlite3.Connection, layer: str) -> int:
    if not has_table(database, "sqlite_sequence"):
        return 0
    found = database.execute("SELECT seq FROM sqlite_sequence WHERE name = ?", [layer]).fetchone()
    return found[0] if found else 0


def _blob(shape: shapely.Geometry | bytes | None, geometry: _Geometry) -> bytes | None:
    if not isinstance(shape, shapely.Geometry):
        return shape
    shape = as_declared(shape, geometry.type_name)
    return blobs.as_blob(shapely.force_3d(shape) if geometry.z == 1 else shape, geometry.srs_id)


def _write_error(path: Path, error: sqlite3.Error) -> OutputError:
    remedy = "Check that you may write in its folder, and the free space there."
    if isinstance(error, sqlite3.IntegrityError):
        remedy = "Remove that rule from the layer, or use another file."
    elif "locked" in str(error):
        remedy = "Finish the edit or the query in the other program, and try again."
    return OutputError(f"Cannot write {path}: {error}. {remedy}")


class GeoPackageStore(Store):
    """A row's key is its feature id, and its `shape` a blob, or a shapely geometry if it is new.

    If the layer is not there yet, the first write makes it, in `scene_crs`.
    """

    def __init__(self, path: Path, layer: str, scene_crs: CRS | None = None) -> None:
        super().__init__(path)
        self.layer = layer
        self.new_crs = scene_crs
        self.next_key = 1
        self._content: _Content | None = None
        if path.exists() and layer in layer_names(path):
            self._read()

    @property
    def exists(self) -> bool:
        return self._content is not None

    def _read(self) -> None:
        with _reading(self.path) as database:
            content = self._content = _content(database, self.layer)
            highest_key = _highest_key_ever(database, self.layer)
        if content is None:
            raise InputError(f"The layer {self.layer} of {self.path} cannot be edited. Export it to another file.")
        key_column = content.key_column
        names = [column.name for column in content.columns]
        shape_column = next((name for name in names if name.lower() == content.geometry.column.lower()), "")
        require(shape_column, f"The layer {self.layer} of {self.path} has lost its shapes. Restore it.")
        for values in content.rows:
            fields = dict(zip(names, values))
            key = fields.pop(key_column)
            shape = fields.pop(shape_column)
            self.rows[key] = Row(fields, shape)
        for column in content.columns:
            if column.name not in (key_column, shape_column):
                self.fields[column.name] = int if any(word in column.type_name for word in _NUMBER_TYPES) else str
        self.next_key = max([highest_key, *self.rows]) + 1
        try:
            self.record = json.loads(content.record or "null")
        except ValueError:
            self.record = {}

    def with_shape(self, key: int, row: Row, shape: shapely.Geometry) -> Row:
        return row._replace(shape=shape)

    def _differs(self) -> bool:
        if not self.path.exists():
            return self.exists
        try:
            with _connected(self.path, _POLL_WAIT_SECONDS) as database:
                database.execute("BEGIN")
                return _content(database, self.layer) != self._content
        except sqlite3.OperationalError as error:
            raise OSError(str(error)) from error
        except sqlite3.Error:
            return True

    def _write(self, edit: Edit) -> None:
        try:
            if self.exists and self.path.exists():
                self._content = self._commit(self.path, edit, self._content)
            else:
                self._create(edit)
        except sqlite3.Error as error:
            raise _write_error(self.path, error) from error

    def _create(self, edit: Edit) -> None:
        with in_turn(self.path.resolve().parent):
            if self.exists or (self.path.exists() and self.layer in layer_names(self.path)):
                raise self._conflict()
            if self.path.exists():
                self._add_to_file()
                self._content = self._commit(self.path, edit, self._content)
                return
            self._remove_orphaned_journal()
            with staged(self.path, overwrite=False) as staged_draft, vector_paths.for_writing(staged_draft) as draft:
                content = self._commit(draft, edit, self._add_layer(draft, edit))
            self._content = content

    def _remove_orphaned_journal(self) -> None:
        """SQLite would play a deleted file's journal into the new one."""
        with contextlib.suppress(OSError):
            Path(f"{self.path.resolve()}-journal").unlink()

    def _add_layer(self, path: Path, edit: Edit) -> _Content | None:
        """Let GDAL make the empty layer."""
        are_polygons = all(shapely.get_dimensions(row.shape) == 2 for row in edit.rows.values())
        geometry_type = "MultiPolygon" if are_polygons else "Unknown"
        writer = LayerWriter(path, self.layer, geometry_type, self.new_crs, started=path.exists())
        writer.add(np.empty(0, object), {})
        with _connected(path) as database:
            return _content(database, self.layer)

    def _add_to_file(self) -> None:
        path = self.path.resolve()
        try:
            if vector_paths.for_reading(path) != str(path):
                raise OSError("GDAL cannot write to a path with !, ; or ? in it. Rename it.")
            self._content = self._add_layer(path, Edit())
        except OSError as error:
            raise OutputError(f"Cannot add the layer {self.layer} to {self.path}: {error}") from error

    def _commit(self, path: Path, edit: Edit, expected: _Content | None) -> _Content | None:
        """Make the edit if the layer is as expected, and return what it then holds."""
        if expected is None:
            raise OutputError(f"Cannot write {self.path}: it did not reach the disk. Check the free space.")
        with _connected(path) as database:
            database.execute("BEGIN IMMEDIATE")
            if _content(database, self.layer) != expected:
                raise self._conflict()
            self._apply(database, edit, expected)
            content = _content(database, self.layer)
            database.execute("COMMIT")
        return content

    def _apply(self, database: sqlite3.Connection, edit: Edit, content: _Content) -> None:
        table = _quoted(self.layer)
        for name, kind in edit.new_fields.items():
            database.execute(f"ALTER TABLE {table} ADD COLUMN {_quoted(name)} {'MEDIUMINT' if kind is int else 'TEXT'}")
        database.executemany(f"DELETE FROM {table} WHERE rowid = ?", [[key] for key in edit.removed])
        new_blobs = []
        for key, row in edit.rows.items():
            earlier = self.rows.get(key, Row({}))
            values = {name: value for name, value in row.fields.items() if (name, value) not in earlier.fields.items()}
            if row.shape is not earlier.shape:
                values[content.geometry.column] = blob = _blob(row.shape, content.geometry)
                new_blobs.append(blob)
            if key not in self.rows:
                values[content.key_column] = key
                names = ", ".join(map(_quoted, values))
                marks = ", ".join("?" * len(values))
                database.execute(f"INSERT INTO {table} ({names}) VALUES ({marks})", list(values.values()))
            elif values:
                settings = ", ".join(f"{_quoted(name)} = ?" for name in values)
                database.execute(f"UPDATE {table} SET {settings} WHERE rowid = ?", [*values.values(), key])
        new_shapes = [row.shape for row in edit.rows.values() if isinstance(row.shape, shapely.Geometry)]
        if not admits(content.geometry.type_name, new_shapes):
            declare_any_type(database, self.layer, content.geometry.column, content.geometry.type_name)
        self._update_contents(database, [blob for blob in new_blobs if blob and not blobs.is_empty(blob)])
        if edit.record is not None:
            write_record(database, self.layer, json.dumps(edit.record))

    def _update_contents(self, database: sqlite3.Connection, new_blobs: list[bytes]) -> None:
        """Stamp the time, and grow the layer's extent. An unknown extent stays unknown, and GDAL works it out."""
        query = "UPDATE gpkg_contents SET last_change = strftime('%Y-%m-%dT%H:%M:%fZ', 'now') WHERE table_name = ?"
        database.execute(query, [self.layer])
        if not new_blobs:
            return
        lefts, rights, bottoms, tops = zip(*map(blobs.envelope, new_blobs))
        database.execute(
            "UPDATE gpkg_contents SET min_x = min(min_x, ?), max_x = max(max_x, ?), "
            "min_y = min(min_y, ?), max_y = max(max_y, ?) WHERE table_name = ?",
            [min(lefts), max(rights), min(bottoms), max(tops), self.layer],
        )
