"""Sections and cells, from which the text, CSV and HTML of a report are laid out."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rsclass.base.frozen import frozen

Wording = Callable[[str], str]
"""Respells the options that a text names, for a front end other than Python."""


class Cell(NamedTuple):
    """`value` goes to CSV and `text` to people. `color` is a class's swatch; `heat` shades, red if negative."""

    value: str | float | None
    text: str
    color: str | None = None
    heat: float | None = None

    @property
    def is_numeric(self) -> bool:
        return not isinstance(self.value, str)

    def worded(self, wording: Wording) -> Cell:
        if not isinstance(self.value, str):
            return self
        return self._replace(value=wording(self.value), text=wording(self.text))


Row = Sequence[Cell]


@frozen(kw_only=True)
class Section:
    """A heading, some sentences and a table. A table without `columns` is a list of facts."""

    key: str
    title: str
    text: Sequence[str] = ()
    columns: Sequence[str] = ()
    rows: Sequence[Row] = ()

    @property
    def right_aligned(self) -> list[bool]:
        """For each column, whether it is a headed column of numbers."""
        return [bool(self.columns) and all(cell.is_numeric for cell in column) for column in zip(*self.rows)]

    def worded(self, wording: Wording) -> Section:
        text = [wording(sentence) for sentence in self.text]
        rows = [[cell.worded(wording) for cell in row] for row in self.rows]
        return replace(self, text=text, rows=rows)


def words(text: object, color: str | None = None) -> Cell:
    return Cell(str(text), str(text), color)


def number(value: float | None, form: str = ",") -> Cell:
    """A number in a format. None and NaN are shown as "n/a"."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or not math.isfinite(value):
        return Cell(None, "n/a")
    return Cell(value, format(value, form))


def percent(share: float | None) -> Cell:
    return number(share, ".2%")


def measure(value: float) -> Cell:
    """A value in the data's own units, whatever their size."""
    if abs(value) >= 1000:
        return number(value, ",.0f")
    if abs(value) >= 10:
        return number(value, ".1f")
    return number(value, ".3g")


def fact(label: str, value: Cell | str) -> Row:
    return [words(label), value if isinstance(value, Cell) else words(value)]


def facts(values: Mapping[str, Cell | str | None]) -> list[Row]:
    """A row for each label whose value is not None."""
    return [fact(label, value) for label, value in values.items() if value is not None]
