"""Predicting each ROI by a model that has not seen it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rsclass.accuracy.folds import FOLDS, assign_folds
from rsclass.base.errors import listing, require
from rsclass.maps.predicted import PredictedMap
from rsclass.models import Clusterer, Model
from rsclass.models.blocks import blocks
from rsclass.models.decision import Decision
from rsclass.samples.naming import name_clusters
from rsclass.samples.samples import Samples
from rsclass.scenes.pixels import draw_pixels


@dataclass(frozen=True, eq=False)
class Folds:
    """Each pixel's fold, or -1 for one that cannot be held out; and the classes that were cut into blocks."""

    of_pixel: np.ndarray
    cut: list[str]
    notes: list[str]

    @classmethod
    def of(cls, samples: Samples, count: int = FOLDS, seed: int = 0) -> Folds:
        require(count >= 2 and seed >= 0, "Cross-validation needs two folds or more, and a seed that is not negative.")
        folds, cut = assign_folds(samples.index, samples.roi, samples.rows, samples.cols, count, seed)
        alone, names = samples.counts == 1, samples.legend.names
        folds[alone[samples.index]] = -1
        notes = [
            f"Class {listing(np.compress(alone, names))} has one pixel, which cannot be held out; "
            "its accuracy is not measured."
        ] * bool(alone.any())
        return cls(folds, [names[k] for k in cut if not alone[k]], notes)

    @property
    def numbers(self) -> list[int]:
        return np.unique(self.of_pixel[self.of_pixel >= 0]).tolist()


def _predict(model: Model, decision: Decision, samples: Samples, held: np.ndarray) -> np.ndarray:
    """The map's values at some of the samples."""
    if not decision.context:
        pixels = samples.X.T.compress(held, axis=1)[:, None]
        parts = (pixels[..., block] for block in blocks(pixels.shape[2], len(pixels) + len(model.legend_)))
        return np.concatenate([decision.decide(model, part, np.ones(part.shape[1:], bool)).codes for part in parts])
    class_map, rows, cols = (PredictedMap(samples.scene, model, decision), samples.rows[held], samples.cols[held])
    jobs, members = [], []
    for tile in class_map.tiles():
        own = np.flatnonzero(
            (rows >= tile.row) & (rows < tile.row + tile.height) & (cols >= tile.col) & (cols < tile.col + tile.width)
        )
        if len(own):
            jobs.append((tile, (rows[own] - tile.row).astype(np.int64) * tile.width + cols[own] - tile.col))
            members.append(own)
    values = np.concatenate(class_map.runner.collect(partial(_read_job, class_map), jobs, "Cross-validating"))
    return values[np.argsort(np.concatenate(members))]


def _read_job(class_map: PredictedMap, job: Any) -> np.ndarray:
    return class_map.read_at(*job)


def held_out(samples: Samples, model: Model, decision: Decision, folds: Folds) -> np.ndarray:
    """Each pixel's class as predicted without its fold: a position in the legend, or the next for Unclassified.

    A clustering model is fitted once, as it never sees a label, and is named again for each fold.
    """
    predicted = np.full(len(samples), -1)
    if isinstance(model, Clusterer) and not model.fitted:
        model = model.clone().fit_quietly(draw_pixels(samples.scene, seed=model.seed))
    for fold in folds.numbers:
        held = folds.of_pixel == fold
        training = samples.subset(~held)
        if isinstance(model, Clusterer):
            fitted: Model = name_clusters(model, training)
            ids = [entry.parent for entry in fitted.legend_]
        else:
            fitted = model.clone().fit_quietly(training)
            ids = list(fitted.legend_.ids)
        decision.check(fitted)
        positions = [len(samples.legend) if id is None else samples.legend.ids.index(id) for id in [*ids, None, None]]
        predicted[held] = np.take(positions, fitted.legend_.positions(_predict(fitted, decision, samples, held)))
    return predicted


def count_pairs(samples: Samples, predicted: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The error matrix of some pixels, with Unclassified last."""
    size = len(samples.legend) + 1
    return np.bincount(predicted[chosen] * size + samples.index[chosen], minlength=size**2).reshape(size, size)
