"""Reading the starting centres of a clustering from a table."""

import re
from collections.abc import Sequence

import numpy as np

from rsclass.base.bands import BandId, band_number
from rsclass.base.errors import listing, require
from rsclass.base.sources import PathLike
from rsclass.io.tables import Row, filled, is_number, read_table

_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.I)


def _names_band(heading: str, band: BandId) -> bool:
    spellings = {heading.casefold(), (band_number(heading) or heading).casefold()}
    return bool(spellings & {band.name.casefold(), band.role, str(band)})


def _band_columns(cells: list[str], bands: Sequence[BandId]) -> list[int] | None:
    """Each band's column, if these cells are a header that names each band once."""
    columns = []
    for band in bands:
        naming = [column for column, heading in enumerate(cells) if _names_band(heading, band)]
        if len(naming) != 1:
            return None
        columns += naming
    return columns


def _require_centres(rows: list[Row], path: PathLike) -> None:
    """Below a header, other columns are passed over, so a spreadsheet's row of totals would pass for a centre."""
    require(rows, f"{path} has a header but no centres. Add a row for each.")
    for row in rows:
        is_total = any(map(_TOTAL.fullmatch, row.cells))
        require(not is_total, f"Line {row.line} of {path} holds totals, not a centre. Remove it.")


def read_centres(path: PathLike, bands: Sequence[BandId], encoding: str | None = None) -> np.ndarray:
    """The centres as (centres, bands). A header names the bands; without one, the columns are the bands in order."""

    def is_first_row(cells: list[str]) -> bool:
        is_centre = len(filled(cells)) == len(bands) and any(map(is_number, cells))
        return is_centre or _band_columns(cells, bands) is not None

    expected = f"header that names bands {listing(bands)}, nor a row of {len(bands)} numbers"
    table = read_table(path, encoding, is_first_row, expected)
    first, *rows = table.rows
    columns = _band_columns(first.cells, bands)
    if columns is not None:
        _require_centres(rows, path)
        return np.array([[table.number(row, column) for column in columns] for row in rows])
    for row in table.rows:
        require(
            len(filled(row.cells)) == len(bands), f"Line {row.line} of {path} needs {len(bands)} numbers, one a band."
        )
    return np.array([[table.number(row, column) for column in range(len(bands))] for row in table.rows])
