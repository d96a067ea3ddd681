"""Tar and zip archives, opened flat: a member keeps only its base name, so it cannot leave its folder."""

from __future__ import annotations

import contextlib
import gzip
import io
import os
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from rsclass.base import limits
from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen

_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, OSError, RuntimeError)
_COPY_BYTES = 2**20
_TRAILER_BYTES = 2**24


class Keeper:
    """Holds a temporary folder for as long as a description lives. Copies in other processes do not own it."""

    def __init__(self, folder: tempfile.TemporaryDirectory[str] | None = None) -> None:
        self._folder = folder

    def __reduce__(self) -> tuple[type[Keeper], tuple[()]]:
        return Keeper, ()

    def close(self) -> None:
        """Remove the folder now."""
        if self._folder:
            self._folder.cleanup()


class Unpacked(NamedTuple):
    """For each base name, a path that GDAL opens. The paths last as long as the keeper."""

    files: dict[str, str]
    keeper: Keeper


@frozen
class _Member:
    """A regular file in an archive."""

    full_name: str
    open: Callable[[], IO[bytes]]
    end_in_tar: int | None = None
    """Where its bytes end, if they lie uncompressed and in one piece in a tar."""

    @property
    def name(self) -> str:
        return re.split(r"[/\\:]", self.full_name)[-1]

    @property
    def is_hidden(self) -> bool:
        return not self.name or self.name.startswith(".") or "__MACOSX" in self.full_name


def is_archive(path: Path) -> bool:
    return path.is_file() and path.name.lower().endswith((".tar", ".tar.gz", ".tgz", ".zip"))


def check_size(path: Path, size: int, count: int) -> None:
    require(
        size <= limits.ARCHIVE_BYTES,
        f"{path} unpacks to more than the limit of {limits.ARCHIVE_BYTES >> 30} GiB. Unpack it yourself.",
    )
    require(
        count <= limits.ARCHIVE_MEMBERS,
        f"{path} has more than the limit of {limits.ARCHIVE_MEMBERS:,} files. Unpack it yourself.",
    )


def _zip_members(path: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as bundle:
        entries = bundle.infolist()
        check_size(path, sum(entry.file_size for entry in entries), len(entries))
        for entry in entries:
            if not entry.is_dir():
                yield _Member(entry.filename, partial(bundle.open, entry))


def _open_in_tar(tar: tarfile.TarFile, entry: tarfile.TarInfo) -> IO[bytes]:
    stream = tar.extractfile(entry)
    assert stream is not None, "a regular file has content"
    return stream


def _tar_members(path: Path) -> Iterator[_Member]:
    with tarfile.open(path) as tar:
        is_uncompressed = isinstance(tar.fileobj, io.BufferedReader)
        total_size = 0
        for count, entry in enumerate(tar, 1):
            total_size += entry.size
            check_size(path, total_size, count)
            if entry.isfile():
                end = entry.offset_data + entry.size if is_uncompressed and not entry.issparse() else None
                yield _Member(entry.name, partial(_open_in_tar, tar, entry), end)
        if isinstance(tar.fileobj, gzip.GzipFile):
            tar.fileobj.read(_TRAILER_BYTES)  # the checksum is at the very end


def _members(path: Path) -> Iterator[_Member]:
    if zipfile.is_zipfile(path) and ".tar" not in path.name.lower():
        return _zip_members(path)
    return _tar_members(path)


def _make_readable(member: _Member, archive: Path, folder: str) -> str:
    """A path for the member. A GeoTIFF in an uncompressed tar is read where it is, and any other file is copied."""
    if member.end_in_tar is not None and member.name.lower().endswith((".tif", ".tiff")):
        require(member.end_in_tar <= archive.stat().st_size, f"{archive} is truncated. Download it again.")
        return f"/vsitar/{{{os.path.abspath(archive)}}}/{member.full_name.removeprefix('./')}"
    copy = os.path.join(folder, member.name)
    with member.open() as source, open(copy, "wb") as target:
        shutil.copyfileobj(source, target, _COPY_BYTES)
    return copy


@contextlib.contextmanager
def unpacking(path: Path) -> Iterator[None]:
    """Within this block, a fault of the archive or of the temporary folder is an `InputError`."""
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot unpack {path} into {tempfile.gettempdir()}: {error.strerror}.") from error
        raise InputError(f"Cannot unpack {path}: it is truncated, damaged or encrypted. Download it again.") from error


def _extract(path: Path, folder: str) -> dict[str, str]:
    files: dict[str, str] = {}
    with unpacking(path):
        for member in _members(path):
            if member.is_hidden:
                continue
            name = member.name
            require(name not in files, f"{path} holds two files named {name}. Unpack it, and name the one to use.")
            files[name] = _make_readable(member, path, folder)
    return files


def unpack(path: Path) -> Unpacked:
    folder = tempfile.TemporaryDirectory(prefix="rsclass-", ignore_cleanup_errors=True)
    try:
        return Unpacked(_extract(path, folder.name), Keeper(folder))
    except BaseException:
        folder.cleanup()
        raise
