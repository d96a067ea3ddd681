"""A scene's pixels for a viewer, at any size, in bounded memory."""

from __future__ import annotations

import contextlib
import itertools
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from rsclass.base.errors import RsclassError, require
from rsclass.base.threads import CORES
from rsclass.base.window import Shape, View, Window, round_up
from rsclass.scenes.layer import Pixels, no_pixels
from rsclass.scenes.scene import Scene
from rsclass.tiling.tiles import tile_shape

OVERVIEW_BYTES = 64 * 2**20
DETAIL_BYTES = 160 * 2**20
SPREAD_PIXELS = 50_000

_TOP_SIDE = 512
_LAST_LEVEL = 30
_MOST_THREADS = 4
_LEAST_WIDTH = 512
_SCREENFUL_ROWS = 4096
"""Two parts across a screen of 2,048 rows. They must fit among the details, or each would push out another."""
_CLOSED = "The scene's viewer is closed."


class Spread(NamedTuple):
    """Valid pixels in raster order: where they lie on the scene, and their `(layers, pixels)` values."""

    rows: np.ndarray
    cols: np.ndarray
    values: np.ndarray


def _pixel_bytes(scene: Scene) -> int:
    return len(scene.layers) * scene.dtype.itemsize + 1


class _Parts:
    """Reads views of a scene on a few threads, each once, and keeps those that were wanted last."""

    def __init__(self, scene: Scene, room: int) -> None:
        self._scene = scene
        self._free_pixels = room // _pixel_bytes(scene)
        self._lock = threading.Lock()
        self._kept: OrderedDict[View, Future[Pixels]] = OrderedDict()
        self._threads = ThreadPoolExecutor(min(scene.runner.workers or CORES, _MOST_THREADS), "rsclass-pyramid")
        self._is_closed = False

    def request(self, part: View) -> Future[Pixels]:
        """A part that could not be read is tried again."""
        with self._lock:
            if self._is_closed:
                raise RsclassError(_CLOSED)
            known = self._kept.get(part)
            if known is None or (known.done() and known.exception()):
                self._kept[part] = self._threads.submit(self._scene.read, part.window, step=part.step)
            self._kept.move_to_end(part)
            future = self._kept[part]
            if known is None:
                self._free_pixels -= part.shape.height * part.shape.width
                self._make_room()
            return future

    def _make_room(self) -> None:
        while self._free_pixels < 0:
            oldest = next((part for part, future in self._kept.items() if future.done()), None)
            if oldest is None:
                return
            del self._kept[oldest]
            self._free_pixels += oldest.shape.height * oldest.shape.width

    def read_ahead(self, parts: Iterator[View]) -> None:
        """Queue one part, and then this call again, so that what a reader asks for meanwhile does not wait for all."""
        with contextlib.suppress(StopIteration, RsclassError, RuntimeError):  # done, closed, or Python is ending
            self.request(next(parts))
            self._threads.submit(self.read_ahead, parts)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._kept.clear()
        self._threads.shutdown(wait=False, cancel_futures=True)


def _awaited(future: Future[Pixels]) -> Pixels:
    try:
        return future.result()
    except CancelledError:
        raise RsclassError(_CLOSED) from None


class Pyramid:
    """Level l takes every `2**l`-th pixel of a scene. Any thread may call it.

    The finest level that fits `OVERVIEW_BYTES` is read in the background and kept, and gives all coarser ones. Finer
    levels are read when they are wanted. Both are read in parts that follow the blocks of the scene's file.
    """

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.top_level = self._first_level_within(_TOP_SIDE**2, square=True)
        self.overview_level = self._first_level_within(OVERVIEW_BYTES // _pixel_bytes(scene), square=False)
        self._overview = _Parts(scene, OVERVIEW_BYTES)
        self._details = _Parts(scene, DETAIL_BYTES)
        self._spread_lock = threading.Lock()
        self._spread: Spread | None = None
        self._overview.read_ahead(iter(self._parts_under(scene.grid.window, self.overview_level)))

    def close(self) -> None:
        """Start no more reading, and free the memory. A reader that still waits gets an error."""
        self._overview.close()
        self._details.close()

    def window(self, level: int) -> Window:
        """The whole scene, in the pixels of a level."""
        height, width = self._whole(level).shape
        return Window(0, 0, width, height)

    def read(self, level: int, window: Window) -> Pixels:
        """`(layers, rows, columns)` values of a window in the level's own pixels. It may overhang."""
        require(0 <= level <= _LAST_LEVEL, f"The level is a whole number from 0 to {_LAST_LEVEL}.")
        step = 2**level
        view = View(Window(*(int(number) * step for number in window)), step)
        pixels = no_pixels(self.scene.layers, view.shape)
        for part, source in self._pixels_under(view, level):
            shared = view.within(part.window)
            first_row = (shared.window.row - part.window.row) // part.step
            first_col = (shared.window.col - part.window.col) // part.step
            stride = step // part.step
            height, width = shared.shape
            for target, array in zip(pixels, source):
                target[shared.slices_in(view)] = array[..., first_row::stride, first_col::stride][..., :height, :width]
        return pixels

    def spread(self) -> np.ndarray:
        """`(layers, pixels)` values of up to `SPREAD_PIXELS` valid pixels from all over the scene."""
        return self.placed_spread().values

    def first_values(self, seconds: float) -> np.ndarray | None:
        """`(layers, pixels)` values of the valid pixels that are read within about this time, or None if all are."""
        deadline = time.monotonic() + seconds
        read = []
        for _, source in self._pixels_under(self._whole(self.overview_level), self.overview_level):
            values, valid = (array[..., ::4, ::4] for array in source)
            read.append(Pixels(values, valid))
            if time.monotonic() > deadline and valid.any():
                return np.hstack([part.values[:, part.valid] for part in read])
        return None

    def placed_spread(self) -> Spread:
        """`spread`, with the place of each pixel."""
        with self._spread_lock:
            if self._spread is None:
                self._spread = self._draw_spread()
            return self._spread

    def deviations(self) -> np.ndarray:
        """How much each layer varies over the scene, to free it of its units. It is 1 for one that does not."""
        values = self.spread()
        if not values.size:
            return np.ones(len(values))
        deviations = values[:, :: max(1, values.shape[1] // 5000)].std(axis=1, dtype=float)
        return np.where(deviations > 0, deviations, 1)

    def overview_at(self, rows: np.ndarray, cols: np.ndarray) -> Pixels:
        """`(layers, pixels)` values at rows and columns of the scene that the overview has. Any off it are invalid."""
        values = np.zeros((len(self.scene.layers), len(rows)), self.scene.dtype)
        valid = np.zeros(len(rows), bool)
        for part, source in self._pixels_under(self._whole(self.overview_level), self.overview_level):
            own = np.flatnonzero(part.window.holds(rows, cols))
            own_rows = (rows[own] - part.window.row) // part.step
            own_cols = (cols[own] - part.window.col) // part.step
            values[:, own] = source.values[:, own_rows, own_cols]
            valid[own] = source.valid[own_rows, own_cols]
        return Pixels(values, valid)

    def _draw_spread(self) -> Spread:
        """The draw is from the whole overview, so that the file's layout cannot change it."""
        whole = self._whole(self.overview_level)
        valid = np.zeros(whole.shape, bool)
        for part, source in self._pixels_under(whole, self.overview_level):
            valid[part.slices_in(whole)] = source.valid
        count = int(np.count_nonzero(valid))
        ranks = np.sort(np.random.default_rng(0).choice(count, min(count, SPREAD_PIXELS), replace=False))
        row_starts = np.cumsum([0, *np.count_nonzero(valid, axis=1)])
        rows = np.searchsorted(row_starts, ranks, "right") - 1
        by_row = np.split(ranks - row_starts[rows], np.searchsorted(ranks, row_starts[1:-1]))
        cols = np.concatenate([np.flatnonzero(line)[own] for line, own in zip(valid, by_row)])
        rows *= whole.step
        cols *= whole.step
        return Spread(rows, cols, self.overview_at(rows, cols).values)

    def _whole(self, level: int) -> View:
        return View(self.scene.grid.window, 2**level)

    def _first_level_within(self, pixels: int, *, square: bool) -> int:
        def size(level: int) -> int:
            height, width = self._whole(level).shape
            return max(height, width) ** 2 if square else height * width

        return next(level for level in itertools.count() if size(level) <= max(pixels, 1))

    def _part_shape(self, level: int) -> Shape:
        """In the scene's pixels. A part of the overview is a job's tile; a detail is no wider than it need be."""
        scene = self.scene
        tile = tile_shape(scene.product.grid.width, scene.blocks, _pixel_bytes(scene))
        if level == self.overview_level:
            return tile
        step = 2**level
        whole_blocks = round_up(_LEAST_WIDTH * step, scene.blocks.width)
        affordable = round_up(DETAIL_BYTES // _pixel_bytes(scene) // _SCREENFUL_ROWS + 1, _LEAST_WIDTH) * step
        is_in_strips = scene.blocks.width >= scene.product.grid.width
        return Shape(tile.height, min(tile.width, affordable if is_in_strips else whole_blocks))

    def _parts_under(self, window: Window, level: int) -> list[View]:
        """The parts of a level that a window of the scene touches. Like blocks, they lie on the whole product."""
        height, width = self._part_shape(level)
        extent = self.scene.extent
        wanted = window.overlap(self.scene.grid.window)
        if wanted.is_empty:
            return []
        tops = range(wanted.row - (wanted.row + extent.row) % height, wanted.bottom, height)
        lefts = range(wanted.col - (wanted.col + extent.col) % width, wanted.right, width)
        parts = [self._whole(level).within(Window(left, top, width, height)) for top in tops for left in lefts]
        return [part for part in parts if not part.window.is_empty]

    def _pixels_under(self, view: View, level: int) -> Iterator[tuple[View, Pixels]]:
        """Each part that holds pixels of a view, as soon as it is read."""
        store = self._details if level < self.overview_level else self._overview
        touched = self._parts_under(view.window, min(level, self.overview_level))
        parts = [part for part in touched if not view.within(part.window).window.is_empty]
        futures = [store.request(part) for part in parts]
        return zip(parts, map(_awaited, futures))
