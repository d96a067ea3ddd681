"""A text file that each save replaces whole."""

from __future__ import annotations

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from rsclass.editing.store import Store
from rsclass.io.files import read_bytes
from rsclass.io.outputs import staged

_LOCK_TRIES = 300
_LOCK_PAUSE = 0.01


@contextlib.contextmanager
def in_turn(folder: Path) -> Iterator[None]:
    """Keep two studios from replacing a file at the same moment, where the system can lock a folder."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):
                handle = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, handle)
                for _ in range(_LOCK_TRIES):
                    with contextlib.suppress(BlockingIOError):
                        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        break
                    time.sleep(_LOCK_PAUSE)
        yield


class TextStore(Store):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._content = read_bytes(path) if path.exists() else None

    def _differs(self) -> bool:
        try:
            return self.path.read_bytes() != self._content
        except FileNotFoundError:
            return self._content is not None

    def _replace(self, content: bytes) -> None:
        with in_turn(self.path.resolve().parent), staged(self.path, overwrite=True) as draft:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if self._differs():
                raise self._conflict()
        self._content = content
