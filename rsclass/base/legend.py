"""Class ids, names and colours; the nodata and unclassified codes."""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np

from rsclass.base import limits
from rsclass.base.colors import complete_colors, parse_color
from rsclass.base.errors import require
from rsclass.base.frozen import frozen

UNCLASSIFIED = "Unclassified"
UNCLASSIFIED_COLOR = "#000000"


def name_key(name: str) -> str:
    """What two names must share to be one class: everything but case, spacing and Unicode's variant forms."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


@frozen
class LandClass:
    """One class: its id in a map, its name, and its colour as "#rrggbb".

    For a cluster that was named from ROIs, `parent` is the id of that ROI class.

    Examples
    --------
    >>> rsclass.LandClass(1, "water", "#2b6cb0")
    LandClass(id=1, name='water', color='#2b6cb0', parent=None)
    """

    id: int
    name: str
    color: str = ""
    parent: int | None = None

    @property
    def has_placeholder_name(self) -> bool:
        """Whether the name says nothing, as "7" and "Cluster 7" do."""
        return bool(re.fullmatch(r"(Cluster )?-?\d+", self.name))


@frozen
class Legend:
    """The classes of a model or map, by rising id. Unless `named`, the names only repeat the ids.

    A class's position is its place in the legend, from 0. A code is a value in a map: an id, Unclassified or nodata.

    Examples
    --------
    >>> legend = rsclass.Legend.of([rsclass.LandClass(7, "forest"), rsclass.LandClass(2, "water")])
    >>> legend.ids, legend.names, legend.colors
    ([2, 7], ['water', 'forest'], ['#2b6cb0', '#1b6b34'])
    >>> legend.unclassified, legend.nodata
    (255, 0)
    """

    classes: tuple[LandClass, ...]
    named: bool = True

    @classmethod
    def of(cls, classes: Iterable[LandClass], named: bool = True, source: str = "The input") -> Legend:
        """Sort classes, and give a colour to each that has none."""
        entries = sorted(classes, key=lambda entry: entry.id)
        require(
            len(entries) <= limits.CLASSES,
            f"{source} has {len(entries):,} classes, more than the limit of {limits.CLASSES}. "
            "Check that it holds class labels, and that `class_field=` names the right field.",
        )
        for entry in entries:
            require(abs(entry.id) < 2**31, f"{source} has the class id {entry.id}, which does not fit 32 bits.")
        names = [name_key(entry.name) for entry in entries]
        colors = complete_colors(names, [parse_color(entry.color) for entry in entries])
        return cls(tuple(replace(entry, color=color) for entry, color in zip(entries, colors)), named)

    def __len__(self) -> int:
        return len(self.classes)

    def __iter__(self) -> Iterator[LandClass]:
        return iter(self.classes)

    @property
    def ids(self) -> list[int]:
        return [entry.id for entry in self]

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self]

    @property
    def colors(self) -> list[str]:
        return [entry.color for entry in self]

    @cached_property
    def codes(self) -> np.ndarray:
        """The values of a map: the class ids, then the unclassified code, then the nodata code."""
        ids = self.ids
        candidates = itertools.chain(range(255, 0, -1), itertools.count(256))
        spare = (value for value in candidates if value not in ids)
        unclassified = next(spare)
        nodata = next(spare) if 0 in ids else 0
        codes = [*ids, unclassified, nodata]
        fits_16_bits = min(codes) >= 0 and max(codes) < 2**16
        return np.array(codes, np.min_scalar_type(max(codes)) if fits_16_bits else np.int32)

    @property
    def unclassified(self) -> int:
        return int(self.codes[self.unclassified_position])

    @property
    def nodata(self) -> int:
        return int(self.codes[self.nodata_position])

    @property
    def code_dtype(self) -> np.dtype:
        return self.codes.dtype

    @property
    def fits_palette(self) -> bool:
        """Whether a GeoTIFF's colour table can hold the codes."""
        return self.code_dtype.kind == "u"

    @property
    def mapped_codes(self) -> np.ndarray:
        """The codes of pixels that have data: the class ids, then Unclassified."""
        return self.codes[: self.nodata_position]

    @property
    def unclassified_position(self) -> int:
        return len(self)

    @property
    def nodata_position(self) -> int:
        return len(self) + 1

    def with_unclassified(self) -> list[LandClass]:
        return [*self, LandClass(self.unclassified, UNCLASSIFIED, UNCLASSIFIED_COLOR)]

    def positions(self, values: np.ndarray) -> np.ndarray:
        """The position of each map value in `codes`."""
        return self.looked_up(values, np.arange(len(self.codes), dtype=np.uint16))

    def looked_up(self, values: np.ndarray, by_position: np.ndarray) -> np.ndarray:
        """For each map value, the entry of `by_position`, which has one for each of `codes`."""
        if not self.fits_palette:
            order = np.argsort(self.codes)
            return by_position[order][np.searchsorted(self.codes[order], values)]
        table = np.zeros(self.codes.max() + np.int64(1), by_position.dtype)
        table[self.codes] = by_position
        return table.take(values)

    def to_json(self) -> dict[str, Any]:
        classes = [{key: value for key, value in asdict(entry).items() if value is not None} for entry in self]
        return {"named": self.named, "classes": classes}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Legend:
        entries = [
            LandClass(int(entry["id"]), str(entry["name"]), entry["color"], _optional_id(entry.get("parent")))
            for entry in data["classes"]
        ]
        require(entries and len({entry.id for entry in entries}) == len(entries), "its classes lack ids of their own")
        return cls.of(entries, bool(data["named"]))


def _optional_id(value: Any) -> int | None:
    return None if value is None else int(value)
