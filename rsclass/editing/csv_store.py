"""A CSV table whose cells can be changed. Every other line keeps its bytes."""

from __future__ import annotations

import csv
import io
from pathlib import Path

from rsclass.editing.store import Edit, Row
from rsclass.editing.text_store import TextStore
from rsclass.io.csv_out import guarded, unguarded
from rsclass.io.tables import read_table
from rsclass.rois.readers.place_columns import PlaceColumns


class CsvStore(TextStore):
    """A row's key is the position of its last line."""

    layer = None

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        table = read_table(path, None, lambda cells: PlaceColumns.in_header(cells).are_found, "columns of coordinates")
        header, *rows = table.rows
        self._separator = table.separator
        self._header = header.cells
        self._lines = (self._content or b"").splitlines(keepends=True)
        self._starts = {row.line - 1: before.line for before, row in zip(table.rows, rows)}
        self.fields = dict.fromkeys(filter(None, header.cells), str)
        for row in rows:
            self.rows[row.line - 1] = Row({name: unguarded(row.cell(at)) for at, name in enumerate(header.cells)})

    def _rewritten(self, text: str, earlier: Row, row: Row) -> str:
        """`text` ends in the row, and may begin with blank ones."""
        *blanks, cells = csv.reader(io.StringIO(text, newline=""), delimiter=self._separator, skipinitialspace=True)
        cells += [""] * (len(self._header) - len(cells))
        for name, value in row.fields.items():
            if value != earlier.fields[name]:
                cells[self._header.index(name)] = "" if value is None else str(guarded(value))
        written = io.StringIO()
        csv.writer(written, delimiter=self._separator).writerows([*blanks, cells])
        ending = text[len(text.rstrip("\r\n")) :]
        return written.getvalue().removesuffix("\r\n") + ending

    def _write(self, edit: Edit) -> None:
        lines = list(self._lines)
        for key, row in edit.rows.items():
            start = self._starts[key]
            while start < key and not lines[start].decode().replace(self._separator, "").strip():
                start += 1
            text = self._rewritten(b"".join(lines[start : key + 1]).decode(), self.rows[key], row)
            lines[start : key + 1] = [*[b""] * (key - start), text.encode()]
        self._replace(b"".join(lines))
        self._lines = lines
