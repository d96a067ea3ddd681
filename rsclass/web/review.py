"""What stands beside the map: accuracy on held-out ROIs, each ROI's part in it, and the classes' spectra."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from rsclass.accuracy.matrix import ErrorMatrix
from rsclass.assessment.held_out import Folds, HeldOut, hold_out
from rsclass.assessment.roi_scores import roi_scores
from rsclass.models.blocks import thinned
from rsclass.models.decision import Decision
from rsclass.models.statistics import ClassStatistics
from rsclass.samples.samples import Samples
from rsclass.web.live_model import Fit, OutdatedError

_DOTS_A_CLASS = 300
_BACKGROUND_DOTS = 1500
_MOST_MARKED = 50_000


def _signatures(samples: Samples) -> list[dict[str, Any]]:
    statistics = ClassStatistics.of(samples.X.T, samples.index)
    deviations = np.sqrt(np.diagonal(statistics.covariances, axis1=1, axis2=2))
    return [
        {"classId": id, "mean": mean, "deviation": deviation}
        for id, mean, deviation in zip(samples.legend.ids, statistics.means, deviations)
    ]


def _accuracy(held_out: HeldOut) -> dict[str, Any]:
    matrix = ErrorMatrix(held_out.error_matrix())
    legend = held_out.samples.legend
    split = set(held_out.folds.split_classes)
    return {
        "overall": matrix.overall,
        "classes": [
            {"classId": entry.id, "producers": producers, "users": users, "hasOneRoi": entry.name in split}
            for entry, producers, users in zip(legend, matrix.producers, matrix.users)
        ],
    }


class Review:
    """It keeps the last cross-validation, which goes by each pixel's own spectrum, as context would read the scene."""

    def __init__(self, is_current: Callable[[Fit], bool]) -> None:
        self._is_current = is_current
        self._lock = threading.Lock()
        self._last: tuple[Fit, HeldOut | None] | None = None

    def _held_out(self, fit: Fit) -> HeldOut | None:
        def go_on() -> None:
            if not self._is_current(fit):
                raise OutdatedError("A later edit is being mapped.")

        with self._lock:
            if self._last is None or self._last[0] is not fit:
                held_out = None
                if fit.samples and fit.model and (folds := Folds.of(fit.samples)).numbers:
                    held_out = hold_out(fit.samples, fit.model, Decision(), folds, before_fold=go_on)
                self._last = (fit, held_out)
            return self._last[1]

    def to_json(self, fit: Fit) -> dict[str, Any]:
        held_out = self._held_out(fit)
        rois = fit.work.drawing.rois
        scores = [
            {"key": rois[score.roi].key, "pixels": score.pixels, "correct": score.correct, "takenFor": score.taken_for}
            for score in (roi_scores(held_out) if held_out else ())
        ]
        return {
            "accuracy": held_out and _accuracy(held_out),
            "rois": scores,
            "signatures": _signatures(fit.samples) if fit.samples else [],
        }

    def roi_json(self, fit: Fit, key: int) -> dict[str, Any]:
        """The pixels that an ROI gives the model, whether each was wrong when held out, and their mean."""
        keys = [roi.key for roi in fit.work.drawing.rois]
        samples = fit.samples
        if samples is None or key not in keys:
            return {"pixels": 0, "cols": [], "rows": [], "wrong": [], "mean": None}
        own = np.flatnonzero(samples.roi == keys.index(key))
        shown = own[:_MOST_MARKED]
        wrong = np.zeros(len(shown), bool)
        last = self._last
        if last and last[0] is fit and last[1]:
            wrong = last[1].is_wrong[shown]
        mean = samples.X[own].mean(axis=0, dtype=float) if len(own) else None
        return {
            "pixels": len(own),
            "cols": samples.cols[shown],
            "rows": samples.rows[shown],
            "wrong": wrong,
            "mean": mean,
        }


def scatter_json(fit: Fit, spread: np.ndarray, x: int, y: int) -> dict[str, Any]:
    """Two layers' values at some pixels of the scene, and at some of each class with the key of their ROI."""
    background = thinned(spread, _BACKGROUND_DOTS, seed=0)
    dots: dict[str, Any] = {"sceneX": background[x], "sceneY": background[y], "x": [], "y": [], "keys": []}
    samples = fit.samples
    if samples:
        by_class = (np.flatnonzero(samples.index == position) for position in range(len(samples.legend)))
        chosen = np.concatenate([own[:: len(own) // _DOTS_A_CLASS + 1] for own in by_class])
        keys = np.array([roi.key for roi in fit.work.drawing.rois])
        dots |= {"x": samples.X[chosen, x], "y": samples.X[chosen, y], "keys": keys[samples.roi[chosen]]}
    return dots
