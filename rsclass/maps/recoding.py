"""From one legend to another, by rules: the new classes, their ids and colours, and where each old class goes."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rsclass.base.errors import RsclassError, listing, require
from rsclass.base.frozen import frozen
from rsclass.base.legend import UNCLASSIFIED, LandClass, Legend, name_key
from rsclass.base.transitions import DateClasses
from rsclass.io.class_rules import NODATA, ClassRules, Target
from rsclass.maps.claims import Claims, claims_on

_DROPPING_NAMES = (NODATA, "no data", "drop")
_MOST_LISTED = 25


@frozen(eq=False, kw_only=True)
class Recoding:
    """`positions` has, for each of the old legend's `codes`, a position in the new legend's.

    So a dropped class has `legend.nodata_position`.
    """

    old: Legend
    legend: Legend
    positions: np.ndarray
    notes: Sequence[str]

    def to_json(self) -> dict[str, list[int]]:
        """The old ids that each new class holds."""
        names = [*self.legend.names, UNCLASSIFIED, NODATA]
        held: dict[str, list[int]] = {}
        for id, position in zip(self.old.ids, self.positions):
            held.setdefault(names[position], []).append(id)
        return held

    def to_step(self) -> dict[str, Any]:
        """What a map's recipe keeps of it."""
        step: dict[str, Any] = {"recode": self.to_json()}
        if self.old.named:
            step["old_names"] = {str(entry.id): entry.name for entry in self.old}
        return step

    def new_classes(self, old: Iterable[LandClass]) -> list[LandClass | None]:
        """What each of these classes becomes, or None if it is dropped."""
        kept = dict(enumerate(self.legend))
        positions = dict(zip(self.old.ids, self.positions.tolist()))
        return [kept.get(positions[entry.id]) for entry in old]

    def lines(self) -> Iterator[str]:
        """Each new class, with the old ones that it holds."""
        for position, entry in enumerate(self.legend):
            held = [old for old, new in zip(self.old.with_unclassified(), self.positions) if new == position]
            titles = (old.id if old.has_placeholder_name or old.parent is not None else old.name for old in held)
            yield f"{entry.id} {entry.name} = {listing(titles, _MOST_LISTED)}"


@dataclass(eq=False)
class _NewClass:
    """What the rules say of a new class, and the old classes that it takes. `kept` are those that no rule names."""

    target: Target
    taken: list[LandClass] = field(default_factory=list)
    kept: list[LandClass] = field(default_factory=list)

    @property
    def sources(self) -> list[LandClass]:
        return self.kept + self.taken

    def is_meant_by(self, target: Target) -> bool:
        if target.name and self.target.name:
            return name_key(target.name) == name_key(self.target.name)
        return target.id is not None and target.id == self.target.id

    def learn(self, target: Target) -> None:
        for what in ("id", "color"):
            known = getattr(self.target, what)
            given = getattr(target, what)
            require(
                None in (known, given) or known == given,
                f"The rules give {self.target} both {known} and {given}. Give it only one of them.",
            )
        id = self.target.id if target.id is None else target.id
        self.target = Target(self.target.name or target.name, id, self.target.color or target.color)

    @property
    def name(self) -> str | None:
        """Without one from the rules, it is the name of the class that was joined, or that all its sources share."""
        if self.target.name:
            return self.target.name
        first, *others = self.kept or self.taken
        is_shared = all(entry.name == first.name for entry in others)
        return first.name if is_shared and not first.has_placeholder_name else None

    @property
    def namesakes(self) -> list[LandClass]:
        return self.kept or [entry for entry in self.taken if name_key(entry.name) == name_key(self.name or "")]

    @property
    def inherited_id(self) -> int:
        """A cluster that was named from ROIs stands for their class, and hands on its id."""
        if not self.namesakes:
            return self.taken[0].id
        first = self.namesakes[0]
        return first.id if first.parent is None else first.parent

    def color(self, has_own_palette: bool) -> str:
        """An empty one is left for the legend to choose, by the class's name."""
        if self.target.color:
            return self.target.color
        if self.namesakes:
            return self.namesakes[0].color
        first, *others = self.taken
        is_meant = has_own_palette or not first.has_placeholder_name
        return first.color if is_meant and not others and first.parent is None else ""


def _drops(target: Target | None) -> bool:
    return name_key(str(target)) in _DROPPING_NAMES


def _unclassifies(target: Target | None) -> bool:
    return name_key(str(target)) == name_key(UNCLASSIFIED)


def _find(classes: Sequence[_NewClass], target: Target) -> _NewClass | None:
    return next((new for new in classes if new.is_meant_by(target)), None)


def _declared_classes(rules: ClassRules) -> list[_NewClass]:
    classes: list[_NewClass] = []
    for target in dict.fromkeys(rule.target for rule in rules.rules):
        if target is None or _drops(target) or _unclassifies(target):
            continue
        if known := _find(classes, target):
            known.learn(target)
        else:
            classes.append(_NewClass(target))
    return classes


def _new_classes(legend: Legend, rules: ClassRules, claims: Claims) -> list[_NewClass]:
    """The rules' classes in their order, and then those that stay. One that stays joins any of its name or id."""
    classes = _declared_classes(rules)
    for entry, target in zip(legend.with_unclassified(), claims.targets):
        if target and (new := _find(classes, target)):
            new.taken.append(entry)
    for entry, target in zip(legend, claims.targets):
        if target is None:
            new = _find(classes, Target(entry.name, entry.id)) or _NewClass(Target(entry.name))
            new.kept.append(entry)
            if new not in classes:
                classes.append(new)
    return classes


def _fixed_ids(classes: Sequence[_NewClass]) -> dict[_NewClass, int]:
    """The ids that the rules give, and those of the classes that stay."""
    owners: dict[int, _NewClass] = {}
    for new in classes:
        stays = new.kept and all(entry.parent is None for entry in new.kept)
        id = new.kept[0].id if stays and new.target.id is None else new.target.id
        if id is not None:
            owner = owners.setdefault(id, new)
            require(owner is new, f"Both {owner.target} and {new.target} would have the id {id}. Give one another.")
    return {new: id for id, new in owners.items()}


def _ids(classes: Sequence[_NewClass], *, afresh: bool) -> dict[_NewClass, int]:
    """Other classes inherit an id, unless they are numbered `afresh`. Failing that, they get the lowest free one."""
    ids = _fixed_ids(classes)
    heirs = [] if afresh else [new for new in classes if new.sources]
    for new in sorted(heirs, key=lambda new: not new.namesakes):
        if new.inherited_id not in ids.values():
            ids.setdefault(new, new.inherited_id)
    used = set(ids.values())
    free = (id for id in itertools.count(1) if id not in used)
    return {new: ids[new] if new in ids else next(free) for new in classes}


def _has_own_palette(legend: Legend) -> bool:
    return legend.colors != Legend.of(replace(entry, color="") for entry in legend).colors


def _new_legend(old: Legend, ids: dict[_NewClass, int], owner: str) -> Legend:
    has_own_palette = _has_own_palette(old)
    entries = [LandClass(id, new.name or str(id), new.color(has_own_palette)) for new, id in ids.items() if new.sources]
    require(entries, f"The rules drop every class of {owner}. Keep at least one.")
    return Legend.of(entries, named=any(entry.name != str(entry.id) for entry in entries), source=owner)


def _titles(entries: Sequence[LandClass]) -> str:
    return listing(entry.name if entry.has_placeholder_name else f"{entry.name} ({entry.id})" for entry in entries)


def _notes(legend: Legend, claims: Claims, owner: str) -> Iterator[str]:
    kept = [entry for entry, target in zip(legend, claims.targets) if target is None]
    if kept:
        yield f"No rule names these classes of {owner}, so they are kept: {_titles(kept)}."
    dropped = [entry for entry, target in zip(legend.with_unclassified(), claims.targets) if _drops(target)]
    if dropped:
        yield f"These classes of {owner} are dropped, and become nodata: {_titles(dropped)}."
    if claims.unused:
        yield f"The rules also name classes that {owner} does not have: {listing(claims.unused)}."
    if any(entry.name.isdigit() and entry.name != str(entry.id) for entry in legend):
        yield f"Some names in {owner} are numbers. A number in the rules is taken as an id, where there is such an id."


def recoding_of(legend: Legend, rules: ClassRules, owner: str, dates: DateClasses | None = None) -> Recoding:
    """Apply rules to the legend of the map or reference that messages call `owner`. A change map has `dates`."""
    claims = claims_on(legend, rules, owner, dates)
    classes = _new_classes(legend, rules, claims)
    merges = any(len(new.sources) > 1 for new in classes)
    keeps = any(new.kept for new in classes)
    has_roi_ids = any(entry.parent is not None for entry in legend)
    ids = _ids(classes, afresh=merges and not keeps and not has_roi_ids)
    recoded = _new_legend(legend, ids, owner)
    new_ids = {entry.id: id for new, id in ids.items() for entry in new.sources}

    def position(entry: LandClass, target: Target | None) -> int:
        if entry.id in new_ids:
            return recoded.ids.index(new_ids[entry.id])
        return recoded.nodata_position if _drops(target) else recoded.unclassified_position

    positions = [*map(position, legend.with_unclassified(), claims.targets), recoded.nodata_position]
    return Recoding(
        old=legend, legend=recoded, positions=np.array(positions), notes=list(_notes(legend, claims, owner))
    )


def recorded_recoding(recipe: Mapping[str, Any], rules: ClassRules, owner: str) -> Recoding | None:
    """The recoding in a map's recipe that these rules repeat, if there is one."""
    dates = DateClasses.in_recipe(recipe, owner)
    for step in reversed(recipe.get("filters", [])):
        # Other steps, a damaged one, and one whose classes the rules do not fit, are all no match.
        with suppress(RsclassError, LookupError, TypeError, AttributeError, ValueError):
            names = step.get("old_names", {})
            ids = [id for held in step["recode"].values() for id in held]
            old = Legend.of((LandClass(id, names.get(str(id), str(id))) for id in ids), named=bool(names))
            recoding = recoding_of(old, rules, owner, dates)
            if recoding.to_json() == step["recode"]:
                return recoding
    return None
