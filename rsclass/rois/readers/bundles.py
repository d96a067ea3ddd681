"""ROIs inside an archive: zipped shapefiles, and the .scp file of QGIS's Semi-Automatic Classification Plugin."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rsclass.base.errors import require
from rsclass.io.archive import unpack
from rsclass.io.files import read_bytes
from rsclass.io.markup import parse_xml
from rsclass.rois.features import FeatureClass, Features, RoiOptions
from rsclass.rois.readers.vector import read_vector


def _macroclasses(path: str) -> dict[int, FeatureClass]:
    """The names and colours that SCP shows; the layer itself has them prefixed or missing."""
    listed = parse_xml(read_bytes(path), Path(path).name).get("MCID_LIST", "")
    entries = re.findall(r"\['?(-?\d{1,9})'?, (['\"])(.*?)\2, '(#[0-9a-fA-F]{6})'\]", listed)
    return {int(id): FeatureClass(int(id), name or None, color.lower()) for id, _, name, color in entries}


def read_bundle(path: Path, options: RoiOptions) -> Iterator[Features]:
    files, keeper = unpack(path)
    with keeper.folder:
        layers = [file for name, file in files.items() if name.lower().endswith((".shp", ".gpkg", ".geojson", ".kml"))]
        require(layers, f"{path} holds no shapefile, GeoPackage, GeoJSON or KML file.")
        known = next((_macroclasses(file) for name, file in files.items() if name.endswith(".slf")), {})
        for layer in layers:
            for features in read_vector(Path(layer), replace(options, several=options.several or len(layers) > 1)):
                if (features.name_field or "").upper().startswith("MC_"):
                    features.labels = [label and known.get(label.id or 0, label) for label in features.labels]
                yield replace(features, source=path.name if len(layers) == 1 else features.source)
