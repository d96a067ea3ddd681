"""Leaving out the classes that the user names."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from rsclass.base.errors import listing
from rsclass.base.legend import name_key
from rsclass.rois.features import FeatureClass


def _title(entry: FeatureClass) -> str:
    return entry.name or str(entry.id)


@dataclass
class Exclusion:
    """The names or ids to leave out, and a record of the classes that they were held against.

    `dates_of` splits a label of two dates, which is then left out for the class of either.
    """

    words: tuple[str, ...]
    dates_of: Callable[[str], Sequence[str]] | None = None
    seen: dict[FeatureClass, None] = field(default_factory=dict)
    left_out: dict[str, None] = field(default_factory=dict)

    def _names(self, word: str, entry: FeatureClass) -> bool:
        at_dates = self.dates_of(entry.name) if self.dates_of and entry.name else ()
        spellings = [name_key(str(value)) for value in (entry.name, entry.id, *at_dates) if value is not None]
        return name_key(word) in spellings

    def apply(self, classes: Iterable[FeatureClass | None]) -> np.ndarray:
        """Which of these are left out."""
        entries = list(classes)
        distinct = dict.fromkeys(filter(None, entries))
        self.seen |= distinct
        named = {entry for entry in distinct if any(self._names(word, entry) for word in self.words)}
        self.left_out |= dict.fromkeys(_title(entry) for entry in distinct if entry in named)
        return np.array([entry in named for entry in entries], bool)

    @property
    def unmatched(self) -> list[str]:
        return [word for word in self.words if not any(self._names(word, entry) for entry in self.seen)]

    @property
    def class_names(self) -> list[str]:
        return list(dict.fromkeys(map(_title, self.seen)))

    def notes(self, source: str) -> list[str]:
        return [f"Left out of {source}, as asked: class {listing(self.left_out)}."] if self.left_out else []
