"""Loops over pixels' spectra.

A pixel array is `x[band * band_step + pixel * pixel_step]`. Each loop converts `WIDTH` pixels to float64
at the start of `work`, one vector a band, and keeps its other scratch vectors behind them.
"""

import math

from rsclass.kernels.lanes import (
    Lanes,
    Pointer,
    exp,
    fma,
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
from rsclass.kernels.spectral import ANGLE, COSTS, EUCLIDEAN, LABELS, MINKOWSKI, WHITENED


@inline
def _fetch(x: Pointer, at: int, step: int, count: int, work: Pointer, slot: int) -> None:
    if step == 1 and count == WIDTH:
        store(work, slot * WIDTH, load(x, at))
    elif count == WIDTH:
        for p in range(WIDTH):
            work[slot * WIDTH + p] = x[at + p * step]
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
def _any(valid: Pointer, start: int, count: int) -> bool:
    for p in range(count):  # noqa: SIM110 (numba has no generator expressions)
        if valid[start + p]:
            return True
    return False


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
    """|Wx + b|² for a lower-triangular W, stored row by row with each row's b before it."""
    result = spread(0.0)
    for i in range(bands):
        z = _dot(table, at + 1, i + 1, table[at], work)
        result = fma(z, z, result)
        at += i + 2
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


def score(
    x: Pointer, band_step: int, pixel_step: int, bands: int, pixels: int, valid: Pointer,
    frame: Pointer, frame_rows: int,
    metric: int, order: float, table: Pointer, size: int, constants: Pointer, first: Pointer, classes: int,
    want: int, codes: Pointer, labels: Pointer, out: Pointer, work: Pointer,
) -> None:  # fmt: skip
    """Find each valid pixel's cheapest class, or every class's cost or distance.

    Class k owns the components `first[k]` to `first[k + 1]`. `codes[classes]` labels invalid pixels.
    """
    for start in range(0, pixels, WIDTH):
        count = min(WIDTH, pixels - start)
        if not _any(valid, start, count):
            continue
        for j in range(bands):
            _fetch(x, j * band_step + start * pixel_step, pixel_step, count, work, j)
        for i in range(frame_rows - 1, -1, -1):  # last row first, as it needs the bands before it
            store(work, i * WIDTH, _dot(frame, i * bands, i + 1, 0.0, work))
        best, label = spread(math.inf), spread(codes[0])
        for k in range(classes):
            cost, parts = spread(math.inf), first[k + 1] - first[k]
            for c in range(first[k], first[k + 1]):
                part = _distance(metric, order, table, c * size, bands, work) + constants[c]
                if parts == 1:
                    cost = part
                else:
                    store(work, (bands + c - first[k]) * WIDTH, part)
                    cost = lesser(part, cost)
            if parts > 1 and want <= COSTS:
                density = spread(0.0)
                for c in range(parts):
                    density += exp(0.5 * (cost - load(work, (bands + c) * WIDTH)))
                cost -= 2.0 * log(density)
            if want == LABELS:
                label = if_less(cost, best, codes[k], label)
                best = lesser(cost, best)
            else:
                _put(out, k * pixels + start, count, cost, work, bands)
        if want == LABELS:
            label = if_less(0.0, _take(valid, start, count, work, bands), label, codes[classes])
            _put(labels, start, count, label, work, bands)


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
        if not _any(valid, start, count):
            continue
        best, summed = spread(math.inf), spread(0.0)
        for k in range(classes):
            _fetch(costs, k * pixels + start, 1, count, work, k)
            best = lesser(load(work, k * WIDTH), best)
        for k in range(classes):
            density = exp(greater(0.5 * (best - load(work, k * WIDTH)), -600.0))
            store(work, k * WIDTH, density)
            summed += density
        counts, scale = _take(valid, start, count, work, classes), 1.0 / summed
        for k in range(classes):
            share = if_less(0.0, counts, load(work, k * WIDTH) * scale, 0.0)
            _put(out, k * pixels + start, count, share, work, classes)


def cluster_sums(
    x: Pointer, band_step: int, pixel_step: int, bands: int, pixels: int,
    centres: Pointer, clusters: int, fuzzifier: float, sums: Pointer, work: Pointer,
) -> None:  # fmt: skip
    """One pass of k-means (fuzzifier 1) or fuzzy k-means.

    Row k of `sums` gains the weighted spectra, the weights and the weighted squared distances.
    """
    gaps, shares = bands * WIDTH, (bands + clusters) * WIDTH
    for start in range(0, pixels, WIDTH):
        count = min(WIDTH, pixels - start)
        for j in range(bands):
            _fetch(x, j * band_step + start * pixel_step, pixel_step, count, work, j)
        best, label = spread(math.inf), spread(0.0)
        if fuzzifier == 1:
            for k in range(clusters):
                gap = _euclidean(centres, k * bands, bands, work)
                label = if_less(gap, best, k, label)
                best = lesser(gap, best)
            store(work, gaps, best)
            store(work, shares, label)
            for p in range(count):
                row = int(work[shares + p]) * (bands + 2)
                for j in range(bands):
                    sums[row + j] += work[j * WIDTH + p]
                sums[row + bands] += 1
                sums[row + bands + 1] += work[gaps + p]
            continue
        for k in range(clusters):
            gap = greater(_euclidean(centres, k * bands, bands, work), 1e-300)
            store(work, gaps + k * WIDTH, gap)
            best = lesser(gap, best)
        summed = spread(0.0)
        for k in range(clusters):
            ratio = best / load(work, gaps + k * WIDTH)
            share = ratio if fuzzifier == 2 else exp(log(ratio) * (1 / (fuzzifier - 1)))
            store(work, shares + k * WIDTH, share * ratio)
            summed += share
        scale = 1.0 / (summed * summed) if fuzzifier == 2 else exp(log(summed) * -fuzzifier)
        for k in range(clusters):
            for p in range(count, WIDTH):
                work[shares + k * WIDTH + p] = 0.0
            weight, row = load(work, shares + k * WIDTH) * scale, k * (bands + 2)
            for j in range(bands):
                sums[row + j] += total(weight * load(work, j * WIDTH))
            sums[row + bands] += total(weight)
            sums[row + bands + 1] += total(weight * load(work, gaps + k * WIDTH))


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
