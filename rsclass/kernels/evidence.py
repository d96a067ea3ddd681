"""Each pixel's class and how sure it is, from `(classes, pixels)` tables of floats."""

import numpy as np

from rsclass.kernels import native
from rsclass.kernels.arguments import reals
from rsclass.kernels.layouts import Shape


def _first_least(table: np.ndarray, sign: float) -> np.ndarray:
    classes, pixels = table.shape
    out = np.empty(pixels, np.uint8)
    whole = np.ascontiguousarray(table)
    native.call("evidence.first_least", table=whole, classes=classes, pixels=pixels, sign=sign, out=out)
    return out


def cheapest(costs: np.ndarray) -> np.ndarray:
    """`argmin(axis=0)` as bytes, many times as fast."""
    return _first_least(costs, 1.0)


def best(scores: np.ndarray) -> np.ndarray:
    """`argmax(axis=0)` as bytes, many times as fast."""
    return _first_least(scores, -1.0)


def pick(table: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Each pixel's value for the class at its position."""
    count = len(positions)
    return table.take(positions.astype(np.intp) * count + np.arange(count))


def standing(probabilities: np.ndarray, winners: np.ndarray) -> np.ndarray:
    """`(2, pixels)` values: the probability of each pixel's winner, and its margin over the best of the rest."""
    classes, pixels = probabilities.shape
    out = np.empty((2, pixels))
    native.call(
        "evidence.standing",
        probabilities=np.ascontiguousarray(probabilities),
        classes=classes,
        pixels=pixels,
        winners=np.ascontiguousarray(winners, np.uint8).reshape(pixels),
        out=out,
    )
    return out


def exp_of_table(places: np.ndarray, logs: np.ndarray, step: float) -> np.ndarray:
    """A function at these places, from its logarithms at 0, `step` and so on. It ends at the last entry but one."""
    if len(logs) < 2:
        raise ValueError("The table must have two entries or more.")
    out = np.empty(len(places))
    native.call(
        "evidence.exp_of_table",
        places=reals(places, len(out)),
        pixels=len(out),
        logs=reals(logs, len(logs)),
        last=len(logs) - 2,
        step=float(step),
        out=out,
    )
    return out


def _row_step(raster: np.ndarray) -> int:
    """How many values apart its rows are."""
    row_stride, col_stride = raster.strides
    if raster.dtype.kind != "f" or (raster.shape[1] > 1 and col_stride != raster.itemsize):
        raise ValueError("Each row must be contiguous floats.")
    return row_stride // raster.itemsize


def as_float32(values: np.ndarray, valid: np.ndarray, out: np.ndarray, *, rounded: bool) -> None:
    """Copy `(rows, columns)` values from -1 to 1, with NaN where they are invalid. Rounding is to steps of 1.2e-7."""
    if not values.shape == valid.shape == out.shape:
        raise ValueError("The arrays must have one shape.")
    native.call(
        "evidence.as_float32",
        values=values,
        valid=np.ascontiguousarray(valid, bool).view(np.uint8),
        shape=Shape(*out.shape),
        row_step=_row_step(values),
        shift=1.0 if rounded else 0.0,
        out=out,
        out_step=_row_step(out),
    )
