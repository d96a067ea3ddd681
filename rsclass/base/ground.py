"""The true size of a grid's pixels, on the WGS 84 ellipsoid."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rsclass.base.crs import LONLAT, is_on_globe
from rsclass.base.frozen import frozen

if TYPE_CHECKING:
    from rsclass.base.grid import Grid
    from rsclass.base.window import Window

SQUARE_METRES_A_HECTARE = 1e4

_EQUATORIAL_RADIUS = 6378137.0
_ECCENTRICITY_SQUARED = 0.00669437999014
_KNOTS = 65
_TRUE_TO_AREA = 0.01
"""A projection whose areas are within this share of the ground's is taken at its word."""


def _earth_centred(grid: Grid, cols: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Cartesian coordinates in metres, in the last axis."""
    with np.errstate(invalid="ignore"):
        lon, lat = np.radians(grid.to_map(cols, rows, LONLAT))
        radius = _EQUATORIAL_RADIUS / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(lat) ** 2)
        x = np.cos(lat) * np.cos(lon)
        y = np.cos(lat) * np.sin(lon)
        z = (1 - _ECCENTRICITY_SQUARED) * np.sin(lat)
        return radius[..., None] * np.stack([x, y, z], axis=-1)


def _steps(grid: Grid, cols: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vectors, in metres, across and down the pixels with these centres."""
    across = _earth_centred(grid, cols + 0.5, rows) - _earth_centred(grid, cols - 0.5, rows)
    down = _earth_centred(grid, cols, rows + 0.5) - _earth_centred(grid, cols, rows - 0.5)
    return across, down


def _areas_at_knots(grid: Grid, knots: int) -> np.ndarray:
    """The areas of `knots` × `knots` pixels, spread from corner to corner."""
    cols, rows = np.meshgrid(np.linspace(0.5, grid.width - 0.5, knots), np.linspace(0.5, grid.height - 0.5, knots))
    across, down = _steps(grid, cols, rows)
    areas = np.linalg.norm(np.cross(across, down), axis=-1)
    known = np.isfinite(areas)  # the corners of a world map can lie off the globe
    typical = np.median(areas[known]) if known.any() else math.nan
    return np.where(known, areas, typical)


class Ramps(NamedTuple):
    """The areas of a window's pixels. `levels` has those of each row at each of `stride` knots.

    Column c lies `fractions[c]` of the way from knot `knots[c]` to the next.
    """

    levels: np.ndarray
    stride: int
    knots: np.ndarray
    fractions: np.ndarray


def _between_knots(places: np.ndarray, extent: int) -> tuple[np.ndarray, np.ndarray]:
    """For rows or columns, the knot before each, and how far it lies towards the next."""
    last = _KNOTS - 1
    scaled = places * (last / max(1, extent - 1))
    knots = scaled.astype(np.int32).clip(0, last - 1)
    return knots, scaled - knots


@frozen(eq=False)
class VaryingAreas:
    """Pixel areas in m², interpolated between those of a lattice."""

    lattice: np.ndarray
    height: int
    width: int

    def at(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        top, down = _between_knots(rows, self.height)
        left, across = _between_knots(cols, self.width)

        def along(knot_rows: np.ndarray) -> np.ndarray:
            at_left = self.lattice[knot_rows, left]
            return at_left + (self.lattice[knot_rows, left + 1] - at_left) * across

        upper = along(top)
        return upper + (along(top + 1) - upper) * down

    def over(self, window: Window) -> Ramps:
        """What gives `at` for all of a window, to a loop."""
        top, down = _between_knots(np.arange(window.row, window.bottom), self.height)
        upper = self.lattice[top]
        levels = upper + (self.lattice[top + 1] - upper) * down[:, None]
        return Ramps(levels, _KNOTS, *_between_knots(np.arange(window.col, window.right), self.width))


def pixel_areas(grid: Grid) -> float | VaryingAreas | None:
    """Square metres a pixel: one number where the projection is true to area, and None without a CRS."""
    if not grid.crs:
        return None
    _, metres_a_unit = grid.crs.units_factor
    nominal = float(abs(grid.transform.determinant) * metres_a_unit**2)
    if not is_on_globe(grid.crs):
        return nominal
    if grid.crs.is_projected and np.all(abs(_areas_at_knots(grid, 3) / nominal - 1) < _TRUE_TO_AREA):
        return nominal
    return VaryingAreas(_areas_at_knots(grid, _KNOTS), grid.height, grid.width)


def pixel_width(grid: Grid) -> float | None:
    """Metres from one column to the next, at the centre; None if the grid has no place on the ground."""
    if not is_on_globe(grid.crs):
        return None
    left, right = _earth_centred(grid, grid.width / 2 + np.array([-0.5, 0.5]), np.full(2, grid.height / 2))
    width = float(np.linalg.norm(left - right))
    return width if width > 0 else None


class PixelSides(NamedTuple):
    """Metres from one column to the next, and from one row to the next."""

    across: np.ndarray
    down: np.ndarray


def pixel_sides(grid: Grid, rows: np.ndarray) -> PixelSides:
    """The sides of the pixels in the middle of these rows, on a grid that has a CRS."""
    if not isinstance(grid.pixel_areas, VaryingAreas):
        assert grid.crs
        _, metres_a_unit = grid.crs.units_factor
        matrix = grid.transform
        metres = np.full(len(rows), metres_a_unit)
        return PixelSides(metres * math.hypot(matrix.a, matrix.d), metres * math.hypot(matrix.b, matrix.e))
    cols = np.full(len(rows), grid.width / 2)
    across, down = _steps(grid, cols, rows + 0.5)
    return PixelSides(np.linalg.norm(across, axis=-1), np.linalg.norm(down, axis=-1))
