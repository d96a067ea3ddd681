"""Each ROI's part in a cross-validation."""

from typing import NamedTuple

import numpy as np

from rsclass.assessment.held_out import HeldOut


class RoiScore(NamedTuple):
    """`correct` is the share of its tested pixels that got its class, and `taken_for` the id that most others got."""

    roi: int
    pixels: int
    correct: float
    taken_for: int | None


def roi_scores(held_out: HeldOut) -> list[RoiScore]:
    """Of the ROIs that were held out, with those first that have most wrong pixels for their size."""
    samples = held_out.samples
    ids = samples.legend.ids
    wrong = held_out.is_wrong
    pixels = np.bincount(samples.roi[held_out.folds.is_tested], minlength=samples.roi.max() + 1)
    classes = len(samples.legend.mapped_codes)
    cells = samples.roi[wrong].astype(np.int64) * classes + held_out.predicted[wrong]
    errors = np.bincount(cells, minlength=len(pixels) * classes).reshape(len(pixels), classes)[:, : len(ids)]
    scores = [
        RoiScore(roi, int(count), float(1 - own.sum() / count), ids[own.argmax()] if own.any() else None)
        for roi, (count, own) in enumerate(zip(pixels, errors))
        if count
    ]
    return sorted(scores, key=lambda score: (score.correct, -score.pixels))
