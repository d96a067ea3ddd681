"""Nearest-neighbour reading of one grid onto another.

GDAL's warper approximates within each request, so a pixel could change with the tiling. Here positions
are interpolated on a lattice that is fixed to the target grid.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from rsclass.base.grid import Grid, Window

Reader = Callable[[Window], np.ndarray]
_STEP = 16
_MOST_PIXELS = 2**24


def padded(read: Reader, grid: Grid, window: Window, fill: Any, dtype: Any) -> np.ndarray:
    """Read a window that may reach past the grid."""
    part = window.overlap(grid.window)
    if part == window:
        return read(window)
    out = np.full(window.shape, fill, dtype)
    if part.width and part.height:
        out[part.slices_in(window)] = read(part)
    return out


def _positions(source: Grid, target: Grid, window: Window) -> list[np.ndarray]:
    axes = [np.arange(start, start + size) for start, size in ((window.col, window.width), (window.row, window.height))]
    knots = [np.arange(axis[0] // _STEP, axis[-1] // _STEP + 2) * _STEP for axis in axes]
    (i, u), (j, v) = (np.divmod(axis - knot[0], _STEP) for axis, knot in zip(axes, knots))
    result = []
    for lattice in source.to_pixels(*target.to_map(*np.meshgrid(knots[0] + 0.5, knots[1] + 0.5)), target.crs):
        lattice = np.nan_to_num(lattice, nan=-1e15, posinf=-1e15, neginf=-1e15)
        across = lattice[:, i] + np.diff(lattice, axis=1)[:, i] * (u / _STEP)
        result.append(np.floor(across[j] + np.diff(across, axis=0)[j] * (v / _STEP)[:, None] + 1e-6).astype(np.int64))
    return result


def resample(read: Reader, source: Grid, target: Grid, window: Window, fill: Any, dtype: Any) -> np.ndarray:
    """The values of `source` at the pixel centres of a window on `target`, and `fill` where it has none."""
    if place := target.place(source):
        return padded(read, source, window.moved(-place.col, -place.row), fill, dtype)
    out = np.full(window.shape, fill, dtype)
    parts = list(window.split(256, 1024))
    while parts:
        part = parts.pop()
        cols, rows = _positions(source, target, part)
        inside = (cols >= 0) & (cols < source.width) & (rows >= 0) & (rows < source.height)
        if inside.any():
            needed = Window.around(rows := rows[inside], cols := cols[inside])
            if needed.width * needed.height > _MOST_PIXELS:
                parts += part.split(-(-part.height // 2), -(-part.width // 2))
            else:
                out[part.slices_in(window)][inside] = read(needed)[rows - needed.row, cols - needed.col]
    return out
