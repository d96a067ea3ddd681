"""Bringing a reference's labels into the terms of a map: as its transitions, and by the rules of `recode`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product

from rsclass.assessment.recoded_labels import new_class_keys, recoded_labels, renamed, with_ids
from rsclass.base import limits
from rsclass.base.errors import InputError, listing, require
from rsclass.base.frozen import frozen
from rsclass.base.legend import LandClass, Legend, name_key
from rsclass.base.spelling import one_edit_apart
from rsclass.base.transitions import DateClasses, DatePair, change_name, stable_name
from rsclass.io.class_rules import ClassRules
from rsclass.maps import ClassMap
from rsclass.maps.claims import named_exactly
from rsclass.maps.recoding import Recoding, recoding_of, recorded_recoding
from rsclass.samples.labels import Labels

_BETWEEN_DATES = re.compile(r" to | ?(?:→|⟶|[-=]{1,2}>) ?", re.I)
_STABLE = stable_name("")


@frozen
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

    def words_of(self, label: str) -> Sequence[str]:
        """The label's class at each date, as it was typed. There are none if it is no transition."""
        return max(
            self._splits(label), key=lambda pair: sum(self._known(word) is not None for word in pair), default=()
        )

    def unknown_in(self, label: str) -> str:
        """The part of a label that neither date has as a class."""
        return next((word for word in self.words_of(label) if not self._known(word)), label)

    def name_of(self, label: str) -> str | None:
        """None if the label is no transition."""
        words = self.words_of(label)
        return change_name(*map(self._class_at_a_date, words)) if words else None


def _pair_in(label: str) -> DatePair | None:
    """For a change map of two scenes, which knows no class of either date."""
    pairs = [DatePair(label[: at.start()].strip(), label[at.end() :].strip()) for at in _BETWEEN_DATES.finditer(label)]
    if not pairs and name_key(label).startswith(_STABLE):
        name = label[len(_STABLE) :].strip()
        return DatePair(name, name)
    return max(pairs, key=lambda pair: pair.is_stable, default=None)


def date_splitter(class_map: ClassMap) -> Callable[[str], Sequence[str]] | None:
    """For a change map, what splits a label into its classes at the two dates."""
    recipe = class_map.provenance.recipe
    if dates := DateClasses.in_recipe(recipe, class_map.name):
        return _TransitionReader(dates, class_map.name).words_of
    return (lambda label: _pair_in(label) or ()) if "change" in recipe else None


def _as_change_or_none(class_map: ClassMap, labels: Labels, rules: ClassRules | None) -> Labels:
    """Equal labels are no change. Rules that did not recode the map get the transitions, to group as they will."""
    from rsclass.maps.change.images import LEGEND

    own_names = set(map(name_key, class_map.legend.names))
    pairs = {name: pair for name in labels.legend.names if name_key(name) not in own_names and (pair := _pair_in(name))}
    if not pairs:
        return labels
    for name, pair in pairs.items():
        require(
            pair.before.isdecimal() == pair.after.isdecimal(),
            f"{labels.name} has an id at one date and a name at the other, in '{name}'. Label both dates alike.",
        )
    if rules and not recorded_recoding(class_map.provenance.recipe, rules, class_map.name):
        new_names = {name: change_name(*pair) for name, pair in pairs.items()}
        notes = []
    else:
        same, changed = LEGEND.names
        new_names = {name: same if pair.is_stable else changed for name, pair in pairs.items()}
        classes = sorted({word for pair in pairs.values() for word in pair})
        notes = [
            f"A label of {labels.name} counts as change if its dates differ. Its classes are {listing(classes, 30)}."
        ]
    return renamed(labels, [new_names.get(name, name) for name in labels.legend.names], LEGEND.classes, notes)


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


def _refuse_swept_up(
    labelled: Sequence[LandClass], recoding: Recoding, reader: _TransitionReader, rules: ClassRules
) -> None:
    """A pattern would count a cloud or a slip of the keys as a change, so only a rule that names one may take it."""
    accepted = {entry.id for entry in [*reader.transitions, *named_exactly(recoding.old, rules)]}
    for old, new in zip(labelled, recoding.new_classes(labelled)):
        if new and new.name != old.name and old.id not in accepted:
            word = reader.unknown_in(old.name)
            raise InputError(
                f"{reader.source} has the label '{old.name}', which a pattern would count as {new.name}, but neither "
                f"date has a class '{word}'. Correct it, leave it out with `exclude_class={word!r}`, or name the whole "
                "label in a rule."
            )


def _grouped(names: list[str], class_map: ClassMap, reader: _TransitionReader, rules: ClassRules) -> list[str | None]:
    """The rules go over every transition, as they did for the map, so they may name some that no point has."""
    transitions = reader.transitions
    groups = new_class_keys(rules) | set(map(name_key, class_map.legend.names))
    strata = groups - {name_key(entry.name) for entry in transitions}
    labelled = with_ids([name for name in names if name_key(name) not in strata], transitions)
    unlabelled = transitions if len({*transitions, *labelled}) <= limits.CLASSES else []
    recoding = recoding_of(Legend.of({*unlabelled, *labelled}), rules, reader.source, reader.dates)
    _refuse_swept_up(labelled, recoding, reader, rules)
    new_names = {
        name_key(old.name): new.name if new else None for old, new in zip(labelled, recoding.new_classes(labelled))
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
    if dates is None and "change" in class_map.provenance.recipe:
        labels = _as_change_or_none(class_map, labels, rules)
    if reader is None or not any(transitions):
        return labels if rules is None else recoded_labels(class_map, labels, rules)
    names = [transition or label for transition, label in zip(transitions, labels.legend.names)]
    new_names: Sequence[str | None] = names
    if rules is None:
        _refuse_ungrouped(list(filter(None, transitions)), class_map, reader)
    else:
        new_names = _grouped(names, class_map, reader, rules)
    notes = []
    known = {entry.name for entry in reader.transitions}
    if novel := [name for name in dict.fromkeys(transitions) if name and name not in known]:
        notes.append(f"Some labels of {labels.name} have a class that neither map has: {listing(novel)}.")
    if dropped := [name for name, new_name in zip(names, new_names) if new_name is None]:
        notes.append(f"The rules drop these labels of {labels.name}: {listing(dropped)}.")
    return renamed(labels, new_names, class_map.legend.classes, notes)
