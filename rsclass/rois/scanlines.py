"""The pixels of thousands of polygons at once, a window at a time. The polygons are in pixel coordinates.

A pixel belongs to a polygon that holds its centre. A centre on the border between two belongs to just one of them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import shapely

from rsclass.base.frozen import frozen
from rsclass.base.runs import Runs, ranges
from rsclass.base.window import Window, ceil_divide

_BAND_CROSSINGS = 2**18


class _Crossings(NamedTuple):
    """Where edges cross the middles of rows: the first column beyond each, and 1 on the way in or -1 on the way out."""

    rows: np.ndarray
    cols: np.ndarray
    turns: np.ndarray
    owners: np.ndarray


def _polygons(shapes: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Single polygons and their owners, out of shapes that may be collections."""
    while (shapely.get_type_id(shapes) > shapely.GeometryType.POLYGON).any():
        shapes, of_shape = shapely.get_parts(shapes, return_index=True)
        owners = owners[of_shape]
    is_polygon = shapely.get_type_id(shapes) == shapely.GeometryType.POLYGON
    return shapes[is_polygon], owners[is_polygon]


def _united(crossings: _Crossings, window: Window) -> Runs:
    """The runs in which an owner's crossings, from the left, have led in more often than out."""
    lines = crossings.owners.astype(np.int64) * window.height + (crossings.rows - window.row)
    order = np.argsort(lines * (window.width + 1) + (crossings.cols - window.col), kind="stable")
    is_inside = np.cumsum(crossings.turns[order]) > 0
    changes = order[np.flatnonzero(np.diff(is_inside, prepend=False))]
    entries = changes[::2]
    exits = changes[1::2]
    runs = Runs.of(crossings.rows[entries], crossings.cols[entries], crossings.cols[exits], crossings.owners[entries])
    return runs.within(window)


@frozen(eq=False, kw_only=True)
class Outlines:
    """The edges that cross the middle of some row, each from its `tops` end to its `bottoms` one, as `(edges, 2)`.

    `boxes` has each polygon's bounds, and `owners` what it belongs to. `polygons` says which one an edge is of.
    """

    tops: np.ndarray
    bottoms: np.ndarray
    first_rows: np.ndarray
    stop_rows: np.ndarray
    turns: np.ndarray
    polygons: np.ndarray
    boxes: np.ndarray
    owners: np.ndarray

    @classmethod
    def of(cls, shapes: np.ndarray, owners: np.ndarray) -> Outlines:
        """From valid shapes, or None."""
        polygons, owners = _polygons(shapes, owners)
        rings, polygon_of_ring = shapely.get_rings(shapely.orient_polygons(polygons), return_index=True)
        xy, ring_of_vertex = shapely.get_coordinates(rings, return_index=True)
        rows_below = np.ceil(xy[:, 1] - 0.5).astype(np.int32)
        starts = np.flatnonzero((np.diff(ring_of_vertex) == 0) & (np.diff(rows_below) != 0))
        rises = rows_below[starts] > rows_below[starts + 1]
        tops = starts + rises
        bottoms = starts + ~rises
        return cls(
            tops=xy[tops],
            bottoms=xy[bottoms],
            first_rows=rows_below[tops],
            stop_rows=rows_below[bottoms],
            turns=np.where(rises, 1, -1).astype(np.int8),
            polygons=polygon_of_ring[ring_of_vertex[starts]],
            boxes=shapely.bounds(polygons),
            owners=owners,
        )

    def _edges_near(self, window: Window) -> np.ndarray:
        left, _, right, _ = self.boxes.T
        is_near = (left < window.right) & (right > window.col)
        edges = np.flatnonzero((self.first_rows < window.bottom) & (self.stop_rows > window.row))
        return edges[is_near[self.polygons[edges]]]

    def _rows_crossed(self, edges: np.ndarray, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The first of a window's rows that each of these edges crosses, and how many it does."""
        first_rows = np.maximum(self.first_rows[edges], window.row)
        return first_rows, np.minimum(self.stop_rows[edges], window.bottom) - first_rows

    def bands(self, window: Window) -> list[Window]:
        """The window in parts of whole rows, whose runs take little memory. There are none if no edge is near."""
        _, row_counts = self._rows_crossed(self._edges_near(window), window)
        parts = ceil_divide(int(row_counts.sum()), _BAND_CROSSINGS)
        return list(window.split(ceil_divide(window.height, parts), window.width)) if parts else []

    def _crossings(self, window: Window) -> _Crossings:
        near = self._edges_near(window)
        first_rows, row_counts = self._rows_crossed(near, window)
        rows = ranges(first_rows, row_counts)
        top_x, top_y = np.repeat(self.tops[near], row_counts, axis=0).T
        width, height = np.repeat(self.bottoms[near] - self.tops[near], row_counts, axis=0).T
        x = top_x + (rows + 0.5 - top_y) * width / height
        return _Crossings(
            rows=rows,
            cols=np.floor(x + 0.5).clip(window.col, window.right).astype(np.int64),
            turns=np.repeat(self.turns[near], row_counts),
            owners=np.repeat(self.owners[self.polygons[near]], row_counts),
        )

    def runs(self, window: Window) -> Runs:
        """Each owner's pixels, once each, even where its polygons overlap."""
        return _united(self._crossings(window), window)
