"""A drawing from ROIs of any format, whose shapes take the very pixels that the originals take."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
import shapely

from rsclass.base import limits
from rsclass.base.errors import require
from rsclass.base.grid import Grid
from rsclass.base.runs import Runs
from rsclass.editing.drawing import Drawing, Roi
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


def _outlines(runs: Runs, groups: np.ndarray) -> dict[int, shapely.Geometry]:
    """Each group of runs as one shape along the pixels' edges."""
    boxes = shapely.box(runs.starts, runs.rows, runs.stops, runs.rows + 1)
    members = defaultdict(list)
    for group, box in zip(groups.tolist(), boxes):
        members[group].append(box)
    return {group: shapely.union_all(parts).simplify(0) for group, parts in members.items()}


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


def _patches(runs: Runs, source: str) -> list[shapely.Geometry]:
    """A shape for each group of touching pixels, as `Samples` count them."""
    if not len(runs):
        return []
    pixels = np.unique(runs.pixels(runs.bounds).positions)
    rows, cols = np.divmod(pixels, runs.bounds.width)
    merged = Runs.of_pixels(rows + runs.bounds.row, cols + runs.bounds.col)
    patches = merged.patches()
    require_editable(int(patches.max()) + 1, source)
    return list(_outlines(merged, patches).values())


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
    outlines = _outlines(runs, runs.owners)
    return [outlines.get(roi, shape) for roi, shape in enumerate(shapes)]


def imported(source: str, grid: Grid, runner: Runner, options: RoiOptions) -> tuple[Drawing, list[str]]:
    """The drawing, and the notes from reading it."""
    labels = read_labels(source, grid, runner, options)
    require_editable(labels.roi_count, labels.name)
    runs = _mask_runs(labels) if labels.masks else labels.runs
    drawn = [None] * labels.roi_count if labels.masks else _drawn_shapes(source, labels, options)
    rois: list[Roi] = []
    for roi, whole in enumerate(drawn):
        shapes = [whole]
        if labels.is_patch[roi]:
            shapes = _patches(runs.with_owners(np.where(np.arange(labels.roi_count) == roi, 0, -1)), labels.name)
        for shape in shapes:
            if shape is not None and not shape.is_empty:
                rois.append(Roi(len(rois) + 1, labels.legend.ids[labels.classes[roi]], shape))
    require_editable(len(rois), labels.name)
    return Drawing(labels.legend.classes, tuple(rois), len(rois) + 1), labels.notes
