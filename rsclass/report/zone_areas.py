"""The hectares of each class, in a whole map or in each of its zones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from rsclass.base.errors import counted, listing
from rsclass.base.frozen import frozen
from rsclass.base.legend import Legend
from rsclass.io.csv_out import as_csv
from rsclass.maps.zonal import ZoneCounts
from rsclass.report.classes import ListedClass, listed
from rsclass.report.document import Report
from rsclass.report.map_areas import AREA_COLUMNS, ClassArea, class_areas, cover_sentence
from rsclass.report.result import Json, Result
from rsclass.report.tables import Row, Section, number, words

_MOST_NAMED = 6
_MOST_CLASSES_ACROSS = 8
_COUNTED_NOT_ESTIMATED = (
    "These areas count the map's pixels, and so include its errors. For areas with an interval, use `sample()` and "
    "then `assess()`."
)


@frozen(eq=False, kw_only=True)
class ZoneAreas(Result):
    """`zones` is None for the whole map. `off_map` is the share of each zone that lies beyond it."""

    legend: Legend
    counts: ZoneCounts
    zones: Sequence[str] | None = None
    off_map: Sequence[float] = (0.0,)

    @cached_property
    def _entries(self) -> list[ListedClass]:
        any_unclassified = bool(self.counts.pixels[:, self.legend.unclassified_position].any())
        return listed(self.legend.with_unclassified(), any_unclassified=any_unclassified)

    @property
    def _names(self) -> Sequence[str | None]:
        return self.zones or [None]

    @property
    def _nodata_pixels(self) -> np.ndarray:
        return self.counts.pixels[:, self.legend.nodata_position]

    def _classes_in(self, zones: int | slice) -> list[ClassArea]:
        pixels = np.atleast_2d(self.counts.pixels[zones]).sum(axis=0)
        hectares = None if self.counts.hectares is None else np.atleast_2d(self.counts.hectares[zones]).sum(axis=0)
        return class_areas(self._entries, pixels, hectares)

    def to_json(self) -> Json:
        zones = [
            {
                "zone": name,
                "classes": [area.to_json(area_key="hectares") for area in self._classes_in(zone)],
                "nodata_pixels": self._nodata_pixels[zone],
                "share_off_map": self.off_map[zone],
            }
            for zone, name in enumerate(self._names)
        ]
        return {"areas": zones}

    def records(self) -> Iterator[list[object]]:
        """A header, and then a row for each zone and class."""
        yield ["zone", "id", "class", "pixels", "hectares", "share"]
        for zone, name in enumerate(self._names):
            for area in self._classes_in(zone):
                yield [name, area.entry.id, area.entry.name, area.pixels, area.hectares, area.share]

    def answers(self) -> Iterator[str]:
        subject = "The map"
        if self.zones:
            subject = "The zone" if len(self.zones) == 1 else f"The sum of the {len(self.zones):,} zones"
        yield cover_sentence(subject, self._classes_in(slice(None)))

    def _zone_sentence(self, what: str, chosen: np.ndarray) -> Iterator[str]:
        names = list(compress(self._names, chosen))
        if names:
            yield f"{what} ({counted(len(names), 'zone')}): {listing(names, _MOST_NAMED)}."

    def weaknesses(self) -> Iterator[str]:
        if self.counts.hectares is None:
            yield "The map has no CRS, so there are pixels but no hectares."
        if self.counts.overlap:
            yield "Some zones overlap. Each counts the pixels that they share, so their sum counts those again."
        if self.zones:
            off_map = np.array(self.off_map)
            is_empty = ~self.counts.pixels.any(axis=1)
            yield from self._zone_sentence("Wholly off the map, so 0", (off_map == 1) & is_empty)
            yield from self._zone_sentence("Partly off the map, so counted in part", (off_map > 0) & ~is_empty)
            yield from self._zone_sentence("Too small to hold a pixel's centre, so 0", (off_map < 1) & is_empty)
            yield from self._zone_sentence("With nodata, which is in no class", self._nodata_pixels > 0)
        yield _COUNTED_NOT_ESTIMATED

    def _whole_map(self) -> Section:
        (nodata,) = self._nodata_pixels
        return Section(
            key="areas",
            title="Area by class",
            text=[f"Nodata: {counted(nodata, 'pixel')}."] if nodata else [],
            columns=AREA_COLUMNS,
            rows=[area.row() for area in self._classes_in(0)],
        )

    def _zones_by_classes(self, zones: Sequence[str]) -> Section:
        in_hectares = self.counts.hectares is not None
        values = self.counts.pixels if self.counts.hectares is None else self.counts.hectares
        form = ",.1f" if in_hectares else ","
        headings = [*(entry.name for entry in self._entries), "Total"]
        mapped = values[:, : len(self._entries)]
        columns = [mapped, mapped.sum(axis=1)]
        if self._nodata_pixels.any():
            headings.append("Nodata")
            columns.append(values[:, self.legend.nodata_position])
        rows = [
            [words(name), *(number(value, form) for value in figures)]
            for name, figures in zip(zones, np.column_stack(columns).tolist())
        ]
        title = f"{'Hectares' if in_hectares else 'Pixels'} by zone and class"
        return Section(key="areas", title=title, columns=["Zone", *headings], rows=rows)

    def _classes_under_zones(self, zones: Sequence[str]) -> Section:
        rows: list[Row] = []
        for zone, name in enumerate(zones):
            rows += ([words(name), *area.row()] for area in self._classes_in(zone) if area.pixels)
        return Section(key="areas", title="Area by zone and class", columns=["Zone", *AREA_COLUMNS], rows=rows)

    def sections(self) -> Iterator[Section]:
        if self.zones is None:
            yield self._whole_map()
        elif len(self._entries) <= _MOST_CLASSES_ACROSS:
            yield self._zones_by_classes(self.zones)
        else:
            yield self._classes_under_zones(self.zones)


@frozen(eq=False, repr=False, kw_only=True)
class AreaReport(Report):
    """A `Report` whose CSV form is one plain table.

    Examples
    --------
    >>> rsclass.areas("training_rois/olinda_training_mask.tif").write("areas.csv")
    """

    areas: ZoneAreas

    def to_csv(self) -> str:
        """A header, and a row for each zone and class, as a pivot table or pandas takes them."""
        return as_csv(self.areas.records())
