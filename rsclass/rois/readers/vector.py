"""ROIs from whatever GDAL reads as vectors, and from GeoDataFrames."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely

from rsclass.base.errors import InputError
from rsclass.io.files import decode
from rsclass.rois.features import FeatureClass, Features, parse_crs
from rsclass.rois.fields import AttributeTable, Columns, find_classes
from rsclass.rois.options import RoiOptions

if TYPE_CHECKING:
    from geopandas import GeoDataFrame, GeoSeries

_UNDEFINED_CRS = ("Undefined geographic SRS", "Undefined Cartesian SRS", "Undefined SRS")


@dataclass(frozen=True)
class _VectorLayer:
    name: str
    wkb: np.ndarray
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
    )


def read_frame(frame: GeoDataFrame | GeoSeries, options: RoiOptions) -> Features:
    geometry = frame.geometry
    fields = frame.columns.drop(geometry.name) if frame.ndim == 2 else []
    columns = {str(name): frame[name].tolist() for name in fields}
    table = AttributeTable("the GeoDataFrame", "layer", columns, len(frame))
    crs = frame.crs.to_wkt() if frame.crs else None
    return features_of(np.asarray(geometry.values, object), table, crs, options)


def _read_layer(path: Path, name: str, encoding: str | None) -> _VectorLayer:
    import pyogrio.raw

    is_shapefile = path.suffix.lower() == ".shp"  # the other formats declare their encoding
    encoding = encoding if is_shapefile else None
    meta, _, wkb, values = pyogrio.raw.read(path, layer=name, force_2d=True, encoding=encoding)
    return _VectorLayer(
        name=name,
        wkb=wkb,
        columns={field: column.tolist() for field, column in zip(meta["fields"], values)},
        crs=meta["crs"],
        text_is_raw=is_shapefile and not encoding and meta["encoding"] == "ISO-8859-1",
    )


def _read_layers(path: Path, encoding: str | None) -> list[_VectorLayer]:
    """Each of the file's vector layers that has a geometry column."""
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return [_read_layer(path, name, encoding) for name, geometry in pyogrio.list_layers(path) if geometry]
    except (DataSourceError, DataLayerError, ValueError, LookupError) as error:
        reason = str(error).split(";")[0].replace(f"'{path}' ", "").rstrip(".")
        hint = " Name its encoding with `encoding=`." if isinstance(error, UnicodeError | LookupError) else ""
        raise InputError(f"Cannot read {path} as ROIs: {reason}.{hint}") from error


def _as_utf8(entry: FeatureClass | None, path: Path) -> FeatureClass | None:
    if entry is None or not entry.name:
        return entry
    return entry._replace(name=decode(entry.name.encode("latin-1"), None, path))


def read_vector(path: Path, options: RoiOptions) -> Iterator[Features]:
    layers = _read_layers(path, options.encoding or None)
    filled = [layer for layer in layers if len(layer.wkb)]
    if len(filled) > 1:
        options = replace(options, several=True)
    for layer in filled:
        table = AttributeTable(
            source=f"{path.name} (layer {layer.name})" if len(filled) > 1 else path.name,
            layer_name=layer.name if len(layers) > 1 else path.stem,
            columns=layer.columns,
            count=len(layer.wkb),
        )
        features = features_of(shapely.from_wkb(layer.wkb, on_invalid="fix"), table, layer.crs, options)
        if layer.text_is_raw and features.name_field:
            features = replace(features, classes=[_as_utf8(entry, path) for entry in features.classes])
        yield features
