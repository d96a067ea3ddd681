"""Clustering a scene, and naming the clusters from ROIs."""

from __future__ import annotations

from typing import Any, Unpack

from rsclass.base.errors import InputError, announce, require
from rsclass.jobs.classify import ClassifyOptions, DecisionOptions, classify
from rsclass.jobs.read_samples import read_samples
from rsclass.maps.predicted import PredictedMap
from rsclass.models import CLUSTERING, Clusterer, as_model
from rsclass.samples.naming import name_clusters
from rsclass.scenes.clustering import fit_clusters, load_centres
from rsclass.scenes.opening import open_scene
from rsclass.scenes.pixels import SAMPLE_PIXELS, draw_pixels


def cluster(
    scene: Any,
    model: Any = "kmeans",
    *,
    sample: int | str = SAMPLE_PIXELS,
    rois: Any = None,
    class_field: str | None = None,
    roi_nodata: float | str | None = None,
    **options: Unpack[ClassifyOptions],
) -> PredictedMap:
    """Fit a clustering method to a scene, and return its lazy map; `.model` is the fitted copy.

    `model` is a method's name or an unfitted model, whose `init` may name a CSV file of centres.
    `sample` is how many pixels to fit on, or "all" to stream
    every one. `rois` name each cluster after its majority class. The other options are those of `classify`.
    """
    fitted, rest = as_model(model, CLUSTERING), dict[str, Any](options)
    if not isinstance(fitted, Clusterer):
        raise InputError(f"{type(fitted).__name__} is not a clustering method. Use `classify()`.")
    rule = {name: rest.pop(name) for name in (*DecisionOptions.__annotations__, "encoding") if name in rest}
    rest.pop("same_units", None)  # the model is fitted on this very scene
    opened = open_scene(scene, **rest)
    everything = str(sample).strip().lower() == "all"
    try:
        count = SAMPLE_PIXELS if everything else int(sample)
    except ValueError:
        count = 0
    if count < 1:
        raise InputError(f"`sample=` takes a number of pixels or all, not '{sample}'.")
    samples = None
    if rois is None:
        require(class_field is None and roi_nodata is None, "`class_field=` and `roi_nodata=` go with `rois=`.")
    else:
        samples = read_samples(
            opened,
            rois,
            class_field=class_field,
            roi_nodata=roi_nodata,
            encoding=rule.get("encoding"),
            roi_crs=rest.get("roi_crs"),
        )
    centres_files = load_centres(fitted, opened, rule.get("encoding"))
    pixels = draw_pixels(opened, count, fitted.seed)
    fit_clusters(fitted, pixels, stream=everything)
    if samples is not None:
        fitted = name_clusters(fitted, samples)
    announce(fitted.notes_)
    result = classify(opened, fitted, same_units=True, **rule)
    result.files += centres_files
    result.recipe = {**(result.recipe or {}), "sample": sample}
    return result
