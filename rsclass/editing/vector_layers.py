"""Opening the one vector layer of a file that is to be edited."""

from __future__ import annotations

from pathlib import Path
from typing import TypeAlias

from rasterio.crs import CRS

from rsclass.base.errors import require
from rsclass.base.legend import name_key
from rsclass.editing.geojson_store import GeoJsonStore
from rsclass.editing.geopackage_store import GeoPackageStore, is_only_layer, layer_names
from rsclass.editing.store import Store
from rsclass.rois.features import Features, geometry_array
from rsclass.rois.fields import AttributeTable
from rsclass.rois.options import RoiOptions
from rsclass.rois.readers.vector import features_of, read_layer

ShapeStore: TypeAlias = GeoPackageStore | GeoJsonStore


def is_geopackage(path: Path) -> bool:
    return path.suffix.lower() == ".gpkg"


def layers_in(path: Path) -> list[str]:
    return layer_names(path) if is_geopackage(path) and path.exists() else []


def spelled_as_in(names: list[str], layer: str) -> str:
    if layer in names:
        return layer
    return next((name for name in names if name_key(name) == name_key(layer)), layer)


def open_store(path: Path, layer: str, scene_crs: CRS | None = None) -> ShapeStore:
    return GeoPackageStore(path, layer, scene_crs) if is_geopackage(path) else GeoJsonStore(path, scene_crs)


def source_of(path: Path, layer: str | None) -> str:
    """The path, with the layer if the file has others."""
    if layer is None:
        return str(path)
    is_alone = is_only_layer(path, layer) if path.exists() else layer == path.stem
    return str(path) if is_alone else f"{path}:{layer}"


def attributes_of(store: Store) -> AttributeTable:
    rows = [store.rows[key] for key in sorted(store.rows)]
    columns = {name: [row.fields.get(name) for row in rows] for name in store.fields}
    return AttributeTable(store.path.name, store.path.stem, columns, len(rows))


def shapes_of(store: ShapeStore) -> Features:
    """The shapes and the CRS as GDAL reads them, without classes."""
    if not store.exists:
        return Features(store.path.name, geometry_array([]), [], crs=store.new_crs)
    layer = read_layer(store.path, store.layer, None)
    require_same_rows(store, len(layer.geometries))
    table = AttributeTable(store.path.name, store.path.stem, {}, len(store.rows))
    return features_of(layer.geometries, table, layer.crs, RoiOptions(labelled=False))


def require_same_rows(store: Store, count: int) -> None:
    require(
        count == len(store.rows) and not store.changed_outside,
        f"{store.path} is being changed by another program, or is damaged. Try again, or save it afresh in QGIS.",
    )
