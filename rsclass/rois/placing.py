"""Moving shapes into a grid's pixel coordinates, whatever CRS they have or lack."""

from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from rsclass.base.errors import InputError, require
from rsclass.base.grid import Grid, crs_name, describe_extent
from rsclass.rois.features import Features, parse_crs

_FAR = 1e9


def _moved(geometries: np.ndarray, move: Any) -> np.ndarray:
    """Move shapes. One with a vertex that has no place on the grid's CRS is dropped, and so counts as off it."""
    xy, owners = shapely.get_coordinates(geometries, return_index=True)
    xy = np.column_stack(move(*xy.T))
    lost = ~(abs(xy) < _FAR).all(axis=1)
    xy[lost] = 0
    moved = shapely.set_coordinates(geometries.copy(), xy)
    moved[owners[lost]] = None
    return moved


def on_grid(geometries: np.ndarray, grid: Grid) -> np.ndarray:
    """Which shapes, in pixel coordinates, have a box that reaches the grid."""
    left, top, right, bottom = shapely.bounds(geometries).T
    return (right > -1e-7) & (left < grid.width) & (bottom > -1e-7) & (top < grid.height)


def _drawn_in_pixels(features: Features, grid: Grid) -> tuple[np.ndarray, list[str]]:
    image = grid.drawn_on(*features.image_size) if features.image_size else grid.cut_from or grid.window
    shifted = image and _moved(features.geometries, lambda x, y: (x + image.col, y + image.row))
    if features.otherwise and grid.georeferenced:
        # An image of the same size may still be another cut, which the map coordinates reveal.
        mapped, notes = place(features.otherwise, grid)
        if shifted is None or (
            on_grid(mapped, grid).any() and (abs(shapely.bounds(mapped) - shapely.bounds(shifted)) > 2).any()
        ):
            return mapped, [
                f"{features.source} was drawn on another image, and is placed by its map coordinates.",
                *notes,
            ]
    if shifted is None:
        raise InputError(
            "{} was drawn on an image of {} × {} pixels, but the scene has {} × {}. ".format(
                features.source, *features.image_size or (), grid.width, grid.height
            )
            + "Use that image, or export the ROIs from ENVI as a shapefile."
        )
    return shifted, []


def place(features: Features, grid: Grid, roi_crs: Any = None) -> tuple[np.ndarray, list[str]]:
    """The shapes in columns and rows of `grid`, and what was assumed to get them there."""
    geometries, crs, source = features.geometries, features.crs, features.source
    if not len(shapely.get_coordinates(geometries)):
        return geometries, []
    require(
        np.isfinite(shapely.get_coordinates(geometries)).all(),
        f"{source} has coordinates that are not numbers. Repair it.",
    )
    left, bottom, right, top = shapely.total_bounds(geometries)
    if crs and crs.is_geographic and max(-bottom, top, -left / 4, right / 4) > 90:
        crs = None  # GeoJSON claims longitude and latitude whatever it holds
    if features.in_pixels or str(roi_crs).lower() in ("pixel", "pixels"):
        return _drawn_in_pixels(features, grid)
    if not grid.georeferenced:
        if top <= 0:  # QGIS counts the rows of such an image downward from 0
            features = replace(features, geometries=_moved(geometries, lambda x, y: (x, -y)))
        if crs and crs.is_geographic and 0 < max(right - left, top - bottom) < 1:
            raise InputError(
                f"{source} is in longitude and latitude, but the scene has no georeferencing. "
                "Use a mask, or ROIs in pixel coordinates."
            )
        return _drawn_in_pixels(features, grid)[0], [
            f"The scene has no georeferencing, so {source} is read as columns and rows."
        ]
    crs = crs or (parse_crs(roi_crs, "`roi_crs=`") if roi_crs else None)
    placed = _moved(geometries, lambda x, y: grid.to_pixels(x, y, crs))
    if crs and grid.crs:
        return placed, []
    if features.otherwise and not on_grid(placed, grid).any():
        return place(features.otherwise, grid)
    if not grid.crs:
        return placed, [f"The scene has no CRS, so the coordinates of {source} are taken as they are."]
    return placed, [f"{source} has no usable CRS, so it is taken to be in the scene's ({crs_name(grid.crs)})."]


def no_overlap(layers: list[Features], grid: Grid, what: str) -> InputError:
    first = next((layer for layer in layers if len(shapely.get_coordinates(layer.geometries))), None)
    if first is None:
        return InputError(f"{layers[0].source} holds no shapes. Draw some, and save the layer.")
    extent = describe_extent(shapely.total_bounds(first.geometries), first.crs)
    return InputError(
        f"Nothing in {first.source} lies on the {what}: it covers {extent}, and the {what} {grid.extent}. "
        "Check that the files belong together, or name a missing CRS with `roi_crs=`."
    )
