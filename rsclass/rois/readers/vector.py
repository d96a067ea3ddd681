"""ROIs from whatever GDAL reads as vectors, and from GeoDataFrames."""

from __future__ import annotations

import contextlib
import os
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely

from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen
from rsclass.io import vector_paths
from rsclass.io.files import decode
from rsclass.io.journals import roll_back_cut_save
from rsclass.rois.columns import cell_text
from rsclass.rois.features import FeatureClass, Features, parse_crs
from rsclass.rois.fields import AttributeTable, Columns, find_classes
from rsclass.rois.options import RoiOptions
from rsclass.rois.readers.layers import Naming, Offered, read_layers
from rsclass.rois.readers.placemarks import Placemark, folders_are_classes

if TYPE_CHECKING:
    from geopandas import GeoDataFrame, GeoSeries

_KML_REMARKS = ("name", "description", "snippet")
_UNDEFINED_CRS = ("Undefined geographic SRS", "Undefined Cartesian SRS", "Undefined SRS")


@frozen
class VectorLayer:
    geometries: np.ndarray
    columns: Columns
    crs: str | None
    text_is_raw: bool
    """Whether no encoding was declared or given, so that Latin-1 has kept the bytes as they are."""


def features_of(geometries: np.ndarray, table: AttributeTable, crs: str | None, options: RoiOptions) -> Features:
    """Shapes with the classes that their attributes give."""
    found = find_classes(table, options)
    if crs and any(name in crs for name in _UNDEFINED_CRS):
        crs = None
    return Features(
        table.source,
        geometries,
        found.classes,
        crs=parse_crs(crs, table.source) if crs else None,
        designs=table.designs,
        id_field=found.id_field,
        name_field=found.name_field,
        layer_name=table.layer_name,
        fields=table.columns if options.is_area else {},
    )


def read_frame(frame: GeoDataFrame | GeoSeries, options: RoiOptions) -> Features:
    geometry = frame.geometry
    fields = frame.columns.drop(geometry.name) if frame.ndim == 2 else []
    columns = {str(name): frame[name].tolist() for name in fields}
    table = AttributeTable("the GeoDataFrame", "layer", columns, len(frame))
    crs = frame.crs.to_wkt() if frame.crs else None
    return features_of(np.asarray(geometry.values, object), table, crs, options)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[str]:
    """The name by which pyogrio reads a file. Within the block, its errors become rsclass's."""
    from pyogrio.errors import DataLayerError, DataSourceError

    name = vector_paths.for_reading(path)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield name
    except (DataSourceError, DataLayerError, ValueError, LookupError, shapely.errors.ShapelyError) as error:
        reason = str(error).replace(f"'{name}' ", "").replace(name, path.name).split(";")[0].rstrip(".")
        hint = " Name its encoding with `encoding=`." if isinstance(error, UnicodeError | LookupError) else ""
        raise InputError(f"Cannot read {path} as ROIs: {reason}.{hint}") from error


def _is_shapefile(path: Path) -> bool:
    return path.suffix.lower() == ".shp"


def _require_part(shapefile: Path, suffix: str, content: str, other_remedy: str = "") -> None:
    part = shapefile.with_suffix(suffix)
    require(
        os.path.exists(part) or os.path.exists(part.with_suffix(suffix.upper())),
        f"{shapefile.name} lacks {part.name}, the part of a shapefile that holds {content}. "
        f"Put it beside the .shp file{other_remedy}.",
    )


def read_layer(path: Path, name: str | None, encoding: str | None) -> VectorLayer:
    import pyogrio.raw

    encoding = encoding if _is_shapefile(path) else None  # the other formats declare theirs
    with _opened(path) as file:
        meta, _, wkb, values = pyogrio.raw.read(file, layer=name, force_2d=True, encoding=encoding or None)
        geometries = shapely.from_wkb(wkb, on_invalid="fix")
    return VectorLayer(
        geometries=geometries,
        columns={field: column.tolist() for field, column in zip(meta["fields"], values)},
        crs=meta["crs"],
        text_is_raw=_is_shapefile(path) and not encoding and meta["encoding"] == "ISO-8859-1",
    )


def _as_utf8(entry: FeatureClass | None, path: Path) -> FeatureClass | None:
    if entry is None or not entry.name:
        return entry
    return entry._replace(name=decode(entry.name.encode("latin-1"), None, path))


def _features(path: Path, layer: VectorLayer, naming: Naming, options: RoiOptions) -> Features | None:
    if not len(layer.geometries):
        return None
    if _is_shapefile(path) and options.labelled and not options.class_is_layer:
        _require_part(path, ".dbf", "its fields", ", or take the file's name as the class with `class_field='layer'`")
    table = AttributeTable(naming.source, naming.layer_name, layer.columns, len(layer.geometries))
    features = features_of(layer.geometries, table, layer.crs, options)
    if layer.text_is_raw and features.name_field:
        features = replace(features, classes=[_as_utf8(entry, path) for entry in features.classes])
    return replace(features, has_raw_text=layer.text_is_raw)


def _read_features(path: Path, name: str, naming: Naming, options: RoiOptions) -> Features | None:
    return _features(path, read_layer(path, name, options.encoding), naming, options)


def _placemarks(folder: VectorLayer) -> list[Placemark]:
    names = map(cell_text, folder.columns.get("Name", ()))
    return list(map(Placemark, names, shapely.get_dimensions(folder.geometries).tolist()))


def _without_remarks(folder: VectorLayer) -> VectorLayer:
    columns = {name: cells for name, cells in folder.columns.items() if name.lower() not in _KML_REMARKS}
    return replace(folder, columns=columns)


def _kml_folders(path: Path, names: list[str], options: RoiOptions) -> list[Offered]:
    folders = {name: read_layer(path, name, None) for name in names}
    placemarks = {name: _placemarks(folder) for name, folder in folders.items() if len(folder.geometries)}
    asks_for_remark = (options.class_field or "").lower() in _KML_REMARKS
    if folders_are_classes(placemarks) and not asks_for_remark:
        folders = {name: _without_remarks(folder) for name, folder in folders.items()}
    return [Offered(name, partial(_features, path, folder)) for name, folder in folders.items()]


def offered_layers(path: Path, options: RoiOptions) -> list[Offered]:
    """Each of the file's vector layers that has a geometry column."""
    import pyogrio

    if _is_shapefile(path):
        _require_part(path, ".shx", "its index")
    if path.suffix.lower() == ".gpkg":
        roll_back_cut_save(path)
    with _opened(path) as file:
        names = [name for name, geometry in pyogrio.list_layers(file) if geometry]
    if path.suffix.lower() in (".kml", ".kmz"):
        return _kml_folders(path, names, options)
    return [Offered(name, partial(_read_features, path, name)) for name in names]


def read_vector(path: Path, options: RoiOptions) -> Iterator[Features]:
    yield from read_layers(path, offered_layers(path, options), options, own_name=path.stem)
