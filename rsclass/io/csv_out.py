"""Writing CSV that spreadsheets open safely."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_BYTE_ORDER_MARK = "\ufeff"
_FORMULA_STARTS = ("=", "+", "-", "@")
_GUARD = re.compile(r"^'(?=[-=+@])")


def guarded(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell


def unguarded(cell: str) -> str:
    """A cell without the apostrophe that `as_csv` gave it."""
    return _GUARD.sub("", cell)


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """CSV with a byte-order mark for Excel. Text that a spreadsheet would run gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text).writerows(map(guarded, row) for row in rows)
    return _BYTE_ORDER_MARK + text.getvalue()
