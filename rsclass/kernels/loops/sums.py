"""Loops that add pixels up by cluster."""

import math

from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import SUM_STEP, Planes, Spectra
from rsclass.kernels.loops.blocks import block_size, read_block, set_vector, vector
from rsclass.kernels.loops.distances import TINY, euclidean, lowest_plane
from rsclass.kernels.loops.lanes import (
    Lanes,
    Pointer,
    add_across,
    fma,
    if_less,
    inline,
    lane_numbers,
    load,
    spare_vector,
    spread,
    store,
    total,
)
from rsclass.kernels.loops.maths import exp, lesser, log


@inline
def _first_lanes(count: int, lanes: Lanes) -> Lanes:
    """Put 0 in the lanes that hold no pixel."""
    return if_less(lane_numbers(), count, lanes, 0.0)


def hard_sums(
    spectra: Spectra,
    first_centre: Pointer,
    planes: Planes,
    row_starts: Pointer,
    table_starts: Pointer,
    tables: Pointer,
    objective: Pointer,
    block: Pointer,
    targets: Pointer,
) -> None:
    """One pass of k-means, whose `planes` are squared distances less that to `first_centre`.

    A pixel of cluster k adds its spectrum and a 1 to `tables`, from `table_starts[lane] + row_starts[k]` on. Those rows
    and `block` are padded to a multiple of `SUM_STEP`. `targets` has room for `WIDTH` whole numbers.
    """
    bands = spectra.bands
    errors = spread(0.0)
    set_vector(block, bands, spread(1.0))
    for start in range(0, spectra.pixels, WIDTH):
        count = block_size(start, spectra.pixels)
        read_block(spectra, start, count, block)
        least, row_start = lowest_plane(planes, row_starts, block, bands)
        errors += _first_lanes(count, least + euclidean(first_centre, 0, block, bands))
        store(targets, 0, row_start + load(table_starts, 0))
        for lane in range(count):
            target = targets[lane]
            for band in range(0, bands + 1, SUM_STEP):
                add_across(tables, target + band, block, band * WIDTH + lane)
    objective[0] = total(errors)


@inline
def _share_out(shares: Pointer, clusters: int, least: Lanes, fuzzifier: float) -> Lanes:
    """Turn squared distances into weights, in proportion to membership^fuzzifier, and sum the unscaled memberships."""
    summed = spread(0.0)
    for k in range(clusters):
        ratio = least / vector(shares, k)
        membership = ratio if fuzzifier == 2 else exp(log(ratio) * (1 / (fuzzifier - 1)))
        set_vector(shares, k, membership * ratio)
        summed += membership
    return summed


def fuzzy_sums(
    spectra: Spectra,
    centres: Pointer,
    clusters: int,
    fuzzifier: float,
    sums: Pointer,
    objective: Pointer,
    block: Pointer,
    shares: Pointer,
) -> None:
    """One pass of fuzzy k-means. Each lane keeps its own sums, so `objective` and each cell of `sums` is a vector.

    `sums` has a row for each cluster: its weighted spectra, and then its weight. `shares` has a vector for each.
    """
    bands = spectra.bands
    errors = spread(0.0)
    for start in range(0, spectra.pixels, WIDTH):
        count = block_size(start, spectra.pixels)
        read_block(spectra, start, count, block)
        least = spread(math.inf)
        for k in range(clusters):
            squared = euclidean(centres, k * bands, block, bands) + TINY
            set_vector(shares, k, squared)
            least = lesser(squared, least)
        summed = _share_out(shares, clusters, least, fuzzifier)
        scale = 1.0 / (summed * summed) if fuzzifier == 2 else exp(log(summed) * -fuzzifier)
        scale = _first_lanes(count, scale)
        errors = fma(least * summed, scale, errors)
        for k in range(clusters):
            weight = vector(shares, k) * scale
            at = k * (bands + 1) * WIDTH
            for band in range(bands):
                store(sums, at, fma(weight, vector(block, band), load(sums, at)))
                at += WIDTH
            store(sums, at, load(sums, at) + weight)
    store(objective, 0, errors)


def scatter_sums(spectra: Spectra, assigned: Pointer, centres: Pointer, sums: Pointer) -> None:
    """Row k of `sums` gains its pixels' squared gaps from centre k, band by band, and then their distances."""
    bands = spectra.bands
    distances = spare_vector()
    store(distances, 0, spread(0.0))
    for start in range(0, spectra.pixels, WIDTH):
        count = block_size(start, spectra.pixels)
        for lane in range(count):
            k = assigned[start + lane]
            at = (start + lane) * spectra.pixel_step
            squared = 0.0
            for band in range(bands):
                gap = spectra.values[at + band * spectra.band_step] - centres[k * bands + band]
                sums[k * (bands + 1) + band] += gap * gap
                squared += gap * gap
            distances[lane] = squared
        store(distances, 0, math.sqrt(load(distances, 0)))
        for lane in range(count):
            k = assigned[start + lane]
            sums[k * (bands + 1) + bands] += distances[lane]
