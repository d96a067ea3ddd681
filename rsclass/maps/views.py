"""The map of what a viewer shows, made from pixels that are in memory."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rsclass.base.threads import in_threads
from rsclass.base.window import Window
from rsclass.models import Model
from rsclass.models.decision import Decision
from rsclass.scenes.pyramid import Pyramid

UNLIKE_EVERY_CLASS = 255
"""The doubt about a pixel that lies outside the model's envelope."""

_BLOCK_SIDE = 256


class MapView(NamedTuple):
    """`positions` are in the legend's codes. `doubt` runs from 0, for sure, to 254, for a tie between two classes."""

    positions: np.ndarray
    doubt: np.ndarray | None


def map_view(
    pyramid: Pyramid, model: Model, decision: Decision, level: int, window: Window, *, with_doubt: bool = False
) -> MapView:
    """At level 0 it equals that window of the whole map. At others, context comes from the pixels that are shown."""
    legend = model.legend_
    outer = window.grown(decision.margin)
    values, valid = pyramid.read(level, outer)
    positions = np.full(window.shape, legend.nodata_position, np.uint16)
    doubt = np.zeros(window.shape, np.uint8) if with_doubt else None

    def decide(block: Window) -> None:
        padded = block.grown(decision.margin)
        own_valid = valid[padded.slices_in(outer)]
        if not own_valid.any():
            return
        own = np.ascontiguousarray(values[padded.slices_in(outer)])
        outcome = decision.decide(model, own, own_valid, probabilities=with_doubt)
        core = block.slices_in(padded)
        positions[block.slices_in(window)] = legend.positions(outcome.codes).reshape(padded.shape)[core]
        if doubt is not None:
            assert outcome.probabilities is not None
            doubt[block.slices_in(window)] = _doubt(model, own, own_valid, outcome.probabilities)[core]

    in_threads(decide, list(window.split(_BLOCK_SIDE, 2 * _BLOCK_SIDE)))
    return MapView(positions, doubt)


def _doubt(model: Model, values: np.ndarray, valid: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    best = np.zeros(valid.size)
    second = np.zeros(valid.size)
    for of_class in probabilities:
        np.maximum(second, np.minimum(best, of_class), out=second)
        np.maximum(best, of_class, out=best)
    doubt = ((1 - (best - second).clip(0, 1)) * (UNLIKE_EVERY_CLASS - 1)).astype(np.uint8)
    if model.envelope_ is not None:
        with np.errstate(all="ignore"):  # invalid pixels may hold anything
            doubt[model.envelope_.unlike(values.reshape(len(values), -1))] = UNLIKE_EVERY_CLASS
    return np.where(valid, doubt.reshape(valid.shape), 0)
