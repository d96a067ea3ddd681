"""Places that are worth labelling next."""

from __future__ import annotations

import weakref
from dataclasses import dataclass

import numpy as np

from rsclass.kernels.spectral import softmax
from rsclass.models.model import Model
from rsclass.samples.samples import Samples
from rsclass.scenes.pyramid import Pyramid

_PLACES = 3000
_CANDIDATES = 600
_RIVALS = 10
_LABELLED = 1500
_CLEARANCE = 5
_APART = 0.05
_FAMILIAR = 2.0
_BASE_WEIGHT = 0.2


@dataclass(frozen=True)
class Suggestion:
    """A pixel of the scene, and in a few words why it is worth labelling."""

    col: int
    row: int
    reason: str


@dataclass(frozen=True, eq=False, kw_only=True)
class _Survey:
    """Places from all over a scene. The candidates are those of them that may be suggested."""

    rows: np.ndarray
    cols: np.ndarray
    values: np.ndarray
    """(layers, places)"""
    spectra: np.ndarray
    """(places, layers), free of units."""
    candidates: np.ndarray
    distances: np.ndarray
    """(candidates, places), between spectra."""


_surveys: weakref.WeakKeyDictionary[Pyramid, _Survey] = weakref.WeakKeyDictionary()


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.sqrt(squares.clip(0))


def _some(total: int, count: int) -> np.ndarray:
    return np.random.default_rng(0).choice(total, min(total, count), replace=False)


def _unevenness(pyramid: Pyramid, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    offsets = np.indices((3, 3)).reshape(2, -1, 1) - 1
    offsets *= max(2, 2**pyramid.overview_level)
    around = pyramid.overview_at((rows + offsets[0]).ravel(), (cols + offsets[1]).ravel())
    values = np.where(around.valid, around.values, 0).reshape(-1, 9, len(rows)) / pyramid.deviations()[:, None, None]
    return np.where(around.valid.reshape(9, -1).all(axis=0), values.var(axis=1).mean(axis=0), np.inf)


def _survey(pyramid: Pyramid) -> _Survey:
    spread = pyramid.placed_spread()
    chosen = _some(len(spread.rows), _PLACES)
    rows = spread.rows[chosen]
    cols = spread.cols[chosen]
    values = spread.values[:, chosen]
    spectra = values.T / pyramid.deviations()
    unevenness = _unevenness(pyramid, rows, cols)
    alike = np.argsort(_distances(spectra[:_CANDIDATES], spectra), axis=1)[:, :_RIVALS]
    candidates = np.unique(alike[np.arange(len(alike)), unevenness[alike].argmin(axis=1)])
    distances = _distances(spectra[candidates], spectra)
    return _Survey(rows=rows, cols=cols, values=values, spectra=spectra, candidates=candidates, distances=distances)


def suggest(pyramid: Pyramid, samples: Samples | None, model: Model | None, count: int = 5) -> list[Suggestion]:
    """Up to `count` places, the most useful first."""
    if not pyramid.spread().size:
        return []
    if pyramid not in _surveys:
        _surveys[pyramid] = _survey(pyramid)
    survey = _surveys[pyramid]
    rows = survey.rows[survey.candidates]
    cols = survey.cols[survey.candidates]
    is_open = np.ones(len(rows), bool)
    gaps = np.full(len(survey.rows), survey.distances.max())
    weights = np.ones(len(gaps))
    reasons = ["a common kind of cover"] * len(rows)
    if samples is not None and len(samples):
        from scipy.spatial import KDTree

        some = _some(len(samples), _LABELLED)
        gaps = _distances(survey.spectra, samples.X[some] / pyramid.deviations()).min(axis=1)
        tree = KDTree(np.column_stack([samples.rows, samples.cols]))
        is_open = tree.query(np.column_stack([rows, cols]))[0] > _CLEARANCE
        reasons = ["unlike any class"] * len(rows)
    if model is not None and len(model.classes_) > 1:
        probabilities = softmax(model.costs(model.features(survey.values)))
        second, first = np.argsort(probabilities, axis=0)[-2:]
        weights = _BASE_WEIGHT + 1 - probabilities.max(axis=0)
        names = model.legend_.names
        for position, place in enumerate(survey.candidates):
            if gaps[place] < _FAMILIAR * np.median(gaps):
                reasons[position] = f"{names[first[place]]} or {names[second[place]]}?"
    apart = _APART * max(pyramid.scene.grid.window.shape)
    suggestions: list[Suggestion] = []
    while len(suggestions) < count and is_open.any():
        gains = (gaps - survey.distances).clip(0) @ weights
        best = np.where(is_open, gains, -1).argmax()
        suggestions.append(Suggestion(int(cols[best]), int(rows[best]), reasons[best]))
        gaps = np.minimum(gaps, survey.distances[best])
        is_open &= np.hypot(rows - rows[best], cols - cols[best]) > apart
    return suggestions
