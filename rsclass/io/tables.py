"""Tables as spreadsheets save them, in and out."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rsclass import limits
from rsclass.errors import InputError, listing, require
from rsclass.io.files import PathLike, read_text

_SEPARATORS = ",;\t|"
_TITLE_ROWS = 30
_GROUPED = re.compile(r"[-+]?\d{1,3}(?:([,.])\d{3})(?:\1\d{3})*(?:(?!\1)[,.]\d+)?")


@dataclass(frozen=True)
class Table:
    """A file's rows from its header on, without the empty ones; `lines` has their line numbers."""

    source: str
    separator: str
    rows: list[list[str]]
    lines: list[int]

    def number(self, row: int, column: int) -> float:
        """A cell as a number, with a decimal point or comma, and with thousands grouped where that is clear."""
        cell = self.rows[row][column] if column < len(self.rows[row]) else ""
        text = re.sub(r"[\s'’]", "", cell).replace("\u2212", "-")
        if (grouped := _GROUPED.fullmatch(text)) and len(re.findall("[,.]", text)) > 1:
            text = text.replace(grouped[1], "")
        elif grouped and grouped[1] == self.separator == "," and not text.startswith("0"):
            raise InputError(
                f"Line {self.lines[row]} of {self.source}: the comma in '{cell}' may be a decimal one or group "
                "thousands. Save the numbers without grouping, and with a decimal point."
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


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+\u2212]?(\d[\d,. ]*|[,.]\d+)([eE][-+]?\d+)?", cell))


def _filled(row: list[str]) -> list[str]:
    while row and not row[-1]:
        row = row[:-1]
    return row


def read_centres(path: PathLike, encoding: str | None = None) -> np.ndarray:
    """Starting centres: a row of numbers for each, below an optional header."""
    table = read_table(
        path, encoding, lambda row: _filled(row) and all(map(_is_number, _filled(row))), "row of numbers"
    )
    width = max(len(_filled(row)) for row in table.rows)
    return np.array([[table.number(row, column) for column in range(width)] for row in range(len(table.rows))])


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
