"""The names and ids of a change map's classes, and the names of buffer strata."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from rsclass.base.errors import InputError
from rsclass.base.frozen import frozen
from rsclass.base.legend import LandClass, name_key

DATE_FIELDS = ("before", "after")
"""The fields of a sample that is labelled at both dates."""


def stable_name(name: str) -> str:
    return f"stable {name}"


def transition_name(before: str, after: str) -> str:
    """What two dates' labels are called together, even if they are equal."""
    return f"{before} to {after}"


def change_name(before: str, after: str) -> str:
    """What a change map calls a pixel with these two classes."""
    return stable_name(before) if name_key(before) == name_key(after) else transition_name(before, after)


def buffer_name(name: str) -> str:
    """The stratum of those pixels of a class that lie near another."""
    return f"{name} (buffer)"


class DatePair(NamedTuple):
    """The names of a place's classes at two dates."""

    before: str
    after: str

    @property
    def is_stable(self) -> bool:
        return name_key(self.before) == name_key(self.after)


@frozen
class DateClasses:
    """The classes of the two maps that a change map was made from.

    `names_by_id` has those ids of the two maps that mean only one class.
    """

    classes: Sequence[LandClass]
    names_by_id: Mapping[int, str]

    def transition_id(self, before: LandClass, after: LandClass) -> int:
        """The two classes' ids side by side, as 12 for class 1 to class 2."""
        digits = len(str(max(entry.id for entry in self.classes)))
        return before.id * 10**digits + after.id

    def pairs_by_name(self) -> dict[str, list[DatePair]]:
        """What each transition's name stands for. Classes with "to" in their own names can make it several pairs."""
        names = [entry.name for entry in self.classes]
        pairs: dict[str, list[DatePair]] = {}
        for before, after in product(names, repeat=2):
            pairs.setdefault(change_name(before, after), []).append(DatePair(before, after))
        return pairs

    def to_json(self) -> dict[str, Any]:
        return {
            "classes": [{"id": entry.id, "name": entry.name} for entry in self.classes],
            "class_ids": [[id, name] for id, name in self.names_by_id.items()],
        }

    @classmethod
    def in_recipe(cls, recipe: Mapping[str, Any], map_name: str) -> DateClasses | None:
        """Those of a from-to map, even one that was recoded or filtered since. Any other map has none."""
        change = recipe.get("change")
        if not isinstance(change, Mapping) or not change.get("classes"):
            return None
        try:
            classes = [LandClass(int(entry["id"]), str(entry["name"])) for entry in change["classes"]]
            return cls(classes, {int(id): str(name) for id, name in change["class_ids"]})
        except (ValueError, LookupError, TypeError, ArithmeticError) as error:
            raise InputError(f"The record of how {map_name} was made is damaged. Make the map again.") from error
