"""An xarray variable as a source of pixels, whether it is in memory, in a file or in a dask graph."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.window import Shape, View, Window
from rsclass.io.chunks import computed
from rsclass.io.sources import Source

if TYPE_CHECKING:
    import xarray
    from dask.delayed import Delayed


class ArrayBands(NamedTuple):
    """Where an array's bands are read, the index that each has there, and the blocks that they are stored in."""

    source: Source
    indexes: Sequence[int]
    blocks: Shape


class _Unmasked:
    """An array has no mask of its own, and nothing to open."""

    def unmasked(self, index: int, view: View) -> np.ndarray:
        return np.ones(view.shape, bool)


@frozen(eq=False)
class PlainArray(_Unmasked):
    """A `(band, y, x)` variable that is not in a dask graph."""

    variable: xarray.Variable

    @property
    def blocks(self) -> Shape:
        return Shape(height=1, width=self.variable.shape[-1])

    def open(self) -> contextlib.AbstractContextManager[PlainArray]:
        return contextlib.nullcontext(self)

    def lazy_inputs(self, indexes: Sequence[int], window: Window) -> list[Delayed]:
        return []

    def read(self, indexes: Sequence[int], view: View, out: np.ndarray) -> None:
        window = view.window
        is_every_band = list(indexes) == list(range(1, len(self.variable) + 1))
        bands = slice(None) if is_every_band else np.array(indexes) - 1
        rows = slice(window.row, window.bottom, view.step)
        cols = slice(window.col, window.right, view.step)
        out[:] = self.variable[bands, rows, cols].values


@frozen(eq=False)
class _Chunk:
    """One block of a dask array: its task, and the bands, counted from 1, and the pixels that it holds."""

    task: Delayed
    bands: range
    window: Window


def _spans(sizes: Sequence[int]) -> list[range]:
    stops = np.cumsum(sizes).tolist()
    return [range(stop - size, stop) for stop, size in zip(stops, sizes)]


@frozen(eq=False)
class DaskArray(_Unmasked):
    """A `(band, y, x)` variable whose chunks dask computes. It never computes one that a task has brought."""

    variable: xarray.Variable

    def __getstate__(self) -> dict[str, object]:
        return {"variable": self.variable}

    @property
    def blocks(self) -> Shape:
        _, heights, widths = self.variable.data.chunks
        return Shape(max(heights), max(widths))

    @cached_property
    def _tasks(self) -> np.ndarray:
        """Without optimising, which would rename the tasks that several arrays share."""
        return self.variable.data.to_delayed(optimize_graph=False)

    def _chunks(self, indexes: Sequence[int], window: Window) -> Iterator[_Chunk]:
        band_spans, row_spans, col_spans = map(_spans, self.variable.data.chunks)
        down = [i for i, rows in enumerate(row_spans) if rows.start < window.bottom and rows.stop > window.row]
        across = [j for j, cols in enumerate(col_spans) if cols.start < window.right and cols.stop > window.col]
        for k, span in enumerate(band_spans):
            bands = range(span.start + 1, span.stop + 1)
            if not any(index in bands for index in indexes):
                continue
            for i in down:
                for j in across:
                    place = Window(col_spans[j].start, row_spans[i].start, len(col_spans[j]), len(row_spans[i]))
                    yield _Chunk(self._tasks[k, i, j], bands, place)

    def open(self) -> contextlib.AbstractContextManager[DaskArray]:
        return contextlib.nullcontext(self)

    def lazy_inputs(self, indexes: Sequence[int], window: Window) -> list[Delayed]:
        return [chunk.task for chunk in self._chunks(indexes, window)]

    def read(self, indexes: Sequence[int], view: View, out: np.ndarray) -> None:
        chunks = list(self._chunks(indexes, view.window))
        with computed(chunk.task for chunk in chunks) as results:
            for chunk in chunks:
                part = view.within(chunk.window)
                values = part.thin(np.asarray(results[chunk.task.key])[part.window.slices_in(chunk.window)])
                for target, index in zip(out, indexes):
                    if index in chunk.bands:
                        target[part.slices_in(view)] = values[chunk.bands.index(index)]


def array_source(variable: xarray.Variable) -> PlainArray | DaskArray:
    return PlainArray(variable) if variable.chunks is None else DaskArray(variable)
