"""The pictures of HTML reports. Each function imports matplotlib, and draws, only when its pictures are asked for."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.errors import listing
from rsclass.base.grid import Grid
from rsclass.base.legend import Legend
from rsclass.maps import ClassMap
from rsclass.models import Clusterer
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
    from rsclass.plots.charts import Spectra
    from rsclass.report.methods import MethodRanking

_UNNOTICED_STEP = 3
"""A picture that skips more pixels than this says so."""
_ROI_PICTURE_INCHES = 8
_MAP_SIDE = 1000
_SMALL_MAP_SIDE = 500
_CLUSTER_MAP_SIDE = 400
_CLUSTERS_SECTION = "clusters"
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
    from rsclass.maps.drawing import draw_maps
    from rsclass.plots import report_maps

    drawing = draw_maps([class_map], ["Map"], side=_MAP_SIDE)
    (panel,) = drawing.panels
    caption = _thinning(panel.step)
    preview = _preview_under(class_map.grid, scene, panel.step)
    if preview is None:
        yield Picture("Map", report_maps.side_by_side([replace(panel, heading="")], drawing.entries), caption, after)
    else:
        png = report_maps.side_by_side([preview.panel(), panel], drawing.entries)
        yield Picture("Scene and map", png, caption, after)
    if scene and isinstance(class_map.model, Clusterer) and class_map.legend == class_map.model.legend_:
        yield _each_cluster(class_map, scene, class_map.model)
    if errors:
        side = errors.side
        png = report_maps.error_places(panel, right=errors.right, wrong=errors.wrong, side=side)
        caption = (
            f"Each red dot is a square of {side} × {side} pixels with errors, over the map in grey. "
            f"A larger dot has more of them, and the most in one square is {errors.wrong.max():,}."
        )
        if not errors.wrong.any():
            caption = "No tested pixel is wrong."
        yield Picture("Where the errors lie", png, caption, after="kappas")


def _each_cluster(class_map: ClassMap, scene: Scene, model: Clusterer) -> Picture:
    from rsclass.plots import clusters, report_maps
    from rsclass.plots.frame import Frame

    centres = model.cluster_centers_
    heights = np.empty(centres.shape)
    units = np.array([layer.units for layer in scene.layers])
    for unit in set(units):
        alike = centres[:, units == unit]
        heights[:, units == unit] = (alike - alike.min()) / (np.ptp(alike) or 1)
    grid = class_map.grid
    shape = grid.height / grid.width if grid.is_rotated else Frame.around(grid).shape
    positions = class_map.legend.positions(class_map.to_numpy(grid.step_for(_CLUSTER_MAP_SIDE)))
    png = clusters.small_multiples(positions, shape, class_map.legend, heights, report_maps.PAGE_INCHES)
    caption = (
        "Each cluster is dark on its own map. Below that is its spectrum, in front of the other clusters'. "
        f"From left to right, the bands are {listing(scene.bands, 20)}."
    )
    return Picture("Where each cluster lies, and its spectrum", png, caption, after=_CLUSTERS_SECTION)


def _thinning(step: int) -> str:
    return f"One row and one column in {step} are shown." if step > _UNNOTICED_STEP else ""


def of_method_maps(maps: Mapping[str, ClassMap]) -> Iterator[Picture]:
    """Each method's map under its name, with one legend. Only the pixels that are shown are classified."""
    from rsclass.maps.drawing import draw_maps
    from rsclass.plots import report_maps

    if not maps:
        return
    drawing = draw_maps(list(maps.values()), list(maps), side=_SMALL_MAP_SIDE, as_assessed=True)
    caption = _thinning(drawing.panels[0].step)
    if any(isinstance(class_map.model, Clusterer) for class_map in maps.values()):
        caption += " Each cluster has the colour of the class that it is named after."
    png = report_maps.side_by_side(drawing.panels, drawing.entries)
    yield Picture("Each method's map", png, caption.strip(), after="methods")


def of_rois(samples: Samples, flagged: Collection[str] = ()) -> Iterator[Picture]:
    """`flagged` are the titles of the ROIs that findings name."""
    preview = Preview(composite(samples.scene), samples.scene.grid.step_for(), samples.labels)
    caption = f"Bands {preview.bands}, with the outlines of the ROIs."
    if not samples.labels.is_patch.all():
        caption += " Where there is room, each has its number in its file."
    if flagged:
        caption += " Those to fix are numbered in red."
    yield Picture("Scene and ROIs", preview.to_png(_ROI_PICTURE_INCHES, flagged), caption)


def of_composite(scene: Scene, counts: np.ndarray, step: int) -> Iterator[Picture]:
    """`counts` are the clear observations of every `step`-th row and column."""
    from rsclass.plots import report_maps

    if counts.any():
        png = report_maps.scene_and_counts(Preview(composite(scene), step).panel(), counts)
        yield Picture("Composite and clear observations", png, "The legend counts each pixel's clear observations.")


def spectra_of(scene: Scene, pixels: np.ndarray, class_index: np.ndarray, legend: Legend) -> Spectra:
    """What the charts need, for `(layers, pixels)` values of a scene."""
    from rsclass.plots.charts import Spectra

    names = [str(band) for band in scene.bands]
    return Spectra(pixels, class_index, legend, names, units=[layer.units for layer in scene.layers])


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
    from rsclass.plots.figures import as_png
    from rsclass.plots.report_maps import PAGE_INCHES

    spectra = spectra_of(scene, pixels, class_index, legend)
    figure, [ax], _ = charts.chart_page(legend, width=PAGE_INCHES)
    charts.draw_signatures(ax, spectra)
    caption = "Each class's mean. Any shading or bar reaches one standard deviation either side."
    yield Picture("Spectral signatures", as_png(figure), caption, after)
    if len(scene.bands) > 1:
        figure, [ax], _ = charts.chart_page(legend, width=PAGE_INCHES)
        charts.draw_scatter(ax, spectra, _telling_bands(scene, ClassStatistics.of(pixels, class_index)))
        png = as_png(figure)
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
