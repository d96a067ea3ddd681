"""The sheets of an Excel or OpenDocument workbook, as tables of text."""

import re
import warnings
import zipfile
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from rsclass.base import limits
from rsclass.base.errors import InputError, require
from rsclass.io import vector_paths
from rsclass.io.tables import TITLE_ROWS, Row, Table


def _require_small(path: Path) -> None:
    with zipfile.ZipFile(path) as workbook:
        size = sum(member.file_size for member in workbook.infolist())
    require(
        size <= limits.TEXT_BYTES,
        f"{path} unpacks to {size / 2**20:,.0f} MiB, more than the limit of {limits.TEXT_BYTES / 2**20:g} MiB for a "
        "table. Save the sheet with the points on its own.",
    )


def _rows(path: Path, sheet: str) -> list[Row]:
    import pyogrio.raw

    file = vector_paths.for_reading(path)
    meta, _, _, columns = pyogrio.raw.read(file, layer=sheet, HEADERS="DISABLE", FIELD_TYPES="STRING")
    records = [[(cell or "").strip() for cell in record] for record in zip(*columns)]
    headings = ["" if re.fullmatch(r"Field\d+", name) else name.strip() for name in meta["fields"]]
    if any(headings):  # in some workbooks, GDAL takes the first row for field names although it is told not to
        records.insert(0, headings)
    return [Row(line, cells) for line, cells in enumerate(records, 1) if any(cells)]


def _sheets(path: Path) -> dict[str, list[Row]]:
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    try:
        _require_small(path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return {name: _rows(path, name) for name, _ in pyogrio.list_layers(vector_paths.for_reading(path))}
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError, DataSourceError, DataLayerError) as error:
        raise InputError(f"{path} is not a readable workbook. Save it again without a password, or as CSV.") from error


def read_workbook(path: Path, is_first_row: Callable[[list[str]], bool]) -> dict[str, Table]:
    """By its name, each sheet with a row that `is_first_row` accepts, from that row on."""
    tables = {}
    for name, rows in _sheets(path).items():
        starts = (start for start, row in enumerate(islice(rows, TITLE_ROWS)) if is_first_row(row.cells))
        start = next(starts, None)
        if start is not None:
            tables[name] = Table(f"{path}:{name}", ",", rows[start:])  # its numbers have decimal points, as a CSV's
    return tables
