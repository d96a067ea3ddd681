"""The classes that two maps share, and a legend of the transitions between them."""

from __future__ import annotations

import colorsys
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from rsclass.accuracy.matching import RULES, Key, class_ids, has_cluster_names
from rsclass.base.colors import complete_colors, parse_color, rgb
from rsclass.base.errors import listing, require
from rsclass.base.frozen import frozen
from rsclass.base.legend import LandClass, Legend, name_key
from rsclass.base.spelling import one_edit_apart
from rsclass.base.transitions import DateClasses, buffer_name, stable_name, transition_name
from rsclass.maps.base import ClassMap

_BY_ID = "`match='id'` if their ids agree"
_LARGEST_ID = 999
_STABLE_WHITENESS = 0.7
_DARKEST = 0.25
_LIGHTEST = 0.6
_LEAST_SATURATION = 0.7


class Transition(NamedTuple):
    """Two positions among the shared classes."""

    before: int
    after: int


@frozen(eq=False, kw_only=True)
class SharedClasses:
    """The union of two maps' classes. Unclassified follows them, and then nodata.

    `of_before` and `of_after` give the position here of each of a map's codes.
    """

    dates: DateClasses
    of_before: np.ndarray
    of_after: np.ndarray
    notes: list[str]

    @property
    def classes(self) -> Sequence[LandClass]:
        return self.dates.classes

    def __len__(self) -> int:
        return len(self.classes)

    def possible(self) -> set[Transition]:
        """Each class of the earlier map staying, or turning into any of the later one."""
        befores = [position for position in self.of_before.tolist() if position < len(self)]
        afters = [position for position in self.of_after.tolist() if position < len(self)]
        return {Transition(before, after) for before in befores for after in (before, *afters)}

    def id_of(self, transition: Transition) -> int:
        return self.dates.transition_id(self.classes[transition.before], self.classes[transition.after])

    def legend_of(self, transitions: Collection[Transition]) -> Legend:
        return Legend.of(self._entry(transition) for transition in transitions)

    def _entry(self, transition: Transition) -> LandClass:
        before = self.classes[transition.before]
        after = self.classes[transition.after]
        if before is after:
            return LandClass(self.id_of(transition), stable_name(before.name), _pale(before.color))
        turn = transition.before - (transition.before > transition.after)
        color = _strong(after.color, (turn + 0.5) / (len(self) - 1))
        return LandClass(self.id_of(transition), transition_name(before.name, after.name), color)


def _pale(color: str) -> str:
    return parse_color([part + (255 - part) * _STABLE_WHITENESS for part in rgb(color)]) or color


def _strong(color: str, lightness: float) -> str:
    """The colour's hue, at a `lightness` from 0 to 1 that is always deeper than a stable class's."""
    hue, _, saturation = colorsys.rgb_to_hls(*(part / 255 for part in rgb(color)))
    if saturation > 0.2:  # a grey has no hue to bring out
        saturation = max(saturation, _LEAST_SATURATION)
    shade = colorsys.hls_to_rgb(hue, _DARKEST + (_LIGHTEST - _DARKEST) * lightness, saturation)
    return parse_color([255 * part for part in shade]) or color


def _keys(legend: Legend, by_name: bool) -> list[Key | None]:
    """What each class must share with one of the other map. An unnamed cluster among named ones has nothing."""
    ids = class_ids(legend)
    if not by_name:
        return list(ids)
    return [None if id is None else name_key(name.removesuffix(buffer_name(""))) for id, name in zip(ids, legend.names)]


def _classes_by_key(legend: Legend, keys: Sequence[Key | None]) -> dict[Key, LandClass]:
    classes: dict[Key, LandClass] = {}
    for entry, key in zip(legend, keys):
        if key is not None:
            id = entry.id if entry.parent is None else entry.parent
            classes.setdefault(key, LandClass(id, entry.name, entry.color))
    return classes


def _refuse_guesses(before: ClassMap, after: ClassMap, only_before: list[str], only_after: list[str]) -> None:
    for class_map in (before, after):
        require(
            not has_cluster_names(class_map.legend),
            f"{class_map.name} holds unnamed clusters, whose numbers mean nothing at another date. Name them with "
            "`recode()`, or add `match='id'` if one model made both maps.",
        )
    if not (before.legend.named and after.legend.named):
        return
    for earlier in only_before:
        for later in only_after:
            require(
                not one_edit_apart(name_key(earlier), name_key(later)),
                f"{before.name} has '{earlier}' where {after.name} has '{later}'. If they are one class, rename one "
                "with `recode()`. If they are two, add `match='name'`.",
            )


def _numbered(classes: Sequence[LandClass]) -> list[LandClass]:
    """Each keeps its id if that is small and not yet taken, and its colour if no other has it."""
    if not all(0 < entry.id <= _LARGEST_ID for entry in classes):
        classes = [replace(entry, id=id) for id, entry in enumerate(classes, 1)]
    spare_ids = (id for id in count(1) if id not in {entry.id for entry in classes})
    numbered: list[LandClass] = []
    for entry in classes:
        id = next(spare_ids) if entry.id in [known.id for known in numbered] else entry.id
        color = "" if entry.color in [known.color for known in numbered] else entry.color
        numbered.append(LandClass(id, entry.name, color))
    colors = complete_colors([name_key(entry.name) for entry in numbered], [entry.color for entry in numbered])
    return [replace(entry, color=color) for entry, color in zip(numbered, colors)]


def _names_by_id(dates: Sequence[dict[Key, LandClass]], union: dict[Key, LandClass]) -> dict[int, str]:
    """The ids that do not mean one class in one map and another in the other."""
    meanings: dict[int, set[str]] = {}
    for classes in dates:
        for key, entry in classes.items():
            meanings.setdefault(entry.id, set()).add(union[key].name)
    return {id: min(names) for id, names in meanings.items() if len(names) == 1}


def shared_classes(before: ClassMap, after: ClassMap, match: str | None) -> SharedClasses:
    """Pair classes by name where both maps have names, and otherwise by id."""
    require(match in (None, *RULES), f"`match=` is name or id, not '{match}'.")
    are_named = before.legend.named and after.legend.named
    require(are_named or match != "name", "`match='name'` needs class names in both maps. Use `match='id'`.")
    by_name = are_named and match != "id"
    before_keys = _keys(before.legend, by_name)
    after_keys = _keys(after.legend, by_name)
    earlier = _classes_by_key(before.legend, before_keys)
    later = _classes_by_key(after.legend, after_keys)
    only_before = [entry.name for key, entry in earlier.items() if key not in later]
    only_after = [entry.name for key, entry in later.items() if key not in earlier]
    if match is None:
        _refuse_guesses(before, after, only_before, only_after)
    require(
        len(only_before) < len(earlier),
        f"{before.name} ({listing(only_before)}) and {after.name} ({listing(only_after)}) share no class. Give them "
        f"one legend with `recode()`{', or add ' + _BY_ID if by_name else ''}.",
    )
    union = dict(earlier)
    for key, entry in later.items():
        if key not in union or (after.legend.named and not before.legend.named):
            union[key] = entry
    notes = [
        f"Only {class_map.name} has the class {listing(names)}, so all of it that is seen at both dates counts as "
        "change. If the other map calls it something else, give both one legend with `recode()`."
        for class_map, names in ((before, only_before), (after, only_after))
        if names
    ]
    if not by_name and (before.legend.named or after.legend.named):
        notes.append(f"Classes are paired by id: {listing(f'{key} = {entry.name}' for key, entry in union.items())}.")
    positions = {key: position for position, key in enumerate([*union, None])}
    nodata = len(positions)
    return SharedClasses(
        dates=DateClasses(_numbered(list(union.values())), _names_by_id([earlier, later], union)),
        of_before=np.array([*(positions[key] for key in [*before_keys, None]), nodata]),
        of_after=np.array([*(positions[key] for key in [*after_keys, None]), nodata]),
        notes=notes,
    )
