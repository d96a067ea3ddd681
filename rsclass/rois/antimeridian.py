"""Longitudes on a grid that crosses 180°, or that counts them from 0° to 360°."""

import math

import numpy as np
import shapely

from rsclass.base.grid import Grid

_ROUNDING = 1e-9


def _ranges(values: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)


def near_grid(longitudes: np.ndarray, geometries: np.ndarray, grid: Grid) -> np.ndarray:
    """The longitudes of these shapes' vertices, moved by whole turns where that brings a shape onto the grid.

    The grid's CRS is geographic. A shape that the move would tear, such as one around the globe, stays.
    """
    assert grid.crs, "it is geographic"
    _, radians_per_unit = grid.crs.units_factor
    turn = round(math.tau / radians_per_unit, 6)
    west = min(grid.corners[0])
    east = max(grid.corners[0])
    sizes = shapely.get_num_coordinates(shapely.get_parts(geometries))
    sizes = sizes[sizes > 0]
    starts = np.cumsum(sizes) - sizes
    with np.errstate(invalid="ignore"):
        moved = longitudes - turn * np.round((longitudes - (west + east) / 2) / turn)
        low, high = _ranges(longitudes, starts)
        moved_low, moved_high = _ranges(moved, starts)
        width = high - low
        stays_whole = (moved_high - moved_low <= width + _ROUNDING) & (width < turn - _ROUNDING)
    reaches_grid = (moved_high >= west) & (moved_low <= east)
    return np.where(np.repeat(stays_whole & reaches_grid, sizes), moved, longitudes)
