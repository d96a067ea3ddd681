"""Recoding a reference's labels, which may be the rules' old classes or already their new ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from rsclass.base.errors import InputError, listing, require
from rsclass.base.legend import LandClass, Legend, name_key
from rsclass.io.class_rules import NODATA, ClassRules, Rule
from rsclass.maps import ClassMap
from rsclass.maps.claims import named_exactly, names_ids
from rsclass.maps.recoding import Recoding, recoding_of, recorded_recoding
from rsclass.samples.labels import Labels

_MOST_LISTED = 30


def with_ids(names: Sequence[str], known: Sequence[LandClass]) -> list[LandClass]:
    """A class for each name: the known one, or else one with a new id."""
    classes = {name_key(entry.name): entry for entry in known}
    new_ids = count(max(entry.id for entry in known) + 1)
    for name in names:
        classes.setdefault(name_key(name), LandClass(next(new_ids), name))
    return [classes[name_key(name)] for name in names]


def renamed(labels: Labels, names: Sequence[str | None], known: Sequence[LandClass], notes: Sequence[str]) -> Labels:
    """With a new name for each class, or None to drop it. They then match a map's classes by name alone."""
    kept = iter(with_ids(list(filter(None, names)), known))
    relabelled = labels.relabelled([next(kept) if name else None for name in names], named=True)
    return replace(relabelled, ids_given=False, notes=[*labels.notes, *notes])


def new_class_keys(rules: ClassRules) -> set[str]:
    return {name_key(rule.target.name) for rule in rules.rules if rule.target and rule.target.name}


def _label_key(entry: LandClass, labels: Labels) -> str:
    """What a label would be for this class."""
    return name_key(entry.name) if labels.legend.named else str(entry.id)


def _names_after(recoding: Recoding, labels: Labels) -> dict[str, str | None]:
    """The new name of each old class, by the label that it would have."""
    pairs = zip(recoding.old, recoding.new_classes(recoding.old))
    return {_label_key(old, labels): new.name if new else None for old, new in pairs}


def _are_already_recoded(labels: Labels, recorded: Recoding, rules: ClassRules, map_name: str) -> bool:
    """Whether all labels are new classes of the map. If they could be old ones too, with another result, refuse."""
    as_new = {_label_key(entry, labels): entry.name for entry in recorded.legend}
    as_old = _names_after(recorded, labels)
    keys = {entry: _label_key(entry, labels) for entry in labels.legend}
    if not set(keys.values()) <= as_new.keys():
        return False
    for entry, key in keys.items():
        if key in as_old and as_old[key] != as_new[key]:
            raise InputError(
                f"The labels of {labels.name} may be the classes of {map_name}, where '{entry.name}' is {as_new[key]}, "
                f"or the old classes, where the rules turn it into {as_old[key] or NODATA}. For the first, leave out "
                "`classes=`. For the second, label by the classes' names, or recode the labels and leave it out."
            )
    return all(keys[entry] in as_old for entry in named_exactly(labels.legend, rules) if labels.ids_given)


def _keeping_new_names(rules: ClassRules, legend: Legend, old_keys: set[str]) -> ClassRules:
    """A label that is a new class's name is that class, unless it is an old one's too or a rule names it."""
    taken = old_keys | {name_key(entry.name) for entry in named_exactly(legend, rules)}
    free = set(map(name_key, legend.names)) - taken
    targets = dict.fromkeys(rule.target for rule in rules.rules)
    added = [
        Rule(target, target.name) for target in targets if target and target.name and name_key(target.name) in free
    ]
    return replace(rules, rules=(*rules.rules, *added))


def _by_rules(labels: Labels, rules: ClassRules, old_keys: set[str]) -> Labels:
    legend = labels.legend
    by_number = names_ids(legend, rules)
    require(
        labels.ids_given or not by_number,
        f"`classes=` names classes by number, but {labels.name} has only names: {listing(legend.names)}. "
        "Use those in the rules.",
    )
    recoding = recoding_of(legend, _keeping_new_names(rules, legend, old_keys), labels.name)
    new_classes = recoding.new_classes(legend)
    notes = [*labels.notes, *recoding.notes]
    if by_number and legend.named:
        pairs = (f"{old.id} ({old.name}) as {new.name if new else NODATA}" for old, new in zip(legend, new_classes))
        notes.append(f"The ids in the rules are those of {labels.name}. They take {listing(pairs, _MOST_LISTED)}.")
    gives_ids = all(rule.target.id is not None for rule in rules.rules if rule.target)
    relabelled = labels.relabelled(new_classes, named=recoding.legend.named)
    return replace(relabelled, ids_given=labels.ids_given or gives_ids, notes=notes)


def recoded_labels(class_map: ClassMap, labels: Labels, rules: ClassRules) -> Labels:
    """If the same rules recoded the map, its recipe tells which classes were old and what their ids were called."""
    recorded = recorded_recoding(class_map.provenance.recipe, rules, class_map.name)
    if recorded is None:
        return _by_rules(labels, rules, old_keys=set())
    if _are_already_recoded(labels, recorded, rules, class_map.name):
        note = f"The labels of {labels.name} are already the classes of {class_map.name}, so the rules change none."
        return replace(labels, notes=[*labels.notes, note])
    as_old = _names_after(recorded, labels)
    new_names = {name_key(name): name for name in recorded.legend.names} | as_old
    keys = [name_key(name) for name in labels.legend.names]
    if labels.ids_given or not (recorded.legend.named and set(keys) <= new_names.keys()):
        return _by_rules(labels, rules, set(as_old))
    dropped = [name for name, key in zip(labels.legend.names, keys) if new_names[key] is None]
    notes = [f"The rules drop these labels of {labels.name}: {listing(dropped)}."] if dropped else []
    return renamed(labels, [new_names[key] for key in keys], recorded.legend.classes, notes)
