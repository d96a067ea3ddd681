"""The pixels that shapes take, as runs. The shapes are in pixel coordinates."""

import numpy as np
import rasterio
import shapely
from affine import Affine
from rasterio.features import rasterize

from rsclass.base.grid import Grid
from rsclass.base.runs import Runs
from rsclass.base.window import Window
from rsclass.rois.features import BurnRule
from rsclass.rois.placing import ROUNDING, on_grid

_HAIR = 1e-4
_STRIP_PIXELS = 2**24
_CENTRE = ((0.0, 0.0),)
_SIDE_MIDPOINTS = ((0.5, 0.0), (-0.5, 0.0), (0.0, 0.5), (0.0, -0.5))


def is_point(geometries: np.ndarray) -> np.ndarray:
    return shapely.get_dimensions(geometries) == 0


def _burn_points(xy: np.ndarray, owners: np.ndarray | int) -> Runs:
    cols, rows = np.floor(xy + ROUNDING).astype(np.int64).T
    return Runs.of(rows, starts=cols, stops=cols + 1, owners=owners)


def _outline(shape: shapely.Geometry, rule: BurnRule) -> shapely.Geometry:
    if not shape.is_valid:
        shape = shapely.make_valid(shape, method="structure")
    if rule != "centre":  # ENVI counts a point on the outline as inside
        shape = shape.buffer(_HAIR, quad_segs=1)
    return shape


def _box_around(shape: shapely.Geometry) -> Window:
    left, top, right, bottom = np.floor(shape.bounds).astype(int).tolist()
    return Window(left, top, right - left + 1, bottom - top + 1)


def _strips(box: Window) -> list[Window]:
    if box.is_empty:
        return []
    return list(box.split(max(1, _STRIP_PIXELS // box.width), box.width))


def _mark(mask: np.ndarray, strip: Window, pixels: np.ndarray) -> None:
    """Set those of the (column, row) pairs that lie in the strip."""
    for col, row in pixels.tolist():
        if strip.col <= col < strip.right and strip.row <= row < strip.bottom:
            mask[row - strip.row, col - strip.col] = 1


def _burn_shape(shape: shapely.Geometry, owner: int, rule: BurnRule, grid: Grid) -> list[Runs]:
    """ENVI 5 moves each vertex to its pixel's centre. It takes that pixel, and each with a side's midpoint inside."""
    vertex_pixels = np.empty((0, 2), int)
    if rule == "envi 5":
        shape = shapely.transform(shape, lambda xy: np.floor(xy) + 0.5)
        vertex_pixels = shapely.get_coordinates(shape).astype(int)
    probes = _SIDE_MIDPOINTS if rule == "envi 5" else _CENTRE
    outline = _outline(shape, rule)
    if outline.is_empty:
        return []
    whole_box = _box_around(outline)
    box = whole_box.overlap(grid.window)
    geojson = outline.__geo_interface__
    parts = []
    for strip in _strips(box):
        mask = np.zeros(strip.shape, np.uint8)
        for x, y in probes:
            rasterize([geojson], out=mask, transform=Affine.translation(strip.col + x, strip.row + y))
        _mark(mask, strip, vertex_pixels)
        parts.append(Runs.of_mask(mask, strip, owner))
    if any(map(len, parts)):
        return parts
    is_too_small = box == whole_box or outline.area < 1  # otherwise its pixels lie off the grid
    if is_too_small:
        return [_burn_points(shapely.get_coordinates(outline.representative_point()), owner)]
    return []


def burn(geometries: np.ndarray, owners: np.ndarray, rule: BurnRule, grid: Grid) -> Runs:
    """Runs for the shapes on the grid. A polygon too small to hold a pixel centre takes the pixel it lies in."""
    near = on_grid(geometries, grid)
    points = near & is_point(geometries)
    others = near & ~points
    xy, of_point = shapely.get_coordinates(geometries[points], return_index=True)
    parts = [_burn_points(xy, owners[points][of_point])]
    with rasterio.Env():
        for shape, owner in zip(geometries[others], owners[others]):
            parts += _burn_shape(shape, owner, rule, grid)
    return Runs.join(parts).within(grid.window)
