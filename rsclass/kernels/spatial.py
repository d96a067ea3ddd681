"""Smoothing, counting and grouping the pixels of a map."""

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.ground import Ramps
from rsclass.base.window import round_up
from rsclass.kernels import native
from rsclass.kernels.arguments import WIDTH, Fixed, aligned_zeros, reals
from rsclass.kernels.layouts import TURNS, Shape, Smoothing, ZoneRuns

_NO_RAMPS = Ramps(np.empty(0), Fixed(0), np.empty(0, np.int32), np.empty(0))


@frozen
class ZoneSums:
    """`(zones, kinds)` pixels and, if asked for, their areas; and whether any pixel is in two zones."""

    pixels: np.ndarray
    square_metres: np.ndarray | None
    overlap: bool


@frozen
class Cycles:
    """A permutation's items, cycle after cycle, and beside each one the number of its cycle."""

    order: np.ndarray
    numbers: np.ndarray


def context(shares: np.ndarray, weights: np.ndarray, odds: float) -> np.ndarray:
    """Blend `(classes, rows, columns)` probabilities with their neighbours', taking 0 beyond the array."""
    classes, height, width = shares.shape
    taps = len(weights)
    if taps % 2 == 0 or taps > WIDTH + 1:
        raise ValueError(f"The weights must be odd in number, and at most {WIDTH + 1}.")
    margin = taps // 2
    shape = Shape(height, round_up(width, WIDTH))
    padded = np.zeros((classes, height + 2 * margin, shape.width + WIDTH), np.float32)
    padded[:, margin : margin + height, margin : margin + width] = shares
    out = np.empty((classes, *shape), np.float32)
    native.call(
        "spatial.context",
        shares=padded,
        classes=classes,
        shape=shape,
        smoothing=Smoothing(reals(weights, taps), taps),
        odds=float(odds),
        out=out,
        lines=aligned_zeros(classes, shape.width + WIDTH),
    )
    return out[:, :, :width]


def _tally(values: np.ndarray) -> dict[float, int]:
    """`value_counts` for whole numbers of one or two bytes, several times as fast as `bincount`."""
    patterns = np.ascontiguousarray(values).view(f"u{values.itemsize}")
    table_size = Fixed(256**values.itemsize)
    tables = np.zeros((TURNS, table_size), np.int64)
    native.call("spatial.tally", values=patterns, pixels=values.size, table_size=table_size, tables=tables)
    counts = tables.sum(axis=0)
    occurring = np.flatnonzero(counts)
    found = occurring.astype(patterns.dtype).view(values.dtype)
    return dict(zip(found.tolist(), counts[occurring].tolist()))


def value_counts(values: np.ndarray) -> dict[float, int]:
    """The values that occur in an array of any type, and how often."""
    if values.dtype.kind in "ui" and values.itemsize <= 2:
        return _tally(values)
    found, counts = np.unique(values, return_counts=True)
    return dict(zip(found.tolist(), counts.tolist()))


def _checked(values: np.ndarray, kinds: int, areas: Ramps | None) -> np.ndarray:
    if values.dtype.kind not in "ui" or not 0 <= values.min() <= values.max() < kinds:
        raise ValueError("The values must be whole numbers from 0, below `kinds`.")
    if areas and (len(areas.levels), len(areas.knots)) != values.shape:
        raise ValueError("The areas are those of another window.")
    return np.ascontiguousarray(values)


def areas_by_value(values: np.ndarray, areas: Ramps, kinds: int) -> np.ndarray:
    """The area of the pixels of a 2-D array that have each value below `kinds`."""
    tables = np.zeros((kinds, TURNS))
    values = _checked(values, kinds, areas)
    native.call("spatial.weigh", values=values, shape=Shape(*values.shape), areas=areas, tables=tables)
    return tables.sum(axis=1)


def zone_sums(values: np.ndarray, runs: ZoneRuns, kinds: int, areas: Ramps | None) -> ZoneSums:
    """Sum the pixels of a 2-D array by zone and value. There must be some runs, which are quickest by rising row."""
    values = _checked(values, kinds, areas)
    height, width = values.shape
    if {(field.shape, field.flags.c_contiguous) for field in runs[:-1]} != {((runs.total,), True)}:
        raise ValueError("Each run needs a row, a start, a stop and a zone.")
    if min(map(np.min, runs[:-1])) < 0 or runs.rows.max() >= height or max(runs.starts.max(), runs.stops.max()) > width:
        raise ValueError("Each run must lie among the values.")
    pixels = np.zeros((runs.zones.max() + 2, kinds), np.int64)
    square_metres = np.zeros(pixels.shape)
    deepest = np.zeros(1, np.int64)
    native.call(
        "spatial.sweep",
        values=values,
        width=width,
        kinds=kinds,
        runs=runs,
        areas=areas or _NO_RAMPS,
        firsts=np.full(width + 1, -1, np.int64),
        nexts=np.empty(2 * runs.total, np.int64),
        pixels=pixels,
        square_metres=square_metres,
        deepest=deepest,
    )
    return ZoneSums(pixels[1:], square_metres[1:] if areas else None, overlap=deepest.item() > 1)


def cycles(following: np.ndarray) -> Cycles:
    """The cycles of a permutation in which `following[i]` comes after i. Each starts at its lowest item."""
    items = len(following)
    if items and not 0 <= following.min() <= following.max() < items:
        raise ValueError("An item is followed by one that does not exist.")
    order = np.empty(items, np.int32)
    numbers = np.empty(items, np.int32)
    native.call("spatial.cycles", following=following.astype(np.int32), items=items, order=order, numbers=numbers)
    return Cycles(order, numbers)
