"""Loops over neighbouring pixels and over maps."""

from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import TURNS, Shape, Smoothing
from rsclass.kernels.loops.lanes import Lanes, Pointer, fma, inline, load, spread, store
from rsclass.kernels.loops.maths import greater, lesser

_LEAST_SHARE = 1e-200
"""It stands in for 0 as a divisor."""


@inline
def _smoothed(smoothing: Smoothing, values: Pointer, at: int, step: int) -> Lanes:
    summed = spread(0.0)
    for tap in range(smoothing.taps):
        summed = fma(smoothing.weights[tap], load(values, at + tap * step), summed)
    return summed


def context(
    shares: Pointer, classes: int, shape: Shape, smoothing: Smoothing, odds: float, out: Pointer, lines: Pointer
) -> None:
    """Smooth probabilities, then damp each class that the pixel itself rules out by more than `odds`.

    `shape` is that of a class in `out`, with a multiple of `WIDTH` columns. `shares` has `taps - 1` more rows and
    `WIDTH` more columns. `lines` has room for one of its rows for each class.
    """
    margin = smoothing.taps // 2
    row_step = shape.width + WIDTH
    class_step = (shape.height + 2 * margin) * row_step
    out_class_step = shape.height * shape.width
    for row in range(shape.height):
        for k in range(classes):
            for col in range(0, row_step, WIDTH):
                downwards = _smoothed(smoothing, shares, k * class_step + row * row_step + col, row_step)
                store(lines, k * row_step + col, downwards)
        for col in range(0, shape.width, WIDTH):
            own = (row + margin) * row_step + col + margin
            place = row * shape.width + col
            best = spread(_LEAST_SHARE)
            for k in range(classes):
                best = greater(load(shares, k * class_step + own), best)
            allowance = odds / best
            summed = spread(_LEAST_SHARE)
            for k in range(classes):
                share = _smoothed(smoothing, lines, k * row_step + col, 1)
                share *= lesser(load(shares, k * class_step + own) * allowance, 1.0)
                store(out, k * out_class_step + place, share)
                summed += share
            scale = 1.0 / summed
            for k in range(classes):
                at = k * out_class_step + place
                store(out, at, load(out, at) * scale)


def tally(values: Pointer, pixels: int, table_size: int, tables: Pointer) -> None:
    """Count each value, in `TURNS` tables."""
    for pixel in range(pixels):
        turn = pixel & (TURNS - 1)
        tables[turn * table_size + values[pixel]] += 1


def tally_runs(values: Pointer, runs: int, starts: Pointer, stops: Pointer, tables: Pointer, out: Pointer) -> None:
    """Count the values of each run, in the table that begins at its place in `tables`."""
    for run in range(runs):
        table = tables[run]
        for pixel in range(starts[run], stops[run]):
            out[table + values[pixel]] += 1


def weigh_runs(
    values: Pointer, weights: Pointer, runs: int, starts: Pointer, stops: Pointer, tables: Pointer, out: Pointer
) -> None:
    """Like `tally_runs`, with a weight for each pixel."""
    for run in range(runs):
        table = tables[run]
        for pixel in range(starts[run], stops[run]):
            out[table + values[pixel]] += weights[pixel]


def cycles(following: Pointer, items: int, order: Pointer, numbers: Pointer) -> None:
    """List a permutation's items cycle by cycle, each from its lowest item. A listed item's `following` becomes -1."""
    listed = 0
    number = 0
    for start in range(items):
        if following[start] < 0:
            continue
        item = start
        while following[item] >= 0:
            order[listed] = item
            numbers[listed] = number
            listed += 1
            after = following[item]
            following[item] = -1
            item = after
        number += 1
