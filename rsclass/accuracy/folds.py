"""Folds for cross-validation that hold out whole ROIs, as neighbouring pixels would flatter a model."""

import numpy as np

FOLDS = 5


def _spatial_blocks(rows: np.ndarray, cols: np.ndarray, count: int) -> np.ndarray:
    """Slices of equal size across the longer side."""
    order = np.lexsort((cols, rows) if np.ptp(rows) > np.ptp(cols) else (rows, cols))
    return np.argsort(order) * min(count, len(rows)) // len(rows)


def assign_folds(
    index: np.ndarray, roi: np.ndarray, rows: np.ndarray, cols: np.ndarray, count: int = FOLDS, seed: int = 0
) -> tuple[np.ndarray, list[int]]:
    """Each pixel's fold, and the classes whose single ROI had to be cut into blocks.

    Each class's ROIs are dealt, in random order, to the fold that has fewest of its pixels.
    """
    random, folds, cut = np.random.default_rng(seed), np.zeros(len(index), np.int16), []
    totals = np.zeros(count)
    for k in range(index.max() + 1):
        own = np.flatnonzero(index == k)
        # Numbering ROIs by their first pixel makes a mask and its polygons fold alike.
        _, first, groups = np.unique(roi[own], return_index=True, return_inverse=True)
        groups = np.argsort(np.argsort(first))[groups]
        if len(first) == 1:
            groups = _spatial_blocks(rows[own], cols[own], count)
            cut.append(k)
        sizes = np.bincount(groups)
        order = random.permutation(len(sizes))
        dealt, loads = np.zeros(len(sizes), np.int16), (totals / (totals.sum() + 1)).tolist()
        for group, size in zip(order.tolist(), sizes[order].tolist()):
            dealt[group] = fold = loads.index(min(loads))
            loads[fold] += size
        folds[own] = dealt[groups]
        totals += np.bincount(folds[own], minlength=count)
    return folds, cut
