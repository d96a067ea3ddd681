"""Reading tables as spreadsheets save them: with any usual separator and decimal mark, and titles above the header."""

from __future__ import annotations

import contextlib
import csv
import io
import math
import re
import threading
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from rsclass.base.errors import InputError
from rsclass.base.frozen import frozen
from rsclass.base.sources import PathLike
from rsclass.io.files import read_text

_SEPARATORS = ",;\t|"
TITLE_ROWS = 30
_TITLE_CHARACTERS = 2**20
_ROWS_SEARCHED_FOR_MARKS = 1000
_NUMBER = re.compile(r"[-+\u2212]?[0-9]*(?P<mark>[,.]?)[0-9]+([eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"[-+]?\d{1,3}(?P<mark>[,.])\d{3}(?:(?P=mark)\d{3})*(?P<decimals>(?!(?P=mark))[,.]\d+)?")
_FIELD_LIMIT_LOCK = threading.Lock()


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def filled(cells: list[str]) -> list[str]:
    """The cells without the empty ones at their end."""
    count = len(cells)
    while count and not cells[count - 1]:
        count -= 1
    return cells[:count]


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """A cell, which is empty past the row's end."""
        return self.cells[column] if column < len(self.cells) else ""


@frozen
class Table:
    """A file's rows from its header on, without the empty ones."""

    source: str
    separator: str
    rows: list[Row]

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The marks that the file's numbers clearly use before decimals."""
        cells = (cell for row in self.rows[:_ROWS_SEARCHED_FOR_MARKS] for cell in row.cells)
        numbers = (_NUMBER.fullmatch(cell) for cell in cells if not _GROUPED.fullmatch(cell))
        marks = {number["mark"] for number in numbers if number and number["mark"]}
        if not marks and self.separator == ",":
            return {"."}
        return marks

    def _ungrouped(self, text: str, row: Row, column: int) -> str:
        grouped = _GROUPED.fullmatch(text)
        if not grouped:
            return text
        mark = grouped["mark"]
        if grouped["decimals"] or text.count(mark) > 1:
            return text.replace(mark, "")
        if self._decimal_marks and mark not in self._decimal_marks and not text.startswith("0"):
            raise InputError(
                f"Line {row.line} of {self.source}: the mark in '{row.cell(column)}' may be a decimal one or group "
                "thousands. Save the numbers without grouping, and with one kind of decimal mark."
            )
        return text

    def number(self, row: Row, column: int) -> float:
        """A cell as a number, with a decimal point or comma, and with thousands grouped where that is clear."""
        cell = row.cell(column)
        text = re.sub(r"[\s'’]", "", cell).replace("\u2212", "-")
        text = self._ungrouped(text, row, column)
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if "_" in text or not math.isfinite(value):  # Python alone reads 1_000 as a number
            raise InputError(
                f"Line {row.line} of {self.source}: '{cell[:40]}' is not a number. Correct it, or remove the line."
            )
        return value


@contextlib.contextmanager
def _fields_up_to(size: int) -> Iterator[None]:
    """Allow long fields, such as a polygon's WKT. The limit is the whole process's, so it is put back."""
    with _FIELD_LIMIT_LOCK:
        earlier = csv.field_size_limit()
        csv.field_size_limit(max(earlier, size))
        try:
            yield
        finally:
            csv.field_size_limit(earlier)


def _rows(text: str, separator: str, lines_before: int = 0) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for record in reader:
        cells = [cell.strip() for cell in record]
        if any(cells):
            yield Row(lines_before + reader.line_num, cells)


def _separator_of(line: str, is_first_row: Callable[[list[str]], bool]) -> str | None:
    """The separator under which this line starts the table, if there is one."""
    widths = {
        separator: len(row.cells)
        for separator in _SEPARATORS
        for row in _rows(line, separator)
        if is_first_row(row.cells)
    }
    # One that splits the line comes first. Of those the comma is last, as it may be a decimal one.
    return min(widths, key=lambda separator: (widths[separator] < 2, separator == ","), default=None)


def _find_table(text: str, source: str, is_first_row: Callable[[list[str]], bool]) -> Table | None:
    head = io.StringIO(text, newline="").readlines(_TITLE_CHARACTERS)[:TITLE_ROWS]
    start = 0
    for lines_before, line in enumerate(head):
        separator = _separator_of(line, is_first_row)
        if separator:
            return Table(source, separator, list(_rows(text[start:], separator, lines_before)))
        start += len(line)
    return None


def read_table(path: PathLike, encoding: str | None, is_first_row: Callable[[list[str]], bool], expected: str) -> Table:
    """Read on from the first row that `is_first_row` accepts. `expected` describes that row, should there be none."""
    text = read_text(path, encoding)
    try:
        with _fields_up_to(len(text)):
            table = _find_table(text, str(path), is_first_row)
    except csv.Error as error:
        raise InputError(f"{path} is not a readable table ({error}). Save it as CSV.") from error
    if table is None:
        raise InputError(f"{path} has no {expected}.")
    return table
