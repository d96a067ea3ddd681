"""Polygons of a map's regions, from strips of rows.

An outline along pixel edges is fixed by its corners: along each row, and each column, they pair up in
order. So a strip only lists its corners, and a region becomes a polygon as soon as its last row has passed.
Memory follows the outlines of the regions still open, where GDAL's polygonizer would hold the whole layer.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import shapely

from rsclass.kernels.spatial import cycles, regions

_RIGHT, _DOWN, _LEAVES_LEVEL = 1, 2, 4


class Strip(NamedTuple):
    """`corners` has a column for each: region, row, column and flags. `totals` one for each region: its
    value, pixels and area. `above` and `last` are the regions along the row before the strip, and its last."""

    corners: np.ndarray
    totals: np.ndarray
    above: np.ndarray
    last: np.ndarray


def trace(values: np.ndarray, top: int, nodata: int, cell_areas: Any) -> Strip:
    """Find the corners in a strip that starts at row `top`.

    `values` has the row above it first, and a column of nodata at each side. `cell_areas` fits `values[1:]`.
    """
    (region, kinds, sizes), width = regions(values, False), values.shape[1]
    a, b, c, d = values[:-1, :-1], values[:-1, 1:], values[1:, :-1], values[1:, 1:]
    turning = np.zeros(values[1:].shape, bool)
    turning[:, :-1] = ((a != b) | (c != d)) & ((a != c) | (b != d))
    at, flat, found = np.flatnonzero(turning), values.ravel(), []
    places = [at, at + 1, at + width, at + width + 1]
    around = [flat[place] for place in places]
    for quadrant, own in enumerate(around):  # a corner's arms run along the sides of this pixel
        beside, over, opposite = (around[quadrant ^ flip] for flip in (_RIGHT, _DOWN, _RIGHT | _DOWN))
        alone = (own != beside) & (own != over)
        convex, concave = (alone & (own != nodata), alone & (beside == over) & (over == opposite) & (over != nodata))
        for chosen, owner, is_convex in ((convex, quadrant, True), (concave, quadrant ^ _RIGHT, False)):
            rows, cols = np.divmod(at[chosen], width)
            flags = quadrant | _LEAVES_LEVEL * ((quadrant in (0, 3)) == is_convex)
            found.append(
                np.array([region.take(places[owner][chosen]), rows + top, cols, np.full(len(rows), flags)], np.int32)
            )
    totals = np.array([kinds, sizes - np.bincount(region[0], minlength=len(sizes)), sizes], float)
    totals[2] = (
        np.bincount(region[1:].ravel(), cell_areas.ravel(), totals.shape[1])
        if np.ndim(cell_areas)
        else totals[1] * cell_areas
    )
    return Strip(np.concatenate(found, axis=1), totals, region[0].copy(), region[-1].copy())


def _sorted_by(region: np.ndarray, major: np.ndarray, minor: np.ndarray, arm: np.ndarray) -> np.ndarray:
    place = (major.astype(np.int64) * (int(minor.max()) + 1) + minor) * 2 + (arm != 0)
    span = int(place.max()) + 1
    if span * (int(region.max()) + 1) < 2**63:
        return np.argsort(region * np.int64(span) + place)
    return np.lexsort((place, region))


def _following(corners: np.ndarray) -> np.ndarray:
    """Sort corners in place, and find the one that follows each along its ring."""
    corners[:] = corners.take(_sorted_by(corners[0], corners[1], corners[2], corners[3] & _RIGHT), axis=1)
    region, rows, cols, flags = corners
    # Where a region touches itself at a corner, turn around the other two pixels, so that no ring touches itself.
    twice = np.flatnonzero((np.diff(region) == 0) & (np.diff(rows) == 0) & (np.diff(cols) == 0))
    flags[[twice, twice + 1]] ^= _DOWN
    upright = _sorted_by(region, cols, rows, flags & _DOWN).astype(np.int32)
    along = np.arange(len(rows), dtype=np.int32) ^ 1
    partner = np.empty_like(upright)
    partner[upright] = upright[along]
    return np.where(flags & _LEAVES_LEVEL, along, partner)


def _rings(corners: np.ndarray, transform: Any) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """Coordinates, where each ring starts in them, and where each polygon starts in the rings.

    A region's first ring starts at its upper left corner, so it is the shell.
    """
    order, ring = cycles(_following(corners))
    starts = np.flatnonzero(np.diff(ring, prepend=-1))
    shells = np.flatnonzero(np.diff(corners[0, order[starts]], prepend=-1))
    order = np.insert(order, [*starts[1:], len(order)], order[starts])  # close each ring
    points = np.empty((len(order), 2))
    points[:, 0], points[:, 1] = transform @ (corners[2, order], corners[1, order])
    return points, (np.append(starts + np.arange(len(starts)), len(order)), np.append(shells, len(starts)))


class Joiner:
    """Takes strips from the top down, the last one ending in a row of nodata."""

    def __init__(self, nodata: int, transform: Any) -> None:
        self.nodata, self.transform = nodata, transform
        self.corners, self.totals, self.last = (np.empty((4, 0), np.int32), np.empty((3, 0)), np.empty(0, np.int32))

    def add(self, strip: Strip) -> tuple[np.ndarray, np.ndarray]:
        """The polygons of the regions that end in this strip, as WKB, and their totals."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        old, parts = self.totals.shape[1], np.concatenate([self.totals, strip.totals], axis=1)
        links = (np.ones(len(self.last), bool), (self.last, strip.above[: len(self.last)] + old))
        count, whole = connected_components(coo_array(links, shape=(parts.shape[1],) * 2), directed=False)
        totals = np.array([np.empty(count), np.bincount(whole, parts[1]), np.bincount(whole, parts[2])])
        totals[0, whole] = parts[0]
        strip.corners[0] += old
        corners = np.concatenate([self.corners, strip.corners], axis=1)
        corners[0] = whole[corners[0]]
        going_on = np.zeros(count, bool)
        going_on[whole[strip.last + old]] = True
        number, kept = np.cumsum(going_on, dtype=np.int32) - 1, going_on[corners[0]]
        self.corners, self.totals, self.last = (
            corners.compress(kept, axis=1),
            totals[:, going_on],
            number[whole[strip.last + old]],
        )
        self.corners[0] = number[self.corners[0]]
        if kept.all():
            return np.empty(0, object), totals[:, :0]
        corners = corners.compress(~kept, axis=1)
        rings = _rings(corners, self.transform)
        del corners, kept
        polygons = shapely.from_ragged_array(shapely.GeometryType.POLYGON, *rings)
        del rings
        return shapely.to_wkb(polygons), totals[:, ~going_on & (totals[0] != self.nodata)]
