"""A folder of folders, or a zip of one, whose files are found by their paths within it."""

from __future__ import annotations

import os
import posixpath
import tempfile
import zipfile
from pathlib import Path
from typing import Protocol

from rsclass.io.archive import Keeper, check_size, unpacking


class Tree(Protocol):
    """`files` are those to protect from being overwritten. The paths that `find` gives last as long as `keeper`."""

    keeper: Keeper

    @property
    def files(self) -> list[str]: ...

    def find(self, name: str) -> str | None:
        """A path that GDAL opens, or None if there is no such file."""

    def on_disk(self, name: str) -> str | None:
        """A path that any program opens."""


def _stays_inside(name: str) -> bool:
    return not posixpath.isabs(name) and "\\" not in name and ":" not in name and ".." not in name.split("/")


class FolderTree:
    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.abspath(root))
        self.keeper = Keeper()
        self.files: list[str] = []

    def find(self, name: str) -> str | None:
        path = self.root / name
        if not _stays_inside(name) or not os.path.isfile(path):
            return None
        self.files.append(str(path))
        return str(path)

    def on_disk(self, name: str) -> str | None:
        return self.find(name)


class ZipTree:
    """The files under `root` in a zip. A compressed one is unpacked when it is found, as GDAL could not seek in it."""

    def __init__(self, path: Path, root: str) -> None:
        self.path = path
        self.root = root
        self._folder = tempfile.TemporaryDirectory(prefix="rsclass-", ignore_cleanup_errors=True)
        self.keeper = Keeper(self._folder)
        self._entries = {entry.filename: entry for entry in zip_entries(path)}

    @property
    def files(self) -> list[str]:
        return [os.path.abspath(self.path)]

    def _entry(self, name: str) -> zipfile.ZipInfo | None:
        return self._entries.get(posixpath.join(self.root, name)) if _stays_inside(name) else None

    def find(self, name: str) -> str | None:
        entry = self._entry(name)
        if entry and entry.compress_type == zipfile.ZIP_STORED:
            return f"/vsizip/{{{os.path.abspath(self.path)}}}/{entry.filename}"
        return self.on_disk(name)

    def on_disk(self, name: str) -> str | None:
        entry = self._entry(name)
        if entry is None:
            return None
        with unpacking(self.path), zipfile.ZipFile(self.path) as bundle:
            return bundle.extract(entry, self._folder.name)


def zip_entries(path: Path) -> list[zipfile.ZipInfo]:
    with unpacking(path), zipfile.ZipFile(path) as bundle:
        entries = bundle.infolist()
    check_size(path, sum(entry.file_size for entry in entries), len(entries))
    return [entry for entry in entries if not entry.is_dir() and "__MACOSX" not in entry.filename]
