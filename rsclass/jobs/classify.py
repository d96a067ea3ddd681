"""Applying a model to a scene: the same bands, the same units, and the decision rule."""

from __future__ import annotations

import os
from typing import Any, TypedDict, Unpack

import numpy as np

from rsclass import bands as naming
from rsclass.classifiers import Model, Scikit
from rsclass.classifiers.decision import Decision
from rsclass.classifiers.supervised import find_classes
from rsclass.errors import InputError, announce, listing, require
from rsclass.footprint import Footprint
from rsclass.grid import Window
from rsclass.io.model_file import load_model
from rsclass.io.tables import read_loss
from rsclass.legend import Legend
from rsclass.maps.predicted import PredictedMap
from rsclass.opening import SceneOptions, open_scene
from rsclass.report.document import plain
from rsclass.scene import Scene

_BRIGHTNESS_FACTOR = 4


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


def _with_model_bands(scene: Scene, model: Model) -> Scene:
    count = model.n_features_in_
    if model.bands_ is None:
        require(
            len(scene.bands) == count,
            f"The model takes {count} bands, but {scene.name} gives {len(scene.bands)}. Choose them with --bands.",
        )
        scene.require_usual_bands()
        return scene
    offered = scene.chosen if scene.bands_were_named else range(len(scene.product.bands))
    found = [next((i for i in offered if band.same_as(scene.product.bands[i].id)), None) for band in model.bands_]
    nameless = any(band.by_position for band in (*model.bands_, *scene.bands))
    if nameless and scene.bands_were_named and len(scene.bands) == count and (None in found):
        return scene  # the user has said which bands stand for the model's
    have = listing(scene.product.bands[i].id for i in offered)
    require(
        None not in found,
        f"The model needs bands {listing(model.bands_)}, but {scene.name} gives {have}. "
        + (
            "Name the matching bands, in that order, with --bands."
            if nameless
            else "Use a scene with those, or train again."
        ),
    )
    require(
        not nameless or scene.bands_were_named or len(offered) == model.scene_bands_,
        f"The model knows its bands only by position in a file of {model.scene_bands_} bands, and {scene.name} has "
        f"{len(offered)}. Name the matching bands with --bands.",
    )
    require(
        not scene.bands_were_named or len(offered) == count,
        f"The model uses bands {listing(model.bands_)}, not the {len(offered)} named. "
        "Leave out --bands, or train again.",
    )
    return scene.with_bands(found)


def _typical_brightness(scene: Scene) -> float | None:
    """The median, over a few patches, of the mean absolute value of a pixel's bands."""
    grid, found = scene.grid, []
    for x, y in ((2, 2), (1, 1), (3, 1), (1, 3), (3, 3)):
        values, valid = scene.read(
            Window(grid.width * x // 4, grid.height * y // 4, 0, 0).grown(24).overlap(grid.window)
        )
        found.append(abs(values[:, valid].astype(float)).mean(axis=0))
    brightness = np.concatenate(found)
    return float(np.median(brightness)) if len(brightness) else None


def _check_declared_units(scene: Scene, model: Model) -> bool:
    """Refuse units that are known to differ, and say whether they are known to agree."""
    ours, theirs, reflectance = model.units_, scene.product.units, (naming.TOA, naming.SURFACE)
    if naming.DIGITAL_NUMBERS in (ours, theirs) and (ours in reflectance or theirs in reflectance):
        remedy = (
            "Add --reflectance." if ours in reflectance else "Train it with --reflectance, or on a Level-2 product."
        )
        raise InputError(f"The model was trained on {ours}, but {scene.name} is in {theirs}. {remedy}")
    if ours in reflectance and theirs in reflectance:
        announce(
            [f"The model was trained on {ours}, and {scene.name} is {theirs}; the atmosphere will shift the classes."]
            * (ours != theirs)
        )
        return True
    sensors = {"TM" if sensor == "ETM+" else sensor for sensor in (model.sensor_, scene.product.sensor)}
    require(
        not (ours == theirs == naming.DIGITAL_NUMBERS and len(sensors) > 1),
        f"The model was trained on {model.sensor_} DN, which mean something else in {scene.product.sensor}. "
        "Train and classify with --reflectance.",
    )
    return ours == theirs == naming.DIGITAL_NUMBERS


def _check_scale(scene: Scene, model: Model) -> None:
    """A file that declares no units may still plainly be in others. 8-bit data gives a sharper test."""
    (low, high), typical = model.brightness_, _typical_brightness(scene)
    if typical is not None and (
        not low / _BRIGHTNESS_FACTOR <= typical <= high * _BRIGHTNESS_FACTOR
        or (scene.dtype == np.uint8 and high > 255)
        or (model.dtype_ == "uint8" and (typical > 255 or (scene.dtype.kind == "f" and typical < 1 < high)))
    ):
        raise InputError(
            f"{scene.name} seems to be in other units than the model: its values are near {typical:.4g}, and the "
            f"classes' from {low:.4g} to {high:.4g}. Train on this scene, or add --same-units if they are the same."
        )


def _trained_here(scene: Scene, footprint: Footprint) -> bool | None:
    """Whether the scene has the training values at the training places; None if it does not show them."""
    rows, cols, grid = footprint.probes[:, 0], footprint.probes[:, 1], scene.grid
    places = np.floor(grid.to_pixels(*footprint.grid.to_map(cols + 0.5, rows + 0.5), footprint.grid.crs)).T
    seen = None
    for (col, row), expected in zip(places, footprint.probes[:, 2:]):
        if 0 <= col < grid.width and 0 <= row < grid.height:
            values, valid = scene.read(Window(int(col), int(row), 1, 1))
            if valid.all() and (seen := np.allclose(values.ravel(), expected, rtol=1e-5, atol=0)):
                return True
    # Resampling moves values between pixels, so a mismatch on another grid proves nothing.
    return seen if grid.place(footprint.grid) else None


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
    same_units: accept a scene that declares no units and looks far darker or brighter than the model.

    The other options are those of `open_scene`.
    """
    model, loss, same_units = as_fitted(model), options.get("loss"), options.pop("same_units", False)
    decision = take_decision(options, model.legend_)
    decision.check(model)
    opened = _with_model_bands(open_scene(scene, **options), model)  # type: ignore[misc]
    same = model.footprint_ and _trained_here(opened, model.footprint_)
    if not (_check_declared_units(opened, model) or same or same_units) and hasattr(model, "brightness_"):
        _check_scale(opened, model)
    result = PredictedMap(opened, model.snapshot(), decision)
    result.footprint = None if same is False else model.footprint_
    result.files += (os.fspath(loss),) if isinstance(loss, str | os.PathLike) else ()
    rule = {name: value for name, value in vars(decision).items() if value is not None and value is not False}
    result.recipe = plain(
        {
            "scene": opened.name,
            "bands": [str(b) for b in opened.bands],
            "units": opened.product.units,
            "method": model.method,
            "settings": model.get_params(),
            **rule,
        }
    )
    return result
