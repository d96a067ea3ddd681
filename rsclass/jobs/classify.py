"""Mapping a scene with a fitted model."""

from __future__ import annotations

import os
from typing import Unpack

from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import FittedSource, SceneSource
from rsclass.maps.predicted import PredictedMap
from rsclass.maps.prediction import as_fitted, predict_map
from rsclass.maps.rules import DecisionOptions, LossSource, decision_for
from rsclass.scenes.opening import SceneOptions, open_scene


class ClassifyOptions(SceneOptions, DecisionOptions, total=False):
    """The keyword options of `classify`."""

    same_units: bool
    encoding: str | None


@takes_options_of(open_scene)
def classify(
    scene: SceneSource,
    model: FittedSource,
    *,
    context: bool = False,
    loss: LossSource | None = None,
    reject_alpha: float | None = None,
    min_posterior: float | None = None,
    max_distance: float | None = None,
    same_units: bool = False,
    encoding: str | None = None,
    **reading: Unpack[SceneOptions],
) -> PredictedMap:
    """The lazy class map of a scene.

    A scene that is mostly unlike the model's training pixels is refused. For a dask-backed scene, nothing is computed
    here, and that refusal comes when the map is first read or written.

    Parameters
    ----------
    scene
        A `Scene`, or anything that `open_scene` takes.
    model
        A fitted model, a model file, or a fitted scikit-learn classifier.
    context
        Blend each pixel's probabilities with its neighbours'.
    loss
        A CSV file or a `(classes, classes)` array. Rows are the class mapped, and columns the true one.
    reject_alpha
        Leave Unclassified the outliers of a Gaussian class. With 0.05, those are farther out than 95% of it.
    min_posterior
        Leave Unclassified a pixel whose class is less probable than this.
    max_distance
        Leave Unclassified a pixel farther than this from its class.
    same_units
        Go on with a scene that is mostly unlike the training pixels.
    encoding
        The encoding of a file of losses that is not UTF-8.
    **reading
        The options of `open_scene`.

    Examples
    --------
    >>> samples = rsclass.read_samples("scenes/olinda.tif", "training_rois/olinda_training.geojson")
    >>> class_map = rsclass.classify("scenes/olinda.tif", rsclass.MaximumLikelihood().fit(samples))
    >>> class_map.counts["water"]
    18653
    """
    fitted = as_fitted(model)
    decision = decision_for(
        fitted.legend_,
        context=context,
        loss=loss,
        reject_alpha=reject_alpha,
        min_posterior=min_posterior,
        max_distance=max_distance,
        encoding=encoding,
    )
    decision.check(fitted)
    class_map = predict_map(open_scene(scene, **reading), fitted, decision, same_units=same_units)
    if isinstance(loss, str | os.PathLike):
        return class_map.with_provenance(class_map.provenance.extended(files=[os.fspath(loss)]))
    return class_map
