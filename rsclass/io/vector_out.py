"""Writing a vector layer, in batches, without losing a feature or another layer."""

import contextlib
import os
import sqlite3
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rasterio.crs import CRS

from rsclass.base.errors import OutputError
from rsclass.base.frozen import frozen
from rsclass.base.sources import PathLike
from rsclass.io import vector_paths
from rsclass.io.outputs import staged

_SQLITE_HEADER = b"SQLite format 3\0"


@frozen
class _Driver:
    name: str
    dataset_options: dict[str, str] | None = None
    layer_options: dict[str, str] | None = None


@dataclass
class LayerWriter:
    """Adds features to a draft. GeoJSON gets longitude and latitude, as its standard asks."""

    draft: Path
    layer: str
    geometry_type: str
    crs: CRS | None
    count: int = 0
    started: bool = False

    @property
    def is_geopackage(self) -> bool:
        return self.draft.suffix.lower() == ".gpkg"

    @property
    def _driver(self) -> _Driver:
        if self.is_geopackage:
            return _Driver("GPKG", dataset_options={"VERSION": "1.2"})
        if self.crs:
            return _Driver("GeoJSON", layer_options={"RFC7946": "YES", "COORDINATE_PRECISION": "9"})
        return _Driver("GeoJSON")

    def add(self, wkb: np.ndarray, columns: dict[str, np.ndarray]) -> None:
        import pyogrio.raw
        from pyogrio.errors import DataLayerError, DataSourceError

        driver = self._driver
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                pyogrio.raw.write(
                    str(self.draft),
                    wkb,
                    list(columns.values()),
                    list(columns),
                    layer=self.layer,
                    driver=driver.name,
                    geometry_type=self.geometry_type,
                    crs=self.crs.to_wkt() if self.crs else None,
                    append=self.started,
                    layer_options=driver.layer_options,
                    dataset_options=driver.dataset_options,
                )
        except (DataSourceError, DataLayerError) as error:
            raise OSError(str(error)) from None
        self.started = True
        self.count += len(wkb)

    def verify(self) -> None:
        """GDAL does not report a failure while it closes a file, so count what reached the disk."""
        stored = _count_rows(self.draft, self.layer) if self.is_geopackage else _count_features(self.draft)
        if stored != self.count:
            raise OSError("part of it did not reach the disk")


def _count_rows(geopackage: Path, layer: str) -> int:
    table = layer.replace('"', '""')
    with contextlib.closing(sqlite3.connect(geopackage)) as database:
        (count,) = database.execute(f'SELECT count(*) FROM "{table}"').fetchone()
    return int(count)


def _count_features(geojson: Path) -> int | None:
    """GDAL writes a feature a line. None means that the file stops before its closing brackets."""
    with geojson.open("rb") as file:
        count = sum(line.startswith(b"{") and b'"Feature"' in line[:30] for line in file)
        file.seek(max(0, file.tell() - 16))
        ending = file.read().split()
    return count if ending[-2:] == [b"]", b"}"] else None


def _copy_database(source: Path, draft: Path) -> None:
    """Copy through SQLite, which includes the edits that an open program still has in its journal."""
    with source.open("rb") as file:
        if file.read(len(_SQLITE_HEADER)) != _SQLITE_HEADER:
            return
    with contextlib.closing(sqlite3.connect(source)) as old, contextlib.closing(sqlite3.connect(draft)) as new:
        old.execute("SELECT count(*) FROM sqlite_master")  # raises if it stays locked, where a backup waits for ever
        old.backup(new)
        new.execute("PRAGMA journal_mode = DELETE")


def _refuse_namesake(geopackage: Path, layer: str, path: PathLike) -> None:
    """A GeoPackage cannot hold two layers whose names differ only in case."""
    with contextlib.closing(sqlite3.connect(geopackage)) as database:
        query = "SELECT name FROM sqlite_master WHERE lower(name) = lower(?1) AND name != ?1"
        namesakes = [name for (name,) in database.execute(query, [layer])]
    if namesakes:
        raise OutputError(
            f"{path} has a layer '{namesakes[0]}', so it cannot get one named '{layer}'. Use another file."
        )


@contextlib.contextmanager
def layer_writer(path: PathLike, geometry_type: str, crs: CRS | None, overwrite: bool) -> Iterator[LayerWriter]:
    """Write the layer that is named after the file. An existing GeoPackage keeps all its other content."""
    with staged(path, overwrite) as staged_draft, vector_paths.for_writing(staged_draft) as draft:
        writer = LayerWriter(draft, Path(path).stem, geometry_type, crs)
        earlier = Path(path).expanduser()
        try:
            if writer.is_geopackage and os.path.isfile(earlier):
                _copy_database(earlier, draft)
                _refuse_namesake(draft, writer.layer, path)
            yield writer
            writer.verify()
        except sqlite3.Error as error:
            raise OSError(str(error)) from None
