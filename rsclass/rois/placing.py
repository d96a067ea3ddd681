"""Moving shapes into a grid's pixel coordinates, whatever CRS they have or lack."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from rasterio.crs import CRS

from rsclass.base.crs import LONLAT, crs_name, describe_extent, is_on_globe, reproject
from rsclass.base.errors import InputError, require
from rsclass.base.grid import Grid
from rsclass.rois.antimeridian import near_grid
from rsclass.rois.features import Features, parse_crs
from rsclass.rois.options import RoiOptions

ROUNDING = 1e-7
"""In pixels. Rounding must not move a point on a pixel's edge to the pixel before."""
_FAR = 1e9
_SAME_PLACE = 2
"""The pixels by which two placings of one shape may differ."""


class Placed(NamedTuple):
    """Shapes in columns and rows, and what was assumed to get them there."""

    shapes: np.ndarray
    notes: list[str]


def on_grid(geometries: np.ndarray, grid: Grid) -> np.ndarray:
    """Which shapes, in pixel coordinates, have a box that reaches the grid."""
    left, top, right, bottom = shapely.bounds(geometries).T
    return (right > -ROUNDING) & (left < grid.width) & (bottom > -ROUNDING) & (top < grid.height)


def _moved(
    geometries: np.ndarray, move: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """Move shapes. One with a vertex that has no place on the grid's CRS is dropped, and so counts as off it."""
    xy, owners = shapely.get_coordinates(geometries, return_index=True)
    xy = np.column_stack(move(*xy.T))
    lost = ~(abs(xy) < _FAR).all(axis=1)
    xy[lost] = 0
    moved = shapely.set_coordinates(geometries.copy(), xy)
    moved[owners[lost]] = None
    return moved


def _could_be_degrees(geometries: np.ndarray) -> bool:
    left, bottom, right, top = shapely.total_bounds(geometries)
    return bool(max(-left, right) <= 360 and max(-bottom, top) <= 90)


def _believable_crs(features: Features) -> CRS | None:
    """The file's CRS, unless it claims longitude and latitude for other numbers, as GeoJSON always does."""
    if not (features.crs and features.crs.is_geographic):
        return features.crs
    return features.crs if _could_be_degrees(features.geometries) else None


def _in_pixels(geometries: np.ndarray, crs: CRS | str | None, grid: Grid) -> np.ndarray:
    def move(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        own = reproject(x, y, crs, grid.crs)
        are_longitudes = grid.crs and grid.crs.is_geographic and (crs or _could_be_degrees(geometries))
        return grid.to_pixels(near_grid(own.x, geometries, grid) if are_longitudes else own.x, own.y)

    return _moved(geometries, move)


def _as_degrees(features: Features, grid: Grid) -> Placed | None:
    """Take coordinates with no CRS as longitude and latitude, if that puts them on the grid."""
    if not (is_on_globe(grid.crs) and _could_be_degrees(features.geometries)):
        return None
    shapes = _in_pixels(features.geometries, LONLAT, grid)
    note = f"{features.source} has no CRS, and is taken to be in longitude and latitude ({LONLAT})."
    return Placed(shapes, [note]) if on_grid(shapes, grid).any() else None


def _by_other_coordinates(features: Features, grid: Grid, by_pixels: np.ndarray | None) -> Placed | None:
    """Place shapes by their map coordinates, if those show that they were drawn on another image or cut."""
    if not (features.otherwise and grid.georeferenced):
        return None
    mapped = place(features.otherwise, grid, RoiOptions())
    if by_pixels is not None:
        distances = abs(shapely.bounds(mapped.shapes) - shapely.bounds(by_pixels))
        if not (on_grid(mapped.shapes, grid).any() and (distances > _SAME_PLACE).any()):
            return None
    note = f"{features.source} was drawn on another image, and is placed by its map coordinates."
    return Placed(mapped.shapes, [note, *mapped.notes])


def _by_pixel_coordinates(features: Features, grid: Grid) -> Placed:
    size = features.image_size
    image = grid.drawn_on(size.width, size.height) if size else grid.cut_from or grid.window
    if image is not None:
        shapes = _moved(features.geometries, lambda x, y: (x + image.col, y + image.row))
        return _by_other_coordinates(features, grid, shapes) or Placed(shapes, [])
    placed = _by_other_coordinates(features, grid, None)
    if placed is None:
        raise InputError(
            f"{features.source} was drawn on an image of {size} pixels, but the scene has {grid.width} × "
            f"{grid.height}. Use that image, or export the ROIs from ENVI as a shapefile."
        )
    return placed


def _on_plain_image(features: Features, grid: Grid) -> Placed:
    """Take coordinates as columns and rows, on a grid without georeferencing."""
    left, bottom, right, top = shapely.total_bounds(features.geometries)
    crs = _believable_crs(features)
    if crs and crs.is_geographic and 0 < max(right - left, top - bottom) < 1:
        raise InputError(
            f"{features.source} is in longitude and latitude, but the scene has no georeferencing. "
            "Use a mask, or ROIs in pixel coordinates."
        )
    if top <= 0:  # QGIS counts the rows of such an image downward from 0
        features = replace(features, geometries=_moved(features.geometries, lambda x, y: (x, -y)))
    note = f"The scene has no georeferencing, so {features.source} is read as columns and rows."
    return Placed(_by_pixel_coordinates(features, grid).shapes, [note])


def _by_map_coordinates(features: Features, grid: Grid, options: RoiOptions) -> Placed:
    crs = _believable_crs(features)
    if not crs and options.roi_crs:
        crs = parse_crs(options.roi_crs, "`roi_crs=`")
    shapes = _in_pixels(features.geometries, crs, grid)
    if crs and grid.crs:
        return Placed(shapes, [])
    if not on_grid(shapes, grid).any():
        placed = place(features.otherwise, grid, RoiOptions()) if features.otherwise else _as_degrees(features, grid)
        if placed:
            return placed
    if grid.crs:
        note = f"{features.source} has no usable CRS, so it is taken to be in the scene's ({crs_name(grid.crs)})."
    else:
        note = f"The scene has no CRS, so the coordinates of {features.source} are taken as they are."
    return Placed(shapes, [note])


def place(features: Features, grid: Grid, options: RoiOptions) -> Placed:
    """Move a vector layer's shapes into the columns and rows of `grid`."""
    if not features.has_coordinates:
        return Placed(features.geometries, [])
    require(
        np.isfinite(shapely.get_coordinates(features.geometries)).all(),
        f"{features.source} has coordinates that are not numbers. Repair it.",
    )
    if features.in_pixels or options.in_pixels:
        return _by_pixel_coordinates(features, grid)
    if not grid.georeferenced:
        return _on_plain_image(features, grid)
    return _by_map_coordinates(features, grid, options)


def _fits_when_swapped(features: Features, grid: Grid, options: RoiOptions) -> bool:
    if features.in_pixels or options.in_pixels or not grid.georeferenced:
        return False
    swapped = replace(features, geometries=shapely.transform(features.geometries, np.fliplr), otherwise=None)
    return bool(on_grid(place(swapped, grid, options).shapes, grid).any())


def _swapped(features: Features, target: str) -> InputError:
    in_degrees = (abs(shapely.total_bounds(features.geometries)) <= 360).all()
    axes = "latitude and longitude" if in_degrees else "x and y"
    remedy = "Write it again with longitude, or x, first."
    if len(features.place_columns) == 2:
        x, y = features.place_columns
        remedy = f"Exchange the two headings, or add `coordinates='{y},{x}'`."
    return InputError(
        f"{features.source} has {axes} swapped: it lies on the {target} only the other way round. {remedy}"
    )


def no_overlap(layers: list[Features], grid: Grid, options: RoiOptions) -> InputError:
    """The error for shapes of which none lies on the grid."""
    first = next((layer for layer in layers if layer.has_coordinates), None)
    if first is None:
        return InputError(f"{layers[0].source} holds no shapes. Draw some, and save the layer.")
    target = options.target
    if _fits_when_swapped(first, grid, options):
        return _swapped(first, target)
    extent = describe_extent(shapely.total_bounds(first.geometries), first.crs)
    return InputError(
        f"Nothing in {first.source} lies on the {target}: it covers {extent}, and the {target} {grid.extent}. "
        "Check that the files belong together, or name a missing CRS with `roi_crs=`."
    )
