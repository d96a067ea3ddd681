"""Reading one grid onto another whose rows and columns run the same way, but whose pixels have another size.

Each output pixel is a fixed sum over fixed source pixels, so no tiling changes it.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from affine import Affine

from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.window import View, Window

_HAIR = 1e-6
"""Of a pixel: positions that differ by less are the same."""


def pixel_side(grid: Grid) -> float:
    """The side of a square as large as a pixel, in the units of the grid's CRS."""
    return math.sqrt(abs(grid.transform.determinant))


def covers_same_ground(first: Grid, second: Grid) -> bool:
    """Whether both have one CRS and orientation, and edges within a coarse pixel. Equal pixels must coincide."""
    if first.coincides_with(second):
        return True
    if first.crs != second.crs or math.isclose(pixel_side(first), pixel_side(second), rel_tol=_HAIR):
        return False
    coarse, fine = sorted((first, second), key=pixel_side, reverse=True)
    onto_coarse = ~coarse.transform @ fine.transform
    corners = np.array([onto_coarse @ (0, 0), onto_coarse @ (fine.width, fine.height)])
    gaps = np.abs(corners - [(0, 0), (coarse.width, coarse.height)])
    return max(abs(onto_coarse.b), abs(onto_coarse.d)) < _HAIR and gaps.max() <= 1 + _HAIR


def with_pixel_side(grid: Grid, side: float) -> Grid:
    """A grid from the same corner over the same ground, to the nearest pixel."""
    across = side / math.hypot(grid.transform.a, grid.transform.d)
    down = side / math.hypot(grid.transform.b, grid.transform.e)
    width = max(1, round(grid.width / across))
    height = max(1, round(grid.height / down))
    return Grid(width, height, grid.transform @ Affine.scale(across, down), grid.crs)


@frozen(eq=False)
class Taps:
    """Along one axis: the source pixels of each output pixel, and their weights, as `(taps, outputs)` arrays."""

    pixels: np.ndarray
    weights: np.ndarray

    def apply(self, values: np.ndarray, axis: int) -> np.ndarray:
        """The weighted sums of `(rows, columns)` values along an axis."""
        weights = self.weights if axis == 1 else self.weights[:, :, None]
        total = values.take(self.pixels[0], axis) * weights[0]
        for pixels, weight in zip(self.pixels[1:], weights[1:]):
            total += values.take(pixels, axis) * weight
        return total


@frozen(eq=False)
class Axis:
    """Where the centres of some output pixels lie on an axis of the source, and how many of its pixels each spans."""

    centres: np.ndarray
    span: float
    source_size: int

    @property
    def nearest(self) -> np.ndarray:
        return np.floor(self.centres + _HAIR).astype(np.intp).clip(0, self.source_size - 1)

    def taps(self) -> Taps:
        """The mean over a stretch as wide as an output pixel, or as a source pixel, which is linear interpolation."""
        width = max(1.0, self.span)
        starts = (self.centres - width / 2).round(6)
        first = np.floor(starts).astype(np.intp)
        pixels = first + np.arange(math.ceil(width) + 1)[:, None]
        overlaps = (np.minimum(pixels + 1, starts + width) - np.maximum(pixels, starts)).clip(0).round(6)
        pixels = np.where(overlaps > 0, pixels, first).clip(0, self.source_size - 1)
        used = overlaps.any(axis=1)
        return Taps(pixels[used], (overlaps[used] / width).astype(np.float32))


@frozen(eq=False)
class Placement:
    """A view of the target, as it lies on the source."""

    rows: Axis
    cols: Axis

    @classmethod
    def of(cls, view: View, target: Grid, source: Grid) -> Placement:
        onto = ~source.transform @ target.transform
        rows = Axis(onto.f + onto.e * (view.rows + 0.5), onto.e, source.height)
        cols = Axis(onto.c + onto.a * (view.cols + 0.5), onto.a, source.width)
        return cls(rows, cols)

    def nearest_view(self, rough: bool) -> View:
        """What to read for `nearest`. A `rough` view skips about as many pixels as the target's does."""
        window = Window.around(self.rows.nearest, self.cols.nearest)
        step = max(1, min(window.height // len(self.rows.centres), window.width // len(self.cols.centres)))
        return View(window, step, rough) if rough else View(window)

    def nearest(self, values: np.ndarray, read: View) -> np.ndarray:
        """The source's value under each centre, from the `(rows, columns)` values of a view that holds them all."""
        cols = (self.cols.nearest - read.window.col) // read.step
        rows = (self.rows.nearest - read.window.row) // read.step
        return values.take(cols, 1).take(rows, 0)


@frozen(eq=False)
class Interpolation:
    """`needed` is the window of the source to read."""

    needed: Window
    rows: Taps
    cols: Taps

    @classmethod
    def of(cls, placement: Placement) -> Interpolation:
        rows = placement.rows.taps()
        cols = placement.cols.taps()
        needed = Window.around(rows.pixels, cols.pixels)
        return cls(
            needed, replace(rows, pixels=rows.pixels - needed.row), replace(cols, pixels=cols.pixels - needed.col)
        )

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return self.rows.apply(self.cols.apply(values, axis=1), axis=0)

    def apply(self, values: np.ndarray, valid: np.ndarray) -> np.ndarray:
        """float32 values to which no invalid pixel has added. Where all its sources are invalid, a pixel is NaN."""
        values = values.astype(np.float32, copy=False)
        if valid.all():
            return self._sums(values)
        sums = self._sums(np.where(valid, values, np.float32(0)))
        valid_shares = 1 - self._sums(~valid)  # exactly 1 where no source is invalid
        valid_shares[valid_shares < _HAIR] = np.nan
        return sums / valid_shares
