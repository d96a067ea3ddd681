"""Class ids, names and colours; the nodata and unclassified codes."""

from __future__ import annotations

import colorsys
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import require

UNCLASSIFIED = "Unclassified"
UNCLASSIFIED_COLOR = "#000000"

# The first pattern that matches a name gives its colour.
_NATURAL = {
    r"wetland|marsh|swamp|mangrove|湿地": "#3fb5a3",
    r"\b(non|not|no)\b|deforest": "#d9a441",
    r"water|river|lake|\bsea\b|ocean|wasser|\beau\b|[aá]gua|水": "#2b6cb0",
    r"forest|tree|wood|wald|forêt|bosque|floresta|林": "#1b6b34",
    r"urban|built|city|town|settle|impervious|resid|城|建": "#c8412f",
    r"crop|agri|farm|arable|耕|农": "#e8c840",
    r"grass|pasture|meadow|herb|veget|草|植": "#9ccc65",
    r"shrub|scrub|heath|灌": "#8a8f3c",
    r"sand|beach|desert|沙": "#f3e5b5",
    r"bare|barren|soil|rock|cleared|裸": "#b08a5e",
    r"road|路": "#5b5b66",
    r"snow|\bice\b|glacier|cloud|雪|云": "#e4eef5",
}
_DISTINCT = [
    "#3567c4",
    "#f08a24",
    "#2e9e4a",
    "#d2302f",
    "#8e5cc2",
    "#f2d530",
    "#22bcd0",
    "#ee7fc0",
    "#7d4b2e",
    "#a6d854",
    "#8c8c8c",
    "#16306e",
    "#ffc9a0",
    "#0f5c4c",
    "#a8ccf5",
    "#80143c",
    "#d9c2f0",
    "#8a8500",
    "#b5f0d0",
    "#d418c8",
    "#3c3c3c",
    "#e8e2d0",
    "#ff6f61",
    "#5a189a",
    "#00f07a",
    "#5f9ea0",
    "#c49a6c",
    "#7b83ff",
]


def name_key(name: str) -> str:
    """What two names must share to be one class: everything but case, spacing and Unicode's variant forms."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


def rgb(color: str) -> tuple[int, int, int]:
    return int(color[1:3], 16), int(color[3:5], 16), int(color[5:7], 16)


def parse_color(value: Any) -> str | None:
    """Read "#rrggbb", "r,g,b" or three numbers; anything else is no colour."""
    if isinstance(value, str):
        if match := re.fullmatch(r"#?([0-9a-f]{6})([0-9a-f]{2})?", value.strip().lower()):
            return f"#{match[1]}"
        value = re.findall(r"\d{1,9}", value)
    try:
        return "#" + bytes(int(part) for part in value[:3]).hex() if len(value) >= 3 else None
    except (TypeError, ValueError, OverflowError):
        return None


def _spare_colors() -> Iterator[str | None]:
    yield from _DISTINCT
    for n in itertools.count():
        shade = colorsys.hsv_to_rgb(n * 0.618034 % 1, (0.9, 0.55, 0.7)[n % 3], (0.95, 0.8, 0.6, 0.45)[n % 4])
        yield parse_color([255 * part for part in shade])


def _stands_out(color: str, used: Iterable[str], by: float) -> bool:
    return all(sum((a - b) ** 2 for a, b in zip(rgb(color), rgb(other))) > by**2 for other in used)


@dataclass(frozen=True)
class LandClass:
    """One class. For a cluster that was named from ROIs, `parent` is the id of that ROI class."""

    id: int
    name: str
    color: str = ""
    parent: int | None = None


@dataclass(frozen=True)
class Legend:
    """The classes of a model or map, by rising id. Unless `named`, the names only repeat the ids."""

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
        colors = [parse_color(entry.color) for entry in entries]
        for i, entry in enumerate(entries):
            natural = next((c for words, c in _NATURAL.items() if re.search(words, name_key(entry.name))), None)
            if not colors[i] and natural not in colors:
                colors[i] = natural
        spare = filter(None, _spare_colors())
        for i in range(len(entries)):
            used = [color for color in colors if color]
            gap = 45 if len(used) < 24 else 0
            colors[i] = colors[i] or next(c for c in spare if _stands_out(c, used, gap))
        return cls(tuple(replace(entry, color=color or "") for entry, color in zip(entries, colors)), named)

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
        spare = (value for value in itertools.chain(range(255, 0, -1), itertools.count(256)) if value not in ids)
        values = [*ids, next(spare), next(spare) if 0 in ids else 0]
        dtype = np.int32 if min(values) < 0 or max(values) > 65535 else np.min_scalar_type(max(values))
        return np.array(values, dtype)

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
        if self.codes.dtype.kind == "i":
            order = np.argsort(self.codes).astype(np.uint16)
            return order[np.searchsorted(self.codes[order], values)]
        table = np.zeros(self.codes.max() + np.int64(1), np.uint16)
        table[self.codes] = np.arange(len(self.codes))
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
