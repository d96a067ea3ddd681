"""The pixels and hectares of each class of a map."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from rsclass.base.errors import counted, listing
from rsclass.base.frozen import frozen
from rsclass.maps import ClassMap
from rsclass.report.classes import ListedClass, listed
from rsclass.report.result import Json, Result
from rsclass.report.tables import Row, Section, number, percent

AREA_COLUMNS = ("Id", "Class", "Pixels", "Share", "Hectares")
_MOST_QUOTED = 3


@frozen
class ClassArea:
    """`share` is of the area that has data. A map without a CRS has no `hectares`."""

    entry: ListedClass
    pixels: int
    share: float
    hectares: float | None

    def to_json(self, area_key: str = "area_ha") -> Json:
        return self.entry.to_json() | {"pixels": self.pixels, "share": self.share, area_key: self.hectares}

    def row(self) -> Row:
        figures = [number(self.pixels), percent(self.share), number(self.hectares, ",.1f")]
        return [self.entry.id_cell, self.entry.name_cell, *figures]


def class_areas(entries: Sequence[ListedClass], pixels: np.ndarray, hectares: np.ndarray | None) -> list[ClassArea]:
    """From figures that start with those of the entries."""
    sizes = (pixels if hectares is None else hectares)[: len(entries)].tolist()
    total = sum(sizes) or 1
    return [
        ClassArea(entry, pixels=count, share=size / total, hectares=None if hectares is None else size)
        for entry, count, size in zip(entries, pixels.tolist(), sizes)
    ]


def cover_sentence(subject: str, classes: Sequence[ClassArea]) -> str:
    """How much has data, and the largest classes."""
    pixels = sum(area.pixels for area in classes)
    if not pixels:
        return f"{subject} has no pixel with data."
    hectares = sum(area.hectares or 0 for area in classes)
    size = f"{hectares:,.1f} ha" if hectares else counted(pixels, "pixel")
    largest = sorted((area for area in classes if area.pixels), key=lambda area: -area.share)
    shares = listing((f"{area.entry.name} ({area.share:.1%})" for area in largest), _MOST_QUOTED)
    return f"{subject} covers {size}: {shares}."


@frozen
class MapAreas(Result):
    """It is left out of the summary and the screen where a table of clusters gives their sizes."""

    name: str
    classes: Sequence[ClassArea]
    nodata: int
    nodata_pixels: int
    is_summarised: bool = True

    @classmethod
    def of(cls, class_map: ClassMap) -> MapAreas:
        legend = class_map.legend
        pixels = class_map.pixels_by_class
        entries = listed(legend.with_unclassified(), any_unclassified=pixels[legend.unclassified_position] > 0)
        classes = class_areas(entries, pixels, class_map.hectares_by_class)
        return cls(class_map.name, classes, nodata=legend.nodata, nodata_pixels=class_map.nodata_pixels)

    def to_json(self) -> Json:
        areas = {
            "name": self.name,
            "classes": [area.to_json() for area in self.classes],
            "nodata": self.nodata,
            "nodata_pixels": self.nodata_pixels,
        }
        return {"map": areas}

    def answers(self) -> Iterator[str]:
        if self.is_summarised:
            yield cover_sentence("The map", self.classes)

    def brief(self) -> Iterator[Section]:
        return self.sections() if self.is_summarised else iter(())

    def sections(self) -> Iterator[Section]:
        text = []
        if self.nodata_pixels:
            text.append(f"Nodata: {self.nodata_pixels:,} pixels.")
        rows = [area.row() for area in self.classes]
        yield Section(key="map", title="Mapped area", text=text, columns=AREA_COLUMNS, rows=rows)
