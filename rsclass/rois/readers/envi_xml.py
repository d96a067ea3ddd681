"""ENVI 5 ROI files."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from rsclass.base.errors import InputError, require
from rsclass.base.legend import parse_color
from rsclass.io.files import read_bytes
from rsclass.io.markup import parse_xml
from rsclass.rois.features import FeatureClass, Features, RoiOptions, as_objects, parse_crs

_EXPORT = "In ENVI's ROI Tool, use File > Export > Export to Shapefile."


def _numbers(text: str | None, where: str, least: int) -> np.ndarray:
    try:
        values = np.array((text or "").replace(",", " ").split(), float).reshape(-1, 2)
    except ValueError:
        values = np.empty((0, 2))
    require(
        len(values) >= least and (abs(values) < 1e12).all(),
        f"The coordinates of {where} are damaged. Save the ROIs again.",
    )
    return values


def _refuse_others(element: Element, known: set[str], where: str) -> None:
    for child in element:
        require(child.tag in known, f"{where} has a {child.tag}, which rsclass does not read. {_EXPORT}")


def _polygons(definition: Element, label: FeatureClass, source: str, where: str) -> Features:
    _refuse_others(definition, {"CoordSysStr", "Polygon"}, where)
    shapes = []
    for polygon in definition.iter("Polygon"):
        _refuse_others(polygon, {"Exterior"}, where)
        ring = _numbers(polygon.findtext("Exterior/LinearRing/Coordinates"), where, 3)
        shapes.append(shapely.Polygon([*ring, ring[0]]))
    system = (definition.findtext("CoordSysStr") or "none").strip()
    crs = None if system.lower() == "none" else parse_crs(system, where)
    return Features(source, as_objects(shapes), [label] * len(shapes), crs, "envi 5", in_pixels=crs is None)


def _pixels(definition: Element, label: FeatureClass, source: str, where: str) -> Features:
    reference = definition.findtext("SpatialRef") or ""
    settings = dict(re.findall(r"\b(tiePoint|pixelSize|dims|rotation)=(\S+)", reference))
    centres = _numbers(definition.findtext("Coordinates"), where, 1) + 0.5
    system = re.search(r"coordSys=\{([^}]*\[[^}]*)\}", reference)
    if not (system and "tiePoint" in settings):
        width, height = _numbers(settings.get("dims"), where, 1)[0].astype(int).tolist()
        return Features(
            source, as_objects([shapely.multipoints(centres)]), [label], None, "pixels", True, (width, height)
        )
    tie, size = _numbers(settings["tiePoint"], where, 2), _numbers(settings.get("pixelSize"), where, 1)[0]
    turn = _numbers(settings.get("rotation", "0") + " 0", where, 1)[0, 0]
    require(
        math.isclose(turn, 0, abs_tol=1e-9),
        f"{where} lists the pixels of a rotated image, which rsclass does not read. {_EXPORT}",
    )
    points = shapely.multipoints(tie[1] + (centres - tie[0]) * size * [1, -1])
    return Features(source, as_objects([points]), [label], parse_crs(system[1], where), "pixels")


def read_envi_xml(path: Path, options: RoiOptions) -> Iterator[Features]:
    root = parse_xml(read_bytes(path), path)
    if root.tag != "RegionsOfInterest":
        raise InputError(f"{path} is XML, but not an ENVI ROI file: it starts with <{root.tag[:40]}>.")
    _refuse_others(root, {"Region"}, path.name)
    for n, region in enumerate(root, 1):
        label = FeatureClass(None, region.get("name", "").strip() or f"ROI {n}", parse_color(region.get("color")))
        where = f"ROI '{label.name}' in {path.name}"
        _refuse_others(region, {"GeometryDef", "PixelDef"}, where)
        parts = [(_polygons if d.tag == "GeometryDef" else _pixels)(d, label, path.name, where) for d in region]
        yield from parts or [Features(path.name, as_objects([None]), [label])]
