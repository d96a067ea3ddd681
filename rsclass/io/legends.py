"""The class names and colours that a raster declares: rsclass's own tag, ENVI's header, GDAL's tables."""

import json
from dataclasses import dataclass, field
from typing import Any

import rasterio
import rasterio.shutil

from rsclass.base.errors import InputError, require
from rsclass.base.legend import Legend, parse_color
from rsclass.io.files import decode
from rsclass.io.geotiff import DOMAIN, LEGEND_TAG, MAP_FORMAT
from rsclass.io.markup import parse_xml
from rsclass.io.raster import open_dataset, shown_name


@dataclass(frozen=True)
class Declared:
    """`own` is the whole legend of a map that rsclass made, and `private` its other metadata."""

    names: dict[int, str] = field(default_factory=dict)
    colors: dict[int, str] = field(default_factory=dict)
    own: Legend | None = None
    private: dict[str, str] = field(default_factory=dict)


def legend_from_tag(tag: str | None, source: str) -> Legend | None:
    if tag is None:
        return None
    try:
        data = json.loads(tag)
        version = data["format_version"]
        legend = Legend.from_json(data) if version <= MAP_FORMAT else None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"The legend inside {source} is damaged. Make the map again.") from error
    require(legend is not None, f"{source} is a map of format {version}, from a later rsclass. Upgrade rsclass.")
    return legend


def _names(dataset: Any, encoding: str | None) -> dict[int, str]:
    """rasterio has no call for category names or attribute tables, but a VRT copy spells them out."""
    source = shown_name(dataset.name)
    with rasterio.MemoryFile(ext="vrt") as copy:
        rasterio.shutil.copy(dataset, copy.name, driver="VRT")
        text = copy.read()
    names: dict[int, str] = {}
    for tag in (b"CategoryNames", b"GDALRasterAttributeTable"):
        start, end = text.find(b"<" + tag), text.find(b"</" + tag + b">")
        if names or end < 0:
            continue
        part = parse_xml(decode(text[start : end + len(tag) + 3], encoding, source), source)
        names = {value: item.text or "" for value, item in enumerate(part.findall("Category"))}
        columns = [
            ((f.findtext("Name") or "").lower(), f.findtext("Usage"), f.findtext("Type"))
            for f in part.findall("FieldDefn")
        ]
        value_at = next((i for i, (name, usage, _) in enumerate(columns) if usage == "5" or name == "value"), None)
        name_at = next(
            (i for i, (name, usage, kind) in enumerate(columns) if usage == "2" or (kind == "2" and "class" in name)),
            None,
        )
        if name_at is not None:
            for n, row in enumerate(part.findall("Row")):
                names[n if value_at is None else int(float(row[value_at].text or 0))] = row[name_at].text or ""
        names = {value: name.strip() for value, name in names.items() if name.strip()}
    return names


def read_declared(path: str, encoding: str | None = None) -> Declared:
    with open_dataset(path) as dataset:
        tag = dataset.get_tag_item(LEGEND_TAG)
        if own := legend_from_tag(tag, shown_name(path)):
            return Declared(own=own, private=dataset.tags() | dataset.tags(ns=DOMAIN))
        palette = dataset.colormap(1) if dataset.colorinterp[0].name == "palette" else {}
        return Declared(
            _names(dataset, encoding), {value: parse_color(color) or "" for value, color in palette.items()}
        )
