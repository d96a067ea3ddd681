"""Clustering a scene, and naming the clusters from ROIs."""

from __future__ import annotations

import os
from functools import partial
from typing import Any, Unpack

import numpy as np

from rsclass.base.errors import InputError, announce, require
from rsclass.base.grid import Window
from rsclass.io.centres import read_centres
from rsclass.jobs.classify import ClassifyOptions, DecisionOptions, classify
from rsclass.jobs.read_samples import read_samples
from rsclass.maps.predicted import PredictedMap
from rsclass.models import CLUSTERING, Clusterer, KMeans, as_model
from rsclass.models.clustering.base import Step
from rsclass.samples.naming import name_clusters
from rsclass.scenes.opening import open_scene
from rsclass.scenes.pixels import SAMPLE_PIXELS, draw_pixels
from rsclass.scenes.scene import Scene


def _step_on_tile(scene: Scene, step: Step, tile: Window) -> np.ndarray:
    values, valid = scene.read(tile)
    strips = (slice(start, start + 32) for start in range(0, tile.height, 32))
    return np.sum([step(np.array([band[rows][valid[rows]] for band in values])) for rows in strips], axis=0)


def _sweep_scene(scene: Scene, step: Step) -> np.ndarray:
    """Sum a step over every valid pixel. The tiles are fixed, so sums round alike however the work is run."""
    width = max(256, 2**16 // len(scene.bands) // 256 * 256)
    tiles = list(scene.grid.window.split(256, width))
    return np.sum(scene.runner.collect(partial(_step_on_tile, scene, step), tiles, "Clustering"), axis=0)


def load_centres(model: Clusterer, scene: Scene, encoding: str | None) -> tuple[str, ...]:
    """Where the model's start names a file, put its centres in its place. Return the files that were read."""
    start = model.init
    if not (isinstance(start, os.PathLike) or (isinstance(start, str) and "." in start)):
        return ()
    model.init = read_centres(start, scene.bands, encoding)
    if isinstance(model, KMeans) and model.n_clusters == KMeans().n_clusters:
        model.n_clusters = len(model.init)
    return (os.fspath(start),)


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
    require(isinstance(fitted, Clusterer), f"{type(fitted).__name__} is not a clustering method. Use classify().")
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
    fitted.fit_quietly(pixels, scene=partial(_sweep_scene, opened), stream=everything)
    if samples is not None:
        fitted = name_clusters(fitted, samples)
    announce(fitted.notes_)
    result = classify(opened, fitted, same_units=True, **rule)
    result.files += centres_files
    result.recipe = {**(result.recipe or {}), "sample": sample}
    return result
