"""The set of pixels that shapes cover, whatever their classes."""

from dataclasses import replace

import numpy as np
import shapely

from rsclass.base.errors import require
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.runs import Runs
from rsclass.base.sources import ShapeSource
from rsclass.rois.burning import burn
from rsclass.rois.options import RoiOptions
from rsclass.rois.placing import no_overlap, place
from rsclass.rois.readers import files_of, read_features


@frozen
class Coverage:
    """The pixels under some shapes, the files that hold the shapes, and what was assumed to place them."""

    runs: Runs
    files: list[str]
    notes: list[str]
    coordinates_used: bool = False


def read_coverage(source: ShapeSource, grid: Grid, options: RoiOptions, *, as_area: bool = False) -> Coverage:
    """Burn every shape of a file into `grid`. With `as_area`, a vector layer with no polygon is refused."""
    layers = read_features(source, replace(options, labelled=False, is_area=as_area))
    parts = []
    notes = []
    for layer in layers:
        shapes, said = place(layer, grid, options)
        if as_area and layer.rule != "pixels":
            dimensions = shapely.get_dimensions(layer.geometries).max(initial=-1)
            held = "lines" if dimensions else "points"
            require(dimensions not in (0, 1), f"{layer.source} holds only {held}. An area needs polygons.")
        parts.append(burn(shapes, np.zeros(len(shapes), int), layer.rule, grid))
        notes += said
    runs = Runs.join(parts)
    if not len(runs):
        raise no_overlap(layers, grid, options)
    coordinates_used = any(layer.is_placed_by(options.coordinate_names) for layer in layers)
    return Coverage(runs, files_of(source), list(dict.fromkeys(notes)), coordinates_used)
