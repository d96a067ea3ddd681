"""Nearest-neighbour reading of one grid onto another.

GDAL's warper approximates within each request, so a pixel could change with the tiling. Here positions
are interpolated on a lattice that is fixed to the target grid.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid, PixelCoordinates
from rsclass.base.window import Slices, View, Window, ceil_divide

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

Reader = Callable[[Window], np.ndarray]

_KNOT_SPACING = 16
_NOWHERE = -1e15
_MOST_PIXELS = 2**24


def padded(read: Reader, grid: Grid, window: Window, fill: object, dtype: DTypeLike) -> np.ndarray:
    """Read a window that may reach past the grid."""
    part = window.overlap(grid.window)
    if part == window:
        return read(window)
    out = np.full(window.shape, fill, dtype)
    if not part.is_empty:
        out[part.slices_in(window)] = read(part)
    return out


@frozen(eq=False)
class _Axis:
    """Rows or columns between knots: the knots, the one before each, and how far each is towards the next."""

    knots: np.ndarray
    before: np.ndarray
    share: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray) -> _Axis:
        knots = np.arange(pixels[0] // _KNOT_SPACING, pixels[-1] // _KNOT_SPACING + 2) * _KNOT_SPACING
        before, beyond = np.divmod(pixels - knots[0], _KNOT_SPACING)
        return cls(knots, before, beyond / _KNOT_SPACING)


def _interpolated(lattice: np.ndarray, rows: _Axis, cols: _Axis) -> np.ndarray:
    lattice = np.nan_to_num(lattice, nan=_NOWHERE, posinf=_NOWHERE, neginf=_NOWHERE)
    across = lattice[:, cols.before] + np.diff(lattice, axis=1)[:, cols.before] * cols.share
    exact = np.diff(across, axis=0).take(rows.before, axis=0)
    exact *= rows.share[:, None]
    exact += across.take(rows.before, axis=0)
    return exact


def source_positions(source: Grid, target: Grid, view: View) -> PixelCoordinates:
    """Where on `source` the centre of each pixel of a view on `target` lies."""
    rows = _Axis.of(view.rows)
    cols = _Axis.of(view.cols)
    ground = target.to_map(*np.meshgrid(cols.knots + 0.5, rows.knots + 0.5))
    knots = source.to_pixels(*ground, target.crs)
    return PixelCoordinates(_interpolated(knots.cols, rows, cols), _interpolated(knots.rows, rows, cols))


def _nearest_pixels(source: Grid, target: Grid, view: View) -> PixelCoordinates:
    """The pixel of `source` under the centre of each pixel of a view on `target`."""
    exact = source_positions(source, target, view)
    return PixelCoordinates(*(np.floor(axis + 1e-6).astype(np.int64) for axis in exact))


@frozen(eq=False)
class Lookup:
    """For a `part` of a view on the target: the source's window to read, and which of its pixels go where."""

    part: Slices
    needed: Window
    covered: np.ndarray
    positions: np.ndarray

    def copy(self, source_values: np.ndarray, target_values: np.ndarray) -> None:
        """The last two axes of both arrays are rows and columns."""
        *planes, _, _ = source_values.shape
        taken = source_values.reshape(*planes, -1).take(self.positions, axis=-1)
        np.copyto(target_values[self.part], taken, "unsafe", where=True if self.covered.all() else self.covered)


def lookups(source: Grid, target: Grid, view: View) -> Iterator[Lookup]:
    """Cover a view on `target` in parts, none of which needs too much of `source` at once."""
    waiting = list(view.window.split(256, 1024))
    while waiting:
        window = waiting.pop()
        part = view.within(window)
        if part.window.is_empty:
            continue
        cols, rows = _nearest_pixels(source, target, part)
        covered = source.window.holds(rows, cols)
        if not covered.any():
            continue
        if not covered.all():  # the others take the place of a covered one, which leaves the needed window as it is
            any_covered = covered.argmax()
            rows[~covered] = rows.flat[any_covered]
            cols[~covered] = cols.flat[any_covered]
        needed = Window.around(rows, cols)
        if needed.size > _MOST_PIXELS:
            waiting += window.split(ceil_divide(window.height, 2), ceil_divide(window.width, 2))
        else:
            yield Lookup(part.slices_in(view), needed, covered, needed.positions_of(rows, cols))


def resample(read: Reader, source: Grid, target: Grid, window: Window, fill: object, dtype: DTypeLike) -> np.ndarray:
    """The values of `source` at the pixel centres of a window on `target`, and `fill` where it has none."""
    if place := target.place(source):
        return padded(read, source, window.moved(-place.col, -place.row), fill, dtype)
    out = np.full(window.shape, fill, dtype)
    for lookup in lookups(source, target, View(window)):
        lookup.copy(read(lookup.needed), out)
    return out
