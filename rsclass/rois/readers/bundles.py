"""ROIs inside an archive: zipped shapefiles, and the .scp file of QGIS's Semi-Automatic Classification Plugin."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rsclass.base.errors import require
from rsclass.io.archive import unpack
from rsclass.io.files import read_bytes
from rsclass.io.markup import parse_xml
from rsclass.rois.features import FeatureClass, Features
from rsclass.rois.options import RoiOptions
from rsclass.rois.readers.layers import Offered, read_layers
from rsclass.rois.readers.vector import offered_layers

_VECTOR_SUFFIXES = (".shp", ".gpkg", ".geojson", ".kml")
_MACROCLASS = re.compile(
    r"\['?(?P<id>-?\d{1,9})'?, (?P<quote>['\"])(?P<name>.*?)(?P=quote), '(?P<color>#[0-9a-fA-F]{6})'\]"
)


def _macroclasses(files: dict[str, str]) -> dict[int, FeatureClass]:
    """The names and colours that SCP shows, from its signature file. The shapes have them prefixed or missing."""
    name = next((name for name in files if name.endswith(".slf")), None)
    if name is None:
        return {}
    listed = parse_xml(read_bytes(files[name]), name).get("MCID_LIST", "")
    return {
        int(found["id"]): FeatureClass(int(found["id"]), found["name"] or None, found["color"].lower())
        for found in _MACROCLASS.finditer(listed)
    }


def _with_macroclasses(features: Features, macroclasses: dict[int, FeatureClass]) -> Features:
    if not (features.name_field or "").upper().startswith("MC_"):
        return features
    classes = [entry and macroclasses.get(entry.id or 0, entry) for entry in features.classes]
    return replace(features, classes=classes)


def _layers_of(member: Path, options: RoiOptions) -> list[Offered]:
    """A member's vector layers. A sole one goes by the member's name."""
    layers = offered_layers(member, options)
    return [replace(layers[0], name=member.stem)] if len(layers) == 1 else layers


def read_bundle(path: Path, options: RoiOptions) -> Iterator[Features]:
    files, keeper = unpack(path)
    with contextlib.closing(keeper):
        members = [Path(file) for name, file in files.items() if name.lower().endswith(_VECTOR_SUFFIXES)]
        require(members, f"{path} holds no shapefile, GeoPackage, GeoJSON or KML file.")
        macroclasses = _macroclasses(files)
        layers = [layer for member in members for layer in _layers_of(member, options)]
        member_names = [name for name, file in files.items() if Path(file) in members]
        if len({layer.name for layer in layers}) < len(layers) == len(member_names):  # namesakes in several folders
            layers = [replace(layer, name=str(Path(name).with_suffix(""))) for layer, name in zip(layers, member_names)]
        for features in read_layers(path, layers, options, own_name=members[0].stem):
            yield _with_macroclasses(features, macroclasses)
