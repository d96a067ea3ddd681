"""The stored values that stand for no value."""

from __future__ import annotations

import math

import numpy as np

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
