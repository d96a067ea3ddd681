"""Which classes of a map and a reference are the same."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from rsclass.accuracy.matrix import ErrorMatrix
from rsclass.base.errors import InputError, listing, require, suggestion
from rsclass.base.frozen import frozen
from rsclass.base.legend import LandClass, Legend, name_key
from rsclass.base.spelling import one_edit_apart

RULES = ("name", "id")
_CHANCE_KAPPA = 0.1
_STRANGERS_NAMED = 10

Key = str | int
"""What entries of two legends must share to be one class."""


def class_ids(legend: Legend) -> list[int | None]:
    """The class that each entry stands for. Among named clusters, one with no name stands for none."""
    if any(entry.parent is not None for entry in legend):
        return [entry.parent for entry in legend]
    return list(legend.ids)


@frozen(kw_only=True)
class Legends:
    """A map's legend and a reference's, to be matched `by` "name" or "id", or else as they allow."""

    mapped: Legend
    reference: Legend
    by: str | None = None
    reference_has_ids: bool = True
    typed_singly: bool = False
    """Whether each label was typed on its own, so that a name can be misspelt at one point and right at the others."""

    def __post_init__(self) -> None:
        require(self.by in (None, *RULES), f"`match=` is name or id, not '{self.by}'.")

    @property
    def map_ids(self) -> list[Key | None]:
        return list(class_ids(self.mapped))

    @property
    def may_be_clusters(self) -> bool:
        """Whether the legends allow that the map's values are unnamed clusters, and the reference's are not."""
        if self.by is not None:
            return False
        if has_cluster_names(self.mapped):
            return not has_cluster_names(self.reference)
        return not self.mapped.named and len(self.mapped) > len(self.reference) > 1


@frozen(eq=False, kw_only=True)
class Matching:
    """`classes` is the union of both legends, then Unclassified.

    `of_map` and `of_reference` give the position there of each class; `of_map` ends with Unclassified's.
    """

    legends: Legends
    classes: list[LandClass]
    of_map: np.ndarray
    of_reference: np.ndarray
    notes: list[str]

    @property
    def unclassified_position(self) -> int:
        return len(self.classes) - 1

    def error_matrix(self, table: np.ndarray) -> np.ndarray:
        """From counts by the map's own classes (rows) and the reference's own (columns)."""
        matrix = np.zeros((len(self.classes), len(self.classes)), int)
        np.add.at(matrix, np.ix_(self.of_map, self.of_reference), table)
        return matrix

    def confirmed_by(self, table: np.ndarray) -> Matching | None:
        """The matching, now that the counts are known; or None if they show the map's values to be clusters."""
        if not self.legends.may_be_clusters:
            return self
        if has_cluster_names(self.legends.mapped) or self._counts_show_clusters(table):
            return None
        return _with_ids_checked(self)

    def _counts_show_clusters(self, table: np.ndarray) -> bool:
        """Whether the map's ids say nothing of the reference's classes, although its regions follow them."""
        kappa = ErrorMatrix(self.error_matrix(table)).kappa
        right_by_majority = table.max(axis=1).sum() / table.sum()
        return bool(kappa < _CHANCE_KAPPA and right_by_majority > 0.5)


def match(legends: Legends) -> Matching:
    """Match by name where both legends have names, and otherwise by id; refuse to guess.

    Only the counts tell some maps of clusters from maps of classes. Such a map is paired by id, and is not refused
    before `Matching.confirmed_by` has seen them.
    """
    if legends.may_be_clusters:
        return _pair_ids(legends)
    if legends.by == "name":
        require(legends.mapped.named, "`match='name'` needs class names, and the map has none. Use `match='id'`.")
        require(
            legends.reference.named, "`match='name'` needs class names, and the reference has none. Use `match='id'`."
        )
    if legends.by != "id" and legends.mapped.named and legends.reference.named:
        return _pair_names(legends)
    return _with_ids_checked(_pair_ids(legends))


def has_cluster_names(legend: Legend) -> bool:
    return all(entry.name == f"Cluster {entry.id}" for entry in legend)


def _numbered(classes: Iterable[LandClass]) -> str:
    return listing(f"{entry.id} = {entry.name}" for entry in classes)


def _pair_names(legends: Legends) -> Matching:
    mapped = legends.mapped
    reference = legends.reference
    map_keys = [None if id is None else name_key(name) for id, name in zip(legends.map_ids, mapped.names)]
    reference_keys = [name_key(name) for name in reference.names]
    if not legends.reference_has_ids:  # some labels may be typed as ids, among others typed as names
        keys_by_id = {str(id): key for id, key in zip(legends.map_ids, map_keys) if key is not None}
        reference_keys = [key if key in map_keys else keys_by_id.get(key, key) for key in reference_keys]
    strangers = [name for name, key in zip(reference.names, reference_keys) if key not in map_keys]
    if len(strangers) == len(reference):
        raise _no_shared_name(legends)
    if legends.by is None:
        absent = [name for name, key in zip(mapped.names, map_keys) if key is not None and key not in reference_keys]
        suspects = mapped.names if legends.typed_singly else absent
        _refuse_slips(strangers, suspects)
    return _join(legends, map_keys, reference_keys)


def _no_shared_name(legends: Legends) -> InputError:
    by_id = "run `assess()` with `match='id'`"
    if not legends.reference_has_ids:
        by_id += f", which takes the reference's sorted names as {_numbered(legends.reference)}"
    return InputError(
        f"The map's classes ({listing(legends.mapped.names)}) and the reference's ({listing(legends.reference.names)}) "
        f"share no name. Use the same names, name a field of ids with `class_field=`, or {by_id}."
    )


def _refuse_slips(strangers: list[str], map_names: list[str]) -> None:
    for stranger in strangers:
        for name in map_names:
            require(
                not one_edit_apart(name_key(stranger), name_key(name)),
                f"The reference has '{stranger}' where the map has '{name}'. If they are one class, spell them "
                "alike, or run `assess()` with `match='id'` if the ids agree. If they are two, use `match='name'`.",
            )


def _pair_ids(legends: Legends) -> Matching:
    """Pair equal ids, whether or not that makes sense."""
    return _join(legends, legends.map_ids, legends.reference.ids)


def _with_ids_checked(matching: Matching) -> Matching:
    """Refuse a pairing by id that would be a guess, and add notes on what it takes for granted."""
    _refuse_guessed_ids(matching.legends)
    return replace(matching, notes=matching.notes + _id_notes(matching))


def _refuse_guessed_ids(legends: Legends) -> None:
    reference = legends.reference
    asked = legends.by is not None
    if not legends.reference_has_ids:
        numbers = [name for name in reference.names if name.isdecimal()]
        require(
            not numbers,
            f"The reference mixes names with numbers ({listing(numbers)}), so it cannot be matched by id. "
            "Type every class as an id.",
        )
        require(
            asked,
            "The map has no class names, and the reference no ids. Give the reference a field of ids, or run "
            f"`assess()` with `match='id'` if the map's ids mean {_numbered(reference)}.",
        )
    require(
        asked or set(reference.ids) & set(legends.map_ids),
        f"The map's classes ({listing(legends.mapped.ids)}) and the reference's ({listing(reference.ids)}) share no "
        "id. Give both the same ids, or run `assess()` with `match='id'` to count every pixel as wrong.",
    )


def _id_notes(matching: Matching) -> list[str]:
    legends = matching.legends
    reference = legends.reference
    notes = []
    if not legends.reference_has_ids:
        notes.append(f"The reference has no ids, so its sorted names are taken as {_numbered(reference)}.")
    partners = [matching.classes[position].name for position in matching.of_reference]
    renamed = [
        f"{name} = {partner}" for name, partner in zip(reference.names, partners) if name_key(name) != name_key(partner)
    ]
    if legends.mapped.named and not reference.named:
        pairs = _numbered(matching.classes[: matching.unclassified_position])
        notes.append(f"The reference has no class names, so its values are taken as the map's ids: {pairs}.")
    elif renamed:
        notes.append(f"Matched by id, the reference's classes are taken as the map's: {listing(renamed)}.")
    return notes


def _map_classes(mapped: Legend, keys: Sequence[Key | None]) -> dict[Key, LandClass]:
    """The first entry with each key. A named cluster takes the id of its class."""
    classes: dict[Key, LandClass] = {}
    for entry, key in zip(mapped, keys):
        if key is not None:
            id = entry.id if entry.parent is None else entry.parent
            classes.setdefault(key, replace(entry, id=id, parent=None))
    return classes


def _join(legends: Legends, map_keys: Sequence[Key | None], reference_keys: Sequence[Key]) -> Matching:
    """Make one class of all entries with the same key. A map's entry with no key is Unclassified."""
    mapped = legends.mapped
    classes = _map_classes(mapped, map_keys)
    strangers = []
    for entry, key in zip(legends.reference, reference_keys):
        if key not in classes:
            taken = [known.id for known in classes.values()]
            classes[key] = replace(entry, id=max(taken) + 1) if entry.id in taken else entry
            strangers.append(entry.name)
        elif not mapped.named:
            classes[key] = replace(classes[key], name=entry.name)
    keys = sorted(classes, key=lambda key: classes[key].id)
    positions = {key: position for position, key in enumerate([*keys, None])}
    unclassified = mapped.with_unclassified()[mapped.unclassified_position]
    return Matching(
        legends=legends,
        classes=[*(classes[key] for key in keys), unclassified],
        of_map=np.array([positions[key] for key in [*map_keys, None]]),
        of_reference=np.array([positions[key] for key in reference_keys]),
        notes=[
            f"The reference's class '{name}' is not in the map.{suggestion(name, mapped.names)}"
            for name in strangers[:_STRANGERS_NAMED]
        ],
    )
