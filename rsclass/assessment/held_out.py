"""Predicting each ROI by a model that has not seen it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from rsclass.accuracy.folds import FOLDS, assign_folds
from rsclass.base.errors import listing, require
from rsclass.base.frozen import frozen
from rsclass.base.window import Window
from rsclass.maps.predicted import PredictedMap
from rsclass.models import Clusterer, Model
from rsclass.models.blocks import blocks
from rsclass.models.decision import Decision
from rsclass.report.error_places import ErrorPlaces
from rsclass.samples.naming import name_clusters
from rsclass.samples.samples import Samples

NO_FOLD = -1


@frozen(eq=False)
class Folds:
    """Each pixel's fold, or `NO_FOLD` for one that cannot be held out; and the classes that were split into blocks."""

    of_pixel: np.ndarray
    split_classes: list[str]
    notes: list[str]

    @classmethod
    def of(cls, samples: Samples, count: int = FOLDS, seed: int = 0) -> Folds:
        require(count >= 2 and seed >= 0, "Cross-validation needs two folds or more, and a seed that is not negative.")
        dealt = assign_folds(samples.index, samples.roi, rows=samples.rows, cols=samples.cols, count=count, seed=seed)
        names = samples.legend.names
        has_one_pixel = samples.counts == 1
        dealt.folds[has_one_pixel[samples.index]] = NO_FOLD
        notes = []
        if has_one_pixel.any():
            notes.append(
                f"Class {listing(compress(names, has_one_pixel))} has one pixel, which cannot be held out; "
                "its accuracy is not measured."
            )
        split_classes = [names[position] for position in dealt.split_classes if not has_one_pixel[position]]
        return cls(dealt.folds, split_classes, notes)

    @property
    def is_tested(self) -> np.ndarray:
        return self.of_pixel != NO_FOLD

    @property
    def numbers(self) -> list[int]:
        """The folds that have pixels."""
        return np.unique(self.of_pixel[self.is_tested]).tolist()


@frozen(eq=False)
class HeldOut:
    """Each tested pixel's class as predicted without its fold: a position in the legend, or that of Unclassified."""

    samples: Samples
    folds: Folds
    predicted: np.ndarray

    @property
    def is_wrong(self) -> np.ndarray:
        return self.folds.is_tested & (self.predicted != self.samples.index)

    def error_matrix(self) -> np.ndarray:
        """With Unclassified last."""
        tested = self.folds.is_tested
        size = len(self.samples.legend.mapped_codes)
        cells = self.predicted[tested] * size + self.samples.index[tested]
        return np.bincount(cells, minlength=size**2).reshape(size, size)

    def accuracy_by_fold(self) -> list[float]:
        is_right = self.predicted == self.samples.index
        return [float(is_right[self.folds.of_pixel == fold].mean()) for fold in self.folds.numbers]

    def error_places(self) -> ErrorPlaces:
        tested = self.folds.is_tested
        is_right = self.predicted == self.samples.index
        places = ErrorPlaces.empty(self.samples.scene.grid)
        places.count(self.samples.rows[tested], self.samples.cols[tested], is_right[tested])
        return places


class _Wanted(NamedTuple):
    tile: Window
    positions: np.ndarray


def _read_wanted(class_map: PredictedMap, wanted: _Wanted) -> np.ndarray:
    return class_map.read_at(wanted.tile, wanted.positions)


def _codes_in_context(model: Model, decision: Decision, samples: Samples, held: np.ndarray) -> np.ndarray:
    """Context needs each pixel's neighbours, so the codes are read from the map."""
    class_map = PredictedMap(samples.scene, model, decision)
    rows = samples.rows[held]
    cols = samples.cols[held]
    jobs = []
    members = []
    for tile in class_map.tiles():
        own = np.flatnonzero(tile.holds(rows, cols))
        if len(own):
            jobs.append(_Wanted(tile, tile.positions_of(rows[own], cols[own])))
            members.append(own)
    read = partial(_read_wanted, class_map)
    parts = class_map.runner.collect(read, jobs, "Cross-validating", lambda job: class_map.lazy_inputs(job.tile))
    return np.concatenate(parts)[np.argsort(np.concatenate(members))]


def _codes_from_spectra(model: Model, decision: Decision, samples: Samples, held: np.ndarray) -> np.ndarray:
    pixels = samples.X.T.compress(held, axis=1)
    band_count, pixel_count = pixels.shape
    parts = []
    for block in blocks(pixel_count, band_count + len(model.legend_)):
        as_one_row = pixels[:, None, block]
        valid = np.ones(as_one_row.shape[1:], bool)
        parts.append(decision.decide(model, as_one_row, valid).codes)
    return np.concatenate(parts)


def _predict_fold(model: Model, decision: Decision, samples: Samples, held: np.ndarray) -> np.ndarray:
    """Learn from the other pixels, and give the held ones their positions in the legend of all the samples."""
    training = samples.subset(~held)
    fitted: Model
    if isinstance(model, Clusterer):
        fitted = name_clusters(model, training)
        ids = [entry.parent for entry in fitted.legend_]
    else:
        fitted = model.clone().fit_quietly(training)
        ids = list(fitted.legend_.ids)
    decision.check(fitted)
    legend = samples.legend
    positions = np.full(len(fitted.legend_.codes), legend.unclassified_position)
    for own_position, id in enumerate(ids):
        if id is not None:
            positions[own_position] = legend.ids.index(id)
    find_codes = _codes_in_context if decision.context else _codes_from_spectra
    codes = find_codes(fitted, decision, samples, held)
    return positions[fitted.legend_.positions(codes)]


def hold_out(
    samples: Samples, model: Model, decision: Decision, folds: Folds, before_fold: Callable[[], None] | None = None
) -> HeldOut:
    """Fit the model again for each fold. A clustering model never sees a label: it comes fitted, and is named again.

    `before_fold` may raise, to give up.
    """
    predicted = np.full(len(samples), samples.legend.unclassified_position)
    for fold in folds.numbers:
        if before_fold:
            before_fold()
        held = folds.of_pixel == fold
        predicted[held] = _predict_fold(model, decision, samples, held)
    return HeldOut(samples, folds, predicted)
