"""Fitting a clustering method to a scene, alike for every job that does so."""

from __future__ import annotations

import os
from functools import partial

import numpy as np

from rsclass.base.grid import Window
from rsclass.io.centres import read_centres
from rsclass.models import Clusterer, KMeans
from rsclass.models.clustering.sweeps import Step
from rsclass.scenes.pixels import DrawnPixels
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


def fit_clusters(model: Clusterer, pixels: DrawnPixels, *, stream: bool = False) -> None:
    """Fit to pixels drawn from a scene, whose other pixels serve ENVI's start; with `stream`, fit to all of them."""
    model.fit_quietly(pixels, scene=partial(_sweep_scene, pixels.scene), stream=stream)
