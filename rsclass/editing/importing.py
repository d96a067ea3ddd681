"""A drawing from ROIs of any format, whose shapes take the very pixels that the originals take."""

from __future__ import annotations

import numpy as np
import shapely

from rsclass.base import limits
from rsclass.base.errors import require
from rsclass.base.grid import Grid
from rsclass.base.runs import Runs
from rsclass.editing.drawing import Drawing, Roi
from rsclass.editing.same_pixels import outlines
from rsclass.rois.exclusion import Exclusion
from rsclass.rois.options import RoiOptions
from rsclass.rois.placing import place
from rsclass.rois.readers import read_features
from rsclass.samples.labels import Labels
from rsclass.samples.reading import read_labels
from rsclass.tiling.runner import Runner

_STRIP_ROWS = 256


def require_editable(count: int, source: object) -> None:
    require(
        count <= limits.EDITED_ROIS,
        f"{source} has {count:,} ROIs, more than the {limits.EDITED_ROIS:,} that the studio edits. "
        "Use a part of it, or give it to `classify()`.",
    )


def _mask_runs(labels: Labels) -> Runs:
    parts = []
    count = 0
    for strip in labels.grid.window.split(_STRIP_ROWS, labels.grid.width):
        hits = labels.hits(strip)
        rows, cols = np.divmod(hits.positions, strip.width)
        parts.append(Runs.of_pixels(rows + strip.row, cols, hits.rois))
        count += len(parts[-1])
        require(
            count <= limits.IMPORTED_RUNS,
            f"{labels.name} is too detailed to edit as shapes. Use a part of it, or give it to `classify()`.",
        )
    return Runs.join(parts)


def _merged(runs: Runs) -> Runs:
    """A list of pixels may name one twice, and has a run for each."""
    box = runs.bounds
    rows, cols = np.divmod(np.unique(runs.pixels(box).positions), box.width)
    return Runs.of_pixels(rows + box.row, cols + box.col)


def _patches(runs: Runs, roi: int, labels: Labels) -> list[shapely.Geometry | None]:
    """A shape for each group of an ROI's pixels that touch, as `Samples` count them."""
    own = runs.with_owners(np.where(np.arange(labels.roi_count) == roi, 0, -1))
    if not len(own):
        return []
    if not labels.masks:
        own = _merged(own)
    patches = own.patches()
    require_editable(int(patches.max()) + 1, labels.name)
    return list(outlines(own, patches).values())


def _drawn_shapes(source: str, labels: Labels, options: RoiOptions) -> list[shapely.Geometry | None]:
    """Each ROI's shape. ENVI's polygons take pixels by other rules than a GeoPackage's, so theirs are outlined."""
    shapes: list[shapely.Geometry | None] = []
    by_other_rule: list[bool] = []
    exclusion = Exclusion(options.excluded)
    for layer in read_features(source, options):
        kept = layer.subset(layer.has_class & ~exclusion.apply(layer.classes))
        shapes += list(place(kept, labels.grid, options).shapes)
        by_other_rule += [layer.rule != "centre"] * len(kept.geometries)
    outlined = np.array(by_other_rule) & labels.is_polygon
    runs = labels.runs.with_owners(np.where(outlined, np.arange(labels.roi_count), -1))
    by_roi = outlines(runs, runs.owners)
    return [by_roi.get(roi, shape) for roi, shape in enumerate(shapes)]


def imported(source: str, grid: Grid, runner: Runner, options: RoiOptions) -> tuple[Drawing, list[str]]:
    """The drawing, and the notes from reading it."""
    labels = read_labels(source, grid, runner, options)
    require_editable(labels.roi_count, labels.name)
    runs = _mask_runs(labels) if labels.masks else labels.runs
    drawn = [None] * labels.roi_count if labels.masks else _drawn_shapes(source, labels, options)
    rois: list[Roi] = []
    for roi, whole in enumerate(drawn):
        shapes = _patches(runs, roi, labels) if labels.is_patch[roi] else [whole]
        for shape in shapes:
            if shape is not None and not shape.is_empty:
                rois.append(Roi(len(rois) + 1, labels.legend.ids[labels.classes[roi]], shape))
        require_editable(len(rois), labels.name)
    return Drawing(labels.legend.classes, tuple(rois), len(rois) + 1), labels.notes
