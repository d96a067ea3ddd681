"""Loops over pixels' spectra.

A pixel array is `x[band * band_step + pixel * pixel_step]`. Each loop converts `WIDTH` pixels to float64
at the start of `work`, one vector a band, and keeps its other scratch vectors behind them.
"""

import math

from rsclass.kernels.lanes import (
    Lanes,
    Pointer,
    add_across,
    exp,
    fma,
    gather,
    greater,
    if_less,
    inline,
    lesser,
    load,
    log,
    spread,
    store,
    total,
)
from rsclass.kernels.native import WIDTH
from rsclass.kernels.spectral import ANGLE, COSTS, EUCLIDEAN, LABELS, LINEAR, MINKOWSKI, WHITENED


@inline
def _fetch(x: Pointer, at: int, step: int, count: int, work: Pointer, slot: int) -> None:
    if step == 1 and count == WIDTH:
        store(work, slot * WIDTH, load(x, at))
    elif count == WIDTH:
        store(work, slot * WIDTH, gather(x, at, step))
    else:
        store(work, slot * WIDTH, spread(0.0))
        for p in range(count):
            work[slot * WIDTH + p] = x[at + p * step]


@inline
def _take(x: Pointer, at: int, count: int, work: Pointer, slot: int) -> Lanes:
    if count == WIDTH:
        return load(x, at)
    _fetch(x, at, 1, count, work, slot)
    return load(work, slot * WIDTH)


@inline
def _put(out: Pointer, at: int, count: int, value: Lanes, work: Pointer, slot: int) -> None:
    if count == WIDTH:
        store(out, at, value)
    else:
        store(work, slot * WIDTH, value)
        for p in range(count):
            out[at + p] = work[slot * WIDTH + p]


@inline
def _dot(weights: Pointer, at: int, count: int, start: float, work: Pointer) -> Lanes:
    result = spread(start)
    for j in range(count):
        result = fma(weights[at + j], load(work, j * WIDTH), result)
    return result


@inline
def _euclidean(centre: Pointer, at: int, bands: int, work: Pointer) -> Lanes:
    result = spread(0.0)
    for j in range(bands):
        difference = load(work, j * WIDTH) - centre[at + j]
        result = fma(difference, difference, result)
    return result


@inline
def _whitened(table: Pointer, at: int, bands: int, work: Pointer) -> Lanes:
    """|Wx + b|² for a lower-triangular W. Rows go in pairs, which share their loads: both b, then column by column."""
    result = spread(0.0)
    for i in range(0, bands, 2):
        upper, lower = spread(table[at]), spread(table[at + 1])
        at += 2
        for j in range(0, i + 2, 2):
            first, second = load(work, j * WIDTH), load(work, (j + 1) * WIDTH)
            upper, lower = fma(table[at], first, upper), fma(table[at + 1], first, lower)
            upper, lower = fma(table[at + 2], second, upper), fma(table[at + 3], second, lower)
            at += 4
        result = fma(lower, lower, fma(upper, upper, result))
    return result


@inline
def _minkowski(centre: Pointer, at: int, bands: int, order: float, work: Pointer) -> Lanes:
    largest, summed = spread(1e-300), spread(0.0)
    for j in range(bands):
        gap = abs(load(work, j * WIDTH) - centre[at + j])
        largest, summed = greater(gap, largest), summed + gap
    if order == 1:
        return summed * summed
    if order == math.inf:
        return largest * largest
    summed = spread(0.0)
    for j in range(bands):  # in shares of the largest gap, so that a high order cannot overflow
        summed += exp(order * log(abs(load(work, j * WIDTH) - centre[at + j]) / largest))
    return largest * largest * exp(log(summed) * (2 / order))


@inline
def _distance(metric: int, order: float, table: Pointer, at: int, bands: int, work: Pointer) -> Lanes:
    """The squared distance; for an angle, the squared chord; for Tanimoto, 1 - similarity."""
    if metric == WHITENED:
        return _whitened(table, at, bands, work)
    if metric == EUCLIDEAN:
        return _euclidean(table, at, bands, work)
    if metric == MINKOWSKI:
        return _minkowski(table, at, bands, order, work)
    product, length, norm = _dot(table, at, bands, 0.0, work), spread(0.0), 0.0
    for j in range(bands):
        length = fma(load(work, j * WIDTH), load(work, j * WIDTH), length)
        norm += table[at + j] * table[at + j]
    if metric == ANGLE:
        return 2.0 - 2.0 * product / greater(math.sqrt(length * norm), 1e-300)
    return 1.0 - product / greater(length + norm - product, 1e-300)


@inline
def _lowest_plane(planes: Pointer, count: int, bands: int, codes: Pointer, work: Pointer) -> tuple[Lanes, Lanes]:
    """The least of `count` linear functions, each stored as its constant and then its weights, and its code."""
    best, label = spread(math.inf), spread(codes[0])
    for k in range(count):
        cost = _dot(planes, k * (bands + 1) + 1, bands, planes[k * (bands + 1)], work)
        best, label = lesser(cost, best), if_less(cost, best, codes[k], label)
    return best, label


def score(
    x: Pointer, band_step: int, pixel_step: int, bands: int, pixels: int, valid: Pointer,
    metric: int, order: float, table: Pointer, size: int, constants: Pointer, first: Pointer, classes: int,
    want: int, codes: Pointer, labels: Pointer, out: Pointer, work: Pointer,
) -> None:  # fmt: skip
    """Find each valid pixel's cheapest class, or every class's cost or distance.

    Class k owns the components `first[k]` to `first[k + 1]`. `codes[classes]` labels invalid pixels.
    """
    spare = bands + 1  # the vector after the bands stays 0, to complete an odd band's pair
    for start in range(0, pixels, WIDTH):
        count = min(WIDTH, pixels - start)
        counts = _take(valid, start, count, work, spare)
        if not valid[start] and not total(counts):
            continue
        for j in range(bands):
            _fetch(x, j * band_step + start * pixel_step, pixel_step, count, work, j)
        best, label = spread(math.inf), spread(codes[0])
        if metric == LINEAR:
            best, label = _lowest_plane(table, classes, bands, codes, work)
        for k in range(0 if metric == LINEAR else classes):
            cost, parts = spread(math.inf), first[k + 1] - first[k]
            for c in range(first[k], first[k + 1]):
                part = _distance(metric, order, table, c * size, bands, work) + constants[c]
                if parts == 1:
                    cost = part
                else:
                    store(work, (spare + c - first[k]) * WIDTH, part)
                    cost = lesser(part, cost)
            if parts > 1 and want <= COSTS:
                density = spread(0.0)
                for c in range(parts):
                    density += exp(0.5 * (cost - load(work, (spare + c) * WIDTH)))
                cost -= 2.0 * log(density)
            if want == LABELS:
                best, label = lesser(cost, best), if_less(cost, best, codes[k], label)
            else:
                _put(out, k * pixels + start, count, cost, work, spare)
        if want == LABELS:
            _put(labels, start, count, if_less(0.0, counts, label, codes[classes]), work, spare)


def project(
    x: Pointer, band_step: int, pixel_step: int, bands: int, pixels: int,
    matrix: Pointer, shift: Pointer, rows: int, out: Pointer, work: Pointer,
) -> None:  # fmt: skip
    """out = matrix @ x + shift."""
    for start in range(0, pixels, WIDTH):
        count = min(WIDTH, pixels - start)
        for j in range(bands):
            _fetch(x, j * band_step + start * pixel_step, pixel_step, count, work, j)
        for i in range(rows):
            _put(out, i * pixels + start, count, _dot(matrix, i * bands, bands, shift[i], work), work, bands)


def softmax(costs: Pointer, classes: int, pixels: int, valid: Pointer, out: Pointer, work: Pointer) -> None:
    """Turn costs (-2 log density) into probabilities, measuring from the cheapest so that none underflows."""
    for start in range(0, pixels, WIDTH):
        count = min(WIDTH, pixels - start)
        counts = _take(valid, start, count, work, classes)
        if not valid[start] and not total(counts):
            continue
        best, summed = spread(math.inf), spread(0.0)
        for k in range(classes):
            _fetch(costs, k * pixels + start, 1, count, work, k)
            best = lesser(load(work, k * WIDTH), best)
        for k in range(classes):
            density = exp(greater(0.5 * (best - load(work, k * WIDTH)), -600.0))
            store(work, k * WIDTH, density)
            summed += density
        scale = 1.0 / summed
        for k in range(classes):
            share = if_less(0.0, counts, load(work, k * WIDTH) * scale, 0.0)
            _put(out, k * pixels + start, count, share, work, classes)


def hard_sums(
    x: Pointer, band_step: int, pixel_step: int, bands: int, pixels: int,
    centres: Pointer, planes: Pointer, clusters: int, rows: Pointer, lanes: Pointer, places: Pointer,
    sums: Pointer, work: Pointer,
) -> None:  # fmt: skip
    """One pass of k-means. Cluster k adds its spectra and its count from `sums[rows[k]]` on.

    Neighbours mostly share a cluster and would wait on one sum, so the lanes take turns at several tables.
    `lanes` has each lane's number, and then the start of its table.
    """
    error = spread(0.0)
    store(work, bands * WIDTH, spread(1.0))  # a band of ones, whose sum is the count
    for start in range(0, pixels, WIDTH):
        count = min(WIDTH, pixels - start)
        for j in range(bands):
            _fetch(x, j * band_step + start * pixel_step, pixel_step, count, work, j)
        best, label = _lowest_plane(planes, clusters, bands, rows, work)
        error += if_less(load(lanes, 0), count, best + _euclidean(centres, 0, bands, work), 0.0)
        store(places, 0, label + load(lanes, WIDTH))
        for p in range(count):
            row = places[p]
            for j in range(0, bands + 1, 4):
                add_across(sums, row + j, work, j * WIDTH + p)
    sums[bands + 1] = max(total(error), 0.0)


def fuzzy_sums(
    x: Pointer, band_step: int, pixel_step: int, bands: int, pixels: int,
    centres: Pointer, clusters: int, fuzzifier: float, lanes: Pointer, sums: Pointer, work: Pointer,
) -> None:  # fmt: skip
    """One pass of fuzzy k-means. Row k of `sums`, a vector a cell, gains weighted spectra and weights.

    The first row's last cell gets the objective. `lanes` has each lane's number.
    """
    shares, objective = bands * WIDTH, spread(0.0)
    for start in range(0, pixels, WIDTH):
        count = min(WIDTH, pixels - start)
        for j in range(bands):
            _fetch(x, j * band_step + start * pixel_step, pixel_step, count, work, j)
        best = spread(math.inf)
        for k in range(clusters):
            gap = _euclidean(centres, k * bands, bands, work) + 1e-300
            store(work, shares + k * WIDTH, gap)
            best = lesser(gap, best)
        summed = spread(0.0)
        for k in range(clusters):
            ratio = best / load(work, shares + k * WIDTH)
            share = ratio if fuzzifier == 2 else exp(log(ratio) * (1 / (fuzzifier - 1)))
            store(work, shares + k * WIDTH, share * ratio)
            summed += share
        scale = 1.0 / (summed * summed) if fuzzifier == 2 else exp(log(summed) * -fuzzifier)
        scale = if_less(load(lanes, 0), count, scale, 0.0)
        objective = fma(best * summed, scale, objective)
        for k in range(clusters):
            weight, at = load(work, shares + k * WIDTH) * scale, k * (bands + 2) * WIDTH
            for j in range(bands):
                store(sums, at, fma(weight, load(work, j * WIDTH), load(sums, at)))
                at += WIDTH
            store(sums, at, load(sums, at) + weight)
    store(sums, (bands + 1) * WIDTH, objective)


def scatter_sums(
    x: Pointer, band_step: int, pixel_step: int, bands: int, pixels: int,
    labels: Pointer, centres: Pointer, sums: Pointer, work: Pointer,
) -> None:  # fmt: skip
    """Row k of `sums` gains its pixels' squared gaps from centre k, band by band, then their distances."""
    for start in range(0, pixels, WIDTH):
        count = min(WIDTH, pixels - start)
        for p in range(count):
            k, squared = labels[start + p], 0.0
            for j in range(bands):
                gap = x[j * band_step + (start + p) * pixel_step] - centres[k * bands + j]
                sums[k * (bands + 1) + j] += gap * gap
                squared += gap * gap
            work[p] = squared
        store(work, 0, math.sqrt(load(work, 0)))
        for p in range(count):
            sums[labels[start + p] * (bands + 1) + bands] += work[p]
