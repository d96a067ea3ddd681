"""The observations of some pixels, which arrive date by date and leave pixel by pixel.

Many dates wait in a temporary file. Reading smaller windows instead would decode each block of a scene many times.
"""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator
from io import BufferedRandom
from typing import NamedTuple

import numpy as np

from rsclass.base.errors import OutputError
from rsclass.base.window import round_up
from rsclass.kernels.layouts import RUN

MEMORY_BYTES = 80 * 2**20
BATCH_BYTES = 16 * 2**20


class Room(NamedTuple):
    """The most that a pile must hold."""

    dates: int
    layers: int
    pixels: int
    dtype: np.dtype

    @property
    def observation_bytes(self) -> int:
        """Of one pixel on one date, with whether it is clear."""
        return self.layers * self.dtype.itemsize + 1


class Batch(NamedTuple):
    """A `span` of the pixels: their `(dates, layers, pixels)` values, and on which dates they are clear."""

    span: slice
    values: np.ndarray
    clear: np.ndarray

    @classmethod
    def blank(cls, room: Room, span: slice) -> Batch:
        pixels = span.stop - span.start
        return cls(span, np.empty((room.dates, room.layers, pixels), room.dtype), np.empty((room.dates, pixels), bool))


class _InMemory:
    def __init__(self, room: Room) -> None:
        self._all = Batch.blank(room, slice(0, room.pixels))
        self._dates = 0

    def add(self, values: np.ndarray, clear: np.ndarray) -> None:
        """Take one date's `(layers, pixels)` values."""
        self._all.values[self._dates] = values
        self._all.clear[self._dates] = clear
        self._dates += 1

    def batches(self) -> Iterator[Batch]:
        if self._dates:
            yield Batch(self._all.span, self._all.values[: self._dates], self._all.clear[: self._dates])


class _InFile:
    """Each date is stored batch after batch."""

    def __init__(self, room: Room, file: BufferedRandom) -> None:
        self._room = room
        self._file = file
        self._dates = 0
        length = round_up(1 + BATCH_BYTES // (room.dates * room.observation_bytes), RUN)
        self._spans = [slice(start, min(start + length, room.pixels)) for start in range(0, room.pixels, length)]

    def add(self, values: np.ndarray, clear: np.ndarray) -> None:
        with _disk_errors():
            for span in self._spans:
                self._file.write(np.ascontiguousarray(values[:, span], self._room.dtype).data)
                self._file.write(np.ascontiguousarray(clear[span]).data)
            self._file.flush()
        self._dates += 1

    def batches(self) -> Iterator[Batch]:
        room = self._room._replace(dates=self._dates)
        for span in self._spans if room.dates else ():
            batch = Batch.blank(room, span)
            for date in range(room.dates):
                self._file.seek((date * room.pixels + span.start) * room.observation_bytes)
                self._file.readinto(batch.values[date].data)
                self._file.readinto(batch.clear[date].data)
            yield batch


@contextlib.contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"Cannot keep a composite's dates in the temporary folder: {error.strerror}. Free some space, or set "
            "TMPDIR to a folder that has more."
        ) from error


@contextlib.contextmanager
def pile(room: Room) -> Iterator[_InMemory | _InFile]:
    if room.dates * room.pixels * room.observation_bytes <= MEMORY_BYTES:
        yield _InMemory(room)
        return
    with _disk_errors():
        file = tempfile.TemporaryFile(prefix="rsclass-")  # noqa: SIM115 (closing a full one fails again)
    try:
        yield _InFile(room, file)
    finally:
        with contextlib.suppress(OSError):
            file.close()
