"""Smoothing, counting and grouping the pixels of a map."""

import numpy as np

from rsclass.kernels.native import WIDTH, call, workspace


def context(shares: np.ndarray, weights: np.ndarray, odds: float) -> np.ndarray:
    """Blend `(classes, rows, columns)` probabilities with their neighbours', taking 0 beyond the array."""
    (classes, height, width), margin = shares.shape, len(weights) // 2
    assert 2 * margin <= WIDTH
    rounded = -(-width // WIDTH) * WIDTH
    padded = np.zeros((classes, height + 2 * margin, rounded + WIDTH), np.float32)
    padded[:, margin : margin + height, margin : margin + width] = shares
    out, work = np.empty((classes, height, rounded), np.float32), workspace(classes * (rounded // WIDTH + 1))
    call("loops_spatial.context", padded, classes, height, rounded, weights, len(weights), float(odds), out, work)
    return out[:, :, :width]


def tally(values: np.ndarray) -> np.ndarray:
    """How often each possible value of a uint8 or uint16 array occurs; several times as fast as `bincount`."""
    size = {"uint8": 2**8, "uint16": 2**16}[values.dtype.name]
    counts = np.zeros((4, size), np.int64)
    call("loops_spatial.tally", np.ascontiguousarray(values), values.size, size, counts)
    return counts.sum(axis=0)


def regions(values: np.ndarray, diagonal: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the connected regions of equal value in a 2-D array from 0, and give each one's value and size."""
    out, (firsts, sizes) = np.empty(values.shape, np.int32), np.empty((2, values.size + 1), np.int32)
    call("loops_spatial.regions", np.ascontiguousarray(values), *values.shape, int(diagonal), out, firsts, sizes)
    return out, values.take(firsts[: sizes[-1]]), sizes[: sizes[-1]]


def value_counts(values: np.ndarray) -> dict[float, int]:
    """The values that occur in an array of any type, and how often."""
    if values.dtype.kind in "ui" and values.itemsize <= 2:
        counts = tally(values.view(f"u{values.itemsize}"))
        found = np.flatnonzero(counts)
        return dict(zip(found.astype(values.dtype).tolist(), counts[found].tolist()))
    return dict(zip(*(part.tolist() for part in np.unique(values, return_counts=True))))


def cycles(following: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A permutation's items in the order of its cycles, and the number of each one's cycle."""
    order, cycle = np.empty((2, len(following)), np.int32)
    call("loops_spatial.cycles", following.astype(np.int32), len(following), order, cycle)
    return order, cycle
