"""Giving points the classes that a reference raster has at their places, or one raster for each of two dates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from rsclass.base.errors import counted, require
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.sources import MapSource
from rsclass.base.transitions import transition_name
from rsclass.base.window import Window
from rsclass.maps.base import ClassMap
from rsclass.rois.features import FeatureClass, Features
from rsclass.rois.options import RoiOptions
from rsclass.rois.placing import no_overlap, place
from rsclass.samples.masks import open_mask
from rsclass.tiling.runner import Runner


@frozen
class LabelledPoints:
    layer: Features
    files: list[str]
    notes: list[str]


def _classes_at(raster: ClassMap, grid: Grid, cols: np.ndarray, rows: np.ndarray) -> list[FeatureClass | None]:
    """At fractional columns and rows of `grid`."""
    legend = raster.legend
    found = raster.grid.pixels_at(*grid.to_map(cols, rows), grid.crs)
    positions = np.full(len(cols), legend.nodata_position)
    for tile in raster.tiles():
        here = found.inside & tile.holds(found.rows, found.cols)
        if here.any():
            codes = raster.read_at(tile, tile.positions_of(found.rows[here], found.cols[here]))
            positions[here] = legend.positions(codes)
    classes = [FeatureClass(entry.id, entry.name if legend.named else None, entry.color) for entry in legend]
    return [classes[position] if position < len(legend) else None for position in positions]


def _at_both_dates(before: FeatureClass | None, after: FeatureClass | None) -> FeatureClass | None:
    if before is None or after is None:
        return None
    return FeatureClass(name=transition_name(before.name or str(before.id), after.name or str(after.id)))


def label_points(
    layer: Features, sources: Sequence[MapSource], grid: Grid, runner: Runner, options: RoiOptions
) -> LabelledPoints:
    """A point has no class where a raster has none."""
    require(
        (shapely.get_num_coordinates(layer.geometries) <= 1).all(),
        f"`labels_from=` labels single points, and {layer.source} holds other shapes. To compare every pixel, give "
        "the raster as the reference.",
    )
    shapes, _ = place(layer, grid, options)
    places = np.full((len(shapes), 2), np.nan)
    coordinates, owners = shapely.get_coordinates(shapes, return_index=True)
    places[owners] = coordinates
    cols, rows = places.T
    if not grid.window.holds(rows, cols).any():
        raise no_overlap([layer], grid, options)
    # Points beyond the map are still part of the sample, but a stray one must not stretch what is read.
    near = grid.window.grown(max(grid.shape)).holds(rows, cols)
    spanned = grid.cut(Window.around(np.floor(rows[near]), np.floor(cols[near])))
    masks = [open_mask(source, spanned, runner, options) for source in sources]
    by_date = [_classes_at(mask.class_map, grid, cols, rows) for mask in masks]
    classes = by_date[0] if len(masks) == 1 else list(map(_at_both_dates, *by_date))
    names = " and ".join(mask.class_map.name for mask in masks)
    require(any(classes), f"No point of {layer.source} has a class in {names}. Check what it covers.")
    notes = [note for mask in masks for note in mask.notes]
    if None in classes:
        notes.append(f"There is no class in {names} for {counted(classes.count(None), 'point')}.")
    files = [file for mask in masks for file in mask.class_map.files]
    return LabelledPoints(replace(layer, classes=classes, name_field=None, id_field=None), files, notes)
