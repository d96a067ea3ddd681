"""Folds for cross-validation that hold out whole ROIs, as neighbouring pixels would flatter a model."""

from typing import NamedTuple

import numpy as np

from rsclass.base.runs import by_first_pixel

FOLDS = 5


class Dealt(NamedTuple):
    """Each pixel's fold, and the positions of the classes whose single ROI had to be split into blocks."""

    folds: np.ndarray
    split_classes: list[int]


def _spatial_blocks(rows: np.ndarray, cols: np.ndarray, count: int) -> np.ndarray:
    """Slices of equal size across the longer side."""
    is_tall = np.ptp(rows) > np.ptp(cols)
    order = np.lexsort((cols, rows)) if is_tall else np.lexsort((rows, cols))
    return np.argsort(order) * min(count, len(rows)) // len(rows)


def _deal(sizes: np.ndarray, earlier_pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Give each group, in random order, to the emptiest fold. The pixels of earlier classes only break ties."""
    loads = (earlier_pixels / (earlier_pixels.sum() + 1)).tolist()
    order = random.permutation(len(sizes))
    folds = np.zeros(len(sizes), np.int16)
    for group, size in zip(order.tolist(), sizes[order].tolist()):
        emptiest = loads.index(min(loads))
        folds[group] = emptiest
        loads[emptiest] += size
    return folds


def assign_folds(
    class_index: np.ndarray, roi: np.ndarray, *, rows: np.ndarray, cols: np.ndarray, count: int = FOLDS, seed: int = 0
) -> Dealt:
    """Deal each class's ROIs, in random order, to the fold that has fewest of its pixels."""
    random = np.random.default_rng(seed)
    folds = np.zeros(len(class_index), np.int16)
    split_classes = []
    pixels_by_fold = np.zeros(count)
    for position in range(class_index.max() + 1):
        own = np.flatnonzero(class_index == position)
        groups = by_first_pixel(roi[own])  # so that a mask and its polygons fold alike
        if groups.max() == 0:
            groups = _spatial_blocks(rows[own], cols[own], count)
            split_classes.append(position)
        folds[own] = _deal(np.bincount(groups), pixels_by_fold, random)[groups]
        pixels_by_fold += np.bincount(folds[own], minlength=count)
    return Dealt(folds, split_classes)
