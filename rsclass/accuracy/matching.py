"""Which classes of a map and a reference are the same."""

from dataclasses import dataclass, replace

import numpy as np

from rsclass.errors import listing, require, suggestion
from rsclass.legend import LandClass, Legend, name_key


@dataclass(frozen=True, eq=False)
class Matching:
    """The union of both legends, then Unclassified.

    `of_map` and `of_reference` give the position there of each class; `of_map` ends with Unclassified's.
    """

    classes: list[LandClass]
    of_map: np.ndarray
    of_reference: np.ndarray
    notes: list[str]


def match(mapped: Legend, reference: Legend, reference_has_ids: bool = True) -> Matching:
    """Match by name where both have names, and otherwise by id."""
    by_name, notes = mapped.named and reference.named, []
    clusters = any(entry.parent is not None for entry in mapped)
    classes: dict[str | int, LandClass] = {}
    map_keys: list[str | int | None] = []
    for entry in mapped:
        id = entry.parent if clusters else entry.id
        map_keys.append(None if id is None else name_key(entry.name) if by_name else id)
        if id is not None:
            classes.setdefault(name_key(entry.name) if by_name else id, replace(entry, id=id, parent=None))
    typed_ids = {str(entry.id): key for key, entry in classes.items()}
    reference_keys, strangers = [], []
    for entry in reference:
        key: str | int = name_key(entry.name) if by_name else entry.id
        if key not in classes and not reference_has_ids:
            key = typed_ids.get(entry.name, key)  # labels typed as ids among others typed as names
        if key not in classes:
            taken = [known.id for known in classes.values()]
            classes[key] = replace(entry, id=max(taken) + 1) if entry.id in taken else entry
            strangers.append(entry.name)
        elif not mapped.named:
            classes[key] = replace(classes[key], name=entry.name)
        reference_keys.append(key)
    require(
        not by_name or len(strangers) < len(reference),
        f"The map's classes ({listing(mapped.names)}) and the reference's ({listing(reference.names)}) share no name. "
        "Use the same names, name clusters with --rois, or match by id with --class-field and the id field.",
    )
    notes += [
        f"The reference's class '{name}' is not in the map.{suggestion(name, mapped.names)}" for name in strangers[:10]
    ]
    if reference.named and not mapped.named and not reference_has_ids:
        pairs = listing(f"{entry.id} = {entry.name}" for entry in reference)
        notes.append(
            f"The map has no class names and the reference no ids, so its sorted names are taken as {pairs}. "
            "Check that."
        )
    if mapped.named and not reference.named:
        pairs = listing(f"{key} = {entry.name}" for key, entry in classes.items())
        notes.append(f"The reference has no class names, so its values are taken as the map's ids: {pairs}.")
    keys = sorted(classes, key=lambda key: classes[key].id)
    position = {key: i for i, key in enumerate([*keys, None])}
    unclassified = mapped.with_unclassified()[-1]
    return Matching(
        [*(classes[key] for key in keys), unclassified],
        np.array([position[key] for key in [*map_keys, None]]),
        np.array([position[key] for key in reference_keys]),
        notes,
    )
