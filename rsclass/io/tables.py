"""Tables as spreadsheets save them, in and out."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rsclass.base import limits
from rsclass.base.bands import BandId, band_number
from rsclass.base.errors import InputError, listing, require
from rsclass.base.sources import PathLike
from rsclass.io.files import read_text

_SEPARATORS = ",;\t|"
_TITLE_ROWS = 30
_NUMBER = re.compile(r"[-+\u2212]?[0-9]*([,.]?)[0-9]+([eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"[-+]?\d{1,3}(?:([,.])\d{3})(?:\1\d{3})*(?:(?!\1)[,.]\d+)?")


@dataclass(frozen=True)
class Table:
    """A file's rows from its header on, without the empty ones; `lines` has their line numbers."""

    source: str
    separator: str
    rows: list[list[str]]
    lines: list[int]

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The marks that the file's numbers clearly use before decimals."""
        cells = (cell for row in self.rows[:1000] for cell in row if not _GROUPED.fullmatch(cell))
        marks = {found[1] for cell in cells if (found := _NUMBER.fullmatch(cell))} - {""}
        return marks or ({"."} if self.separator == "," else set())

    def number(self, row: int, column: int) -> float:
        """A cell as a number, with a decimal point or comma, and with thousands grouped where that is clear."""
        cell = self.rows[row][column] if column < len(self.rows[row]) else ""
        text = re.sub(r"[\s'’]", "", cell).replace("\u2212", "-")
        if (grouped := _GROUPED.fullmatch(text)) and len(re.findall("[,.]", text)) > 1:
            text = text.replace(grouped[1], "")
        elif grouped and self._decimal_marks and grouped[1] not in self._decimal_marks and not text.startswith("0"):
            raise InputError(
                f"Line {self.lines[row]} of {self.source}: the mark in '{cell}' may be a decimal one or group "
                "thousands. Save the numbers without grouping, and with one kind of decimal mark."
            )
        try:
            if "_" not in text and math.isfinite(value := float(text.replace(",", "."))):
                return value
        except ValueError:
            pass
        raise InputError(
            f"Line {self.lines[row]} of {self.source}: '{cell[:40]}' is not a number. Correct it, or remove the line."
        )


def read_table(path: PathLike, encoding: str | None, starts: Callable[[list[str]], Any], expected: str) -> Table:
    """Find the first row that `starts` accepts, under any usual separator, and read on from there."""
    text = read_text(path, encoding)
    csv.field_size_limit(limits.TEXT_BYTES)  # a polygon's WKT is one field
    head = io.StringIO(text, newline="").readlines(2**20)[:_TITLE_ROWS]
    try:
        for skipped, line in enumerate(head):
            splits = {
                mark: [cell.strip() for cell in next(csv.reader([line], delimiter=mark, skipinitialspace=True), [])]
                for mark in _SEPARATORS
            }
            # A comma may be a decimal one, so any other separator that works comes first.
            marks = sorted((m for m in splits if starts(splits[m])), key=lambda m: (len(splits[m]) < 2, m == ","))
            if marks:
                rest = io.StringIO(text[sum(map(len, head[:skipped])) :], newline="")
                reader = csv.reader(rest, delimiter=marks[0], skipinitialspace=True)
                found = [
                    ([cell.strip() for cell in row], reader.line_num + skipped)
                    for row in reader
                    if "".join(row).strip()
                ]
                rows, lines = [row for row, _ in found], [line for _, line in found]
                return Table(str(path), marks[0], rows, lines)
    except csv.Error as error:
        raise InputError(f"{path} is not a readable table ({error}). Save it as CSV.") from error
    raise InputError(f"{path} has no {expected}.")


def _filled(row: list[str]) -> list[str]:
    while row and not row[-1]:
        row = row[:-1]
    return row


def read_centres(path: PathLike, bands: Sequence[BandId], encoding: str | None = None) -> np.ndarray:
    """Starting centres, a row each. A header names the bands; without one, the columns are the bands in order."""

    def named(row: list[str]) -> list[int] | None:
        words = [{cell.casefold(), (band_number(cell) or cell).casefold()} for cell in row]
        found = [[i for i, word in enumerate(words) if word & {b.name.casefold(), b.role, str(b)}] for b in bands]
        return [columns[0] for columns in found] if all(len(columns) == 1 for columns in found) else None

    def starts(row: list[str]) -> bool:
        return bool(named(row) or (len(_filled(row)) == len(bands) and any(map(_NUMBER.fullmatch, row))))

    table = read_table(
        path, encoding, starts, f"header that names bands {listing(bands)}, nor a row of {len(bands)} numbers"
    )
    header = named(table.rows[0])
    for row, line in zip(table.rows, table.lines):
        require(
            header or len(_filled(row)) == len(bands), f"Line {line} of {path} needs {len(bands)} numbers, one a band."
        )
    rows = range(bool(header), len(table.rows))
    return np.array([[table.number(row, column) for column in header or range(len(bands))] for row in rows])


def read_loss(
    path: PathLike, classes: int, find: Callable[[str], list[int]], encoding: str | None = None
) -> np.ndarray:
    """A loss matrix: rows are the class mapped, columns the true one, as in an error matrix.

    `find` gives the positions of the classes that a label names. A bare square of numbers is in id order.
    """
    table = read_table(
        path, encoding, lambda row: sum(map(bool, row)) >= classes, f"row with the {classes} classes of the model"
    )
    rows = [_filled(row) for row in table.rows]
    if len(rows) == classes and all(len(row) == classes for row in rows):
        return np.array([[table.number(i, j) for j in range(classes)] for i in range(classes)])
    require(
        len(rows) == classes + 1 and len(rows[0]) <= classes + 1 and all(len(row) <= classes + 1 for row in rows[1:]),
        f"{path} must have a header of the model's {classes} classes, then a row for each: "
        f"its name and {classes} losses. "
        f"It has {len(rows)} rows, starting with {listing(rows[0], 8)}.",
    )
    loss = np.full((classes, classes), np.nan)
    columns = [find(label) for label in rows[0][-classes:]]
    for i in range(1, classes + 1):
        for j, truth in enumerate(columns, 1):
            loss[np.ix_(find(rows[i][0]), truth)] = table.number(i, j)
    require(
        not np.isnan(loss).any(),
        f"{path} names a class twice and leaves another out. Give each one row and one column.",
    )
    return loss


def as_csv(rows: Iterable[Sequence[Any]]) -> str:
    """CSV with a byte-order mark for Excel. Text that a spreadsheet would run gets a leading apostrophe."""
    out = io.StringIO()
    csv.writer(out).writerows(
        [
            "'" + cell if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
            for cell in row
        ]
        for row in rows
    )
    return "\ufeff" + out.getvalue()
