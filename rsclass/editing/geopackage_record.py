"""The studio's record of a vector layer, kept in the GeoPackage's standard tables of metadata."""

import sqlite3

_STANDARD = "urn:rsclass:studio"
_EXTENSION = "http://www.geopackage.org/spec120/#extension_metadata"
_TABLES = {
    "gpkg_metadata": (
        "id INTEGER CONSTRAINT m_pk PRIMARY KEY ASC NOT NULL, md_scope TEXT NOT NULL DEFAULT 'dataset', "
        "md_standard_uri TEXT NOT NULL, mime_type TEXT NOT NULL DEFAULT 'text/xml', metadata TEXT NOT NULL DEFAULT ''"
    ),
    "gpkg_metadata_reference": (
        "reference_scope TEXT NOT NULL, table_name TEXT, column_name TEXT, row_id_value INTEGER, "
        "timestamp DATETIME NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ','now')), "
        "md_file_id INTEGER NOT NULL, md_parent_id INTEGER, "
        "CONSTRAINT crmr_mfi_fk FOREIGN KEY (md_file_id) REFERENCES gpkg_metadata(id), "
        "CONSTRAINT crmr_mpi_fk FOREIGN KEY (md_parent_id) REFERENCES gpkg_metadata(id)"
    ),
}
_EXTENSION_COLUMNS = (
    "table_name TEXT, column_name TEXT, extension_name TEXT NOT NULL, definition TEXT NOT NULL, scope TEXT NOT NULL, "
    "CONSTRAINT ge_tce UNIQUE (table_name, column_name, extension_name)"
)
_OF_LAYER = (
    "md_standard_uri = ? AND id IN "
    "(SELECT md_file_id FROM gpkg_metadata_reference WHERE reference_scope = 'table' AND table_name = ?)"
)


def has_table(database: sqlite3.Connection, name: str) -> bool:
    return bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone())


def read_record(database: sqlite3.Connection, layer: str) -> str | None:
    if not all(has_table(database, name) for name in _TABLES):
        return None
    found = database.execute(f"SELECT metadata FROM gpkg_metadata WHERE {_OF_LAYER}", [_STANDARD, layer]).fetchone()
    return found[0] if found else None


def _add_tables(database: sqlite3.Connection) -> None:
    database.execute(f"CREATE TABLE IF NOT EXISTS gpkg_extensions ({_EXTENSION_COLUMNS})")
    for name, columns in _TABLES.items():
        if not has_table(database, name):
            database.execute(f"CREATE TABLE {name} ({columns})")
            database.execute(
                "INSERT INTO gpkg_extensions VALUES (?, NULL, 'gpkg_metadata', ?, 'read-write')", [name, _EXTENSION]
            )


def write_record(database: sqlite3.Connection, layer: str, text: str) -> None:
    if read_record(database, layer) is not None:
        database.execute(f"UPDATE gpkg_metadata SET metadata = ? WHERE {_OF_LAYER}", [text, _STANDARD, layer])
        return
    _add_tables(database)
    added = database.execute(
        "INSERT INTO gpkg_metadata (md_scope, md_standard_uri, mime_type, metadata) "
        "VALUES ('dataset', ?, 'application/json', ?)",
        [_STANDARD, text],
    )
    database.execute(
        "INSERT INTO gpkg_metadata_reference (reference_scope, table_name, md_file_id) VALUES ('table', ?, ?)",
        [layer, added.lastrowid],
    )
