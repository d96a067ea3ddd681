"""From a model's costs to a map's codes: spatial context, losses and rejection."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen
from rsclass.kernels import spatial
from rsclass.kernels.evidence import best, cheapest, pick, standing
from rsclass.kernels.spectral import project, softmax
from rsclass.models.codes import Codes
from rsclass.models.confidence import Confidence, critical_distance, typicality
from rsclass.models.model import Model

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

CONTEXT_SIGMA = 2.0
CONTEXT_MARGIN = 5
_CONTEXT_WEIGHTS = np.exp(-0.5 * (np.arange(-CONTEXT_MARGIN, CONTEXT_MARGIN + 1) / CONTEXT_SIGMA) ** 2)


@frozen(eq=False)
class Outcome:
    """What was decided for some pixels, in flat order. What was not asked for is None."""

    codes: np.ndarray
    """`(pixels,)` values of the map."""
    probabilities: np.ndarray | None = None
    """`(classes, pixels)` values."""
    confidence: Confidence | None = None

    def layer(self, name: str) -> list[np.ndarray]:
        """The "probabilities" or the "confidence", as `(pixels,)` values for each band."""
        if name == "probabilities" and self.probabilities is not None:
            return list(self.probabilities)
        if name == "confidence" and self.confidence is not None:
            return self.confidence.rows()
        raise LookupError(f"The decision was not asked for {name}.")


@frozen(eq=False)
class Decision:
    """How a map follows from a model. `classify` describes the options.

    `loss[i, j]` is the cost of mapping the class at position i where the truth is that at j.
    """

    context: bool = False
    loss: np.ndarray | None = None
    reject_alpha: float | None = None
    min_posterior: float | None = None
    max_distance: float | None = None

    def __post_init__(self) -> None:
        if self.loss is not None:
            require(np.isfinite(self.loss).all(), "The losses must be finite numbers.")
        if self.reject_alpha is not None:
            require(0 < self.reject_alpha < 1, "`reject_alpha=` is a share between 0 and 1, such as 0.05.")
        if self.min_posterior is not None:
            require(0 <= self.min_posterior <= 1, "`min_posterior=` is a probability from 0 to 1, such as 0.8.")
        if self.max_distance is not None:
            require(self.max_distance >= 0, "`max_distance=` cannot be negative.")

    @classmethod
    def of(
        cls,
        *,
        context: bool = False,
        loss: ArrayLike | None = None,
        reject_alpha: float | None = None,
        min_posterior: float | None = None,
        max_distance: float | None = None,
    ) -> Decision:
        """The decision for a user's options, whose `loss` is any table of numbers."""
        return cls(
            context=bool(context),
            loss=_as_matrix(loss),
            reject_alpha=reject_alpha,
            min_posterior=min_posterior,
            max_distance=max_distance,
        )

    @property
    def options(self) -> dict[str, object]:
        """The options that are in use, by name."""
        return {name: value for name, value in vars(self).items() if value is not None and value is not False}

    @property
    def margin(self) -> int:
        """How many pixels away the neighbours lie that have a say."""
        return CONTEXT_MARGIN if self.context else 0

    def check(self, model: Model) -> None:
        """Raise `InputError` unless the options suit this fitted model."""
        if self.loss is not None:
            count = len(model.classes_)
            require(
                self.loss.shape == (count, count),
                f"The loss matrix must be {count} × {count}, for the model's classes.",
            )
            require(np.ptp(self.loss), "The losses cannot be all the same.")
        if self.reject_alpha is not None:
            require(
                model.gaussian,
                f"`reject_alpha=` needs a Gaussian method (maxlik, mahalanobis, mixture), not {model.method}.",
            )
        if self.max_distance is not None:
            require(
                model.measures_distance,
                f"The method {model.method} measures no distance to a class. "
                "Use `min_posterior=` in place of `max_distance=`.",
            )

    def decide(
        self,
        model: Model,
        values: np.ndarray,
        valid: np.ndarray,
        *,
        probabilities: bool = False,
        confidence: bool = False,
    ) -> Outcome:
        """Give `(bands, rows, columns)` values the codes of the model's legend. `valid` is `(rows, columns)`.

        With context, the results within `margin` of a cut edge are not final.
        """
        features = model.features(values.reshape(len(values), -1))
        codes = Codes.of_legend(model.legend_)
        if not (self.options or probabilities or confidence):
            return Outcome(model.assign(features, valid.ravel(), codes))

        evidence = _Evidence(self, model, features, valid, wants_costs=probabilities or confidence)
        mapped = codes.of_classes.take(evidence.winners)
        for rejected in evidence.rejections():
            mapped[rejected] = model.legend_.unclassified
        np.copyto(mapped, codes.invalid, where=~evidence.valid)
        return Outcome(
            codes=mapped,
            probabilities=evidence.probabilities if probabilities else None,
            confidence=evidence.confidence() if confidence else None,
        )


class _Evidence:
    """What a model says about a block of pixels. Each part is computed once, and only if it is needed.

    `cached_property` would not do: before Python 3.12 it lets only one thread compute at a time.
    """

    def __init__(
        self, decision: Decision, model: Model, features: np.ndarray, valid: np.ndarray, *, wants_costs: bool
    ) -> None:
        self.decision = decision
        self.model = model
        self.features = features
        self.shape = valid.shape
        self.valid = valid.ravel()
        self.class_count = len(model.classes_)
        self._costs = model.costs(features, self.valid) if wants_costs else None
        self._probabilities: np.ndarray | None = None
        self._distances: np.ndarray | None = None
        self.winners = self._find_winners()

    @property
    def probabilities(self) -> np.ndarray:
        if self._probabilities is None:
            self._probabilities = self._find_probabilities()
        return self._probabilities

    def _find_probabilities(self) -> np.ndarray:
        if not self.decision.context:
            return self._spectral_probabilities(np.float64)
        planes = self._spectral_probabilities(np.float32).reshape(self.class_count, *self.shape)
        blended = spatial.context(planes, _CONTEXT_WEIGHTS, self.model.clear_odds)
        return blended.reshape(self.class_count, -1)

    def _spectral_probabilities(self, dtype: type[np.floating]) -> np.ndarray:
        costs = self.model.costs(self.features, self.valid) if self._costs is None else self._costs
        return softmax(costs, self.valid, dtype)

    def _find_winners(self) -> np.ndarray:
        """The position of each pixel's class. Invalid pixels have one too, which means nothing."""
        loss = self.decision.loss
        if loss is not None:
            savings = loss.max(axis=0) - loss
            return best(project(self.probabilities, savings, np.zeros(self.class_count)))
        if self.decision.context:
            return best(self.probabilities)
        if self._costs is not None and self.model.assigns_by_costs:
            return cheapest(self._costs)
        positions = Codes(np.arange(self.class_count).astype(np.uint8), invalid=0)
        return self.model.assign(self.features, self.valid, positions)

    @property
    def distances(self) -> np.ndarray:
        if self._distances is None:
            self._distances = self.model.distances_to(self.winners, self.features, self.valid)
        return self._distances

    def rejections(self) -> list[np.ndarray]:
        """For each rule of rejection that is in use, the pixels that it leaves Unclassified."""
        decision = self.decision
        rejections = []
        if decision.reject_alpha is not None:
            rejections.append(self.distances > critical_distance(len(self.features), decision.reject_alpha))
        if decision.max_distance is not None:
            rejections.append(self.distances > decision.max_distance)
        if decision.min_posterior is not None:
            rejections.append(pick(self.probabilities, self.winners) < decision.min_posterior)
        return rejections

    def confidence(self) -> Confidence:
        posteriors, margins = standing(self.probabilities, self.winners)
        tails = typicality(self.distances, len(self.features)) if self.model.gaussian else None
        return Confidence(posteriors, margins, tails)


def _as_matrix(loss: ArrayLike | None) -> np.ndarray | None:
    if loss is None:
        return None
    try:
        return np.asarray(loss, float)
    except (TypeError, ValueError):
        raise InputError("`loss=` takes a table of numbers, with a row and a column for each class.") from None
