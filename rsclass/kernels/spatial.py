"""Smoothing, counting and grouping the pixels of a map."""

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.kernels import native
from rsclass.kernels.arguments import WIDTH, Fixed, aligned_zeros, reals, rounded_up
from rsclass.kernels.layouts import TURNS, Shape, Smoothing

_DIFFERENCES_COST = 3
"""A running sum over a pixel takes about so many times as long as counting it."""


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
    shape = Shape(height, rounded_up(width, WIDTH))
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


def _sums_by_differences(
    values: np.ndarray, weights: np.ndarray | None, starts: np.ndarray, stops: np.ndarray, kind: int
) -> np.ndarray:
    """Each run's sum for one value, at a cost that does not grow with the runs' lengths."""
    amounts = values == kind if weights is None else np.where(values == kind, weights, 0)
    running = np.zeros(values.size + 1, np.int64 if weights is None else np.float64)
    np.cumsum(amounts, out=running[1:])
    return running[stops] - running[starts]


def sums_over_runs(
    values: np.ndarray,
    *,
    starts: np.ndarray,
    lengths: np.ndarray,
    groups: np.ndarray,
    kinds: int,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """`(groups, kinds)` counts of unsigned values below `kinds`, or sums of their weights, over runs of flat places."""
    starts = starts.astype(np.int64)
    stops = starts + lengths
    if not (len(starts) == len(groups) > 0 and min(starts.min(), groups.min()) >= 0 and stops.max() <= values.size):
        raise ValueError("Each run needs a group, and must lie among the values.")
    if values.dtype.kind != "u" or values.max() >= kinds or (weights is not None and weights.shape != values.shape):
        raise ValueError("The values must be unsigned and below `kinds`, with a weight for each.")
    out = np.zeros((groups.max() + 1, kinds), np.int64 if weights is None else np.float64)
    if lengths.sum() > _DIFFERENCES_COST * kinds * values.size:
        for kind in range(kinds):
            out[:, kind] = np.bincount(groups, _sums_by_differences(values, weights, starts, stops, kind))
        return out
    values = np.ascontiguousarray(values)
    runs = {"runs": len(starts), "starts": starts, "stops": stops, "tables": groups.astype(np.int64) * kinds}
    if weights is None:
        native.call("spatial.tally_runs", values=values, **runs, out=out)
    else:
        native.call("spatial.weigh_runs", values=values, weights=np.ascontiguousarray(weights, float), **runs, out=out)
    return out


def weighted_counts(values: np.ndarray, weights: np.ndarray, kinds: int) -> np.ndarray:
    """As `bincount` with weights, but faster, and without holding up other threads."""
    first = np.zeros(1, np.int64)
    return sums_over_runs(
        values, starts=first, lengths=first + values.size, groups=first, kinds=kinds, weights=weights
    )[0]


def cycles(following: np.ndarray) -> Cycles:
    """The cycles of a permutation in which `following[i]` comes after i. Each starts at its lowest item."""
    items = len(following)
    if items and not 0 <= following.min() <= following.max() < items:
        raise ValueError("An item is followed by one that does not exist.")
    order = np.empty(items, np.int32)
    numbers = np.empty(items, np.int32)
    native.call("spatial.cycles", following=following.astype(np.int32), items=items, order=order, numbers=numbers)
    return Cycles(order, numbers)
