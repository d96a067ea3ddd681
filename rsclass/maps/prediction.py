"""Applying a fitted model to a scene, with every check that this takes."""

from __future__ import annotations

import os

from rsclass import models
from rsclass.base.errors import announce
from rsclass.base.plain import plain
from rsclass.base.sources import FittedSource
from rsclass.maps.fit import check_fit, deferred_check
from rsclass.maps.model_bands import check_declared_units
from rsclass.maps.model_layers import layer_notes, with_model_layers
from rsclass.maps.predicted import PredictedMap
from rsclass.models import Model
from rsclass.models.decision import Decision
from rsclass.scenes.scene import Scene


def as_fitted(model: FittedSource) -> Model:
    if isinstance(model, str | os.PathLike):
        from rsclass.io.model_files import load_model

        return load_model(model)
    fitted = model if isinstance(model, Model) else models.Scikit.around_fitted(model)
    fitted.require_fitted()
    return fitted


def predict_map(scene: Scene, model: Model, decision: Decision, *, same_units: bool) -> PredictedMap:
    """With `same_units`, a scene is not compared with the training pixels."""
    model = model.snapshot()
    scene = with_model_layers(scene, model, same_units=same_units)
    notes = check_declared_units(scene, model) + layer_notes(scene, model)
    check = None if same_units else deferred_check(scene, model)
    if not same_units and check is None:
        notes += check_fit(scene, model)
    announce(notes)
    recipe = {
        "scene": scene.name,
        "bands": [str(band) for band in scene.bands],
        "units": scene.product.units,
        "method": model.method,
        "settings": model.settings,
        **decision.options,
    }
    if scene.additions:
        recipe["added"] = [f"{addition.name}: {addition.description}" for addition in scene.additions]
    class_map = PredictedMap(scene, model, decision, check)
    return class_map.with_provenance(class_map.provenance.extended(recipe=plain(recipe), notes=notes))
