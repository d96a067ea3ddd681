"""Which classes of a map and a reference are the same."""

import re
from dataclasses import dataclass, replace

import numpy as np

from rsclass.accuracy.matrix import ErrorMatrix
from rsclass.base.errors import InputError, listing, require, suggestion
from rsclass.base.legend import LandClass, Legend, name_key

RULES = ("name", "id")
_CHANCE_KAPPA = 0.1
_SHORTEST_WORD = 3
"""Shorter names are codes, such as A and B, and one edit is all that tells them apart."""

Key = str | int


@dataclass(frozen=True, eq=False)
class Matching:
    """The union of both legends, then Unclassified.

    `of_map` and `of_reference` give the position there of each class; `of_map` ends with Unclassified's.
    """

    classes: list[LandClass]
    of_map: np.ndarray
    of_reference: np.ndarray
    notes: list[str]

    def error_matrix(self, table: np.ndarray) -> np.ndarray:
        """From counts by the map's own classes (rows) and the reference's own (columns)."""
        matrix = np.zeros((len(self.classes), len(self.classes)), int)
        np.add.at(matrix, np.ix_(self.of_map, self.of_reference), table)
        return matrix


def match(
    mapped: Legend, reference: Legend, reference_has_ids: bool = True, by: str | None = None, typed: bool = False
) -> Matching:
    """Match `by` "name" or "id". By default, go by name where both have names, and refuse to guess.

    Where each label was `typed` on its own, a name can be misspelt at one point and right at the others.
    """
    require(by in (None, *RULES), f"`match=` is name or id, not '{by}'.")
    if by == "name":
        require(mapped.named, "`match='name'` needs class names, and the map has none. Use `match='id'`.")
        require(reference.named, "`match='name'` needs class names, and the reference has none. Use `match='id'`.")
    if by != "id" and mapped.named and reference.named:
        return _match_names(mapped, reference, reference_has_ids, asked=by is not None, typed=typed)
    return _match_ids(mapped, reference, reference_has_ids, asked=by is not None)


def pair_ids(mapped: Legend, reference: Legend) -> Matching:
    """Pair equal ids, whether or not that makes sense."""
    return _join(mapped, _map_ids(mapped), reference, list(reference.ids))


def _map_ids(mapped: Legend) -> list[Key | None]:
    """The class that each entry stands for. Among named clusters, one with no name stands for none."""
    if any(entry.parent is not None for entry in mapped):
        return [entry.parent for entry in mapped]
    return list(mapped.ids)


def _numbered(legend: Legend) -> str:
    return listing(f"{entry.id} = {entry.name}" for entry in legend)


def _match_names(mapped: Legend, reference: Legend, reference_has_ids: bool, asked: bool, typed: bool) -> Matching:
    map_ids = _map_ids(mapped)
    map_keys: list[Key | None] = [None if id is None else name_key(name) for id, name in zip(map_ids, mapped.names)]
    reference_keys: list[Key] = [name_key(name) for name in reference.names]
    if not reference_has_ids:  # some labels may be typed as ids, among others typed as names
        typed_ids: dict[Key, Key] = {str(id): key for id, key in zip(map_ids, map_keys) if key is not None}
        reference_keys = [key if key in map_keys else typed_ids.get(key, key) for key in reference_keys]
    by_id = "run `assess()` with `match='id'`"
    if not reference_has_ids:
        by_id += f", which takes the reference's sorted names as {_numbered(reference)}"
    strangers = [name for name, key in zip(reference.names, reference_keys) if key not in map_keys]
    require(
        len(strangers) < len(reference),
        f"The map's classes ({listing(mapped.names)}) and the reference's ({listing(reference.names)}) share no name. "
        f"Use the same names, name a field of ids with `class_field=`, or {by_id}.",
    )
    if not asked:
        absent = [name for name, key in zip(mapped.names, map_keys) if key is not None and key not in reference_keys]
        _refuse_slips(strangers, mapped.names if typed else absent)
    return _join(mapped, map_keys, reference, reference_keys)


def _refuse_slips(strangers: list[str], names: list[str]) -> None:
    for stranger in strangers:
        for name in names:
            if one_edit_apart(name_key(stranger), name_key(name)):
                raise InputError(
                    f"The reference has '{stranger}' where the map has '{name}'. If they are one class, spell them "
                    "alike, or run `assess()` with `match='id'` if the ids agree. If they are two, use `match='name'`."
                )


def one_edit_apart(first: str, second: str) -> bool:
    """Whether one character was added, dropped, changed, or swapped with the next. Other numbers are no such slip."""
    if min(len(first), len(second)) < _SHORTEST_WORD or re.findall(r"\d+", first) != re.findall(r"\d+", second):
        return False
    shared = next((i for i, (a, b) in enumerate(zip(first, second)) if a != b), min(len(first), len(second)))
    first_rest = first[shared:]
    second_rest = second[shared:]
    added_or_dropped = first_rest[1:] == second_rest or first_rest == second_rest[1:]
    changed = first_rest[1:] == second_rest[1:]
    swapped = first_rest[:2] == second_rest[:2][::-1] and first_rest[2:] == second_rest[2:]
    return first != second and (added_or_dropped or changed or swapped)


def _match_ids(mapped: Legend, reference: Legend, reference_has_ids: bool, asked: bool) -> Matching:
    notes = []
    if not reference_has_ids:
        numbers = [name for name in reference.names if name.isdecimal()]
        require(
            not numbers,
            f"The reference mixes names with numbers ({listing(numbers)}), so it cannot be matched by id. "
            "Type every class as an id.",
        )
        require(
            asked,
            f"The map has no class names, and the reference no ids. Give the reference a field of ids, or run "
            f"`assess()` with `match='id'` if the map's ids mean {_numbered(reference)}.",
        )
        notes.append(f"The reference has no ids, so its sorted names are taken as {_numbered(reference)}.")
    require(
        asked or set(reference.ids) & set(_map_ids(mapped)),
        f"The map's classes ({listing(mapped.ids)}) and the reference's ({listing(reference.ids)}) share no id. "
        "Give both the same ids, or run `assess()` with `match='id'` to count every pixel as wrong.",
    )
    matching = pair_ids(mapped, reference)
    partners = [matching.classes[position] for position in matching.of_reference]
    if mapped.named and not reference.named:
        pairs = listing(f"{entry.id} = {entry.name}" for entry in matching.classes[:-1])
        notes.append(f"The reference has no class names, so its values are taken as the map's ids: {pairs}.")
    elif renamed := [
        f"{name} = {partner.name}"
        for name, partner in zip(reference.names, partners)
        if name_key(name) != name_key(partner.name)
    ]:
        notes.append(f"Matched by id, the reference's classes are taken as the map's: {listing(renamed)}.")
    return replace(matching, notes=matching.notes + notes)


def _join(mapped: Legend, map_keys: list[Key | None], reference: Legend, reference_keys: list[Key]) -> Matching:
    """Make one class of all entries with the same key. A map's entry with no key is Unclassified."""
    classes: dict[Key, LandClass] = {}
    for entry, map_key in zip(mapped, map_keys):
        if map_key is not None:
            id = entry.id if entry.parent is None else entry.parent
            classes.setdefault(map_key, replace(entry, id=id, parent=None))
    strangers = []
    for entry, key in zip(reference, reference_keys):
        if key not in classes:
            taken = [known.id for known in classes.values()]
            classes[key] = replace(entry, id=max(taken) + 1) if entry.id in taken else entry
            strangers.append(entry.name)
        elif not mapped.named:
            classes[key] = replace(classes[key], name=entry.name)
    keys = sorted(classes, key=lambda key: classes[key].id)
    position = {key: i for i, key in enumerate([*keys, None])}
    return Matching(
        classes=[*(classes[key] for key in keys), mapped.with_unclassified()[-1]],
        of_map=np.array([position[key] for key in [*map_keys, None]]),
        of_reference=np.array([position[key] for key in reference_keys]),
        notes=[
            f"The reference's class '{name}' is not in the map.{suggestion(name, mapped.names)}"
            for name in strangers[:10]
        ],
    )


def _has_cluster_names(legend: Legend) -> bool:
    return all(entry.name == f"Cluster {entry.id}" for entry in legend)


def may_be_clusters(mapped: Legend, reference: Legend) -> bool:
    """Whether the legends alone allow that the map's values are unnamed clusters, and the reference's are not."""
    if _has_cluster_names(mapped):
        return not _has_cluster_names(reference)
    return not mapped.named and len(mapped) > len(reference) > 1


def are_clusters(mapped: Legend, reference: Legend, table: np.ndarray) -> bool:
    """Whether the map's ids say nothing of the reference's classes, although its regions follow them.

    `table` has the counts by the map's own classes (rows) and the reference's own (columns).
    """
    if not may_be_clusters(mapped, reference):
        return False
    if _has_cluster_names(mapped):
        return True
    kappa = ErrorMatrix(pair_ids(mapped, reference).error_matrix(table)).kappa
    right_by_majority = table.max(axis=1).sum() / table.sum()
    return bool(kappa < _CHANCE_KAPPA and right_by_majority > 0.5)
