"""Where pixel values are stored, and the lifetime of the handles that read them.

A handle is opened inside the task that uses it, and closed with it. So no two threads share one, the descriptions
pickle, and GDAL's block cache never holds more than the tiles in progress.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, Self

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.window import View, Window

if TYPE_CHECKING:
    from dask.delayed import Delayed

_MOST_OPEN = 16
"""Hundreds of band files would pass the system's limit."""


class Handle(Protocol):
    """An open source. Bands count from 1, and views lie wholly on the source."""

    def read(self, indexes: Sequence[int], view: View, out: np.ndarray) -> None:
        """Fill a `(bands, rows, columns)` array."""

    def unmasked(self, index: int, view: View) -> np.ndarray:
        """Where a band's own mask lets pixels through."""


class Source(Protocol):
    """A file or an array of bands."""

    def open(self) -> contextlib.AbstractContextManager[Handle]: ...

    def lazy_inputs(self, indexes: Sequence[int], window: Window) -> list[Delayed]:
        """The chunks that dask must compute before these bands can be read. A file has none."""


@frozen
class Channel:
    """One band of a source, as it is stored."""

    source: Source
    index: int
    dtype: np.dtype

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        return self.source.lazy_inputs([self.index], window)


class Handles:
    """Opens sources when they are first needed, and keeps the last few open until its `with` block ends."""

    def __init__(self) -> None:
        self._stack = contextlib.ExitStack()
        self._open: dict[Source, Handle] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def __getitem__(self, source: Source) -> Handle:
        if source not in self._open:
            if len(self._open) == _MOST_OPEN:
                self._close()
            self._open[source] = self._stack.enter_context(source.open())
        return self._open[source]

    def _close(self) -> None:
        self._stack.close()
        self._open.clear()
