"""The user's options for deciding between classes, as one `Decision`."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING, TypeAlias, TypedDict

from rsclass.base.legend import Legend
from rsclass.base.sources import PathLike
from rsclass.io.losses import read_loss
from rsclass.models.decision import Decision
from rsclass.models.supervised.classes import find_classes

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

LossSource: TypeAlias = "PathLike | ArrayLike"


class DecisionOptions(TypedDict, total=False):
    context: bool
    loss: LossSource | None
    reject_alpha: float | None
    min_posterior: float | None
    max_distance: float | None


def _loss_matrix(loss: LossSource | None, legend: Legend, encoding: str | None) -> ArrayLike | None:
    if isinstance(loss, str | os.PathLike):
        return read_loss(loss, len(legend), partial(find_classes, legend, where=str(loss)), encoding)
    return loss


def decision_for(
    legend: Legend,
    *,
    context: bool = False,
    loss: LossSource | None = None,
    reject_alpha: float | None = None,
    min_posterior: float | None = None,
    max_distance: float | None = None,
    encoding: str | None = None,
) -> Decision:
    """The rule for a model of these classes. A file of losses is read in `encoding`."""
    return Decision.of(
        context=context,
        loss=_loss_matrix(loss, legend, encoding),
        reject_alpha=reject_alpha,
        min_posterior=min_posterior,
        max_distance=max_distance,
    )
