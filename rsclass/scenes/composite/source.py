"""Scenes on one grid as a source of pixels, whose channels are their statistics and then the count of observations."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.window import Shape, View, Window
from rsclass.io.chunks import computed
from rsclass.io.decoded_blocks import keeping_no_blocks
from rsclass.io.sources import Channel
from rsclass.kernels.series import clear_counts, result_dtype
from rsclass.scenes.composite.pile import Room, pile
from rsclass.scenes.composite.placed import Placed
from rsclass.scenes.composite.statistics import Statistic
from rsclass.scenes.layer import Pixels
from rsclass.tiling.tiles import TILE_BYTES, tile_shape

if TYPE_CHECKING:
    from dask.delayed import Delayed

COUNT_DTYPE = np.dtype(np.uint16)

_PART_PIXELS = 2**18
_MOST_DATE_BYTES = 8 * 2**20
_ASTRIDE = Shape(768, 768)
"""A part that lies astride its scenes' blocks decodes all that it touches, which a larger one wastes less of."""

Day = Sequence[Placed]
"""The scenes of one date, in the order given."""


class _Reduced(NamedTuple):
    """`(channels, rows, columns)` statistics, and the number of clear observations of each pixel."""

    values: np.ndarray
    counts: np.ndarray


def _observation(day: Day, view: View, dtype: np.dtype) -> Pixels:
    """Each pixel from the first of the scenes in which it is clear."""
    first, *others = day
    values, valid = first.read(view)
    for placed in others:
        if valid.all():
            break
        other = placed.read(view)
        values = values.astype(dtype, copy=False)
        np.copyto(values, other.values, where=other.valid & ~valid)
        valid |= other.valid
    return Pixels(values, valid)


def _lies_astride(placed: Placed, part: Shape) -> bool:
    scene = placed.input.scene
    if placed.place is None:
        return True
    offsets = Shape(placed.place.row - scene.extent.row, placed.place.col - scene.extent.col)
    return any(offset % block or side % block for offset, block, side in zip(offsets, scene.blocks, part))


@frozen(eq=False)
class Series:
    grid: Grid
    days: Sequence[Day]
    statistic: Statistic

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @functools.cached_property
    def scenes(self) -> list[Placed]:
        return [placed for day in self.days for placed in day]

    @functools.cached_property
    def _room(self) -> Room:
        """That of one observation."""
        dtype = np.result_type(*{placed.dtype for placed in self.scenes})
        return Room(dates=1, layers=len(self.scenes[0].input.scene.layers), pixels=1, dtype=dtype)

    @functools.cached_property
    def channels(self) -> list[Channel]:
        """The statistics."""
        ids = [id for band in self.scenes[0].input.scene.bands for id in self.statistic.ids_of(band)]
        return [Channel(self, index, result_dtype(self._room.dtype)) for index in range(1, len(ids) + 1)]

    @property
    def counts(self) -> Channel:
        return Channel(self, len(self.channels) + 1, COUNT_DTYPE)

    @functools.cached_property
    def blocks(self) -> Shape:
        """The parts that are reduced at once. They hold whole blocks of the first scene, or whole rows of it."""
        first = self.scenes[0].input.scene
        pixels = min(_PART_PIXELS, _MOST_DATE_BYTES // self._room.observation_bytes)
        if first.blocks.width >= first.grid.width:
            width = min(self.grid.width, 2 * first.grid.width)
            return tile_shape(width, Shape(first.blocks.height, width), TILE_BYTES // pixels)
        part = tile_shape(first.grid.width, first.blocks, TILE_BYTES // pixels)
        may_grow = pixels == _PART_PIXELS and part.height < _ASTRIDE.height
        return _ASTRIDE if may_grow and any(_lies_astride(placed, part) for placed in self.scenes) else part

    def open(self) -> contextlib.AbstractContextManager[_SeriesHandle]:
        return contextlib.nullcontext(_SeriesHandle(self))

    @functools.cached_property
    def _lazy_inputs(self) -> Callable[[Window], list[Delayed]] | None:
        """Every channel asks for the same chunks, so they are found once."""
        lazy = [placed for placed in self.scenes if placed.is_lazy]

        @functools.lru_cache(maxsize=4)
        def of_window(window: Window) -> list[Delayed]:
            return list({chunk.key: chunk for placed in lazy for chunk in placed.lazy_inputs(window)}.values())

        return of_window if lazy else None

    def lazy_inputs(self, indexes: Sequence[int], window: Window) -> list[Delayed]:
        return list(self._lazy_inputs(window)) if self._lazy_inputs else []

    def _reduce_part(self, view: View, out: _Reduced) -> None:
        days = [near for day in self.days if (near := [placed for placed in day if placed.touches(view)])]
        room = self._room._replace(dates=len(days), pixels=out.counts.size)
        statistics = np.full((len(out.values), room.pixels), np.nan, out.values.dtype)
        counts = np.zeros(room.pixels, COUNT_DTYPE)
        with pile(room) as observations:
            for day in days:
                values, clear = _observation(day, view, room.dtype)
                if clear.any():
                    observations.add(values.reshape(room.layers, -1), clear.ravel())
            for batch in observations.batches():
                statistics[:, batch.span] = self.statistic.reduce(batch.values, batch.clear)
                counts[batch.span] = clear_counts(batch.clear)
        out.values[...] = statistics.reshape(out.values.shape)
        out.counts[...] = counts.reshape(view.shape)

    def _parts(self, view: View) -> list[View]:
        """A view that is little larger than a block, as one with a margin is, stays whole."""
        window = view.window
        height, width = self.blocks
        if window.size < 1.5 * height * width:
            return [view]
        left = window.col // width * width
        top = window.row // height * height
        parts = map(view.within, Window(left, top, window.right - left, window.bottom - top).split(height, width))
        return [part for part in parts if not part.window.is_empty]

    def reduce(self, view: View) -> _Reduced:
        values = np.empty((len(self.channels), *view.shape), self.channels[0].dtype)
        counts = np.empty(view.shape, COUNT_DTYPE)
        with computed(self.lazy_inputs((), view.window)), keeping_no_blocks():
            for part in self._parts(view):
                where = part.slices_in(view)
                self._reduce_part(part, _Reduced(values[where], counts[where]))
        return _Reduced(values, counts)


class _SeriesHandle:
    """It keeps its last view, whose statistics and counts are asked for one after the other."""

    def __init__(self, series: Series) -> None:
        self._reduce = functools.lru_cache(maxsize=1)(series.reduce)

    def read(self, indexes: Sequence[int], view: View, out: np.ndarray) -> None:
        reduced = self._reduce(view)
        planes = [*reduced.values, reduced.counts]
        for index, plane in zip(indexes, out):
            plane[...] = planes[index - 1]

    def unmasked(self, index: int, view: View) -> np.ndarray:
        return np.ones(view.shape, bool)
