"""The rectangle of map coordinates that some axes show, and how it lies on the ground."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
from affine import Affine
from matplotlib.axes import Axes
from rasterio.crs import CRS

from rsclass.base.crs import LONLAT, Coordinates, is_on_globe
from rsclass.base.frozen import frozen
from rsclass.base.grid import Bounds, Grid

_CELLS = 48
_NUDGE = 0.01
"""The share of a cell over which directions are measured."""


def turn(degrees: np.ndarray) -> np.ndarray:
    """A difference of longitudes, from -180 to 180."""
    with np.errstate(invalid="ignore"):
        return (degrees + 180) % 360 - 180


@frozen
class Frame:
    """`bounds` are the values at the four edges, so `bottom` is above `top` where y counts rows."""

    bounds: Bounds
    crs: CRS | None

    @classmethod
    def around(cls, grid: Grid) -> Frame:
        bounds = grid.bounds
        if not grid.georeferenced:
            bounds = bounds._replace(bottom=bounds.top, top=bounds.bottom)
        return cls(bounds, grid.crs)

    @classmethod
    def shown_by(cls, ax: Axes, crs: CRS | None) -> Frame:
        left, right = ax.get_xlim()
        bottom, top = ax.get_ylim()
        return cls(Bounds(left, bottom, right, top), crs)

    @property
    def width(self) -> float:
        return self.bounds.right - self.bounds.left

    @property
    def height(self) -> float:
        return self.bounds.top - self.bounds.bottom

    @property
    def aspect(self) -> float:
        """How much longer a unit of y is drawn than one of x. Degrees of longitude shrink towards the poles."""
        if not (self.crs and self.crs.is_geographic):
            return 1
        _, radians_a_unit = self.crs.units_factor
        latitude = (self.bounds.bottom + self.height / 2) * radians_a_unit
        return 1 / max(math.cos(latitude), 0.01)

    @property
    def shape(self) -> float:
        """Its height over its width, on paper."""
        return abs(self.height / self.width) * self.aspect

    @cached_property
    def _cells(self) -> Grid:
        transform = Affine(self.width / _CELLS, 0, self.bounds.left, 0, self.height / _CELLS, self.bounds.bottom)
        return Grid(_CELLS, _CELLS, transform, self.crs)

    @cached_property
    def knots(self) -> Coordinates:
        """A lattice from edge to edge, whose first row is at the bottom."""
        steps = np.arange(_CELLS + 1)
        return self._cells.to_map(*np.meshgrid(steps, steps))

    @cached_property
    def lonlat(self) -> Coordinates:
        """The longitudes and latitudes of `knots`, infinite off the globe."""
        steps = np.arange(_CELLS + 1)
        return self._cells.to_map(*np.meshgrid(steps, steps), LONLAT)

    @cached_property
    def _centre(self) -> Coordinates:
        """The longitudes and latitudes of the centre, and of points just right of and above it."""
        middle = _CELLS / 2
        return self._cells.to_map(middle + np.array([0, _NUDGE, 0]), middle + np.array([0, 0, _NUDGE]), LONLAT)

    @property
    def is_on_globe(self) -> bool:
        return is_on_globe(self.crs) and bool(np.isfinite(self._centre).all())

    @property
    def centre_longitude(self) -> float:
        return float(self._centre.x[0])

    def _metres_a_unit_at(self, col: float, row: float) -> float | None:
        at_place = Affine.translation(col, row) @ Affine.scale(_NUDGE) @ Affine.translation(-0.5, -0.5)
        metres = Grid(1, 1, self._cells.transform @ at_place, self.crs).cell_width()
        return metres and metres / abs(_NUDGE * self.width / _CELLS)

    @property
    def metres_a_unit(self) -> float | None:
        """The length on the ground of one unit of x, at the centre."""
        if self.crs and not is_on_globe(self.crs):
            return float(self.crs.units_factor[1])
        return self._metres_a_unit_at(_CELLS / 2, _CELLS / 2)

    @property
    def scale_error(self) -> float:
        """The most that the scale at the middle of an edge differs from the centre's, as a share of that."""
        at_centre = self.metres_a_unit
        if not (at_centre and self.is_on_globe):
            return 0
        middle = _CELLS / 2
        places = [(0, middle), (_CELLS, middle), (middle, 0), (middle, _CELLS)]
        return max(abs((self._metres_a_unit_at(*place) or 0) / at_centre - 1) for place in places)

    @property
    def _holds_pole(self) -> bool:
        lon = self.lonlat.x
        rim = np.concatenate([lon[0], lon[:, -1], lon[-1, ::-1], lon[::-1, 0]])
        return bool(np.isfinite(rim).all() and abs(turn(np.diff(rim)).sum()) > 180)

    @property
    def north(self) -> float | None:
        """Degrees clockwise from the top of the page to true north, at the centre. Around a pole there is none."""
        if not self.is_on_globe or self._holds_pole:
            return None
        lon, lat = self._centre
        changes = np.array([turn(lon[1:] - lon[0]), lat[1:] - lat[0]])
        right, up = np.linalg.pinv(changes) @ [0, 1]
        return math.degrees(math.atan2(right, up * self.shape))
