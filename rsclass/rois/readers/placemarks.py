"""Telling the names of KML placemarks that are classes from those that Google Earth gave them, in any language."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rsclass.base.legend import name_key


class Placemark(NamedTuple):
    name: str | None
    dimensions: int


def _without_number(name: str | None) -> str:
    return name_key(re.sub(r"[\d\W_]+$", "", name or ""))


def folders_are_classes(folders: Mapping[str, Sequence[Placemark]]) -> bool:
    """Whether the names add nothing to their folders: each repeats its folder's, or says only what shape it is."""
    names_by_shape: defaultdict[int, set[str]] = defaultdict(set)
    for folder, placemarks in folders.items():
        for placemark in placemarks:
            name = _without_number(placemark.name)
            is_number = not name and bool(placemark.name)  # which may be a class id
            if is_number:
                return False
            if name not in ("", _without_number(folder)):
                names_by_shape[placemark.dimensions].add(name)
    return len(folders) > 1 and all(len(names) == 1 for names in names_by_shape.values())
