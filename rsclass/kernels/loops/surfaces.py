"""Loops over the neighbours of each pixel, or of each position, on a surface. Their sums have a fixed order."""

import math

from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import Box, Shape, Span, Surface
from rsclass.kernels.loops.lanes import Lanes, Pointer, inline, load, spread, store
from rsclass.kernels.loops.maths import greater

_HAIR = 1e-6
"""Of a pixel: a position this near to an edge lies on it."""


@inline
def _run_sum(line: Pointer, at: int, count: int) -> Lanes:
    summed = spread(0.0)
    for tap in range(count):
        summed += load(line, at + tap)
    return summed


def deviation(surface: Surface, shape: Shape, side: int, out: Pointer, lines: Pointer) -> None:
    """`shape` is that of `out`, with a multiple of `WIDTH` columns. `lines` has room for three rows of the surface."""
    step = surface.row_step
    for row in range(shape.height):
        for col in range(0, step, WIDTH):
            count = spread(0.0)
            summed = spread(0.0)
            squares = spread(0.0)
            for tap in range(side):
                at = (row + tap) * step + col
                value = load(surface.values, at)
                count += load(surface.valid, at)
                summed += value
                squares += value * value
            store(lines, col, count)
            store(lines, step + col, summed)
            store(lines, 2 * step + col, squares)
        for col in range(0, shape.width, WIDTH):
            count = greater(_run_sum(lines, col, side), 1.0)
            summed = _run_sum(lines, step + col, side)
            scatter = count * _run_sum(lines, 2 * step + col, side) - summed * summed
            store(out, row * shape.width + col, math.sqrt(greater(scatter, 0.0)) / count)


@inline
def _rise(surface: Surface, centre: int, along: int, beside: int) -> Lanes:
    """The mean rise from one pixel to the next, over the six steps in a square of nine. The middle two count twice."""
    summed = spread(0.0)
    weights = spread(0.0)
    for line in range(-1, 2):
        for start in range(-1, 1):
            at = centre + line * beside + start * along
            weight = load(surface.valid, at) * load(surface.valid, at + along) * (2.0 if line == 0 else 1.0)
            summed += weight * (load(surface.values, at + along) - load(surface.values, at))
            weights += weight
    return summed / greater(weights, 1.0)


def steepness(surface: Surface, shape: Shape, across: Pointer, down: Pointer, out: Pointer) -> None:
    """`shape` is that of `out`, with a multiple of `WIDTH` columns. The surface has a margin of one pixel."""
    for row in range(shape.height):
        for col in range(0, shape.width, WIDTH):
            centre = (row + 1) * surface.row_step + col + 1
            eastwards = _rise(surface, centre, 1, surface.row_step) / across[row]
            southwards = _rise(surface, centre, surface.row_step, 1) / down[row]
            store(out, row * shape.width + col, math.sqrt(eastwards * eastwards + southwards * southwards))


@inline
def _overlap(pixel: int, start: float, end: float) -> float:
    """How much of a pixel lies between two positions."""
    return (end if end < pixel + 1.0 else pixel + 1.0) - (start if start > pixel else float(pixel))


@inline
def _first_pixel(start: float, least: int) -> int:
    return int(start) if start > least else least


@inline
def _stop_pixel(end: float, most: int) -> int:
    return int(end) + 1 if end < most else most


@inline
def _are_four_valid(surface: Surface, at: int) -> bool:
    below = at + surface.row_step
    return (surface.valid[at] & surface.valid[at + 1] & surface.valid[below] & surface.valid[below + 1]) != 0


@inline
def _between_four(surface: Surface, at: int, across: float, down: float) -> float:
    """Linear interpolation from the pixel `at` towards those to its right and below."""
    values = surface.values
    below = at + surface.row_step
    upper = (1 - across) * values[at] + across * values[at + 1]
    lower = (1 - across) * values[below] + across * values[below + 1]
    return float((1 - down) * upper + down * lower)


def box_means(
    surface: Surface,
    layers: int,
    window: Box,
    cols: Pointer,
    rows: Pointer,
    pixels: int,
    span: Span,
    means: Pointer,
    found: Pointer,
    sums: Pointer,
) -> None:
    """Fill `means`, which is `(layers, pixels)`. The surface covers `window`. `sums` has room for a number a layer."""
    right = window.col + window.width
    bottom = window.row + window.height
    layer_step = window.width * window.height
    corner = window.row * window.width + window.col
    spans_one_pixel = span.cols == 1 and span.rows == 1
    for pixel in range(pixels):
        x = cols[pixel]
        y = rows[pixel]
        if not (window.col <= x + _HAIR < right and window.row <= y + _HAIR < bottom):
            continue
        west = x - span.cols / 2
        north = y - span.rows / 2
        if spans_one_pixel and window.col <= west < right - 1 and window.row <= north < bottom - 1:
            at = int(north) * window.width + int(west) - corner
            if _are_four_valid(surface, at):  # the usual case, which needs no weights to be summed
                for layer in range(layers):
                    mean = _between_four(surface, layer * layer_step + at, west - int(west), north - int(north))
                    means[layer * pixels + pixel] = mean
                found[pixel] = 1
                continue
        if not surface.valid[int(y + _HAIR) * window.width + int(x + _HAIR) - corner]:
            continue
        east = x + span.cols / 2
        south = y + span.rows / 2
        weights = 0.0
        for row in range(_first_pixel(north, window.row), _stop_pixel(south, bottom)):
            height = _overlap(row, north, south)
            for col in range(_first_pixel(west, window.col), _stop_pixel(east, right)):
                at = row * window.width + col - corner
                if surface.valid[at]:
                    weight = height * _overlap(col, west, east)
                    weights += weight
                    for layer in range(layers):
                        sums[layer] += weight * surface.values[layer * layer_step + at]
        for layer in range(layers):
            means[layer * pixels + pixel] = sums[layer] / weights
            sums[layer] = 0.0
        found[pixel] = 1
