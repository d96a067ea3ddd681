"""The class names and colours that a raster declares: rsclass's own tag, ENVI's header, GDAL's tables."""

from collections.abc import Mapping
from dataclasses import field
from enum import IntEnum
from pathlib import Path
from xml.etree import ElementTree

import rasterio
import rasterio.shutil
from rasterio.enums import ColorInterp
from rasterio.io import DatasetReader

from rsclass.base.colors import parse_color, rgb
from rsclass.base.frozen import frozen
from rsclass.base.legend import Legend
from rsclass.io.files import decode, is_remote
from rsclass.io.map_tags import DOMAIN, LEGEND_TAG, legend_from_tag
from rsclass.io.markup import add, parse_xml
from rsclass.io.raster import open_dataset, shown_name
from rsclass.io.value_table import read_value_names, value_table_of


@frozen
class Declared:
    """`own` is the whole legend of a map that rsclass made, and `tags` its other metadata."""

    names: dict[int, str] = field(default_factory=dict)
    colors: dict[int, str] = field(default_factory=dict)
    own: Legend | None = None
    tags: Mapping[str, str] = field(default_factory=dict)


class _Kind(IntEnum):
    """GDAL's codes for the type of an attribute table's column."""

    INTEGER = 0
    TEXT = 2


class _Usage(IntEnum):
    NAME = 2
    VALUE = 5
    RED = 6
    GREEN = 7
    BLUE = 8


@frozen
class _Column:
    name: str
    kind: int
    usage: int

    @classmethod
    def parse(cls, definition: ElementTree.Element) -> "_Column":
        name = definition.findtext("Name") or ""
        return cls(name, int(definition.findtext("Type") or -1), int(definition.findtext("Usage") or -1))

    @property
    def holds_values(self) -> bool:
        return self.usage == _Usage.VALUE or self.name.lower() == "value"

    @property
    def holds_names(self) -> bool:
        return self.usage == _Usage.NAME or (self.kind == _Kind.TEXT and "class" in self.name.lower())


_WRITTEN_COLUMNS = (
    _Column("Value", _Kind.INTEGER, _Usage.VALUE),
    _Column("Class_Name", _Kind.TEXT, _Usage.NAME),
    _Column("Red", _Kind.INTEGER, _Usage.RED),
    _Column("Green", _Kind.INTEGER, _Usage.GREEN),
    _Column("Blue", _Kind.INTEGER, _Usage.BLUE),
)


def _as_vrt(dataset: DatasetReader) -> bytes:
    """rasterio has no call for category names or attribute tables, but a VRT copy spells them out."""
    with rasterio.MemoryFile(ext="vrt") as copy:
        rasterio.shutil.copy(dataset, copy.name, driver="VRT")
        return bytes(copy.read())


def _element(vrt: bytes, tag: str, encoding: str | None, source: str) -> ElementTree.Element:
    """Only this element is decoded, as the rest, such as paths, may be in another encoding. It may be empty."""
    closing = f"</{tag}>".encode()
    end = vrt.find(closing)
    if end < 0:
        return ElementTree.Element(tag)
    start = vrt.find(f"<{tag}".encode())
    return parse_xml(decode(vrt[start : end + len(closing)], encoding, source), source)


def _category_names(categories: ElementTree.Element) -> dict[int, str]:
    return {value: item.text or "" for value, item in enumerate(categories.findall("Category"))}


def _table_names(table: ElementTree.Element) -> dict[int, str]:
    columns = [_Column.parse(definition) for definition in table.findall("FieldDefn")]
    values_at = next((position for position, column in enumerate(columns) if column.holds_values), None)
    names_at = next((position for position, column in enumerate(columns) if column.holds_names), None)
    if names_at is None:
        return {}
    names = {}
    for number, row in enumerate(table.findall("Row")):
        value = number if values_at is None else int(float(row[values_at].text or 0))
        names[value] = row[names_at].text or ""
    return names


def _filled(names: dict[int, str]) -> dict[int, str]:
    return {value: name.strip() for value, name in names.items() if name.strip()}


def class_names(dataset: DatasetReader, encoding: str | None) -> dict[int, str]:
    """The names that GDAL knows: its category names, or else those of its attribute table."""
    source = shown_name(dataset.name)
    vrt = _as_vrt(dataset)
    categories = _filled(_category_names(_element(vrt, "CategoryNames", encoding, source)))
    return categories or _filled(_table_names(_element(vrt, "GDALRasterAttributeTable", encoding, source)))


def read_declared(path: str, encoding: str | None = None) -> Declared:
    with open_dataset(path) as dataset:
        own = legend_from_tag(dataset.get_tag_item(LEGEND_TAG), shown_name(path))
        if own:
            return Declared(own=own, tags=dataset.tags() | dataset.tags(ns=DOMAIN))
        palette = dataset.colormap(1) if dataset.colorinterp[0] == ColorInterp.palette else {}
        colors = {value: parse_color(color) or "" for value, color in palette.items()}
        names = class_names(dataset, encoding)
    table = None if names or is_remote(path) else value_table_of(path)
    return Declared(_filled(read_value_names(table, encoding)) if table else names, colors)


def write_class_names(path: Path, legend: Legend) -> None:
    """Put category names and an attribute table, which QGIS and ArcGIS read, in a raster's .aux.xml file.

    They join what GDAL has put there, such as a CRS that GeoTIFF's own keys cannot express.
    """
    sidecar = Path(f"{path}.aux.xml")
    root = ElementTree.parse(sidecar).getroot() if sidecar.exists() else ElementTree.Element("PAMDataset")
    band = root.find("PAMRasterBand")
    if band is None:
        band = add(root, "PAMRasterBand", band="1")
    entries = sorted(legend.with_unclassified(), key=lambda entry: entry.id)
    if legend.fits_palette:
        names = {entry.id: entry.name for entry in entries}
        categories = add(band, "CategoryNames")
        for value in range(max(names) + 1):
            add(categories, "Category", names.get(value))
    table = add(band, "GDALRasterAttributeTable", tableType="thematic")
    for position, column in enumerate(_WRITTEN_COLUMNS):
        definition = add(table, "FieldDefn", index=str(position))
        add(definition, "Name", column.name)
        add(definition, "Type", int(column.kind))
        add(definition, "Usage", int(column.usage))
    for position, entry in enumerate(entries):
        row = add(table, "Row", index=str(position))
        for cell in (entry.id, entry.name, *rgb(entry.color)):
            add(row, "F", cell)
    sidecar.write_bytes(ElementTree.tostring(root, "utf-8"))
