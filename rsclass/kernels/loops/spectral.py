"""Loops that give each pixel a result from its spectrum. They do no arithmetic on a block with no valid pixel."""

import math

from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import Centres, Planes, Pooling, Spectra
from rsclass.kernels.loops.blocks import any_valid, block_size, put, read_block, set_vector, take, vector
from rsclass.kernels.loops.distances import distance, lowest_plane, plane
from rsclass.kernels.loops.lanes import Lanes, Pointer, if_less, inline, inline_source, spread, total
from rsclass.kernels.loops.maths import exp, greater, lesser, log

_LEAST_EXPONENT = -600.0
"""It keeps a probability clear of the subnormal numbers, which are slow."""


@inline
def _where_valid(valid: Pointer, start: int, count: int, then: Lanes, otherwise: Lanes) -> Lanes:
    return if_less(0.0, take(valid, start, 1, count), then, otherwise)


@inline
def _clear(out: Pointer, rows: int, pixels: int, start: int, count: int) -> None:
    """Put zeros in a block of each row."""
    for row in range(rows):
        put(out, row * pixels + start, count, spread(0.0))


@inline_source
def _class_cost(centres: Centres, k: int, block: Pointer, bands: int, parts: Pointer) -> Lanes:
    """The cost of class k. `parts` has room for a vector for each of its centres."""
    first = centres.first[k]
    size = centres.first[k + 1] - first
    least = spread(math.inf)
    for part in range(size):
        cost = distance(centres, first + part, block, bands) + centres.constants[first + part]
        if size == 1:
            return cost
        set_vector(parts, part, cost)
        least = lesser(cost, least)
    if centres.pooling == Pooling.LEAST.value:
        return least
    density = spread(0.0)
    for part in range(size):
        density += exp(0.5 * (least - vector(parts, part)))
    return least - 2.0 * log(density)


def class_costs(
    spectra: Spectra, valid: Pointer, centres: Centres, out: Pointer, block: Pointer, parts: Pointer
) -> None:
    """Fill `out`, which is `(classes, pixels)`."""
    for start in range(0, spectra.pixels, WIDTH):
        count = block_size(start, spectra.pixels)
        if not any_valid(valid, start, count):
            _clear(out, centres.classes, spectra.pixels, start, count)
            continue
        read_block(spectra, start, count, block)
        for k in range(centres.classes):
            cost = _class_cost(centres, k, block, spectra.bands, parts)
            put(out, k * spectra.pixels + start, count, cost)


def own_costs(
    spectra: Spectra, valid: Pointer, centres: Centres, positions: Pointer, out: Pointer, block: Pointer, parts: Pointer
) -> None:
    """Give each pixel its cost for the class at its position. Neighbours mostly share one, so few are worked out."""
    for start in range(0, spectra.pixels, WIDTH):
        count = block_size(start, spectra.pixels)
        if not any_valid(valid, start, count):
            continue
        read_block(spectra, start, count, block)
        position = take(positions, start, 1, count)
        own = spread(0.0)
        for k in range(centres.classes):
            is_own = if_less(abs(position - k), 0.5, 1.0, 0.0)
            if total(is_own):
                own = if_less(0.0, is_own, _class_cost(centres, k, block, spectra.bands, parts), own)
        put(out, start, count, own)


def cheapest_class(
    spectra: Spectra, valid: Pointer, centres: Centres, codes: Pointer, out: Pointer, block: Pointer, parts: Pointer
) -> None:
    """Give each pixel its cheapest class's code. The code after the classes' is for invalid pixels."""
    for start in range(0, spectra.pixels, WIDTH):
        count = block_size(start, spectra.pixels)
        if not any_valid(valid, start, count):
            continue
        read_block(spectra, start, count, block)
        least = spread(math.inf)
        code = spread(codes[0])
        for k in range(centres.classes):
            cost = _class_cost(centres, k, block, spectra.bands, parts)
            code = if_less(cost, least, codes[k], code)
            least = lesser(cost, least)
        put(out, start, count, _where_valid(valid, start, count, code, codes[centres.classes]))


def cheapest_plane(
    spectra: Spectra, valid: Pointer, planes: Planes, codes: Pointer, out: Pointer, block: Pointer
) -> None:
    """Like `cheapest_class`, for costs that are linear."""
    for start in range(0, spectra.pixels, WIDTH):
        count = block_size(start, spectra.pixels)
        if not any_valid(valid, start, count):
            continue
        read_block(spectra, start, count, block)
        _, code = lowest_plane(planes, codes, block, spectra.bands)
        put(out, start, count, _where_valid(valid, start, count, code, codes[planes.functions]))


def project(spectra: Spectra, planes: Planes, out: Pointer, block: Pointer) -> None:
    """Fill `out`, which is `(functions, pixels)`."""
    for start in range(0, spectra.pixels, WIDTH):
        count = block_size(start, spectra.pixels)
        read_block(spectra, start, count, block)
        for k in range(planes.functions):
            put(out, k * spectra.pixels + start, count, plane(planes, k, block, spectra.bands))


def standardise(spectra: Spectra, mean: Pointer, factors: Pointer, out: Pointer) -> None:
    """Fill `out`, which is `(bands, pixels)`."""
    for band in range(spectra.bands):
        for start in range(0, spectra.pixels, WIDTH):
            count = block_size(start, spectra.pixels)
            values = take(
                spectra.values, band * spectra.band_step + start * spectra.pixel_step, spectra.pixel_step, count
            )
            put(out, band * spectra.pixels + start, count, (values - mean[band]) * factors[band])


def bounded_ratio(spectra: Spectra, planes: Planes, out: Pointer, block: Pointer) -> None:
    """Fill `out` with the first plane over the second, at the spectrum without its negative values."""
    for start in range(0, spectra.pixels, WIDTH):
        count = block_size(start, spectra.pixels)
        read_block(spectra, start, count, block)
        for band in range(spectra.bands):
            set_vector(block, band, greater(vector(block, band), 0.0))
        numerator = plane(planes, 0, block, spectra.bands)
        ratio = numerator / plane(planes, 1, block, spectra.bands)
        put(out, start, count, if_less(0.0, abs(numerator), lesser(greater(ratio, -1.0), 1.0), 0.0))


def softmax(costs: Pointer, classes: int, pixels: int, valid: Pointer, out: Pointer, block: Pointer) -> None:
    """Turn costs (-2 log density) into probabilities, measuring from the cheapest so that not all can underflow."""
    for start in range(0, pixels, WIDTH):
        count = block_size(start, pixels)
        if not any_valid(valid, start, count):
            _clear(out, classes, pixels, start, count)
            continue
        least = spread(math.inf)
        for k in range(classes):
            cost = take(costs, k * pixels + start, 1, count)
            set_vector(block, k, cost)
            least = lesser(cost, least)
        summed = spread(0.0)
        for k in range(classes):
            density = exp(greater(0.5 * (least - vector(block, k)), _LEAST_EXPONENT))
            set_vector(block, k, density)
            summed += density
        scale = _where_valid(valid, start, count, 1.0 / summed, 0.0)
        for k in range(classes):
            put(out, k * pixels + start, count, vector(block, k) * scale)
