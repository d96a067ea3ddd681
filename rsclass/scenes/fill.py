"""Pixels that a file marks as empty by a mask, or fills without saying so."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import field
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.window import Shape, View, Window
from rsclass.io.sources import Channel, Source
from rsclass.scenes.layer import Reading
from rsclass.scenes.validity import can_hold

if TYPE_CHECKING:
    from dask.delayed import Delayed

NEVER_DATA = (-9999, -32767, -32768)
_DATA_IN_ONE_BAND = (0, -999, 65535)
"""An index or a height can have these values, but no spectrum has one of them in every band."""
_SATURATED = 255
"""Cloud and snow can have this in every band."""
_COLLAR_CORNERS = 2


@frozen
class SourceMask:
    """The mask or alpha band that a file has for all its bands."""

    source: Source

    def lets_through(self, reading: Reading) -> np.ndarray:
        return reading.handles[self.source].unmasked(1, reading.view)

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        return []


@frozen(eq=False)
class UndeclaredFill:
    """A pixel that has one of the usual fill values in all these channels, of a file that has this `shape`.

    Values that are `certain` are always fill. The `doubtful` ones can be data too, and are fill only where they form a
    collar, which shows in the file's corners.
    """

    channels: tuple[Channel, ...]
    shape: Shape
    certain: tuple[int, ...]
    doubtful: tuple[int, ...]
    _collars: dict[int, bool] = field(default_factory=dict, init=False, repr=False)
    """Whether each doubtful value forms a collar, once a reading has had to look."""

    @classmethod
    def among(cls, channels: Iterable[Channel], shape: Shape, nodata: Collection[float]) -> UndeclaredFill | None:
        """`nodata` is what they declare, and is invalid already. A single band that declares any is believed."""
        distinct = tuple(dict.fromkeys(channels))
        dtypes = {channel.dtype for channel in distinct}

        def storable(*values: int) -> tuple[int, ...]:
            return tuple(
                value for value in values if value not in nodata and all(can_hold(dtype, value) for dtype in dtypes)
            )

        if len(distinct) > 1:
            return cls(distinct, shape, storable(*NEVER_DATA, *_DATA_IN_ONE_BAND), storable(_SATURATED))
        if nodata:
            return None
        return cls(distinct, shape, storable(*NEVER_DATA), storable(*_DATA_IN_ONE_BAND, _SATURATED))

    @property
    def corners(self) -> list[Window]:
        """The pixels that it may read, whatever the view."""
        return [Window(col, row, 1, 1) for row in (0, self.shape.height - 1) for col in (0, self.shape.width - 1)]

    def _filled_with(self, fill: int, reading: Reading) -> np.ndarray:
        first, *others = self.channels
        filled: np.ndarray = reading.channel(first) == fill
        for channel in others:
            if not filled.any():
                break
            filled &= reading.channel(channel) == fill
        return filled

    def _has_at(self, corner: Window, fill: int, reading: Reading) -> bool:
        view = reading.view
        if view.step == 1 and view.window.contains(corner):
            return all(
                reading.channel(channel)[corner.slices_in(view.window)].item() == fill for channel in self.channels
            )
        return bool(self._filled_with(fill, reading.of(View(corner))).item())

    def _is_collar(self, fill: int, reading: Reading) -> bool:
        if fill not in self._collars:
            self._collars[fill] = sum(self._has_at(corner, fill, reading) for corner in self.corners) >= _COLLAR_CORNERS
        return self._collars[fill]

    def lets_through(self, reading: Reading) -> np.ndarray:
        valid = np.ones(reading.view.shape, bool)
        for fill in (*self.certain, *self.doubtful):
            if not self._collars.get(fill, True):
                continue
            filled = self._filled_with(fill, reading)
            if filled.any() and (fill in self.certain or self._is_collar(fill, reading)):
                valid &= ~filled
        return valid

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        """The bands that it looks at are layers too, and ask for their own, with the `corners`."""
        return []
