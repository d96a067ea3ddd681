"""Tar and zip archives, opened flat: a member keeps only its base name, so it cannot leave its folder."""

import gzip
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
from typing import IO, Any

from rsclass.base import limits
from rsclass.base.errors import InputError, require

_Member = tuple[str, int, Callable[[], IO[bytes] | None], int | None]


class Keeper:
    """Holds a temporary folder for as long as a description lives. Copies in other processes do not own it."""

    def __init__(self, folder: Any = None) -> None:
        self.folder = folder

    def __reduce__(self) -> tuple[Any, ...]:
        return Keeper, ()


def is_archive(path: Path) -> bool:
    return path.is_file() and path.name.lower().endswith((".tar", ".tar.gz", ".tgz", ".zip"))


def _members(path: Path) -> Iterator[_Member]:
    """Each regular file's name, size and opener, and its offset if it lies uncompressed in a tar."""
    if zipfile.is_zipfile(path) and ".tar" not in path.name.lower():
        with zipfile.ZipFile(path) as bundle:
            _check_size(path, sum(info.file_size for info in bundle.infolist()), len(bundle.infolist()))
            yield from (
                (i.filename, i.file_size, partial(bundle.open, i), None) for i in bundle.infolist() if not i.is_dir()
            )
        return
    with tarfile.open(path) as tar:
        packed, total = not hasattr(tar.fileobj, "raw"), 0
        for count, member in enumerate(tar, 1):
            total += member.size
            _check_size(path, total, count)
            if member.isfile():
                place = None if packed or member.issparse() else member.offset_data
                yield member.name, member.size, partial(tar.extractfile, member), place
        if isinstance(stream := tar.fileobj, gzip.GzipFile):
            stream.read(2**24)  # the checksum is at the very end


def _check_size(path: Path, size: int, count: int) -> None:
    require(
        size <= limits.ARCHIVE_BYTES,
        f"{path} unpacks to more than the limit of {limits.ARCHIVE_BYTES >> 30} GiB. Unpack it yourself.",
    )
    require(
        count <= limits.ARCHIVE_MEMBERS,
        f"{path} has more than the limit of {limits.ARCHIVE_MEMBERS:,} files. Unpack it yourself.",
    )


def unpack(path: Path) -> tuple[dict[str, str], Keeper]:
    """Map base names to paths that GDAL opens. They last as long as the keeper.

    GeoTIFFs in an uncompressed tar are read where they are.
    """
    folder: Any = tempfile.TemporaryDirectory(prefix="rsclass-", ignore_cleanup_errors=True)
    files: dict[str, str] = {}
    try:
        for full_name, size, opener, place in _members(path):
            name = re.split(r"[/\\:]", full_name)[-1]
            if not name or name.startswith(".") or "__MACOSX" in full_name:
                continue
            require(name not in files, f"{path} holds two files named {name}. Unpack it, and name the one to use.")
            if place is not None and name.lower().endswith((".tif", ".tiff")):
                files[name] = f"/vsitar/{{{os.path.abspath(path)}}}/{full_name.removeprefix('./')}"
                require(place + size <= path.stat().st_size, f"{path} is truncated. Download it again.")
                continue
            files[name] = os.path.join(folder.name, name)
            with opener() as source, open(files[name], "wb") as target:  # type: ignore[union-attr]
                shutil.copyfileobj(source, target, 2**20)
    except BaseException as error:
        folder.cleanup()
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot unpack {path} into {tempfile.gettempdir()}: {error.strerror}.") from error
        if isinstance(error, tarfile.TarError | zipfile.BadZipFile | EOFError | zlib.error | OSError | RuntimeError):
            raise InputError(
                f"Cannot unpack {path}: it is truncated, damaged or encrypted. Download it again."
            ) from error
        raise
    return files, Keeper(folder)
