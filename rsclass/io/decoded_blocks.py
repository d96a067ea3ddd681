"""A source whose blocks are slow to decode, as JPEG 2000's are, so that tiles which share a block decode it once."""

from __future__ import annotations

import contextlib
import contextvars
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import rasterio

from rsclass.base.frozen import frozen
from rsclass.base.window import Shape, View, Window
from rsclass.io.raster_source import RasterFile
from rsclass.io.sources import Handle, Source

if TYPE_CHECKING:
    from dask.delayed import Delayed

_KEPT_ROWS = 3
"""Rows of blocks: the most that a row of tiles with margins can touch."""
_MOST_BYTES = 64 * 2**20

_keeps_blocks = contextvars.ContextVar("keeps_blocks", default=True)


@contextlib.contextmanager
def keeping_no_blocks() -> Iterator[None]:
    """Drop a file's blocks when it closes. A few blocks of each file of a long series would fill the memory."""
    token = _keeps_blocks.set(False)
    try:
        yield
    finally:
        _keeps_blocks.reset(token)


class _Key(NamedTuple):
    band: int
    block: Window


@dataclass(eq=False)
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    values: np.ndarray | None = None

    def filled_by(self, decode: Callable[[], np.ndarray]) -> np.ndarray:
        with self.lock:
            if self.values is None:
                self.values = decode()
            return self.values


class _Store:
    """The blocks that were used last. A copy in another process starts empty."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._slots: OrderedDict[_Key, _Slot] = OrderedDict()

    def __reduce__(self) -> tuple[type[_Store], tuple[()]]:
        return _Store, ()

    def find(self, key: _Key) -> _Slot | None:
        with self._lock:
            return self._slots.get(key)

    def keep(self, key: _Key, slot: _Slot, room: int) -> _Slot:
        """Keep this slot, unless there is one for the block already."""
        with self._lock:
            slot = self._slots.setdefault(key, slot)
            self._slots.move_to_end(key)
            while len(self._slots) > room:
                self._slots.popitem(last=False)
            return slot


@frozen
class DecodedOnce:
    """`source`, which fills `bounds` and is stored in `blocks`."""

    source: Source
    bounds: Window
    blocks: Shape
    store: _Store = field(default_factory=_Store, compare=False, repr=False)

    @contextlib.contextmanager
    def open(self) -> Iterator[_BlockHandle]:
        with rasterio.Env(GDAL_NUM_THREADS=1), self.source.open() as handle:  # dask supplies the threads
            yield _BlockHandle(self if _keeps_blocks.get() else replace(self, store=_Store()), handle)

    def lazy_inputs(self, indexes: Sequence[int], window: Window) -> list[Delayed]:
        return []

    def blocks_under(self, window: Window) -> list[Window]:
        height, width = self.blocks
        tops = range(window.row // height * height, window.bottom, height)
        lefts = range(window.col // width * width, window.right, width)
        return [Window(left, top, width, height).overlap(self.bounds) for top in tops for left in lefts]

    def room(self, bands: int, dtype: np.dtype) -> int:
        """How many blocks of single bands are kept."""
        in_a_row = len(self.blocks_under(self.bounds._replace(height=1)))
        block_bytes = self.blocks.height * self.blocks.width * dtype.itemsize
        return bands * min(_KEPT_ROWS * in_a_row, max(1, _MOST_BYTES // bands // block_bytes))


@dataclass
class _BlockHandle:
    """It holds the blocks of its last read, as one tile reads a QA band for each resolution."""

    file: DecodedOnce
    handle: Handle
    held: dict[_Key, _Slot] = field(default_factory=dict)

    def unmasked(self, index: int, view: View) -> np.ndarray:
        return self.handle.unmasked(index, view)

    def _decode(self, key: _Key, dtype: np.dtype) -> np.ndarray:
        values = np.empty((1, *key.block.shape), dtype)
        self.handle.read([key.band], View(key.block), values)
        return values[0]

    def read(self, indexes: Sequence[int], view: View, out: np.ndarray) -> None:
        if view.rough and view.step > 1:
            self.handle.read(indexes, view, out)
            return
        blocks = [block for block in self.file.blocks_under(view.window) if not view.within(block).window.is_empty]
        is_shared = not all(map(view.window.contains, blocks))
        room = self.file.room(len(indexes), out.dtype)
        store = self.file.store
        keys = [_Key(index, block) for block in blocks for index in indexes]
        self.held = {key: self.held.get(key) or store.find(key) or _Slot() for key in keys}
        if is_shared:
            self.held = {key: store.keep(key, slot, room) for key, slot in self.held.items()}
        waiting = dict(self.held)
        while waiting:  # leave to the last those that another thread is decoding
            key = min(waiting, key=lambda candidate: waiting[candidate].lock.locked())
            values = waiting.pop(key).filled_by(partial(self._decode, key, out.dtype))
            part = view.within(key.block)
            for plane in (out[position] for position, index in enumerate(indexes) if index == key.band):
                plane[part.slices_in(view)] = part.thin(values[part.window.slices_in(key.block)])


def decoded_once(file: RasterFile, bounds: Window, blocks: Shape) -> Source:
    """The file as it is, unless it is JPEG 2000."""
    return DecodedOnce(file, bounds, blocks) if file.driver.startswith("JP2") else file
