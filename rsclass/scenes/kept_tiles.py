"""Tiles that were slow to read, kept in a temporary file for a second pass over their scene."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
import threading
import time
import weakref
from io import BufferedRandom

import numpy as np

from rsclass.base.window import Window, ceil_divide
from rsclass.scenes.layer import Pixels
from rsclass.scenes.scene import Scene

SLOW_SECONDS_A_BYTE = 1.5e-9
"""Decompressing takes longer than this. Writing a byte and reading it back takes about a third of it."""
MOST_BYTES = 4 * 2**30
_SHARE_OF_FREE_SPACE = 0.25


def _close(file: BufferedRandom) -> None:
    with contextlib.suppress(OSError):  # what a full disk did not take is not wanted
        file.close()


class KeptTiles:
    """It reads as its scene does, so a tile without room only costs time. A copy in another process keeps none."""

    def __init__(self, scene: Scene, may_keep: bool = True) -> None:
        self.scene = scene
        self._may_keep = may_keep and bool(scene.files) and len(scene.tiles()) > 1
        self._process = os.getpid()  # a forked one would share the position in the file
        self._lock = threading.Lock()
        self._file: BufferedRandom | None = None
        self._room = 0
        self._offsets: dict[Window, int] = {}

    def __reduce__(self) -> tuple[type[KeptTiles], tuple[Scene, bool]]:
        return KeptTiles, (self.scene, False)

    def read(self, tile: Window) -> Pixels:
        """The kept pixels of just this window, or else the scene's."""
        with self._lock:
            if self._file and tile in self._offsets and self._process == os.getpid():
                self._file.seek(self._offsets[tile])
                values = np.empty((len(self.scene.layers), *tile.shape), self.scene.dtype)
                bits = np.empty(ceil_divide(tile.size, 8), np.uint8)
                if all(self._file.readinto(array.data) == array.nbytes for array in (values, bits)):
                    return Pixels(values, np.unpackbits(bits, count=tile.size).view(bool).reshape(tile.shape))
        return self.scene.read(tile)

    def read_and_keep(self, tile: Window) -> Pixels:
        start = time.perf_counter()
        pixels = self.read(tile)
        was_slow = time.perf_counter() - start > SLOW_SECONDS_A_BYTE * pixels.values.nbytes
        with self._lock:
            if was_slow and self._may_keep and tile not in self._offsets:
                try:
                    self._keep(tile, pixels)
                except OSError:
                    self._give_up()
        return pixels

    def _keep(self, tile: Window, pixels: Pixels) -> None:
        if self._file is None:
            free = shutil.disk_usage(tempfile.gettempdir()).free
            self._room = min(MOST_BYTES, int(_SHARE_OF_FREE_SPACE * free))
            self._file = tempfile.TemporaryFile(prefix="rsclass-")  # noqa: SIM115 (it lasts as long as this object)
            weakref.finalize(self, _close, self._file)
        offset = self._file.seek(0, os.SEEK_END)
        if offset + pixels.values.nbytes <= self._room:
            self._file.write(np.ascontiguousarray(pixels.values).data)
            self._file.write(np.packbits(pixels.valid).data)
            self._file.flush()
            self._offsets[tile] = offset

    def _give_up(self) -> None:
        """Leave the disk's space to the outputs."""
        self._may_keep = False
        self._offsets.clear()
        if self._file:
            _close(self._file)
