"""Paths that reach GDAL unchanged. pyogrio parses a path as an address, and so cuts it at "!" or ";"."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

_ADDRESS_MARKS = frozenset("!;?\t\r\n")


def _looks_like_address(path: str) -> bool:
    return not _ADDRESS_MARKS.isdisjoint(path)


def for_reading(path: Path) -> str:
    """pyogrio passes on GDAL's virtual paths as they are, and this one is the whole file from byte 0."""
    absolute = os.path.abspath(path)
    return f"/vsisubfile/0,{absolute}" if _looks_like_address(absolute) else absolute


@contextlib.contextmanager
def for_writing(path: Path) -> Iterator[Path]:
    """A path to write to, whose file is at `path` once the block has ended."""
    if not _looks_like_address(str(path)):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="rsclass-") as folder:
        plain = Path(folder, f"draft{path.suffix}")
        yield plain
        shutil.move(plain, path)
