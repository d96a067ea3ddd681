"""Buffer strata: the pixels that lie near a class, as classes of their own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import require, unknown
from rsclass.base.legend import LandClass, Legend, name_key
from rsclass.base.sources import ClassChoice, as_list
from rsclass.base.transitions import buffer_name
from rsclass.base.window import View
from rsclass.maps.base import ClassMap
from rsclass.maps.derived import DerivedMap
from rsclass.maps.majority import window_sums


def _chosen(class_map: ClassMap, choice: ClassChoice) -> list[LandClass]:
    """The classes with these names or ids."""
    legend = class_map.legend
    words = as_list(choice)
    found = []
    for word in map(str, words):
        named = [entry for entry in legend if name_key(entry.name) == name_key(word)]
        meant = named or [entry for entry in legend if str(entry.id) == word.strip()]
        if not meant:
            raise unknown("class", word, legend.names, class_map.name)
        found += meant
    return list(dict.fromkeys(found))


def _buffer_classes(legend: Legend, inside: Sequence[LandClass]) -> list[LandClass]:
    ids = count(max(0, *legend.ids) + 1)
    return [LandClass(next(ids), buffer_name(entry.name), parent=entry.parent) for entry in inside]


class BufferedMap(DerivedMap):
    """Pixels within `width` rows and columns of a class of `around` move to their own class's buffer class.

    Those of the classes `inside` do, or by default those of all others.
    """

    def __init__(self, source: ClassMap, around: ClassChoice, inside: ClassChoice | None, width: int) -> None:
        old = source.legend
        centres = _chosen(source, around)
        others = [entry for entry in old if entry not in centres]
        split = others if inside is None else _chosen(source, inside)
        require(centres and split, f"A buffer needs a class of {source.name} to lie around, and another to lie in.")
        require(set(split) <= set(others), "`buffer_in=` names a class of `buffer=`. Leave it out of one.")
        require(
            not any(buffer_name(name) in old.names for name in old.names),
            f"{source.name} has a buffer already. Start from the map without one.",
        )
        require(
            len(old) + len(split) <= limits.CLASSES,
            f"With its buffers, {source.name} would pass the limit of {limits.CLASSES} classes. "
            "Merge classes with `recode()`, or choose some with `buffer_in=`.",
        )
        buffers = _buffer_classes(old, split)
        legend = Legend.of([*old, *buffers], old.named, source.name)
        settings = {"buffer": [entry.name for entry in centres], "buffer_width": width}
        super().__init__(source, replace(source.provenance.after_filter(settings), legend=legend, model=None), width)

        near_ids = {entry.id: buffer.id for entry, buffer in zip(split, buffers)}
        unmapped = [legend.unclassified, legend.nodata]
        self._is_centre = np.isin(old.codes, [entry.id for entry in centres])
        self._far_codes = np.array([*old.ids, *unmapped], legend.code_dtype)
        self._near_codes = np.array([*(near_ids.get(id, id) for id in old.ids), *unmapped], legend.code_dtype)

    def _read(self, view: View) -> np.ndarray:
        old = self.source.legend
        outer = view.window.grown(self.margin)
        around = self.source.read(outer)
        is_near = window_sums(old.looked_up(around, self._is_centre), 2 * self.margin + 1)  # a sum of booleans is "or"
        own = view.thin(around[view.window.slices_in(outer)])
        return np.where(view.thin(is_near), old.looked_up(own, self._near_codes), old.looked_up(own, self._far_codes))
