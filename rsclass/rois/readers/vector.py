"""ROIs from whatever GDAL reads as vectors, and from GeoDataFrames."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from rsclass.base.errors import InputError
from rsclass.io.files import decode
from rsclass.rois.features import Features, RoiOptions, parse_crs
from rsclass.rois.fields import Columns, designs_in, label_features

_UNDEFINED_CRS = ("Undefined geographic SRS", "Undefined Cartesian SRS", "Undefined SRS")


def features_of(
    source: str, layer: str, geometries: np.ndarray, columns: Columns, crs: Any, options: RoiOptions
) -> Features:
    labelling = label_features(columns, len(geometries), source, layer, options)
    crs = parse_crs(crs, source) if crs and not any(name in str(crs) for name in _UNDEFINED_CRS) else None
    return Features(
        source,
        geometries,
        labelling.labels,
        crs,
        designs=designs_in(columns),
        id_field=labelling.id_field,
        name_field=labelling.name_field,
    )


def read_frame(frame: Any, options: RoiOptions) -> Iterator[Features]:
    geometry = frame.geometry
    columns = {str(name): frame[name].tolist() for name in getattr(frame, "columns", ()) if name != geometry.name}
    yield features_of(
        "the GeoDataFrame",
        "layer",
        np.asarray(geometry.values, object),
        columns,
        frame.crs and frame.crs.to_wkt(),
        options,
    )


def read_vector(path: Path, options: RoiOptions) -> Iterator[Features]:
    import pyogrio.raw
    from pyogrio.errors import DataLayerError, DataSourceError

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            layers = [name for name, kind in pyogrio.list_layers(path) if kind]
            shapefile = path.suffix.lower() == ".shp"
            read = [
                pyogrio.raw.read(
                    path,
                    layer=name,
                    force_2d=True,
                    encoding=options.encoding if shapefile and options.encoding else None,
                )
                for name in layers
            ]
    except (DataSourceError, DataLayerError, ValueError, LookupError) as error:
        reason = str(error).split(";")[0].replace(f"'{path}' ", "").rstrip(".")
        hint = " Name its encoding with `encoding=`." if isinstance(error, UnicodeError | LookupError) else ""
        raise InputError(f"Cannot read {path} as ROIs: {reason}.{hint}") from error
    found = [(name, *content) for name, content in zip(layers, read) if len(content[2])]
    options = replace(options, several=options.several or len(found) > 1)
    for name, meta, _, shapes, values in found:
        source = f"{path.name} (layer {name})" if len(found) > 1 else path.name
        columns = {field: column.tolist() for field, column in zip(meta["fields"], values)}
        layer = name if len(layers) > 1 else path.stem
        features = features_of(source, layer, shapely.from_wkb(shapes, on_invalid="fix"), columns, meta["crs"], options)
        if shapefile and not options.encoding and meta["encoding"] == "ISO-8859-1" and features.name_field:
            # No encoding was declared, and Latin-1 has kept the bytes as they are.
            features.labels = [
                label and label._replace(name=label.name and decode(label.name.encode("latin-1"), None, path))
                for label in features.labels
            ]
        yield features
