"""The pictures of HTML reports. Each function imports matplotlib, and draws, only when its pictures are asked for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.grid import Grid
from rsclass.base.legend import Legend
from rsclass.maps import ClassMap
from rsclass.models import Clusterer
from rsclass.models.reduction import standardising
from rsclass.models.statistics import ClassStatistics
from rsclass.report.error_places import ErrorPlaces
from rsclass.report.forms import AFTER_RESULTS, AT_TOP, Picture
from rsclass.report.preview import Preview
from rsclass.samples.samples import Samples
from rsclass.scenes.false_color import composite
from rsclass.scenes.opening import open_scene
from rsclass.scenes.pixels import draw_pixels
from rsclass.scenes.scene import Scene

if TYPE_CHECKING:
    from rsclass.report.methods import MethodRanking

_UNNOTICED_STEP = 3
"""A picture that skips more pixels than this says so."""
_ROI_PICTURE_INCHES = 8.5
_CLUSTER_PIXELS = 20_000


def _preview_under(grid: Grid, scene: Scene | None, step: int) -> Preview | None:
    """The scene on a map's grid, if it covers that."""
    if scene is None:
        return None
    window = scene.grid.place(grid)
    if window is None or window.overlap(scene.grid.window) != window:
        return None
    return Preview(composite(open_scene(scene, window=window)), step)


def of_map(
    class_map: ClassMap, scene: Scene | None, errors: ErrorPlaces | None, after: str = AT_TOP
) -> Iterator[Picture]:
    """The map beside its scene, placed `after` a section; and where its errors lie."""
    from rsclass.plots import maps

    grid = class_map.grid
    legend = class_map.legend
    step = grid.step_for()
    overview = maps.Overview(class_map.to_numpy(step), step, grid)
    caption = "Nodata is blank."
    if step > _UNNOTICED_STEP:
        caption += f" Every {step}th pixel is shown."
    preview = _preview_under(grid, scene, step)
    if preview is None:
        yield Picture("Map", maps.map_alone(overview, legend), caption, after)
    else:
        image = maps.Overview(preview.to_numpy(), step, grid)
        yield Picture("Scene and map", maps.scene_and_map(image, preview.bands, overview, legend), caption, after)
    if errors:
        side = errors.side
        png = maps.error_places(overview, legend, right=errors.right, wrong=errors.wrong, side=side)
        caption = (
            f"The share of tested pixels that are wrong, in squares of {side} × {side} pixels, over the faded map."
        )
        yield Picture("Where the errors lie", png, caption, after="kappas")


def of_rois(samples: Samples) -> Iterator[Picture]:
    preview = Preview(composite(samples.scene), samples.scene.grid.step_for(), samples.labels)
    caption = f"Bands {preview.bands}, with the outlines of the ROIs."
    yield Picture("Scene and ROIs", preview.to_png(_ROI_PICTURE_INCHES), caption)


def of_composite(scene: Scene, counts: np.ndarray, step: int) -> Iterator[Picture]:
    """`counts` are the clear observations of every `step`-th row and column."""
    from rsclass.plots import maps

    if not counts.any():
        return
    preview = Preview(composite(scene), step)
    image = maps.Overview(preview.to_numpy(), step, scene.grid)
    png = maps.scene_and_counts(image, preview.bands, maps.Overview(counts, step, scene.grid))
    yield Picture("Composite and clear observations", png, "Nodata is blank.")


def _telling_bands(scene: Scene, statistics: ClassStatistics) -> list[int]:
    """Red and near infrared; or else the band that separates the classes best, and the best of those unlike it."""
    roles = [band.role for band in scene.bands]
    if "red" in roles and "nir" in roles:
        return [roles.index("red"), roles.index("nir")]
    power = np.diag(statistics.between) / np.diag(statistics.pooled)
    best = int(power.argmax())
    total = statistics.between + statistics.pooled
    squared_correlations = total[best] ** 2 / total[best, best] / np.diag(total)
    added_power = power * (1 - squared_correlations)
    added_power[best] = -1
    return sorted([best, int(added_power.argmax())])


def _of_spectra(
    scene: Scene, pixels: np.ndarray, class_index: np.ndarray, legend: Legend, *, after: str
) -> Iterator[Picture]:
    from rsclass.plots import charts

    statistics = ClassStatistics.of(pixels, class_index)
    spectra = charts.Spectra(statistics, legend, bands=[str(band) for band in scene.bands])
    if len({layer.units for layer in scene.layers}) > 1:
        standardised = ClassStatistics.of(standardising(pixels).apply(pixels), class_index)
        png = charts.signatures(replace(spectra, statistics=standardised), "standard deviations from the mean")
    else:
        png = charts.signatures(spectra, scene.product.units)
    yield Picture("Spectral signatures", png, "Means, shaded one standard deviation either side.", after)
    if len(scene.bands) > 1:
        png = charts.feature_space(spectra, pixels, class_index, pair=_telling_bands(scene, statistics))
        caption = (
            "Each ellipse holds 95% of a Gaussian class. Classes that overlap here may still differ in other bands."
        )
        yield Picture("Feature space", png, caption, after)


def of_samples(samples: Samples) -> Iterator[Picture]:
    yield from _of_spectra(samples.scene, samples.X.T, samples.index, samples.legend, after=AFTER_RESULTS)


def of_clusters(scene: Scene, model: Clusterer) -> Iterator[Picture]:
    from rsclass.plots import charts

    X = draw_pixels(scene, _CLUSTER_PIXELS, model.seed).X
    present, class_index = np.unique(model.predict(X), return_inverse=True)
    legend = Legend(tuple(model.legend_.classes[position] for position in present))
    yield from _of_spectra(scene, X.T, class_index, legend, after="clustering")
    if model.linkage_ is not None and len(model.linkage_):
        png = charts.dendrogram(model.linkage_, model.groups_, model.legend_)
        yield Picture("Dendrogram", png, "Joins below the dashed line were made.", after="clustering")


def of_methods(ranking: MethodRanking) -> Iterator[Picture]:
    from rsclass.plots import charts

    png = charts.accuracy_by_fold(
        names=[score.name for score in ranking.scores],
        by_fold=np.array([score.by_fold for score in ranking.scores]),
        overall=np.array([score.matrix.overall for score in ranking.scores]),
    )
    yield Picture("Accuracy by fold", png, "Dots are folds, and diamonds all folds together.", after="methods")
