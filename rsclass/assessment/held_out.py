"""Predicting each ROI by a model that has not seen it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from rsclass.accuracy.folds import FOLDS, assign_folds
from rsclass.base.errors import listing, require
from rsclass.base.frozen import frozen
from rsclass.base.heap import return_freed_memory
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
    """Each pixel's fold, or `NO_FOLD` for one that cannot be held out; and the classes that were split into blocks.

    A pixel is held out with its fold even if it is not tested, as when a draw has more of its class than its share.
    """

    of_pixel: np.ndarray
    is_tested: np.ndarray
    split_classes: list[str]
    notes: list[str]

    @classmethod
    def of(cls, samples: Samples, count: int = FOLDS, seed: int = 0, most_tested: int | None = None) -> Folds:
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
        is_representative = samples.representative(most_tested)
        is_tested = is_representative & (dealt.folds != NO_FOLD)
        if samples.thinned or not is_representative.all():
            notes += _notes_on_tested(samples, is_tested)
        split_classes = [names[position] for position in dealt.split_classes if not has_one_pixel[position]]
        return cls(dealt.folds, is_tested, split_classes, notes)

    @property
    def most_trained(self) -> int:
        """The most pixels that are left to train on while a fold is held out."""
        return max(int(np.count_nonzero(self.of_pixel != fold)) for fold in self.numbers)

    def tested_in(self, fold: int) -> np.ndarray:
        return self.is_tested & (self.of_pixel == fold)

    @property
    def numbers(self) -> list[int]:
        """The folds that have tested pixels."""
        return np.flatnonzero(np.bincount(self.of_pixel[self.is_tested])).tolist()


def _notes_on_tested(samples: Samples, is_tested: np.ndarray) -> Iterator[str]:
    labelled = samples.labelled_counts.sum()
    yield f"Accuracy is measured on {is_tested.sum():,} of the {labelled:,} pixels, drawn at random."
    is_missed = (np.bincount(samples.index[is_tested], minlength=len(samples.legend)) == 0) & (samples.counts > 1)
    if is_missed.any():
        yield (
            f"Class {listing(compress(samples.legend.names, is_missed))} is too rare to be among them, so its accuracy "
            "is not measured. Raise `max_roi_pixels=`."
        )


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
        return [float(is_right[self.folds.tested_in(fold)].mean()) for fold in self.folds.numbers]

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


def _training_for(samples: Samples, folds: Folds, fold: int, most: int | None) -> Samples:
    training = samples.subset(folds.of_pixel != fold)
    drawn = training.drawn(most) if most else None
    if drawn is not None:
        training = training.subset(drawn)
    # The model is not kept, so the footprint of its own scattered pixels need not be traced.
    return replace(training, population=samples.population)


def _predict_fold(
    model: Model, decision: Decision, samples: Samples, training: Samples, held: np.ndarray
) -> np.ndarray:
    """Learn from `training`, and give the held pixels their positions in the legend of all the samples."""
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
    samples: Samples,
    model: Model,
    decision: Decision,
    folds: Folds,
    before_fold: Callable[[], None] | None = None,
    most_trained: int | None = None,
) -> HeldOut:
    """Fit the model again for each fold. A clustering model never sees a label: it comes fitted, and is named again.

    `before_fold` may raise, to give up. `most_trained` limits each fold's training pixels, as `Samples.drawn` does.
    """
    predicted = np.full(len(samples), samples.legend.unclassified_position)
    for fold in folds.numbers:
        if before_fold:
            before_fold()
        if samples.thinned:
            return_freed_memory()
        held = folds.tested_in(fold)
        training = _training_for(samples, folds, fold, most_trained)
        predicted[held] = _predict_fold(model, decision, samples, training, held)
    return HeldOut(samples, folds, predicted)
