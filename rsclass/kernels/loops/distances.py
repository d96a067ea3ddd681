"""Squared distances between a block of pixels and one centre, whose numbers start at `rows[at]`."""

import math

from rsclass.kernels.layouts import Centres, Metric, Planes
from rsclass.kernels.loops.blocks import vector
from rsclass.kernels.loops.lanes import Lanes, Pointer, fma, if_less, inline, inline_source, spread
from rsclass.kernels.loops.maths import exp, greater, lesser, log

TINY = 1e-300
"""It stands in for 0 as a divisor."""


@inline
def _dot(rows: Pointer, at: int, block: Pointer, bands: int, constant: float) -> Lanes:
    result = spread(constant)
    for band in range(bands):
        result = fma(rows[at + band], vector(block, band), result)
    return result


@inline
def plane(planes: Planes, k: int, block: Pointer, bands: int) -> Lanes:
    """The value of function k."""
    return _dot(planes.weights, k * bands, block, bands, planes.constants[k])


@inline
def lowest_plane(planes: Planes, codes: Pointer, block: Pointer, bands: int) -> tuple[Lanes, Lanes]:
    """The least value of the functions, and the code of the first that has it."""
    least = spread(math.inf)
    code = spread(codes[0])
    for k in range(planes.functions):
        value = plane(planes, k, block, bands)
        code = if_less(value, least, codes[k], code)
        least = lesser(value, least)
    return least, code


@inline
def euclidean(rows: Pointer, at: int, block: Pointer, bands: int) -> Lanes:
    result = spread(0.0)
    for band in range(bands):
        gap = vector(block, band) - rows[at + band]
        result = fma(gap, gap, result)
    return result


@inline
def _whitened(rows: Pointer, at: int, block: Pointer, bands: int) -> Lanes:
    """|Wx + b|² for a lower-triangular W. An odd number of bands needs a vector of zeros after them.

    W's rows go in pairs, which share their loads. A pair is stored as its two b, and then column by column.
    """
    result = spread(0.0)
    for row in range(0, bands, 2):
        upper = spread(rows[at])
        lower = spread(rows[at + 1])
        at += 2
        for band in range(0, row + 2, 2):
            first = vector(block, band)
            second = vector(block, band + 1)
            upper = fma(rows[at], first, upper)
            lower = fma(rows[at + 1], first, lower)
            upper = fma(rows[at + 2], second, upper)
            lower = fma(rows[at + 3], second, lower)
            at += 4
        result = fma(upper, upper, result)
        result = fma(lower, lower, result)
    return result


@inline
def _minkowski(rows: Pointer, at: int, block: Pointer, bands: int, order: float) -> Lanes:
    largest = spread(TINY)
    summed = spread(0.0)
    for band in range(bands):
        gap = abs(vector(block, band) - rows[at + band])
        largest = greater(gap, largest)
        summed += gap
    if order == 1:
        return summed * summed
    if order == math.inf:
        return largest * largest
    powers = spread(0.0)
    for band in range(bands):  # in shares of the largest gap, so that a high order cannot overflow
        gap = abs(vector(block, band) - rows[at + band])
        powers += exp(order * log(gap / largest))
    return largest * largest * exp(log(powers) * (2 / order))


@inline
def _dissimilarity(rows: Pointer, at: int, block: Pointer, bands: int, metric: Metric) -> Lanes:
    """The squared chord of the angle, or 1 less Tanimoto's similarity."""
    product = _dot(rows, at, block, bands, 0.0)
    pixel_square = spread(0.0)
    centre_square = 0.0
    for band in range(bands):
        value = vector(block, band)
        pixel_square = fma(value, value, pixel_square)
        centre_square += rows[at + band] * rows[at + band]
    if metric == Metric.ANGLE.value:
        return 2.0 - 2.0 * product / greater(math.sqrt(pixel_square * centre_square), TINY)
    return 1.0 - product / greater(pixel_square + centre_square - product, TINY)


@inline_source
def distance(centres: Centres, centre: int, block: Pointer, bands: int) -> Lanes:
    at = centre * centres.row_size
    if centres.metric == Metric.WHITENED.value:
        return _whitened(centres.rows, at, block, bands)
    if centres.metric == Metric.EUCLIDEAN.value:
        return euclidean(centres.rows, at, block, bands)
    if centres.metric == Metric.MINKOWSKI.value:
        return _minkowski(centres.rows, at, block, bands, centres.order)
    return _dissimilarity(centres.rows, at, block, bands, centres.metric)
