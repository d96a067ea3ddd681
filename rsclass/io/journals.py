"""Recovering a GeoPackage whose writer was killed."""

import contextlib
import os
from pathlib import Path


def roll_back_cut_save(geopackage: Path) -> None:
    """SQLite does so at the next reading, but only if it may write, and GDAL opens files to read only."""
    target = os.path.realpath(geopackage)
    if not os.path.exists(f"{target}-journal"):
        return
    import sqlite3

    with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(target)) as database:
        database.execute("SELECT count(*) FROM sqlite_master")
