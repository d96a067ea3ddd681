"""Loops over neighbouring pixels and over maps."""

from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import TURNS, Shape, Smoothing
from rsclass.kernels.loops.lanes import Lanes, Pointer, fma, inline, inline_source, load, spread, store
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


@inline
def _root(parents: Pointer, place: int) -> int:
    while parents[place] != place:
        parents[place] = parents[parents[place]]
        place = parents[place]
    return place


@inline
def _unite(parents: Pointer, place: int, other: int) -> None:
    """Join two pixels' regions under the earlier root."""
    root = _root(parents, place)
    other_root = _root(parents, other)
    if root < other_root:
        parents[other_root] = root
    else:
        parents[root] = other_root


@inline_source
def _link_neighbours(values: Pointer, shape: Shape, diagonal: bool, parents: Pointer) -> None:
    """Give each pixel a parent: an earlier pixel of its region, or itself if it is the first."""
    for row in range(shape.height):
        for col in range(shape.width):
            place = row * shape.width + col
            value = values[place]
            like_left = col > 0 and values[place - 1] == value
            parents[place] = parents[place - 1] if like_left else place
            if row == 0:
                continue
            above = place - shape.width
            like_above_left = col > 0 and values[above - 1] == value
            if values[above] == value:
                if not (like_left and like_above_left):
                    _unite(parents, place, above)
            elif diagonal:
                if like_above_left:
                    _unite(parents, place, above - 1)
                if col + 1 < shape.width and values[above + 1] == value:
                    _unite(parents, place, above + 1)


def regions(
    values: Pointer, shape: Shape, diagonal: bool, numbers: Pointer, firsts: Pointer, sizes: Pointer, found: Pointer
) -> None:
    """Number the connected regions of equal value from 0, in raster order. `found[0]` gets how many there are."""
    _link_neighbours(values, shape, diagonal, numbers)
    count = 0
    for place in range(shape.height * shape.width):
        parent = numbers[place]
        if parent == place:
            numbers[place] = count
            firsts[count] = place
            sizes[count] = 1
            count += 1
        else:
            number = numbers[parent]  # a parent precedes its child, so it has its number by now
            numbers[place] = number
            sizes[number] += 1
    found[0] = count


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
