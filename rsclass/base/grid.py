"""Shape, transform and CRS as one value; windows on it; the true area of its cells."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from affine import Affine

from rsclass.base.control import Control
from rsclass.base.errors import InputError

if TYPE_CHECKING:
    from rasterio.crs import CRS

LONLAT = "EPSG:4326"
_WGS84_RADIUS, _WGS84_ECCENTRICITY_SQUARED = 6378137.0, 0.00669437999014
_AREA_KNOTS = 65
_AREA_TOLERANCE = 0.01


class Window(NamedTuple):
    """A rectangle of pixels, counted from 0 at the upper left."""

    col: int
    row: int
    width: int
    height: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def right(self) -> int:
        return self.col + self.width

    @property
    def bottom(self) -> int:
        return self.row + self.height

    @property
    def is_empty(self) -> bool:
        return not (self.width and self.height)

    def positions_of(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """The flat positions in this window of pixels of its grid."""
        return (rows.astype(np.int64) - self.row) * self.width + cols - self.col

    def rows_and_cols(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pixels of the grid at flat positions in this window."""
        rows, cols = np.divmod(positions, self.width)
        return rows + self.row, cols + self.col

    def grown(self, margin: int) -> Window:
        return Window(self.col - margin, self.row - margin, self.width + 2 * margin, self.height + 2 * margin)

    def moved(self, cols: int, rows: int) -> Window:
        return Window(self.col + cols, self.row + rows, self.width, self.height)

    def overlap(self, other: Window) -> Window:
        """The part shared with `other`; it has no width or no height if there is none."""
        col, row = max(self.col, other.col), max(self.row, other.row)
        right = min(self.col + self.width, other.col + other.width)
        bottom = min(self.row + self.height, other.row + other.height)
        return Window(col, row, max(0, right - col), max(0, bottom - row))

    def holds(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """Which of these pixels lie in the window."""
        in_rows = (rows >= self.row) & (rows < self.row + self.height)
        return in_rows & (cols >= self.col) & (cols < self.col + self.width)

    def slices_in(self, outer: Window) -> tuple[Any, slice, slice]:
        """The index of this window in an array whose last two axes cover `outer`."""
        col, row = self.col - outer.col, self.row - outer.row
        return ..., slice(row, row + self.height), slice(col, col + self.width)

    def split(self, height: int, width: int) -> Iterator[Window]:
        for row in range(self.row, self.row + self.height, height):
            for col in range(self.col, self.col + self.width, width):
                yield Window(col, row, width, height).overlap(self)

    @classmethod
    def around(cls, rows: np.ndarray, cols: np.ndarray) -> Window:
        col, row = int(cols.min()), int(rows.min())
        return cls(col, row, int(cols.max()) - col + 1, int(rows.max()) - row + 1)


class Pixels(NamedTuple):
    """The pixels that some points lie in. Where a point is not `inside` the grid, its row and column are 0."""

    rows: np.ndarray
    cols: np.ndarray
    inside: np.ndarray


def reproject(x: Any, y: Any, source: Any, target: Any) -> tuple[np.ndarray, np.ndarray]:
    """Move points between CRSs. A point that has no place in the target becomes infinite."""
    from rasterio._err import CPLE_BaseError, CPLE_NotSupportedError
    from rasterio.warp import transform

    x, y = np.asarray(x, float), np.asarray(y, float)
    if not source or not target or source == target or not x.size:
        return x, y
    try:
        east, north = transform(source, target, x.ravel().tolist(), y.ravel().tolist())
    except CPLE_NotSupportedError as error:
        raise InputError(f"Coordinates cannot be converted between these two CRSs: {error}") from error
    except CPLE_BaseError:  # one such point fails the whole call
        if x.size == 1:
            return np.full(x.shape, np.inf), np.full(x.shape, np.inf)
        halves = [reproject(a, b, source, target) for a, b in zip(*(np.array_split(v.ravel(), 2) for v in (x, y)))]
        east, north = (np.concatenate(axis) for axis in zip(*halves))
    return np.reshape(east, x.shape), np.reshape(north, x.shape)


def crs_name(crs: Any) -> str:
    if not crs:
        return "no CRS"
    return ":".join(crs.to_authority() or ()) or crs.to_wkt().split('"')[1]


def describe_extent(bounds: Any, crs: Any) -> str:
    left, bottom, right, top = (f"{round(float(value), 4):.9g}" for value in bounds)
    return f"x {left} to {right}, y {bottom} to {top} ({crs_name(crs)})"


@dataclass(frozen=True)
class Grid:
    """Where a raster's pixels lie. `cut_from` is the whole file that it is part of, in its own pixels.

    `axes` keeps an input array's y and x coordinates, as xarray aligns only those that are equal to the last bit.
    `control` has the file's control points and RPCs, which every raster written on this grid keeps.
    """

    width: int
    height: int
    transform: Affine = field(default_factory=Affine.identity)
    crs: CRS | None = None
    cut_from: Window | None = field(default=None, compare=False)
    axes: tuple[np.ndarray, ...] = field(default=(), compare=False, repr=False)
    control: Control = field(default_factory=Control, compare=False, repr=False)

    @property
    def window(self) -> Window:
        return Window(0, 0, self.width, self.height)

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def georeferenced(self) -> bool:
        t = self.transform
        return bool(self.crs) or (t.a, t.b, t.d, t.e) != (1, 0, 0, 1)

    @property
    def corners(self) -> tuple[np.ndarray, np.ndarray]:
        return self.to_map(np.array([0, 1, 0, 1]) * self.width, np.array([0, 0, 1, 1]) * self.height)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        x, y = self.corners
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())

    @property
    def extent(self) -> str:
        return describe_extent(self.bounds, self.crs)

    @property
    def centres(self) -> tuple[np.ndarray, ...]:
        """The y and x of an unrotated grid's pixel centres, rounded as rioxarray rounds them."""
        t = self.transform @ Affine.translation(0.5, 0.5)
        return self.axes or (t.e * np.arange(self.height) + t.f, t.a * np.arange(self.width) + t.c)

    def step_for(self, side: int = 1000) -> int:
        """Take every so many pixels to get a picture no larger than `side`."""
        return -(-max(self.shape) // side)

    def cut(self, window: Window) -> Grid:
        return replace(
            self,
            width=window.width,
            height=window.height,
            transform=self.transform @ Affine.translation(window.col, window.row),
            cut_from=(self.cut_from or self.window).moved(-window.col, -window.row),
            axes=tuple(axis[part] for axis, part in zip(self.axes, window.slices_in(self.window)[1:])),
            control=self.control.cut_at(window.col, window.row),
        )

    def drawn_on(self, width: int, height: int) -> Window | None:
        """Where an image of this size lies, if it is this grid or the file that it was cut from."""
        return next((w for w in (self.window, self.cut_from) if w and w.shape == (height, width)), None)

    def to_map(self, cols: Any, rows: Any, crs: Any = None) -> tuple[np.ndarray, np.ndarray]:
        t = self.transform
        return reproject(t.a * cols + t.b * rows + t.c, t.d * cols + t.e * rows + t.f, self.crs, crs)

    def to_pixels(self, x: Any, y: Any, crs: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """Fractional columns and rows."""
        x, y = reproject(x, y, crs, self.crs)
        t = self.transform
        with np.errstate(invalid="ignore", over="ignore"):
            x, y = x - t.c, y - t.f
            return (t.e * x - t.b * y) / t.determinant, (t.a * y - t.d * x) / t.determinant

    def pixels_at(self, x: Any, y: Any, crs: Any = None) -> Pixels:
        cols, rows = np.floor(self.to_pixels(x, y, crs))
        inside = self.window.holds(rows, cols)
        return Pixels(np.where(inside, rows, 0).astype(np.int64), np.where(inside, cols, 0).astype(np.int64), inside)

    def reach(self, other: Grid) -> Window:
        """The part of this grid that `other` covers."""
        if place := self.place(other):
            return place.overlap(self.window)
        steps = np.linspace(0, 1, 33)
        lattice = other.to_map(*np.meshgrid(steps * other.width, steps * other.height))
        cols, rows = self.to_pixels(*lattice, other.crs)
        if not (np.isfinite(cols) & np.isfinite(rows)).all():
            return self.window
        return Window.around(np.floor(rows), np.floor(cols)).grown(2).overlap(self.window)

    def place(self, other: Grid) -> Window | None:
        """The window that `other` fills on this grid, if their pixels coincide."""
        cols, rows = self.to_pixels(*other.corners, other.crs)
        if not np.isfinite([cols, rows]).all():
            return None
        col, row = round(cols[0]), round(rows[0])
        expected = [[col, col + other.width] * 2, [row, row, row + other.height, row + other.height]]
        return Window(col, row, other.width, other.height) if np.allclose([cols, rows], expected, 0, 0.01) else None

    @cached_property
    def _areas(self) -> np.ndarray | float | None:
        """Square metres a pixel: one number where the projection is true to area, or else a lattice."""
        if not self.crs:
            return None
        nominal = abs(self.transform.determinant) * self.crs.units_factor[1] ** 2
        if not (self.crs.is_projected or self.crs.is_geographic):
            return nominal
        if self.crs.is_projected:
            coarse = self._ground_areas(3)
            if np.all(abs(coarse / nominal - 1) < _AREA_TOLERANCE):
                return nominal
        return self._ground_areas(_AREA_KNOTS)

    def _on_globe(self, cols: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Earth-centred coordinates on the WGS 84 ellipsoid, in the last axis."""
        with np.errstate(invalid="ignore"):
            lon, lat = np.radians(self.to_map(cols, rows, LONLAT))
            radius = _WGS84_RADIUS / np.sqrt(1 - _WGS84_ECCENTRICITY_SQUARED * np.sin(lat) ** 2)
            height = (1 - _WGS84_ECCENTRICITY_SQUARED) * np.sin(lat)
            return radius[..., None] * np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), height], -1)

    def _ground_areas(self, knots: int) -> np.ndarray:
        cols, rows = np.meshgrid(np.linspace(0.5, self.width - 0.5, knots), np.linspace(0.5, self.height - 0.5, knots))
        steps = np.array([[0.5, -0.5, 0, 0], [0, 0, 0.5, -0.5]])[:, :, None, None]
        xyz = self._on_globe(cols + steps[0], rows + steps[1])
        areas = np.linalg.norm(np.cross(xyz[0] - xyz[1], xyz[2] - xyz[3]), axis=-1)
        known = np.isfinite(areas)  # the corners of a world map can lie off the globe
        return np.where(known, areas, np.median(areas[known]) if known.any() else math.nan)

    def cell_area(self, rows: Any, cols: Any) -> np.ndarray | float | None:
        """The area in m² of these pixels: one number if all are alike, and None without a CRS."""
        lattice = self._areas
        if not isinstance(lattice, np.ndarray):
            return lattice
        last = _AREA_KNOTS - 1
        v, u = rows * (last / max(1, self.height - 1)), cols * (last / max(1, self.width - 1))
        i, j = (np.clip(np.asarray(at).astype(int), 0, last - 1) for at in (v, u))
        upper, lower = (lattice[r, j] + (lattice[r, j + 1] - lattice[r, j]) * (u - j) for r in (i, i + 1))
        return upper + (lower - upper) * (v - i)

    def cell_width(self) -> float | None:
        """Metres on the ground from one column to the next, at the centre; None without a CRS."""
        if not (self.crs and (self.crs.is_projected or self.crs.is_geographic)):
            return None
        ends = self._on_globe(self.width / 2 + np.array([-0.5, 0.5]), np.full(2, self.height / 2))
        return float(np.nan_to_num(np.linalg.norm(ends[0] - ends[1]))) or None

    def to_json(self) -> dict[str, Any]:
        crs = self.crs.to_wkt() if self.crs else None
        return {"width": self.width, "height": self.height, "transform": list(self.transform)[:6], "crs": crs}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Grid:
        from rasterio.crs import CRS

        crs = CRS.from_wkt(data["crs"]) if data["crs"] else None
        grid = cls(int(data["width"]), int(data["height"]), Affine(*map(float, data["transform"])), crs)
        if not (0 < min(grid.shape) <= max(grid.shape) < 2**31 and 0 < abs(grid.transform.determinant) < math.inf):
            raise ValueError("a grid has no size")
        return grid
