"""Shapes to draw over a map, with the places of their names."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import shapely

from rsclass.base.errors import InputError, announce, require
from rsclass.base.grid import Grid
from rsclass.base.sources import CrsSource, ShapeSource
from rsclass.rois.options import RoiOptions
from rsclass.rois.placing import no_overlap, on_grid, place
from rsclass.rois.readers import files_of, is_raster, read_features
from rsclass.rois.zones import feature_names, named_field

_SMALL_SHARE = 0.06
"""A shape that spans less of the map than this would be hidden by its name."""


class Name(NamedTuple):
    """Text for a column and row. That of a small shape goes `above` the place, which is the shape's top."""

    text: str
    col: float
    row: float
    above: bool


class PlacedBoundaries(NamedTuple):
    """Shapes in a grid's columns and rows, and their names, largest shape first."""

    shapes: np.ndarray
    names: list[Name]


def _names(shapes: np.ndarray, texts: np.ndarray, grid: Grid) -> list[Name]:
    """Each lies within that part of its shape which is on the grid."""
    seen = shapely.intersection(shapely.make_valid(shapes), shapely.box(0, 0, grid.width, grid.height))
    names = []
    for position in np.argsort(-shapely.area(seen), kind="stable"):
        shape = seen[position]
        if shape.is_empty:
            continue
        left, top, right, bottom = shape.bounds
        is_small = max(right - left, bottom - top) < _SMALL_SHARE * max(grid.shape)
        spot = shape.centroid if shape.contains(shape.centroid) else shape.point_on_surface()
        names.append(Name(str(texts[position]), spot.x, top if is_small else spot.y, above=is_small))
    return names


class Boundaries:
    """The shapes of a vector file or a GeoDataFrame, named by `field` if that is given."""

    def __init__(self, source: ShapeSource, field: str | None, encoding: str | None, crs: CrsSource | None) -> None:
        require(not is_raster(source), "`boundaries=` takes shapes, not a raster. Make polygons with `vectorize()`.")
        # Asking for "name" keeps the names of a KML file's placemarks.
        self._options = RoiOptions(
            class_field="name", labelled=False, is_area=True, encoding=encoding, roi_crs=crs, target="map"
        )
        self._layers = read_features(source, self._options)
        try:
            names = [feature_names(layer, field and named_field(layer, field)) for layer in self._layers]
        except InputError as error:
            raise InputError(str(error).replace("`zone_field=", "`boundary_field=")) from error
        self._texts = np.array([name or "" for of_layer in names for name in of_layer])
        self.files = files_of(source)

    def on(self, grid: Grid) -> PlacedBoundaries:
        placed = [place(layer, grid, self._options) for layer in self._layers]
        announce(note for layer in placed for note in layer.notes)
        shapes = np.concatenate([layer.shapes for layer in placed])
        reaches = on_grid(shapes, grid)
        if not reaches.any():
            raise no_overlap(self._layers, grid, self._options)
        is_named = reaches & (self._texts != "")
        return PlacedBoundaries(shapes[reaches], _names(shapes[is_named], self._texts[is_named], grid))
