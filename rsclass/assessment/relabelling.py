"""Bringing a reference's labels into the terms of a map: as its transitions, and by the rules of `recode`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, product

from rsclass.base import limits
from rsclass.base.errors import InputError, listing, require
from rsclass.base.legend import LandClass, Legend, name_key
from rsclass.base.spelling import one_edit_apart
from rsclass.base.transitions import DateClasses, change_name, stable_name
from rsclass.io.class_rules import ClassRules
from rsclass.maps import ClassMap
from rsclass.maps.claims import names_ids
from rsclass.maps.recoding import Recoding, recoding_of
from rsclass.samples.labels import Labels

_BETWEEN_DATES = re.compile(r" to | ?(?:→|⟶|[-=]{1,2}>) ?", re.I)
_STABLE = stable_name("")


def _new_classes(recoding: Recoding, old: Sequence[LandClass]) -> list[LandClass | None]:
    """What each of these classes becomes, or None if it is dropped."""
    kept = dict(enumerate(recoding.legend))
    positions = dict(zip(recoding.old.ids, recoding.positions.tolist()))
    return [kept.get(positions[entry.id]) for entry in old]


def _recoded(labels: Labels, rules: ClassRules) -> Labels:
    require(
        labels.ids_given or not names_ids(labels.legend, rules),
        f"`classes=` names classes by number, but {labels.name} has only names: {listing(labels.legend.names)}. "
        "Use those in the rules.",
    )
    recoding = recoding_of(labels.legend, rules, labels.name)
    gives_ids = all(rule.target.id is not None for rule in rules.rules if rule.target)
    relabelled = labels.relabelled(_new_classes(recoding, labels.legend.classes), named=recoding.legend.named)
    return replace(relabelled, ids_given=labels.ids_given or gives_ids, notes=[*labels.notes, *recoding.notes])


@dataclass(frozen=True)
class _TransitionReader:
    """Reads labels such as "forest to urban", "1 -> 4", "stable forest" and 14 in the terms of a change map."""

    dates: DateClasses
    source: str

    @property
    def transitions(self) -> list[LandClass]:
        pairs = product(self.dates.classes, repeat=2)
        return [LandClass(self.dates.transition_id(*pair), change_name(pair[0].name, pair[1].name)) for pair in pairs]

    def _known(self, word: str) -> str | None:
        by_id = {str(id): name for id, name in self.dates.names_by_id.items()}
        by_name = {name_key(entry.name): entry.name for entry in self.dates.classes}
        return (by_id | by_name).get(name_key(word))

    def _class_at_a_date(self, word: str) -> str:
        """A reference may have a class that neither map has, but not a slip of the keys, or an id of its own."""
        if known := self._known(word):
            return known
        names = [entry.name for entry in self.dates.classes]
        require(
            not (word.isdecimal() or any(one_edit_apart(name_key(word), name_key(name)) for name in names)),
            f"{self.source} has the label '{word}', which is no class of the two maps: {listing(names)}. "
            "Correct it, or give the reference the maps' class names.",
        )
        return word

    def _splits(self, label: str) -> Iterator[tuple[str, str]]:
        if name_key(label).startswith(_STABLE):
            name = label[len(_STABLE) :].strip()
            if self._known(name):
                yield name, name
        for found in _BETWEEN_DATES.finditer(label):
            yield label[: found.start()].strip(), label[found.end() :].strip()

    def name_of(self, label: str) -> str | None:
        """None if the label is no transition."""
        splits = list(self._splits(label))
        if not splits:
            return None
        words = max(splits, key=lambda pair: sum(self._known(word) is not None for word in pair))
        return change_name(*map(self._class_at_a_date, words))


def _transition_names(labels: Labels, class_map: ClassMap, reader: _TransitionReader) -> list[str | None]:
    """For each of the reference's classes. One that the map has under a name of the user's own is left alone."""
    by_id = {str(entry.id): entry.name for entry in reader.transitions}
    own_names = set(map(name_key, class_map.legend.names)) - set(map(name_key, by_id.values()))
    if labels.legend.named:
        return [None if name_key(name) in own_names else reader.name_of(name) for name in labels.legend.names]
    are_own_ids = set(labels.legend.ids) <= set(class_map.legend.ids)
    if are_own_ids or not set(labels.legend.names) <= by_id.keys():
        return [None] * len(labels.legend)
    return [by_id[name] for name in labels.legend.names]


def _with_ids(names: Sequence[str], known: Sequence[LandClass]) -> list[LandClass]:
    """A class for each name: the known one, or else one with a new id."""
    classes = {name_key(entry.name): entry for entry in known}
    new_ids = count(max(entry.id for entry in known) + 1)
    for name in names:
        classes.setdefault(name_key(name), LandClass(next(new_ids), name))
    return [classes[name_key(name)] for name in names]


def _grouped(names: list[str], class_map: ClassMap, reader: _TransitionReader, rules: ClassRules) -> list[str | None]:
    """The rules go over every transition, as they did for the map, so they may name some that no point has."""
    transitions = reader.transitions
    strata = set(map(name_key, class_map.legend.names)) - {name_key(entry.name) for entry in transitions}
    labelled = _with_ids([name for name in names if name_key(name) not in strata], transitions)
    unlabelled = transitions if len({*transitions, *labelled}) <= limits.CLASSES else []
    recoding = recoding_of(Legend.of({*unlabelled, *labelled}), rules, reader.source)
    new_names = {
        name_key(old.name): new.name if new else None for old, new in zip(labelled, _new_classes(recoding, labelled))
    }
    return [new_names.get(name_key(name), name) for name in names]


def _refuse_ungrouped(transitions: Sequence[str], class_map: ClassMap, reader: _TransitionReader) -> None:
    """Left as they are, the transitions that a map's strata hold would all count as errors."""
    mapped = set(map(name_key, class_map.legend.names))
    was_recoded = any("recode" in step for step in class_map.provenance.recipe.get("filters", []))
    strangers = [name for name in dict.fromkeys(transitions) if name_key(name) not in mapped]
    if was_recoded and strangers:
        raise InputError(
            f"{reader.source} has transitions ({listing(strangers, 3)}), but {class_map.name} was recoded into "
            f"{listing(class_map.legend.names)}. Give the rules that recoded it, as `classes=`."
        )


def relabelled_for(class_map: ClassMap, labels: Labels, rules: ClassRules | None) -> Labels:
    """The reference with its transitions spelled as a change map's are, and then recoded by any rules."""
    dates = DateClasses.in_recipe(class_map.provenance.recipe, class_map.name)
    reader = _TransitionReader(dates, labels.name) if dates else None
    transitions = _transition_names(labels, class_map, reader) if reader else []
    if reader is None or not any(transitions):
        return labels if rules is None else _recoded(labels, rules)
    names = [transition or label for transition, label in zip(transitions, labels.legend.names)]
    new_names: Sequence[str | None] = names
    if rules is None:
        _refuse_ungrouped(list(filter(None, transitions)), class_map, reader)
    else:
        new_names = _grouped(names, class_map, reader, rules)
    kept = iter(_with_ids(list(filter(None, new_names)), class_map.legend.classes))
    relabelled = labels.relabelled([next(kept) if name else None for name in new_names], named=True)
    notes = []
    known = {entry.name for entry in reader.transitions}
    if novel := [name for name in dict.fromkeys(transitions) if name and name not in known]:
        notes.append(f"Some labels of {labels.name} have a class that neither map has: {listing(novel)}.")
    if dropped := [name for name, new_name in zip(names, new_names) if new_name is None]:
        notes.append(f"The rules drop these labels of {labels.name}: {listing(dropped)}.")
    swept_up = [
        f"'{name}' as {new_name}"
        for transition, name, new_name in zip(transitions, names, new_names)
        if transition is None and new_name not in (None, name)
    ]
    if swept_up:
        notes.append(f"Some labels of {labels.name} are no transitions. The rules take {listing(swept_up)}.")
    return replace(relabelled, ids_given=False, notes=[*labels.notes, *notes])
