"""Fitting a clustering method to a scene."""

from __future__ import annotations

import os
from functools import partial

from rsclass.base.errors import InputError
from rsclass.io.centres import read_centres
from rsclass.models import Clusterer, KMeans
from rsclass.scenes.kept_tiles import KeptTiles
from rsclass.scenes.pixels import SAMPLE_PIXELS, DrawnPixels, draw_pixels, sweep_scene
from rsclass.scenes.scene import Scene


def centres_file(model: Clusterer) -> str | None:
    """The file that the model's start names, if it names one."""
    start = model.init
    names_a_file = isinstance(start, os.PathLike) or (isinstance(start, str) and "." in start)
    return str(start) if names_a_file else None


def with_centres_read(model: Clusterer, scene: Scene, encoding: str | None) -> Clusterer:
    """An unfitted copy whose start, if it names a file, is that file's centres."""
    unfitted = model.clone()
    if file := centres_file(model):
        centres = read_centres(file, scene.bands, encoding)
        unfitted.init = centres
        if isinstance(model, KMeans) and model.n_clusters == KMeans().n_clusters:
            unfitted.n_clusters = len(centres)
    return unfitted


def sample_size(sample: int | str) -> int | None:
    """The number of pixels to fit on, or None for all."""
    if str(sample).strip().lower() == "all":
        return None
    try:
        size = int(sample)
    except ValueError:
        size = 0
    if size < 1:
        raise InputError(f"`sample=` takes a number of pixels or 'all', not '{sample}'.")
    return size


def fit_to_pixels(
    model: Clusterer, pixels: DrawnPixels, *, stream: bool = False, kept: KeptTiles | None = None
) -> Clusterer:
    """Fit on pixels drawn from a scene, whose other pixels serve ENVI's start; with `stream`, fit on them all."""
    return model.fit_quietly(pixels, scene=partial(sweep_scene, pixels.scene, kept=kept), stream=stream)


def fit_to_scene(
    model: Clusterer,
    scene: Scene,
    size: int | None = SAMPLE_PIXELS,
    encoding: str | None = None,
    kept: KeptTiles | None = None,
) -> Clusterer:
    """A copy of the model, fitted on `size` pixels; with None, started on the usual number and fitted on them all."""
    unfitted = with_centres_read(model, scene, encoding)
    pixels = draw_pixels(scene, size or SAMPLE_PIXELS, unfitted.seed, kept)
    return fit_to_pixels(unfitted, pixels, stream=size is None, kept=kept)
