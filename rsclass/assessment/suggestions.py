"""Places that are worth labelling next.

A few thousand places stand for the scene. Each has a gap: the distance from its spectrum to the nearest labelled one.
The best suggestion is the one that would close the most of these gaps, where a place counts for more if the model is
unsure of it. So common, unlabelled covers come first, and a lone odd pixel never does.
"""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from itertools import islice

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.window import ceil_divide
from rsclass.kernels.spectral import softmax
from rsclass.models.model import Model
from rsclass.samples.samples import Samples
from rsclass.scenes.pyramid import Pyramid

_PLACES = 3000
_CANDIDATES = 600
_RIVALS = 10
"""Of this many places with like spectra, the one with the most even surroundings is a candidate."""
_LABELLED = 1200
_AT_ONCE = 200
_CLEARANCE = 4
"""The pixels around a suggestion that must have no label."""
_APART = 0.05
"""The least distance between suggestions, as a share of the scene's longer side."""
_SURE_WEIGHT = 0.2
"""What a place counts for if the model is sure of it. The chance that the model is wrong is added."""
_UNLIKE = 2.0
"""A gap of this many times the median is unlike any class."""
_DOUBT = 0.1
"""A second class with this probability is worth naming."""


@frozen
class Suggestion:
    """A pixel of the scene, and in a few words why it is worth labelling."""

    col: int
    row: int
    reason: str


@frozen(eq=False, kw_only=True)
class _Survey:
    """Places from all over a scene."""

    rows: np.ndarray
    cols: np.ndarray
    values: np.ndarray
    """(layers, places)"""
    candidates: np.ndarray
    """Which of the places may be suggested."""
    distances: np.ndarray
    """(candidates, places), between spectra."""
    spacing: float
    """The least number of pixels between two suggestions."""

    def suggestion(self, place: int, reason: str) -> Suggestion:
        return Suggestion(int(self.cols[place]), int(self.rows[place]), reason)


_surveys: weakref.WeakKeyDictionary[Pyramid, _Survey] = weakref.WeakKeyDictionary()


def _some(total: int, count: int) -> np.ndarray:
    return np.random.default_rng(0).choice(total, min(total, count), replace=False)


def _squared_distances(pyramid: Pyramid, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between each pixel of two sets of `(layers, pixels)` values, free of units."""
    centre = first.mean(axis=1, dtype=float, keepdims=True)
    deviations = pyramid.deviations()[:, None]
    first = (first - centre) / deviations
    second = (second - centre) / deviations
    squares = (-2 * first.T) @ second
    squares += (first**2).sum(axis=0)[:, None]
    squares += (second**2).sum(axis=0)
    return squares.clip(0, out=squares)


def _unevenness(pyramid: Pyramid, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """The variance of each pixel and eight around it. It is infinite where one of them is not valid."""
    down, across = (np.indices((3, 3)).reshape(2, 9, 1) - 1) * max(2, 2**pyramid.overview_level)
    around = pyramid.overview_at((rows + down).ravel(), (cols + across).ravel())
    values = np.where(around.valid, around.values, 0) / pyramid.deviations()[:, None]
    variances = values.reshape(len(values), 9, -1).var(axis=1).mean(axis=0)
    return np.where(around.valid.reshape(9, -1).all(axis=0), variances, np.inf)


def _survey(pyramid: Pyramid) -> _Survey:
    """Evenness is judged among like spectra, or a town would never be even enough."""
    spread = pyramid.placed_spread()
    chosen = _some(len(spread.rows), _PLACES)
    rows = spread.rows[chosen]
    cols = spread.cols[chosen]
    values = spread.values[:, chosen]
    rival_count = min(_RIVALS, len(chosen))
    rivals = _squared_distances(pyramid, values[:, :_CANDIDATES], values).argpartition(rival_count - 1)[:, :rival_count]
    evenest = _unevenness(pyramid, rows, cols)[rivals].argmin(axis=1)
    candidates = np.unique(rivals[np.arange(len(rivals)), evenest])
    distances = np.sqrt(_squared_distances(pyramid, values[:, candidates], values))
    spacing = max(_APART * max(pyramid.scene.grid.shape), _CLEARANCE)
    return _Survey(rows=rows, cols=cols, values=values, candidates=candidates, distances=distances, spacing=spacing)


def _gaps(pyramid: Pyramid, survey: _Survey, samples: Samples) -> np.ndarray:
    """Each place's distance to the labelled spectra, of which every class gives an equal share."""
    present = np.flatnonzero(samples.counts)
    of_classes = [np.flatnonzero(samples.index == position) for position in present]
    some = np.concatenate([own[_some(len(own), _LABELLED // len(present))] for own in of_classes])
    parts = np.array_split(samples.X[some].T, ceil_divide(len(some), _AT_ONCE), axis=1)
    return np.sqrt(np.min([_squared_distances(pyramid, survey.values, part).min(axis=1) for part in parts], axis=0))


def _is_clear(samples: Samples, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """Which pixels have no labelled one near them."""
    width = samples.scene.grid.width
    row_origins = (rows + np.arange(-_CLEARANCE, _CLEARANCE + 1)[:, None]) * width
    sides = np.array([cols - _CLEARANCE, cols + _CLEARANCE + 1]).clip(0, width)
    firsts, lasts = np.searchsorted(samples.places, sides[:, None] + row_origins)
    return (firsts == lasts).all(axis=0)


def _question(probabilities: np.ndarray, names: list[str]) -> str:
    first, *others = np.argsort(-probabilities, kind="stable")
    if others and probabilities[others[0]] >= _DOUBT:
        return f"{names[first]} or {names[others[0]]}?"
    return f"another kind of {names[first]}?"


def _most_useful(survey: _Survey, gaps: np.ndarray, weights: np.ndarray, is_open: np.ndarray) -> Iterator[int]:
    """The places that close the most gaps, each as if those before it were labelled."""
    rows = survey.rows[survey.candidates]
    cols = survey.cols[survey.candidates]
    while is_open.any():
        gains = (gaps - survey.distances).clip(0) @ weights
        best = np.where(is_open, gains, -1).argmax()
        yield survey.candidates[best]
        gaps = np.minimum(gaps, survey.distances[best])
        is_open = is_open & (np.hypot(rows - rows[best], cols - cols[best]) > survey.spacing)


def _first_suggestions(survey: _Survey) -> Iterator[Suggestion]:
    gaps = np.full(len(survey.rows), survey.distances.max())
    for place in _most_useful(survey, gaps, np.ones(len(gaps)), np.ones(len(survey.candidates), bool)):
        yield survey.suggestion(place, "common in this scene")


def _next_suggestions(pyramid: Pyramid, survey: _Survey, samples: Samples, model: Model | None) -> Iterator[Suggestion]:
    gaps = _gaps(pyramid, survey, samples)
    is_unlike = gaps > _UNLIKE * np.median(gaps)
    is_open = _is_clear(samples, survey.rows[survey.candidates], survey.cols[survey.candidates])
    probabilities = np.ones((1, len(gaps))) if model is None else softmax(model.costs(model.features(survey.values)))
    weights = _SURE_WEIGHT + 1 - probabilities.max(axis=0)
    for place in _most_useful(survey, gaps, weights, is_open):
        if model is None or is_unlike[place]:
            yield survey.suggestion(place, "unlike any class")
        else:
            yield survey.suggestion(place, _question(probabilities[:, place], model.legend_.names))


def suggest(pyramid: Pyramid, samples: Samples | None, model: Model | None, count: int = 5) -> list[Suggestion]:
    """Up to `count` places in even patches, apart from each other and from the samples, the most useful first."""
    if not pyramid.spread().size:
        return []
    if pyramid not in _surveys:
        _surveys[pyramid] = _survey(pyramid)
    survey = _surveys[pyramid]
    suggestions = _next_suggestions(pyramid, survey, samples, model) if samples else _first_suggestions(survey)
    return list(islice(suggestions, count))
