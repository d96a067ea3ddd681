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

    inside = sample.inside
    right = sample.mapped == sample.reference
    mapped_area = float(sample.sizes.sum()) - least_area(~inside)
    wrong = inside & ~right
    return Limits(low=least_area(right) / mapped_area, high=1 - least_area(wrong) / mapped_area)


def _least_sum(amounts: np.ndarray, points: np.ndarray, added: int) -> float:
    """The least sum of amounts / points that `added` more points can leave. It is convex, so greed finds it."""
    points = np.maximum(points, 1)

    def change(stratum: int) -> float:
        return amounts[stratum] / (points[stratum] + 1) - amounts[stratum] / points[stratum]

    queue = [(change(stratum), stratum) for stratum in range(len(points))]
    heapq.heapify(queue)
    for _ in range(added):
        _, stratum = heapq.heappop(queue)
        points[stratum] += 1
        heapq.heappush(queue, (change(stratum), stratum))
    return float((amounts / points).sum())
