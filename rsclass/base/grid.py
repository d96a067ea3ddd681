"""Shape, transform and CRS as one value."""

from __future__ import annotations

import math
from dataclasses import field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from affine import Affine

from rsclass.base.control import Control
from rsclass.base.crs import Coordinates, describe_extent, reproject
from rsclass.base.frozen import frozen
from rsclass.base.ground import Ramps, VaryingAreas, pixel_areas, pixel_width
from rsclass.base.window import Shape, Window, ceil_divide

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from rasterio.crs import CRS

_COINCIDENT = 0.01
"""Two grids' pixels are the same if their corners agree to this share of a pixel."""
_REACH_KNOTS = 33


class Bounds(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class PixelCoordinates(NamedTuple):
    """Fractional columns and rows. The centre of the first pixel is at 0.5, 0.5."""

    cols: np.ndarray
    rows: np.ndarray


class Located(NamedTuple):
    """The pixels that some points lie in. Where a point is not `inside` the grid, its row and column are 0."""

    rows: np.ndarray
    cols: np.ndarray
    inside: np.ndarray


class Axes(NamedTuple):
    """The y of each row's centre, and the x of each column's."""

    y: np.ndarray
    x: np.ndarray


@frozen
class Grid:
    """Where a raster's pixels lie.

    Attributes
    ----------
    width, height
        The size in pixels.
    transform
        From column and row to x and y.
    crs
        That of x and y, if it is known.
    cut_from
        The whole file that this grid is a part of, in this grid's pixels.
    axes
        An input array's own coordinates, as xarray aligns only those that are equal to the last bit.
    control
        The file's control points and RPCs, which every raster written on this grid keeps.

    Examples
    --------
    >>> grid = rsclass.open_scene("scenes/olinda.tif").grid
    >>> grid.width, grid.height, grid.crs.to_epsg()
    (349, 352, 31985)
    """

    width: int
    height: int
    transform: Affine = field(default_factory=Affine.identity)
    crs: CRS | None = None
    cut_from: Window | None = field(default=None, compare=False)
    axes: Axes | None = field(default=None, compare=False, repr=False)
    control: Control = field(default_factory=Control, compare=False, repr=False)

    @property
    def window(self) -> Window:
        return Window(0, 0, self.width, self.height)

    @property
    def shape(self) -> Shape:
        return self.window.shape

    @property
    def is_rotated(self) -> bool:
        return bool(self.transform.b or self.transform.d)

    @property
    def georeferenced(self) -> bool:
        counts_pixels = self.transform.a == self.transform.e == 1 and not self.is_rotated
        return bool(self.crs) or not counts_pixels

    @property
    def _corner_pixels(self) -> PixelCoordinates:
        return PixelCoordinates(np.array([0, 1, 0, 1]) * self.width, np.array([0, 0, 1, 1]) * self.height)

    @property
    def corners(self) -> Coordinates:
        return self.to_map(*self._corner_pixels)

    @property
    def bounds(self) -> Bounds:
        x, y = self.corners
        return Bounds(left=float(x.min()), bottom=float(y.min()), right=float(x.max()), top=float(y.max()))

    @property
    def extent(self) -> str:
        return describe_extent(self.bounds, self.crs)

    @property
    def centres(self) -> Axes:
        """The coordinates of an unrotated grid, rounded as rioxarray rounds them."""
        if self.axes:
            return self.axes
        centred = self.transform @ Affine.translation(0.5, 0.5)
        return Axes(y=centred.e * np.arange(self.height) + centred.f, x=centred.a * np.arange(self.width) + centred.c)

    def step_for(self, side: int = 1000) -> int:
        """Take every so many pixels to get a picture no larger than `side`."""
        return ceil_divide(max(self.shape), side)

    def cut(self, window: Window) -> Grid:
        """The grid of a window, which may overhang this one."""
        axes = None
        if self.axes and self.window.contains(window):
            axes = Axes(self.axes.y[window.row : window.bottom], self.axes.x[window.col : window.right])
        return replace(
            self,
            width=window.width,
            height=window.height,
            transform=self.transform @ Affine.translation(window.col, window.row),
            cut_from=(self.cut_from or self.window).moved(-window.col, -window.row),
            axes=axes,
            control=self.control.cut_at(window.col, window.row),
        )

    def drawn_on(self, width: int, height: int) -> Window | None:
        """Where an image of this size lies, if it is this grid or the file that it was cut from."""
        for image in (self.window, self.cut_from):
            if image and image.shape == (height, width):
                return image
        return None

    def to_map(self, cols: np.ndarray, rows: np.ndarray, crs: CRS | str | None = None) -> Coordinates:
        """The coordinates of fractional columns and rows, in `crs` or else in the grid's own."""
        matrix = self.transform
        x = matrix.a * cols + matrix.b * rows + matrix.c
        y = matrix.d * cols + matrix.e * rows + matrix.f
        return reproject(x, y, self.crs, crs)

    def to_pixels(self, x: ArrayLike, y: ArrayLike, crs: CRS | str | None = None) -> PixelCoordinates:
        """The reverse of `to_map`."""
        own = reproject(x, y, crs, self.crs)
        matrix = self.transform
        with np.errstate(invalid="ignore", over="ignore"):
            east = own.x - matrix.c
            north = own.y - matrix.f
            cols = (matrix.e * east - matrix.b * north) / matrix.determinant
            rows = (matrix.a * north - matrix.d * east) / matrix.determinant
        return PixelCoordinates(cols, rows)

    def pixels_at(self, x: ArrayLike, y: ArrayLike, crs: CRS | str | None = None) -> Located:
        cols, rows = np.floor(self.to_pixels(x, y, crs))
        inside = self.window.holds(rows, cols)
        return Located(np.where(inside, rows, 0).astype(np.int64), np.where(inside, cols, 0).astype(np.int64), inside)

    def place(self, other: Grid) -> Window | None:
        """The window that `other` fills on this grid, if their pixels coincide."""
        corners = self.to_pixels(*other.corners, other.crs)
        if not np.isfinite(corners).all():
            return None
        place = other.window.moved(round(corners.cols[0]), round(corners.rows[0]))
        expected = other._corner_pixels
        gaps = [corners.cols - (expected.cols + place.col), corners.rows - (expected.rows + place.row)]
        return place if np.abs(gaps).max() <= _COINCIDENT else None

    def coincides_with(self, other: Grid) -> bool:
        """Whether both have the very same pixels, however their CRSs are spelled."""
        return self.place(other) == self.window

    def reach(self, other: Grid) -> Window:
        """The part of this grid that `other` covers."""
        if place := self.place(other):
            return place.overlap(self.window)
        shares = np.linspace(0, 1, _REACH_KNOTS)
        lattice = other.to_map(*np.meshgrid(shares * other.width, shares * other.height))
        knots = self.to_pixels(*lattice, other.crs)
        if not np.isfinite(knots).all():
            return self.window
        return Window.around(np.floor(knots.rows), np.floor(knots.cols)).grown(2).overlap(self.window)

    @cached_property
    def pixel_areas(self) -> float | VaryingAreas | None:
        return pixel_areas(self)

    def areas_over(self, window: Window) -> Ramps | None:
        """Those of a window's pixels, if they vary."""
        areas = self.pixel_areas
        return areas.over(window) if isinstance(areas, VaryingAreas) else None

    def cell_area(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray | float | None:
        """The area in m² of these pixels: one number if all are alike, and None without a CRS."""
        areas = self.pixel_areas
        return areas.at(rows, cols) if isinstance(areas, VaryingAreas) else areas

    def cell_width(self) -> float | None:
        """Metres on the ground from one column to the next, at the centre; None without a CRS."""
        return pixel_width(self)

    def to_json(self) -> dict[str, Any]:
        crs = self.crs.to_wkt() if self.crs else None
        return {"width": self.width, "height": self.height, "transform": list(self.transform)[:6], "crs": crs}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Grid:
        from rasterio.crs import CRS

        crs = CRS.from_wkt(data["crs"]) if data["crs"] else None
        grid = cls(int(data["width"]), int(data["height"]), Affine(*map(float, data["transform"])), crs)
        has_pixels = 0 < min(grid.shape) <= max(grid.shape) < 2**31
        if not (has_pixels and 0 < abs(grid.transform.determinant) < math.inf):
            raise ValueError("a grid has no size")
        return grid
