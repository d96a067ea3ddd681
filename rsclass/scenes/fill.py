"""Pixels that a file marks as empty by a mask, or fills without saying so."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.window import Window
from rsclass.io.sources import Channel, Source
from rsclass.scenes.layer import Reading
from rsclass.scenes.validity import can_hold

if TYPE_CHECKING:
    from dask.delayed import Delayed

_USUAL_FILLS = (0, -9999, -32768)


@dataclass(frozen=True)
class SourceMask:
    """The mask or alpha band that a file has for all its bands."""

    source: Source

    def lets_through(self, reading: Reading) -> np.ndarray:
        return reading.handles[self.source].unmasked(1, reading.view)

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        return []


@dataclass(frozen=True, eq=False)
class UndeclaredFill:
    """In a file that declares no nodata, a pixel that has one of the usual fill values in all these channels."""

    channels: tuple[Channel, ...]

    def lets_through(self, reading: Reading) -> np.ndarray:
        first, *others = (reading.channel(channel) for channel in self.channels)
        valid = np.ones(first.shape, bool)
        for fill in _USUAL_FILLS:
            if not all(can_hold(channel.dtype, fill) for channel in self.channels):
                continue
            filled = first == fill
            if filled.any():
                for values in others:
                    filled &= values == fill
                valid &= ~filled
        return valid

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        """The bands that it looks at are layers too, and ask for their own."""
        return []
