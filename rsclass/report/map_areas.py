"""The pixels and hectares of each class of a map."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rsclass.maps import ClassMap
from rsclass.report.classes import ListedClass, listed
from rsclass.report.result import Json, Result
from rsclass.report.tables import Row, Section, number, percent


@dataclass(frozen=True)
class ClassArea:
    """`share` is of the pixels that have data. A map without a CRS has no `hectares`."""

    entry: ListedClass
    pixels: int
    share: float
    hectares: float | None

    def to_json(self) -> Json:
        return self.entry.to_json() | {"pixels": self.pixels, "share": self.share, "area_ha": self.hectares}

    def row(self) -> Row:
        figures = [number(self.pixels), percent(self.share), number(self.hectares, ",.1f")]
        return [self.entry.id_cell, self.entry.name_cell, *figures]


@dataclass(frozen=True)
class MapAreas(Result):
    name: str
    classes: Sequence[ClassArea]
    nodata: int
    nodata_pixels: int

    @classmethod
    def of(cls, class_map: ClassMap) -> MapAreas:
        legend = class_map.legend
        pixels = class_map.pixels_by_class.tolist()
        hectares = class_map.hectares_by_class
        total = max(1, sum(pixels))
        entries = listed(legend.with_unclassified(), any_unclassified=pixels[legend.unclassified_position] > 0)
        classes = [
            ClassArea(
                entry=entry,
                pixels=pixels[position],
                share=pixels[position] / total,
                hectares=None if hectares is None else float(hectares[position]),
            )
            for position, entry in enumerate(entries)
        ]
        return cls(class_map.name, classes, nodata=legend.nodata, nodata_pixels=class_map.nodata_pixels)

    def to_json(self) -> Json:
        areas = {
            "name": self.name,
            "classes": [area.to_json() for area in self.classes],
            "nodata": self.nodata,
            "nodata_pixels": self.nodata_pixels,
        }
        return {"map": areas}

    def sections(self) -> Iterator[Section]:
        text = []
        if self.nodata_pixels:
            text.append(f"Nodata: {self.nodata_pixels:,} pixels.")
        yield Section(
            key="map",
            title="Mapped area",
            text=text,
            columns=["Id", "Class", "Pixels", "Share", "Hectares"],
            rows=[area.row() for area in self.classes],
        )
