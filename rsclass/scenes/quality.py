"""A QA band as a mask, at any resolution and with any buffer."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rsclass.base.errors import require
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.rescale import Placement, pixel_side
from rsclass.base.window import View, Window
from rsclass.io.sources import Channel
from rsclass.scenes.flags import Flags
from rsclass.scenes.layer import Reading

if TYPE_CHECKING:
    from dask.delayed import Delayed


class Clouds(NamedTuple):
    """Where a QA band shows cloud, cirrus or shadow, and where it shows data at all."""

    cloudy: np.ndarray
    has_data: np.ndarray


class _Marks(NamedTuple):
    cloudy: np.ndarray
    filled: np.ndarray
    blank: np.ndarray
    """Neither fill nor a value of the band's kind."""


class _Metres(NamedTuple):
    """From one row to the next, and from one column to the next."""

    down: float
    across: float


def _pixel_metres(grid: Grid) -> _Metres:
    """At the grid's centre. Without a CRS, its own units stand for metres."""
    across = grid.cell_width()
    area = grid.cell_area(np.array([grid.height // 2]), np.array([grid.width // 2]))
    if across is None or area is None:
        return _Metres(pixel_side(grid), pixel_side(grid))
    return _Metres(float(np.mean(area)) / across, across)


@frozen(kw_only=True)
class QualityBand:
    """`channels` lie on `own_grid`, and mask the pixels of `grid`. `buffer` is in metres."""

    name: str
    channels: tuple[Channel, ...]
    flags: Flags
    own_grid: Grid
    grid: Grid
    buffer: float = 0.0
    masks_clouds: bool = True

    @property
    def title(self) -> str:
        return f"{self.name} ({self.flags.name})"

    def on(self, grid: Grid) -> QualityBand:
        return replace(self, grid=grid)

    @property
    def margin(self) -> int:
        """The buffer, in its own pixels."""
        return math.ceil(self.buffer / min(_pixel_metres(self.own_grid))) if self.buffer else 0

    def lets_through(self, reading: Reading) -> np.ndarray:
        marks = self._marks(reading.exact())
        return ~(marks.filled | marks.cloudy if self.masks_clouds else marks.filled)

    def clouds(self, reading: Reading) -> Clouds:
        marks = self._marks(reading)
        has_data = ~(marks.filled | marks.blank)
        return Clouds(marks.cloudy & has_data, has_data)

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        if self.grid != self.own_grid:
            window = Placement.of(View(window), self.grid, self.own_grid).nearest_view(rough=False).window
        needed = self._with_margin(window)
        return [chunk for channel in self.channels for chunk in channel.lazy_inputs(needed)]

    def _with_margin(self, window: Window) -> Window:
        """Onto another grid it reads as far as an interpolated band does, so that both share decoded blocks."""
        least = 0 if self.grid == self.own_grid else 1
        return window.grown(max(least, self.margin)).overlap(self.own_grid.window)

    def _marks(self, reading: Reading) -> _Marks:
        if self.grid == self.own_grid and not self.buffer:
            return self._stored_marks(reading)
        placement = Placement.of(reading.view, self.grid, self.own_grid)
        read = View(self._with_margin(placement.nearest_view(rough=False).window))
        marks = self._buffered(self._stored_marks(reading.of(read)))
        return _Marks(*(placement.nearest(mark, read) for mark in marks))

    def _channel_marks(self, stored: np.ndarray) -> _Marks:
        if stored.dtype.kind == "f":  # as a stack of floats holds it
            is_number = np.isfinite(stored)
            values = np.where(is_number, stored, 0).astype(np.int64)
            require(
                np.array_equal(values[is_number], stored[is_number]),
                f"The QA band {self.name} holds fractions, so it was scaled or averaged, and no longer marks cloud. "
                "Export it unchanged, or add `keep_clouds=True`.",
            )
        else:
            values = stored.astype(np.promote_types(stored.dtype, np.uint16), copy=False)
        filled = self.flags.fill.passed(values)
        blank = filled if self.flags.has_zero else values == 0
        return _Marks(self.flags.cloudy(values), filled, blank)

    def _stored_marks(self, reading: Reading) -> _Marks:
        """What any of the channels marks."""
        by_channel = [self._channel_marks(reading.channel(channel)) for channel in self.channels]
        return _Marks(*(reduce(np.logical_or, masks) for masks in zip(*by_channel)))

    def _buffered(self, marks: _Marks) -> _Marks:
        if not self.buffer:
            return marks
        from scipy import ndimage

        clouds = marks.cloudy & ~marks.filled
        if not clouds.any():
            return marks
        distances = ndimage.distance_transform_edt(~clouds, sampling=_pixel_metres(self.own_grid))
        return marks._replace(cloudy=distances <= self.buffer * (1 + 1e-9))
