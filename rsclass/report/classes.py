"""Classes as reports list them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rsclass.base.frozen import frozen
from rsclass.base.legend import LandClass
from rsclass.report.result import Json
from rsclass.report.tables import Cell, number, words


@frozen
class ListedClass:
    id: int
    name: str
    color: str | None = None
    is_unclassified: bool = False

    @classmethod
    def of(cls, entry: LandClass) -> ListedClass:
        return cls(entry.id, entry.name, entry.color)

    def to_json(self) -> Json:
        entry: Json = {"id": self.id, "name": self.name}
        if self.color is not None:
            entry["color"] = self.color
        if self.is_unclassified:
            entry["unclassified"] = True
        return entry

    @property
    def id_cell(self) -> Cell:
        return number(self.id, "d")

    @property
    def name_cell(self) -> Cell:
        return words(self.name, self.color)


def listed(with_unclassified: Sequence[LandClass], *, any_unclassified: bool) -> list[ListedClass]:
    """List classes that end with Unclassified, which is kept only if there is any."""
    *classes, unclassified = map(ListedClass.of, with_unclassified)
    if any_unclassified:
        classes.append(replace(unclassified, is_unclassified=True))
    return classes
