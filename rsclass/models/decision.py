"""From a model's costs to labels: spatial context, losses, rejection and confidence."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from rsclass.base.errors import require
from rsclass.kernels import spatial
from rsclass.kernels.spectral import project, softmax
from rsclass.models.model import Model

CONTEXT_SIGMA, CONTEXT_MARGIN = 2.0, 5
_CONTEXT_WEIGHTS = np.exp(-0.5 * (np.arange(-CONTEXT_MARGIN, CONTEXT_MARGIN + 1) / CONTEXT_SIGMA) ** 2)
_TABLE_STEP, _TABLE_SIZE = 2.0**-8, 2**14


@cache
def _tail_table(freedom: int) -> np.ndarray:
    from scipy.special import chdtrc

    return np.log(chdtrc(freedom, (np.arange(_TABLE_SIZE + 1) * _TABLE_STEP) ** 2).clip(1e-300))


@cache
def _critical_distance(freedom: int, alpha: float) -> float:
    from scipy.special import chdtri

    return float(np.sqrt(chdtri(freedom, alpha)))


def typicality(distances: np.ndarray, freedom: int) -> np.ndarray:
    """The chi-squared tail beyond each Mahalanobis distance, from a table, as the function itself is slow."""
    table, steps = _tail_table(freedom), np.fmin(distances / _TABLE_STEP, _TABLE_SIZE - 1)
    below = steps.astype(int)
    return np.exp(table.take(below) + np.diff(table).take(below) * (steps - below))


def _first_best(scores: np.ndarray) -> np.ndarray:
    """`argmax(axis=0)`, several times as fast."""
    best, winner = scores[0].copy(), np.zeros(scores.shape[1:], np.uint8)
    for k in range(1, len(scores)):
        np.maximum(winner, (scores[k] > best) * np.uint8(k), out=winner)
        np.maximum(best, scores[k], out=best)
    return winner


def _pick(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return table.take(rows.astype(np.intp) * len(rows) + np.arange(len(rows)))


class Outcome(NamedTuple):
    codes: np.ndarray
    probabilities: np.ndarray | None = None
    confidence: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Decision:
    """How labels follow from a model. `loss[i, j]` is the cost of mapping class i where the truth is j."""

    context: bool = False
    loss: np.ndarray | None = None
    reject_alpha: float | None = None
    min_posterior: float | None = None
    max_distance: float | None = None

    @property
    def margin(self) -> int:
        """How far a pixel's label looks."""
        return CONTEXT_MARGIN * self.context

    @property
    def _rejects_by_distance(self) -> bool:
        return self.reject_alpha is not None or self.max_distance is not None

    @property
    def plain(self) -> bool:
        return not (self.context or self._rejects_by_distance) and self.loss is None and self.min_posterior is None

    def check(self, model: Model) -> None:
        count = len(model.classes_)
        if self.loss is not None:
            require(
                self.loss.shape == (count, count),
                f"The loss matrix must be {count} × {count}, for the model's classes.",
            )
            require(
                np.isfinite(self.loss).all() and np.ptp(self.loss), "The losses must be numbers, and not all the same."
            )
        if self.reject_alpha is not None:
            require(0 < self.reject_alpha < 1, "`reject_alpha=` is a share between 0 and 1, such as 0.05.")
            require(
                model.gaussian,
                f"`reject_alpha=` needs a Gaussian method (maxlik, mahalanobis, mixture), not {model.method}.",
            )
        if self.min_posterior is not None:
            require(0 <= self.min_posterior <= 1, "`min_posterior=` is a probability from 0 to 1, such as 0.8.")
        if self.max_distance is not None:
            require(self.max_distance >= 0, "`max_distance=` cannot be negative.")
            model.distances(model.features(np.ones((model.n_features_in_, 1))))

    def decide(
        self,
        model: Model,
        values: np.ndarray,
        valid: np.ndarray,
        codes: np.ndarray,
        probabilities: bool = False,
        confidence: bool = False,
    ) -> Outcome:
        """Label `(bands, rows, columns)` values with `codes`: the classes', then Unclassified, then nodata.

        The results are flat. With context, those within `margin` of a cut edge are not final.
        """
        features, flat = model.features(values.reshape(len(values), -1)), valid.ravel()
        count = len(codes) - 2
        if self.plain and not (probabilities or confidence):
            return Outcome(model.assign(features, flat, np.delete(codes, count)))
        shares = np.empty((count, 0))
        if probabilities or confidence or self.context or self.loss is not None or self.min_posterior is not None:
            shares = softmax(model.costs(features, flat), flat, np.float32 if self.context else np.float64)
        if self.context:
            shares = spatial.context(shares.reshape(count, *valid.shape), _CONTEXT_WEIGHTS, model.clear_odds).reshape(
                count, -1
            )
        if self.loss is not None:
            winner = _first_best(project(shares, self.loss.max(axis=0) - self.loss, np.zeros(count)))
        else:
            winner = (
                _first_best(shares)
                if self.context
                else model.assign(features, flat, np.append(np.arange(count), 0).astype(np.uint8))
            )
        labels, distance = codes.take(winner), np.empty(0)
        if self._rejects_by_distance or (confidence and model.gaussian):
            distance = _pick(model.distances(features, flat), winner)
        if self.reject_alpha is not None:
            labels[distance > _critical_distance(len(features), self.reject_alpha)] = codes[-2]
        if self.max_distance is not None:
            labels[distance > self.max_distance] = codes[-2]
        if self.min_posterior is not None:
            labels[_pick(shares, winner) < self.min_posterior] = codes[-2]
        np.copyto(labels, codes[-1], where=~flat)
        layers = None
        if confidence:
            posterior, runner_up = _pick(shares, winner), np.zeros(len(winner))
            for k, share in enumerate(shares):
                np.maximum(runner_up, share * (winner != k), out=runner_up)
            layers = np.array(
                [posterior, posterior - runner_up, *([typicality(distance, len(features))] if model.gaussian else [])]
            )
        return Outcome(labels, shares if probabilities else None, layers)
