"""Applying a model to a scene: the same bands, the same units, and the decision rule."""

from __future__ import annotations

import os
from typing import Any, TypedDict, Unpack

import numpy as np

from rsclass.base.errors import announce
from rsclass.base.legend import Legend
from rsclass.io.losses import read_loss
from rsclass.io.model_files import load_model
from rsclass.maps.fit import check_declared_units, check_fit, with_model_bands
from rsclass.maps.predicted import PredictedMap
from rsclass.models import Model, Scikit
from rsclass.models.decision import Decision
from rsclass.models.supervised.classes import find_classes
from rsclass.report.result import plain
from rsclass.scenes.opening import SceneOptions, open_scene


class DecisionOptions(TypedDict, total=False):
    context: bool
    loss: Any
    reject_alpha: float | None
    min_posterior: float | None
    max_distance: float | None


class ClassifyOptions(SceneOptions, DecisionOptions, total=False):
    encoding: str | None
    same_units: bool


def take_decision(options: Any, legend: Legend) -> Decision:
    """Remove the options of the decision rule, and build it."""
    settings = {name: options.pop(name) for name in DecisionOptions.__annotations__ if name in options}
    loss, encoding = settings.pop("loss", None), options.pop("encoding", None)
    if isinstance(loss, str | os.PathLike):
        path = loss
        loss = read_loss(path, len(legend), lambda word: find_classes(legend, word, str(path)), encoding)
    return Decision(loss=None if loss is None else np.asarray(loss, float), **settings)


def as_fitted(model: Any) -> Model:
    if isinstance(model, str | os.PathLike):
        return load_model(model)
    fitted = model if isinstance(model, Model) else Scikit.around_fitted(model)
    fitted.require_fitted()
    return fitted


def classify(scene: Any, model: Any, **options: Unpack[ClassifyOptions]) -> PredictedMap:
    """The lazy class map of a scene. `model` is fitted, or a model file, or a fitted scikit-learn classifier.

    context: blend each pixel's probabilities with its neighbours'.
    loss: a CSV file or array; rows are the class mapped and columns the true one.
    reject_alpha: leave Unclassified the least typical share of each Gaussian class.
    min_posterior: leave Unclassified a pixel whose class is less probable than this.
    max_distance: leave Unclassified a pixel farther than this from its class.
    same_units: go on with a scene whose pixels are mostly unlike those that trained the model.

    The other options are those of `open_scene`.
    """
    model, loss, same_units = as_fitted(model), options.get("loss"), options.pop("same_units", False)
    decision = take_decision(options, model.legend_)
    decision.check(model)
    opened = with_model_bands(open_scene(scene, **options), model)  # type: ignore[misc]
    notes = check_declared_units(opened, model)
    if not same_units:
        notes += check_fit(opened, model)
    announce(notes)
    result = PredictedMap(opened, model.snapshot(), decision)
    result.notes = [*result.notes, *notes]
    result.files += (os.fspath(loss),) if isinstance(loss, str | os.PathLike) else ()
    rule = {name: value for name, value in vars(decision).items() if value is not None and value is not False}
    result.recipe = plain(
        {
            "scene": opened.name,
            "bands": [str(b) for b in opened.bands],
            "units": opened.product.units,
            "method": model.method,
            "settings": model.settings,
            **rule,
        }
    )
    return result
