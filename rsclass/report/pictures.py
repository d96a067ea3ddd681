"""The pictures of HTML reports. Each function draws only when it is called."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rsclass.base.legend import Legend
from rsclass.maps import ClassMap
from rsclass.models import Clusterer
from rsclass.models.statistics import ClassStatistics
from rsclass.report import Picture
from rsclass.report.preview import Preview, composite
from rsclass.report.results import ErrorPlaces
from rsclass.samples.samples import Samples
from rsclass.scenes.pixels import draw_pixels
from rsclass.scenes.scene import Scene


def of_map(class_map: ClassMap, scene: Scene | None, places: ErrorPlaces | None = None) -> Iterator[Picture]:
    from rsclass.plots import maps

    grid, legend, step = class_map.grid, class_map.legend, class_map.grid.step_for()
    values, image, bands = class_map.to_numpy(step), None, ""
    if scene and (window := scene.grid.place(grid)) and window.overlap(scene.grid.window) == window:
        shown = Preview(composite(replace(scene, extent=window.moved(scene.extent.col, scene.extent.row))), step)
        image, bands = shown.to_numpy(), shown.bands
    thinned = f" Every {step}th pixel is shown." * (step > 3)
    yield Picture(
        "Scene and map" if bands else "Map",
        maps.scene_and_map(image, bands, values, step, legend, grid),
        f"Nodata is blank.{thinned}",
    )
    if places:
        caption = (
            f"The share of tested pixels that are wrong, in squares of {places.cell} × {places.cell} pixels, over the "
            "faded map."
        )
        yield Picture(
            "Where the errors lie",
            maps.error_places(values, step, legend, grid, places.tally, places.cell),
            caption,
            "kappas",
        )


def of_rois(samples: Samples) -> Iterator[Picture]:
    shown = Preview(composite(samples.scene), samples.scene.grid.step_for(), samples.labels)
    yield Picture("Scene and ROIs", shown.to_png(8.5), f"Bands {shown.bands}, with the outlines of the ROIs.")


def _spectra(scene: Scene, pixels: np.ndarray, index: np.ndarray, legend: Legend, after: str) -> Iterator[Picture]:
    from rsclass.plots import charts

    stats, bands, roles = (
        ClassStatistics.of(pixels, index),
        [str(band) for band in scene.bands],
        [band.role for band in scene.bands],
    )
    yield Picture(
        "Spectral signatures",
        charts.signatures(stats, legend, bands, scene.product.units),
        "Means, shaded one standard deviation either side.",
        after,
    )
    if len(bands) > 1:
        pair = [roles.index("red"), roles.index("nir")] if {"red", "nir"} <= set(roles) else _telling_pair(stats)
        caption = (
            "Each ellipse holds 95% of a Gaussian class. Classes that overlap here may still differ in other bands."
        )
        yield Picture("Feature space", charts.feature_space(pixels, index, stats, legend, pair, bands), caption, after)


def _telling_pair(stats: ClassStatistics) -> list[int]:
    """The band that separates the classes best, and the best of those unlike it."""
    power, total = np.diag(stats.between) / np.diag(stats.pooled), stats.between + stats.pooled
    first = int(power.argmax())
    power *= 1 - total[first] ** 2 / total[first, first] / np.diag(total)
    power[first] = -1
    return sorted([first, int(power.argmax())])


def of_samples(samples: Samples) -> Iterator[Picture]:
    yield from _spectra(samples.scene, samples.X.T, samples.index, samples.legend, "results")


def of_clusters(scene: Scene, model: Clusterer) -> Iterator[Picture]:
    from rsclass.plots import charts

    pixels = draw_pixels(scene, 20_000, model.seed).X
    present, index = np.unique(model.predict(pixels), return_inverse=True)
    yield from _spectra(scene, pixels.T, index, Legend(tuple(model.legend_.classes[k] for k in present)), "clustering")
    if model.linkage_ is not None and len(model.linkage_):
        yield Picture(
            "Dendrogram",
            charts.dendrogram(model.linkage_, model.groups_, model.legend_),
            "Joins below the dashed line were made.",
            "clustering",
        )


def of_methods(results: Sequence[dict[str, Any]]) -> Iterator[Picture]:
    from rsclass.plots import charts

    yield Picture(
        "Accuracy by fold", charts.methods(results), "Dots are folds, and diamonds all folds together.", "methods"
    )
