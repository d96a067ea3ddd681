"""What the editable formats share: rows by key, changed all at once, and only if nobody else has changed them."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import Any, NamedTuple

from rsclass.base.errors import OutputError
from rsclass.base.frozen import frozen
from rsclass.io.files import file_signature


class ChangedOutsideError(OutputError):
    """Another program has changed a file since it was read, so saving would lose that change."""


class Row(NamedTuple):
    """A feature's fields, and its shape in whatever form its store keeps it."""

    fields: Mapping[str, Any]
    shape: Any = None


@frozen
class Edit:
    """Rows to add or replace, keys to remove, fields to add with their types, and a new record for the studio."""

    rows: Mapping[int, Row] = field(default_factory=dict)
    removed: frozenset[int] = frozenset()
    new_fields: Mapping[str, type] = field(default_factory=dict)
    record: dict[str, Any] | None = None


class Store(ABC):
    """One vector layer or table, as last read or written. Its rows lie in the file by rising key."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows: dict[int, Row] = {}
        self.fields: dict[str, type] = {}
        """Each field's type: `int` for any number, and otherwise `str`."""
        self.record: dict[str, Any] | None = None
        """What the studio keeps in the file besides the features."""
        self._checked: object = None
        self._differed = False

    @abstractmethod
    def _differs(self) -> bool:
        """Whether the file now holds something else."""

    @abstractmethod
    def _write(self, edit: Edit) -> None: ...

    @property
    def changed_outside(self) -> bool:
        """It reads the file only if that, or its SQLite journal, has been touched."""
        target = os.path.realpath(self.path)
        signatures = file_signature(target), file_signature(f"{target}-wal")
        if signatures != self._checked:
            try:
                self._differed = self._differs()
            except OSError:  # it is busy, so ask again next time
                return self._differed
            self._checked = signatures
        return self._differed

    def write(self, edit: Edit) -> None:
        """Make the whole edit, or raise and change nothing."""
        if self.path.exists() and not os.access(self.path, os.W_OK):
            raise OutputError(f"Cannot write {self.path}: it is read-only. Allow writing, or work on a copy.")
        self._checked = None
        self._write(edit)
        self.rows.update(edit.rows)
        for key in edit.removed:
            del self.rows[key]
        self.fields.update(edit.new_fields)
        if edit.record is not None:
            self.record = edit.record

    def _conflict(self) -> ChangedOutsideError:
        return ChangedOutsideError(f"Another program has changed {self.path.name}, so this was not saved. Reload it.")
