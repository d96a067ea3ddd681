"""Loops over neighbouring pixels and over maps."""

from rsclass.kernels.lanes import Pointer, fma, greater, inline, lesser, load, spread, store
from rsclass.kernels.native import WIDTH


def context(
    shares: Pointer, classes: int, height: int, width: int, weights: Pointer, taps: int, odds: float,
    out: Pointer, work: Pointer,
) -> None:  # fmt: skip
    """Smooth probabilities, then damp each class that the pixel itself rules out by more than `odds`.

    `width` is a multiple of `WIDTH`. `shares` has `taps - 1` more rows and `WIDTH` more columns than `out`.
    """
    stride, middle = width + WIDTH, taps // 2
    plane = (height + taps - 1) * stride
    for row in range(height):
        for k in range(classes):
            for col in range(0, stride, WIDTH):
                summed = spread(0.0)
                for t in range(taps):
                    summed = fma(weights[t], load(shares, k * plane + (row + t) * stride + col), summed)
                store(work, k * stride + col, summed)
        for col in range(0, width, WIDTH):
            own, best, whole = (row + middle) * stride + col + middle, spread(1e-200), spread(1e-200)
            for k in range(classes):
                best = greater(load(shares, k * plane + own), best)
            allowance = odds / best
            for k in range(classes):
                summed = spread(0.0)
                for t in range(taps):
                    summed = fma(weights[t], load(work, k * stride + col + t), summed)
                summed *= lesser(load(shares, k * plane + own) * allowance, 1.0)
                store(out, (k * height + row) * width + col, summed)
                whole += summed
            scale = 1.0 / whole
            for k in range(classes):
                at = (k * height + row) * width + col
                store(out, at, load(out, at) * scale)


def tally(values: Pointer, count: int, size: int, counts: Pointer) -> None:
    """Count each value. Four tables take turns, as neighbours are mostly equal and would wait on one counter."""
    for p in range(count):
        counts[(p & 3) * size + values[p]] += 1


@inline
def _root(parents: Pointer, p: int) -> int:
    while parents[p] != p:
        parents[p] = parents[parents[p]]
        p = parents[p]
    return p


@inline
def _unite(parents: Pointer, a: int, b: int) -> None:
    a, b = _root(parents, a), _root(parents, b)
    parents[max(a, b)] = min(a, b)


def regions(
    values: Pointer, height: int, width: int, diagonal: int, out: Pointer, firsts: Pointer, sizes: Pointer
) -> None:
    """Number the connected regions of equal value from 0, in raster order, with their first pixels and sizes.

    The last of `sizes`, which has one more than there are pixels, gets the number of regions.
    """
    for row in range(height):
        for col in range(width):
            p = row * width + col
            value, above = values[p], p - width
            left = col > 0 and values[p - 1] == value
            out[p] = out[p - 1] if left else p
            if row == 0:
                continue
            corner = col > 0 and values[above - 1] == value
            if values[above] == value:
                if not (left and corner):
                    _unite(out, p, above)
            elif diagonal:
                if corner:
                    _unite(out, p, above - 1)
                if col + 1 < width and values[above + 1] == value:
                    _unite(out, p, above + 1)
    count = 0
    for p in range(height * width):  # a parent precedes its child, so it has its number by now
        if out[p] == p:
            out[p], firsts[count], sizes[count] = count, p, 1
            count += 1
        else:
            out[p] = out[out[p]]
            sizes[out[p]] += 1
    sizes[height * width] = count


def cycles(following: Pointer, count: int, order: Pointer, cycle: Pointer) -> None:
    """List a permutation's items cycle by cycle, each from its lowest item. `following` is used up."""
    done, number = 0, 0
    for start in range(count):
        item = start
        while following[item] >= 0:
            order[done], cycle[done] = item, number
            after = following[item]
            following[item] = -1
            item = after
            done += 1
        if done and cycle[done - 1] == number:
            number += 1
