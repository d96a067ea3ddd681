"""The grid of a composite."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import InputError, require
from rsclass.base.grid import Grid
from rsclass.base.window import Window
from rsclass.scenes.composite.inputs import Input

_EDGE_KNOTS = 33
_SLACK = 0.01
"""A scene must reach this share of a pixel into a row or column to add it."""


def _covered_window(grid: Grid, other: Grid) -> Window | None:
    """The window that `other` needs, which may overhang `grid`. None if it has no place in that CRS."""
    if place := grid.place(other):
        return place
    shares = np.linspace(0, 1, _EDGE_KNOTS)
    cols, rows = grid.to_pixels(*other.to_map(*np.meshgrid(shares * other.width, shares * other.height)), other.crs)
    if not np.isfinite([cols, rows]).all():
        return None
    col = math.floor(cols.min() + _SLACK)
    row = math.floor(rows.min() + _SLACK)
    return Window(col, row, max(1, math.ceil(cols.max() - _SLACK) - col), max(1, math.ceil(rows.max() - _SLACK) - row))


def require_placeable(grid: Grid, name: str, inputs: Sequence[Input]) -> None:
    """Refuse scenes whose place on the grid of `name` cannot be known."""
    for one in inputs:
        own = one.scene.grid
        is_known = grid.georeferenced and own.georeferenced and bool(grid.crs) == bool(own.crs)
        require(
            is_known or grid.coincides_with(own),
            f"{one.name} and {name} lie on different grids, and one lacks a CRS or a place on the ground. "
            "Georeference both, or cut them alike.",
        )


def union_grid(grid: Grid, inputs: Sequence[Input]) -> Grid:
    """`grid`, cut or grown to hold every scene."""
    remedy = "Leave it out, or choose the grid with `like=`."
    corners = []
    for one in inputs:
        window = _covered_window(grid, one.scene.grid)
        if window is None:
            raise InputError(f"{one.name} has no place in the CRS of {inputs[0].name}. {remedy}")
        corners += [(window.row, window.col), (window.bottom - 1, window.right - 1)]
        union = Window.around(*np.transpose(corners))
        require(
            union.size <= limits.COMPOSITE_PIXELS,
            f"With {one.name}, the composite would have {union.width:,} × {union.height:,} pixels, more than the limit "
            f"of {limits.COMPOSITE_PIXELS:,}. {remedy}",
        )
        corners = [(union.row, union.col), (union.bottom - 1, union.right - 1)]
    return grid if union == grid.window else replace(grid.cut(union), cut_from=None)
