"""Loops over `(classes, pixels)` tables, and over what they say about each pixel's class."""

import math

import numpy as np

from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import Shape
from rsclass.kernels.loops.blocks import block_size, put, take
from rsclass.kernels.loops.lanes import Pointer, if_less, load, spare_vector, spread, store
from rsclass.kernels.loops.maths import exp, greater, lesser


def first_least(table: Pointer, classes: int, pixels: int, sign: float, out: Pointer) -> None:
    """Give each pixel the position of the first class whose value, times `sign`, is least."""
    for start in range(0, pixels, WIDTH):
        count = block_size(start, pixels)
        least = spread(math.inf)
        position = spread(0.0)
        for k in range(classes):
            value = sign * take(table, k * pixels + start, 1, count)
            position = if_less(value, least, k, position)
            least = lesser(value, least)
        put(out, start, count, position)


def standing(probabilities: Pointer, classes: int, pixels: int, winners: Pointer, out: Pointer) -> None:
    """Fill two rows: the winner's probability, and its margin over the best of the other classes."""
    for start in range(0, pixels, WIDTH):
        count = block_size(start, pixels)
        winner = take(winners, start, 1, count)
        own = spread(0.0)
        rival = spread(0.0)
        for k in range(classes):
            probability = take(probabilities, k * pixels + start, 1, count)
            gap = abs(winner - k)
            own = if_less(gap, 0.5, probability, own)
            rival = if_less(gap, 0.5, rival, greater(probability, rival))
        put(out, start, count, own)
        put(out, pixels + start, count, own - rival)


def exp_of_table(places: Pointer, pixels: int, logs: Pointer, last: int, step: float, out: Pointer) -> None:
    """Interpolate `logs`, whose entries lie `step` apart from 0. A place beyond entry `last`, or NaN, takes that."""
    found = spare_vector()
    for start in range(0, pixels, WIDTH):
        count = block_size(start, pixels)
        store(found, 0, greater(lesser(take(places, start, 1, count) / step, last), 0.0))
        for lane in range(WIDTH):
            below = int(found[lane])
            found[lane] = logs[below] + (logs[below + 1] - logs[below]) * (found[lane] - below)
        put(out, start, count, exp(load(found, 0)))


def as_float32(
    values: Pointer, valid: Pointer, shape: Shape, row_step: int, shift: float, out: Pointer, out_step: int
) -> None:
    """Copy rows, with NaN where they are not valid. Adding `shift` in float32 and taking it away rounds a value."""
    single_shift = np.float32(shift)
    for row in range(shape.height):
        for col in range(shape.width):
            value = (np.float32(values[row * row_step + col]) + single_shift) - single_shift
            out[row * out_step + col] = value if valid[row * shape.width + col] else np.float32(math.nan)
