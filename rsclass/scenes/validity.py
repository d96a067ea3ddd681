"""The reasons for which a stored pixel is not valid."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rsclass.base.window import Window
from rsclass.io.sources import Channel
from rsclass.scenes.layer import Reading

if TYPE_CHECKING:
    from dask.delayed import Delayed

_FLOAT_FILL = 3e38
"""Values this large are stand-ins for nodata, such as the least float32 or float64."""


def can_hold(dtype: np.dtype, value: float) -> bool:
    if dtype.kind == "f":
        return abs(value) < _FLOAT_FILL
    is_whole = math.isfinite(value) and value == int(value)
    return is_whole and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max


def drop_nodata(values: np.ndarray, nodata: tuple[float, ...], valid: np.ndarray) -> None:
    """Clear `valid` where the values are NaN, infinite, huge, or one of `nodata`."""
    dtype = values.dtype
    if dtype.kind == "f":
        bound = dtype.type(min(_FLOAT_FILL, float(np.finfo(dtype).max)))
        valid &= values < bound
        valid &= values > -bound
    for value in set(nodata):
        if can_hold(dtype, value):
            valid &= values != dtype.type(value)


class Clouds(NamedTuple):
    """Where a QA band shows cloud, cirrus or shadow, and where it shows data at all."""

    cloudy: np.ndarray
    has_data: np.ndarray


def _flagged(bits: np.ndarray, patterns: tuple[int, ...]) -> np.ndarray:
    bits = bits.astype(np.uint16, copy=False)
    single_bits = sum(pattern for pattern in patterns if pattern.bit_count() == 1)
    flagged = (bits & single_bits) != 0
    for pattern in patterns:
        if pattern.bit_count() > 1:
            flagged |= (bits & pattern) == pattern
    return flagged


@dataclass(frozen=True)
class QualityBand:
    """A QA band. A pixel is fill, or cloud, when it has all the bits of any one of those patterns."""

    channel: Channel
    fill: tuple[int, ...]
    cloud: tuple[int, ...]
    masks_clouds: bool = True

    def lets_through(self, reading: Reading) -> np.ndarray:
        patterns = self.fill + self.cloud if self.masks_clouds else self.fill
        return ~_flagged(reading.exact().channel(self.channel), patterns)

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        return self.channel.lazy_inputs(window)

    def clouds(self, reading: Reading) -> Clouds:
        bits = reading.channel(self.channel)
        has_data = ~_flagged(bits, self.fill) & (bits != 0)
        return Clouds(_flagged(bits, self.cloud) & has_data, has_data)
