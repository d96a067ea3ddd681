"""Maps as panels of a figure, with one legend between them. Importing this imports matplotlib."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.colors import are_alike, complete_colors, paint
from rsclass.base.frozen import frozen
from rsclass.base.legend import UNCLASSIFIED, UNCLASSIFIED_COLOR, LandClass, Legend, name_key
from rsclass.plots.legends import Entry, entries_of
from rsclass.plots.maps import Panel

if TYPE_CHECKING:
    from rsclass.maps.base import ClassMap


@frozen(eq=False)
class Drawing:
    panels: list[Panel]
    entries: list[Entry]
    legend_title: str = ""


@frozen(eq=False)
class _Key:
    """One legend for some maps, ending with Unclassified. `places` has, for each map, the entry of each class."""

    entries: list[Entry]
    places: list[list[int]]

    @classmethod
    def of_one(cls, legend: Legend) -> _Key:
        return cls(entries_of(legend.with_unclassified()), [list(range(len(legend) + 1))])

    @classmethod
    def by_name(cls, legends: Sequence[Legend]) -> _Key:
        """A class has its colour in the first map that holds it, unless another map's class has taken that."""
        firsts: dict[str, LandClass] = {}
        colors: list[str | None] = []
        for legend in legends:
            taken = [color for color in colors if color]
            for entry in legend:
                key = name_key(entry.name)
                if key not in firsts and key != name_key(UNCLASSIFIED):
                    firsts[key] = entry
                    colors.append(None if any(are_alike(entry.color, other) for other in taken) else entry.color)
        keys = [*firsts, name_key(UNCLASSIFIED)]
        completed = complete_colors(keys, [*colors, UNCLASSIFIED_COLOR])
        names = [*(entry.name for entry in firsts.values()), UNCLASSIFIED]
        places = [[keys.index(name_key(entry.name)) for entry in legend.with_unclassified()] for legend in legends]
        return cls(list(map(Entry, names, completed)), places)


def _as_assessed(legend: Legend) -> Legend:
    """Where clusters were named from ROIs, those that stayed unnamed count as Unclassified."""
    if all(entry.parent is None for entry in legend):
        return legend
    classes = (replace(entry, name=UNCLASSIFIED) if entry.parent is None else entry for entry in legend)
    return replace(legend, classes=tuple(classes))


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def _with_areas(key: _Key, maps: Sequence[ClassMap]) -> list[Entry]:
    """In hectares, or in pixels unless every map has a CRS."""
    in_hectares = all(one.grid.crs for one in maps)
    sizes = [one.hectares_by_class if in_hectares else one.pixels_by_class for one in maps]
    totals = np.array([np.bincount(places, own, len(key.entries)) for places, own in zip(key.places, sizes)])
    unit = "ha" if in_hectares else "pixels"
    return [
        entry._replace(label=f"{entry.label}: {' / '.join(map(_amount, by_map))} {unit}")
        for entry, by_map in zip(key.entries, totals.T)
    ]


def draw_maps(
    maps: Sequence[ClassMap], headings: Sequence[str], *, side: int, areas: bool = False, as_assessed: bool = False
) -> Drawing:
    """Thumbnails of at most `side` pixels. The classes of several maps are matched by name."""
    legends = [_as_assessed(one.legend) if as_assessed else one.legend for one in maps]
    key = _Key.of_one(legends[0]) if len(maps) == 1 and not as_assessed else _Key.by_name(legends)
    unclassified = len(key.entries) - 1
    shows_unclassified = False
    panels = []
    for class_map, heading, places in zip(maps, headings, key.places):
        step = class_map.grid.step_for(side)
        positions = class_map.legend.positions(class_map.to_numpy(step))
        is_unclassified = np.array([*places, -1]) == unclassified
        shows_unclassified |= bool(is_unclassified[positions].any())
        shows_unclassified |= areas and bool(class_map.counts[is_unclassified].any())
        colors = paint(positions, [key.entries[place].color for place in places])
        panels.append(Panel(colors, step, class_map.grid, heading))
    entries = _with_areas(key, maps) if areas else key.entries
    legend_title = "Areas in " + " / ".join(headings) if areas and len(maps) > 1 else ""
    return Drawing(panels, entries if shows_unclassified else entries[:unclassified], legend_title)
