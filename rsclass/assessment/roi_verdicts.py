"""Judging each ROI by a model that has not seen it."""

from __future__ import annotations

from enum import Enum, auto
from functools import cached_property

import numpy as np

from rsclass.assessment.held_out import NO_FOLD, Folds
from rsclass.base.frozen import frozen
from rsclass.kernels.spectral import Components
from rsclass.models import MaximumLikelihood
from rsclass.samples.samples import Samples

_WORK = 3e6
"""Pixels fitted in one round. Within it each ROI is held out alone, and beyond it in groups."""
_BANDS_IN_WORK = 8
_FEWEST_FOLDS = 5
_MOST_FOLDS = 60
_ROUNDS = 6
_MANY_ROIS = 150
_MOSTLY = 0.5
_UNTESTED = -1
_SMALL_ROI = 3
"""The doubt about an ROI of this many pixels counts half."""
_NEIGHBOUR_PIXELS = 20_000
_PROBED_PIXELS = 50
"""Of each ROI that the model mostly gets wrong, this many are compared with the training pixels one by one."""


class Fault(Enum):
    MISLABELLED = auto()
    UNLIKE_EVERY_CLASS = auto()


@frozen
class Verdict:
    """How one ROI fares. `correct` is None if it could not be held out, and `rank` orders those with a fault."""

    title: str
    class_name: str
    pixels: int
    correct: float | None
    confused_with: str | None
    confused_share: float
    fault: Fault | None
    rank: int


@frozen(eq=False)
class _Rois:
    """ROIs numbered from 0: each pixel's ROI, and each ROI's first pixel, class and size."""

    of_pixel: np.ndarray
    first_pixel: np.ndarray
    classes: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, samples: Samples) -> _Rois:
        found = np.unique_all(samples.roi)
        return cls(
            of_pixel=found.inverse_indices,
            first_pixel=found.indices,
            classes=samples.index[found.indices],
            sizes=found.counts,
        )

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def members(self) -> list[np.ndarray]:
        """The positions of each ROI's pixels."""
        return np.split(np.argsort(self.of_pixel, kind="stable"), np.cumsum(self.sizes)[:-1])

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.of_pixel, values) / self.sizes


@frozen(eq=False)
class _Trial:
    """For each ROI, its pixels by the class that they get, and how strongly they prefer it to their own.

    An ROI is `outlying` if it mostly gets another class although the training pixels nearest to it are of its own. Then
    it only falls to whichever class is broadest, as open sea falls to a town where all other water is a river.
    """

    votes: np.ndarray
    doubt: np.ndarray
    outlying: np.ndarray

    def wrong(self, rois: _Rois) -> np.ndarray:
        tested = self.votes.sum(axis=1)
        right = self.votes[np.arange(len(rois)), rois.classes]
        return (tested - right) / tested.clip(1)


def _nearest_to_own_class(samples: Samples, rois: _Rois, numbers: np.ndarray, training: Samples) -> list[bool]:
    """For each of these ROIs, whether the training pixel nearest to most of its pixels is of its class."""
    step = len(training) // _NEIGHBOUR_PIXELS + 1
    neighbours = Components(training.X[::step].astype(float))
    ids = training.y[::step]
    answers = []
    for number in numbers:
        pixels = samples.X[rois.members[number]]
        probed = pixels[:: len(pixels) // _PROBED_PIXELS + 1]
        nearest_ids = ids[neighbours.nearest(probed.T)]
        own_id = samples.legend.ids[rois.classes[number]]
        answers.append(bool(np.mean(nearest_ids == own_id) > _MOSTLY))
    return answers


def _hold_out(samples: Samples, rois: _Rois, folds: np.ndarray, trusted: np.ndarray) -> _Trial:
    ids = samples.y
    predicted = np.full(len(samples), _UNTESTED)
    preference = np.zeros(len(samples))
    outlying = np.zeros(len(rois), bool)
    for fold in np.unique(folds[folds != NO_FOLD]):
        held = folds == fold
        training = samples.subset(~held & trusted)
        if len(training.legend) < 2:
            continue
        model = MaximumLikelihood().fit_quietly(training.X, training.y)
        held &= np.isin(ids, model.classes_)
        pixels = samples.X.T.compress(held, axis=1)
        costs = model.costs(model.features(pixels))
        predicted[held] = np.searchsorted(samples.legend.ids, model.classes_)[costs.argmin(axis=0)]
        own_positions = np.searchsorted(model.classes_, ids[held])
        own_costs = costs[own_positions, np.arange(len(own_positions))]
        preference[held] = np.log1p(own_costs - costs.min(axis=0))
        misfits = np.flatnonzero(rois.mean(held & (predicted != samples.index)) > _MOSTLY)
        if len(misfits):
            outlying[misfits] = _nearest_to_own_class(samples, rois, misfits, training)
    tested = predicted != _UNTESTED
    classes = len(samples.legend)
    votes = np.bincount(rois.of_pixel[tested] * classes + predicted[tested], minlength=len(rois) * classes)
    return _Trial(votes.reshape(len(rois), classes), rois.mean(preference), outlying)


def _affordable_fits(samples: Samples) -> int:
    work_per_pixel = max(1, len(samples.scene.bands) / _BANDS_IN_WORK)
    return int(_WORK / len(samples) / work_per_pixel)


def _folds(samples: Samples, rois: _Rois) -> np.ndarray:
    """Each pixel's fold: its own ROI if that is affordable, unless the ROI is all that its class has."""
    fits = _affordable_fits(samples)
    fold_count = max(_FEWEST_FOLDS, min(fits, len(rois), _MOST_FOLDS))
    grouped = Folds.of(samples, fold_count).of_pixel
    if len(rois) > min(fits, _MANY_ROIS):
        return grouped
    is_alone = np.bincount(rois.classes)[samples.index] == 1
    blocks = np.where(grouped == NO_FOLD, NO_FOLD, grouped + len(rois))
    return np.where(is_alone, blocks, rois.of_pixel)


def _worst_first(trial: _Trial, rois: _Rois) -> list[int]:
    """The ROIs that mostly look like another class."""
    wrong = trial.wrong(rois)
    suspect = (wrong > _MOSTLY) & ~trial.outlying
    score = np.where(suspect, wrong * trial.doubt * rois.sizes / (rois.sizes + _SMALL_ROI), 0)
    return np.argsort(-score, kind="stable")[: np.count_nonzero(score)].tolist()


def _verdict(samples: Samples, rois: _Rois, number: int, trial: _Trial, rank: int | None) -> Verdict:
    own = rois.classes[number]
    votes = trial.votes[number]
    others = np.where(np.arange(len(votes)) == own, 0, votes)
    correct = float(votes[own] / votes.sum()) if votes.any() else None
    fault = None
    if rank is not None:
        fault = Fault.MISLABELLED
    elif trial.outlying[number]:
        fault = Fault.UNLIKE_EVERY_CLASS
    return Verdict(
        title=samples.roi_title(rois.first_pixel[number]),
        class_name=samples.legend.names[own],
        pixels=int(rois.sizes[number]),
        correct=correct,
        confused_with=samples.legend.names[others.argmax()] if others.any() else None,
        confused_share=float(others.max() / max(1, votes.sum())),
        fault=fault,
        rank=len(rois) if rank is None else rank,
    )


def judge_rois(samples: Samples) -> list[Verdict]:
    """Classify each ROI without it. The worst is then set aside, so that it cannot make good ones look bad."""
    rois = _Rois.of(samples)
    folds = _folds(samples, rois)
    rounds = 1 if len(rois) > _MANY_ROIS or _affordable_fits(samples) < _FEWEST_FOLDS else _ROUNDS
    set_aside: dict[int, _Trial] = {}
    for rounds_left in reversed(range(rounds)):
        trial = _hold_out(samples, rois, folds, trusted=~np.isin(rois.of_pixel, list(set_aside)))
        suspects = [number for number in _worst_first(trial, rois) if number not in set_aside]
        if not suspects:
            break
        condemned = suspects[:1] if rounds_left else suspects
        set_aside |= dict.fromkeys(condemned, trial)
    ranks = {number: rank for rank, number in enumerate(set_aside)}
    return [
        _verdict(samples, rois, number, set_aside.get(number, trial), ranks.get(number)) for number in range(len(rois))
    ]
