"""Clustering a scene, and naming the clusters from ROIs."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np

from rsclass.classifiers import CLUSTERING, Clusterer, Isodata, as_model
from rsclass.classifiers.clustering import Step, thinned
from rsclass.errors import InputError, announce, listing, require
from rsclass.grid import Window
from rsclass.io.tables import read_centres
from rsclass.jobs.classify import ClassifyOptions, DecisionOptions, classify
from rsclass.legend import LandClass, Legend, parse_color, rgb
from rsclass.maps.predicted import PredictedMap, no_valid_pixel
from rsclass.opening import open_scene
from rsclass.samples import Samples, read_samples
from rsclass.scene import Scene

SAMPLE_PIXELS = 200_000
_LARGE_SCENE, _SQUARE = 2**25, 256
"""Decompressing is most of the cost of sampling, so a larger scene gives every other square of this side."""


@dataclass(frozen=True, eq=False)
class PixelSample:
    """Unlabelled pixels of a scene, which a clustering method fits like `Samples`."""

    scene: Scene
    X: np.ndarray
    footprint = None

    @property
    def files(self) -> tuple[str, ...]:
        return self.scene.files


def _draw(scene: Scene, step: int, seed: int, chequered: bool, tile: Window) -> tuple[np.ndarray, np.ndarray]:
    """One pixel from each run of `step` in raster order, chosen by a hash of its place."""
    width = scene.grid.width
    runs = np.arange(tile.row * width // step, ((tile.row + tile.height) * width - 1) // step + 1, dtype=np.uint64)
    mixed = (runs + np.uint64(seed * 0x632BE59BD9B4E019 % 2**64)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    places = (runs * np.uint64(step) + (mixed >> np.uint64(32)) % np.uint64(step)).astype(np.int64)
    rows, cols = places // width - tile.row, places % width - tile.col
    inside = (rows >= 0) & (rows < tile.height) & (cols >= 0) & (cols < tile.width)
    if chequered:
        inside &= ((rows + tile.row) // _SQUARE + (cols + tile.col) // _SQUARE) % 2 == 0
    values, valid = scene.read_at(tile, (rows * tile.width + cols)[inside])
    return places[inside][valid], values.compress(valid, axis=1)


def draw_pixels(scene: Scene, count: int = SAMPLE_PIXELS, seed: int = 0, everywhere: bool = False) -> PixelSample:
    """Up to `count` valid pixels, spread over the scene. Tiling cannot change which."""
    scene.require_usual_bands()
    pixels = scene.grid.width * scene.grid.height
    chequered = not everywhere and pixels > max(_LARGE_SCENE, 100 * count)
    step = max(1, pixels * (2 - chequered) // (3 * count))
    while True:
        parts = scene.runner.collect(partial(_draw, scene, step, seed, chequered), scene.tiles(), "Sampling")
        places, values = (np.concatenate(part, axis=-1) for part in zip(*parts))
        if step == 1 or len(places) >= count // 2:
            break
        # Mostly nodata: look everywhere, and closer.
        step, chequered = max(1, step * (len(places) + 3) // count), False
    require(len(places), no_valid_pixel(scene))
    return PixelSample(scene, thinned(values.take(np.argsort(places), axis=1), count, seed).T)


def _step_on_tile(scene: Scene, step: Step, tile: Window) -> np.ndarray:
    values, valid = scene.read(tile)
    strips = (slice(start, start + 32) for start in range(0, tile.height, 32))
    return np.sum([step(np.array([band[rows][valid[rows]] for band in values])) for rows in strips], axis=0)


def _sweep_scene(scene: Scene, step: Step) -> np.ndarray:
    """Sum a step over every valid pixel. The tiles are fixed, so sums round alike however the work is run."""
    width = max(256, 2**16 // len(scene.bands) // 256 * 256)
    tiles = list(scene.grid.window.split(256, width))
    return np.sum(scene.runner.collect(partial(_step_on_tile, scene, step), tiles, "Clustering"), axis=0)


def _shade(color: str, turn: int) -> str:
    """The class's colour for its first cluster, and lighter ones for the next."""
    return parse_color([part + (255 - part) * (1 - 0.8**turn) for part in rgb(color)]) or color


def name_clusters(model: Clusterer, samples: Samples) -> Clusterer:
    """A copy of the model whose clusters carry the class of most of their training pixels."""
    count, classes = len(model.classes_), len(samples.legend)
    votes = np.bincount(model.predict(samples.X) * classes + samples.index, minlength=count * classes).reshape(
        count, classes
    )
    entries, winners = [], list[LandClass]()
    for number, row in enumerate(votes, 1):
        if not row.any():
            entries.append(LandClass(number, f"Cluster {number}"))
            continue
        winner = samples.legend.classes[row.argmax()]
        entries.append(LandClass(number, winner.name, _shade(winner.color, winners.count(winner)), winner.id))
        winners.append(winner)
    named = model.snapshot()
    named.legend_, named.footprint_, named.files_ = (
        Legend.of(entries, samples.legend.named),
        samples.footprint,
        samples.files,
    )
    named.notes_ = list(model.notes_)
    if unnamed := [entry.id for entry in entries if entry.parent is None]:
        named.notes_.append(
            f"No ROI pixel falls in cluster {listing(unnamed)}, which stays unnamed and counts as Unclassified."
        )
    if missed := [entry.name for entry in samples.legend if entry not in winners]:
        named.notes_.append(f"No cluster is mostly {listing(missed)}. Ask for more clusters with -k.")
    return named


def cluster(
    scene: Any,
    model: Any = "kmeans",
    *,
    sample: int | str = SAMPLE_PIXELS,
    rois: Any = None,
    class_field: str | None = None,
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
    opened = open_scene(scene, **rest)
    everything = str(sample).strip().lower() == "all"
    try:
        count = SAMPLE_PIXELS if everything else int(sample)
    except ValueError:
        count = 0
    if count < 1:
        raise InputError(f"--sample takes a number of pixels or all, not '{sample}'.")
    samples = (
        None
        if rois is None
        else read_samples(
            opened, rois, class_field=class_field, encoding=rule.get("encoding"), roi_crs=rest.get("roi_crs")
        )
    )
    if isinstance(fitted.init, os.PathLike) or (isinstance(fitted.init, str) and "." in fitted.init):
        fitted.init = read_centres(fitted.init, opened.bands, rule.get("encoding"))
        fitted.n_clusters = fitted.n_clusters if isinstance(fitted, Isodata) else len(fitted.init)
    pixels = draw_pixels(opened, count, fitted.seed, everywhere=everything)  # a better start saves whole passes
    fitted.fit_quietly(pixels, scene=partial(_sweep_scene, opened), stream=everything)
    if samples is not None:
        fitted = name_clusters(fitted, samples)
    announce(fitted.notes_)
    result = classify(opened, fitted, same_units=True, **rule)
    result.recipe = {**(result.recipe or {}), "sample": sample}
    return result
