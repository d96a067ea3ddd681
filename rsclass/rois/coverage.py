"""The set of pixels that shapes cover, whatever their classes."""

from dataclasses import dataclass, replace

import numpy as np

from rsclass.base.errors import require
from rsclass.base.grid import Grid
from rsclass.base.runs import Runs
from rsclass.base.sources import ShapeSource
from rsclass.rois.burning import burn, is_point
from rsclass.rois.options import RoiOptions
from rsclass.rois.placing import no_overlap, place
from rsclass.rois.readers import files_of, read_features


@dataclass(frozen=True)
class Coverage:
    """The pixels under some shapes, the files that hold the shapes, and what was assumed to place them."""

    runs: Runs
    files: list[str]
    notes: list[str]


def read_coverage(source: ShapeSource, grid: Grid, options: RoiOptions, *, as_area: bool = False) -> Coverage:
    """Burn every shape of a file into `grid`. With `as_area`, a vector layer of points alone is refused."""
    layers = read_features(source, replace(options, labelled=False))
    parts = []
    notes = []
    for layer in layers:
        shapes, said = place(layer, grid, options)
        if as_area and layer.rule != "pixels":
            require(not is_point(shapes).all(), f"{layer.source} holds only points. An area needs polygons.")
        parts.append(burn(shapes, np.zeros(len(shapes), int), layer.rule, grid))
        notes += said
    runs = Runs.join(parts)
    if not len(runs):
        raise no_overlap(layers, grid, options.target)
    return Coverage(runs, files_of(source), list(dict.fromkeys(notes)))
