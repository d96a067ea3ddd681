"""How far the labels that a sample lacks could move its overall accuracy."""

import heapq

import numpy as np

from rsclass.accuracy.estimates import StratifiedSample
from rsclass.accuracy.intervals import Limits


def overall_range(sample: StratifiedSample, missing: np.ndarray, unplaced: int = 0) -> Limits:
    """The estimate if every missing label showed an error, and if none did.

    `missing` counts the missing labels of each stratum. `unplaced` counts more, whose strata are not known.
    """
    labelled = np.bincount(sample.strata, minlength=len(sample.sizes))

    def least_area(chosen: np.ndarray) -> float:
        return _least_sum(sample.areas_by_stratum(chosen) * labelled, labelled + missing, unplaced)

    inside = sample.mapped >= 0
    right = sample.mapped == sample.reference
    mapped_area = float(sample.sizes.sum()) - least_area(~inside)
    return Limits(least_area(right) / mapped_area, 1 - least_area(inside & ~right) / mapped_area)


def _least_sum(amounts: np.ndarray, units: np.ndarray, added: int) -> float:
    """The least sum of amounts / units that `added` more units can leave. It is convex, so greed finds it."""
    units = np.maximum(units, 1)

    def change(stratum: int) -> float:
        return amounts[stratum] / (units[stratum] + 1) - amounts[stratum] / units[stratum]

    queue = [(change(stratum), stratum) for stratum in range(len(units))]
    heapq.heapify(queue)
    for _ in range(added):
        _, stratum = heapq.heappop(queue)
        units[stratum] += 1
        heapq.heappush(queue, (change(stratum), stratum))
    return float((amounts / units).sum())
