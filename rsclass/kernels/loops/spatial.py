"""Loops over neighbouring pixels and over maps."""

from rsclass.base.ground import Ramps
from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import TURNS, Shape, Smoothing, ZoneRuns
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


@inline
def _area(areas: Ramps, row: int, col: int) -> float:
    knot = row * areas.stride + areas.knots[col]
    return float(areas.levels[knot] + (areas.levels[knot + 1] - areas.levels[knot]) * areas.fractions[col])


def weigh(values: Pointer, shape: Shape, areas: Ramps, tables: Pointer) -> None:
    """Sum the pixels' areas by value, in a `(values, TURNS)` table."""
    for row in range(shape.height):
        for col in range(shape.width):
            tables[values[row * shape.width + col] * TURNS + (col & (TURNS - 1))] += _area(areas, row, col)


@inline
def _list_ends(runs: ZoneRuns, first: int, firsts: Pointer, nexts: Pointer) -> int:
    """Chain the ends of one row's runs by column. A start is twice its run, and a stop one more. Give the next run."""
    run = first
    while run < runs.total and runs.rows[run] == runs.rows[first]:
        nexts[2 * run] = firsts[runs.starts[run]]
        firsts[runs.starts[run]] = 2 * run
        nexts[2 * run + 1] = firsts[runs.stops[run]]
        firsts[runs.stops[run]] = 2 * run + 1
        run += 1
    return run


def sweep(
    values: Pointer,
    width: int,
    kinds: int,
    runs: ZoneRuns,
    areas: Ramps,
    firsts: Pointer,
    nexts: Pointer,
    pixels: Pointer,
    square_metres: Pointer,
    deepest: Pointer,
) -> None:
    """Sum each zone's pixels by value, and their areas if `areas` has a stride, however much the zones overlap.

    Along a row, a zone loses the running sums where a run starts, and gains them where it stops. Those take the first
    `kinds` places of the sums, before zone 0. `firsts` has a -1 for each column and one more. `deepest[0]` gets the
    most runs that share a pixel.
    """
    run = 0
    while run < runs.total:
        row = runs.rows[run]
        after = _list_ends(runs, run, firsts, nexts)
        ends_left = 2 * (after - run)
        run = after
        depth = 0
        for kind in range(kinds):
            square_metres[kind] = 0  # small sums lose least in a difference
        col = 0
        while ends_left:
            end = firsts[col]
            firsts[col] = -1
            while end >= 0:
                sign = 1 if end & 1 else -1
                table = (runs.zones[end >> 1] + 1) * kinds
                for kind in range(kinds):
                    pixels[table + kind] += sign * pixels[kind]
                    if areas.stride:
                        square_metres[table + kind] += sign * square_metres[kind]
                depth -= sign
                ends_left -= 1
                end = nexts[end]
            if depth > deepest[0]:
                deepest[0] = depth
            while ends_left and firsts[col] < 0:
                value = values[row * width + col]
                pixels[value] += 1
                if areas.stride:
                    square_metres[value] += _area(areas, row, col)
                col += 1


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
