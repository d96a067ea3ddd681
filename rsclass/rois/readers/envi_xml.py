"""ENVI 5 ROI files."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from rsclass.base.colors import parse_color
from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen
from rsclass.io.files import read_bytes
from rsclass.io.markup import parse_xml
from rsclass.rois.features import FeatureClass, Features, ImageSize, geometry_array, parse_crs
from rsclass.rois.options import RoiOptions

_EXPORT = "In ENVI's ROI Tool, use File > Export > Export to Shapefile."
_LARGEST_NUMBER = 1e12


def _refuse_others(element: Element, known: set[str], where: str) -> None:
    for child in element:
        require(child.tag in known, f"{where} has a {child.tag}, which rsclass does not read. {_EXPORT}")


@frozen
class _Region:
    """Reads the parts of one ROI."""

    source: str
    feature_class: FeatureClass

    @property
    def title(self) -> str:
        return f"ROI '{self.feature_class.name}' in {self.source}"

    def read(self, region: Element) -> Iterator[Features]:
        _refuse_others(region, {"GeometryDef", "PixelDef"}, self.title)
        if not len(region):
            yield Features(self.source, geometry_array([None]), [self.feature_class])
        for definition in region:
            yield self._polygons(definition) if definition.tag == "GeometryDef" else self._pixels(definition)

    def _numbers(self, text: str | None) -> np.ndarray:
        try:
            numbers = np.array((text or "").replace(",", " ").split(), float)
        except ValueError as error:
            raise self._damaged() from error
        if not (len(numbers) and (abs(numbers) < _LARGEST_NUMBER).all()):
            raise self._damaged()
        return numbers

    def _pairs(self, text: str | None, least: int = 1) -> np.ndarray:
        numbers = self._numbers(text)
        if len(numbers) % 2 or len(numbers) < 2 * least:
            raise self._damaged()
        return numbers.reshape(-1, 2)

    def _damaged(self) -> InputError:
        return InputError(f"The coordinates of {self.title} are damaged. Save the ROIs again.")

    def _polygon(self, polygon: Element) -> shapely.Polygon:
        _refuse_others(polygon, {"Exterior"}, self.title)
        ring = self._pairs(polygon.findtext("Exterior/LinearRing/Coordinates"), least=3)
        return shapely.Polygon([*ring, ring[0]])

    def _polygons(self, definition: Element) -> Features:
        _refuse_others(definition, {"CoordSysStr", "Polygon"}, self.title)
        shapes = geometry_array([self._polygon(polygon) for polygon in definition.iter("Polygon")])
        system = (definition.findtext("CoordSysStr") or "none").strip()
        crs = None if system.lower() == "none" else parse_crs(system, self.title)
        classes = [self.feature_class] * len(shapes)
        return Features(self.source, shapes, classes, crs=crs, rule="envi 5", in_pixels=crs is None)

    def _pixels(self, definition: Element) -> Features:
        reference = definition.findtext("SpatialRef") or ""
        settings = dict(re.findall(r"\b(tiePoint|pixelSize|dims|rotation)=(\S+)", reference))
        system = re.search(r"coordSys=\{([^}]*\[[^}]*)\}", reference)
        centres = self._pairs(definition.findtext("Coordinates")) + 0.5
        if system and "tiePoint" in settings:
            return replace(self._points(self._on_the_map(centres, settings)), crs=parse_crs(system[1], self.title))
        width, height = self._pairs(settings.get("dims"))[0]
        return replace(self._points(centres), in_pixels=True, image_size=ImageSize(int(width), int(height)))

    def _points(self, xy: np.ndarray) -> Features:
        return Features(self.source, geometry_array([shapely.multipoints(xy)]), [self.feature_class], rule="pixels")

    def _on_the_map(self, centres: np.ndarray, settings: dict[str, str]) -> np.ndarray:
        tie_pixel, tie_place, *_ = self._pairs(settings["tiePoint"], least=2)
        pixel_size = self._pairs(settings.get("pixelSize"))[0]
        rotation = self._numbers(settings.get("rotation", "0"))[0]
        require(
            math.isclose(rotation, 0, abs_tol=1e-9),
            f"{self.title} lists the pixels of a rotated image, which rsclass does not read. {_EXPORT}",
        )
        return tie_place + (centres - tie_pixel) * pixel_size * [1, -1]


def read_envi_xml(path: Path, options: RoiOptions) -> Iterator[Features]:
    root = parse_xml(read_bytes(path), path)
    require(
        root.tag == "RegionsOfInterest", f"{path} is XML, but not an ENVI ROI file: it starts with <{root.tag[:40]}>."
    )
    _refuse_others(root, {"Region"}, path.name)
    for number, region in enumerate(root, 1):
        name = region.get("name", "").strip() or f"ROI {number}"
        feature_class = FeatureClass(None, name, parse_color(region.get("color")))
        yield from _Region(path.name, feature_class).read(region)
