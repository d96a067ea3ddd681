"""The pixels that shapes take. Shapes are in pixel coordinates; the result is a table of runs."""

import numpy as np
import rasterio
import shapely
from affine import Affine
from rasterio.features import rasterize

from rsclass.base.grid import Grid, Window
from rsclass.base.runs import Runs
from rsclass.rois.placing import on_grid

_HAIR = 1e-4
_STRIP_PIXELS = 2**24
_SIDES = ((0.5, 0.0), (-0.5, 0.0), (0.0, 0.5), (0.0, -0.5))


def is_point(geometries: np.ndarray) -> np.ndarray:
    return shapely.get_dimensions(geometries) == 0


def _points(xy: np.ndarray, owners: np.ndarray | int) -> Runs:
    cols, rows = np.floor(xy + 1e-7).astype(np.int64).T  # rounding must not move a point on an edge to the pixel before
    return Runs.of(rows, cols, cols + 1, owners)


def _shape(shape: shapely.Geometry, owner: int, rule: str, grid: Grid) -> list[Runs]:
    vertices = np.empty((0, 2), int)
    if rule == "envi 5":  # vertices move to pixel centres; a pixel counts if it has one, or a side's midpoint is in
        shape = shapely.transform(shape, lambda xy: np.floor(xy) + 0.5)
        vertices = shapely.get_coordinates(shape).astype(int)
    if not shape.is_valid:
        shape = shapely.make_valid(shape, method="structure")
    if rule != "centre":  # ENVI counts a point on the outline as inside
        shape = shape.buffer(_HAIR, quad_segs=1)
    if shape.is_empty:
        return []
    left, top, right, bottom = np.floor(shape.bounds).astype(int).tolist()
    whole = Window(left, top, right - left + 1, bottom - top + 1)
    box = whole.overlap(grid.window)
    outline, tables = shape.__geo_interface__, []
    for strip in box.split(max(1, _STRIP_PIXELS // box.width), box.width) if box.width else ():
        mask = np.zeros(strip.shape, np.uint8)
        for x, y in _SIDES if rule == "envi 5" else [(0, 0)]:
            rasterize([outline], out=mask, transform=Affine.translation(strip.col + x, strip.row + y))
        for col, row in vertices - [strip.col, strip.row]:
            if 0 <= col < strip.width and 0 <= row < strip.height:
                mask[row, col] = 1
        tables.append(Runs.of_mask(mask, strip, owner))
    if not any(len(table) for table in tables) and (box == whole or shape.area < 1):
        tables.append(_points(shapely.get_coordinates(shape.representative_point()), owner))
    return tables


def burn(geometries: np.ndarray, owners: np.ndarray, rule: str, grid: Grid) -> Runs:
    """Runs for the shapes on the grid. A polygon too small to hold a pixel centre takes the pixel it lies in."""
    near, points = on_grid(geometries, grid), is_point(geometries)
    xy, which = shapely.get_coordinates(geometries[near & points], return_index=True)
    tables = [_points(xy, owners[near & points][which])]
    with rasterio.Env():
        for shape, owner in zip(geometries[near & ~points], owners[near & ~points]):
            tables += _shape(shape, owner, rule, grid)
    return Runs.join(tables).within(grid.window)
