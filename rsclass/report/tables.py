"""Sections and cells, which every form of a report is built from; and their layout as text."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rsclass.base.errors import printable


class Cell(NamedTuple):
    """`value` goes to CSV and `text` to people. `color` is a class's swatch; `heat` shades, red if negative."""

    value: Any
    text: str
    color: str | None = None
    heat: float | None = None

    @property
    def numeric(self) -> bool:
        return not isinstance(self.value, str) or bool(re.fullmatch(r"\d+ of \d+", self.value))


@dataclass(frozen=True)
class Section:
    """A heading, some sentences and a table. One without `columns` is a list of facts."""

    key: str
    title: str
    rows: Sequence[Sequence[Cell]] = ()
    columns: Sequence[str] = ()
    text: Sequence[str] = ()

    def right_aligned(self, column: int) -> bool:
        return bool(self.columns) and all(row[column].numeric for row in self.rows)


def words(text: Any, color: str | None = None) -> Cell:
    return Cell(str(text), str(text), color)


def number(value: Any, form: str = ",") -> Cell:
    return Cell(value, "n/a" if value is None else format(value, form))


def percent(value: float | None) -> Cell:
    return number(value, ".2%")


def measure(value: float) -> Cell:
    """A value in the data's own units, whatever their size."""
    return number(value, ",.0f" if abs(value) >= 1000 else ".1f" if abs(value) >= 10 else ".3g")


def class_name(entry: dict[str, Any]) -> Cell:
    return words(entry["name"], entry.get("color"))


def as_text(section: Section) -> str:
    from rich.cells import cell_len

    grid = [
        [printable(text) for text in row]
        for row in [*filter(None, [section.columns]), *([c.text for c in row] for row in section.rows)]
    ]
    widths = [max(map(cell_len, column)) for column in zip(*grid)]
    right = [section.right_aligned(i) for i in range(len(widths))]
    lines = []
    for row in grid:
        gaps = [" " * (width - cell_len(text)) for text, width in zip(row, widths)]
        lines.append(
            "  " + "  ".join(gap + text if r else text + gap for text, gap, r in zip(row, gaps, right)).rstrip()
        )
    sentences = [
        textwrap.fill(printable(text), 100, initial_indent="  ", subsequent_indent="  ") for text in section.text
    ]
    return "\n".join([printable(section.title), *sentences, *lines])
