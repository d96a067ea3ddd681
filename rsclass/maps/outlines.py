"""The outlines of regions, from their corners.

An outline along pixel edges is fixed by its corners: along each row, and each column, they pair up in order.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from affine import Affine

from rsclass.base.frozen import frozen
from rsclass.kernels.spatial import cycles

# A corner's flags. The first two give its quadrant: the one of four pixels along whose sides its arms run.
_RIGHT = 1
_DOWN = 2
_LEAVES_LEVEL = 4
"""The outline leaves the corner along its row, not its column."""

_QUADRANTS = (0, _RIGHT, _DOWN, _RIGHT | _DOWN)


@dataclass
class Corners:
    """Points of the pixel lattice where a region's outline turns. Each array has an entry for each corner."""

    regions: np.ndarray
    rows: np.ndarray
    cols: np.ndarray
    flags: np.ndarray

    @classmethod
    def none(cls) -> Corners:
        nothing = np.empty(0, np.int32)
        return cls(regions=nothing, rows=nothing, cols=nothing, flags=nothing.astype(np.uint8))

    @classmethod
    def joined(cls, parts: Sequence[Corners]) -> Corners:
        return cls(
            regions=np.concatenate([part.regions for part in parts]),
            rows=np.concatenate([part.rows for part in parts]),
            cols=np.concatenate([part.cols for part in parts]),
            flags=np.concatenate([part.flags for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.regions)

    def at(self, chosen: np.ndarray) -> Corners:
        """The corners with these indices."""
        return Corners(
            regions=self.regions.take(chosen),
            rows=self.rows.take(chosen),
            cols=self.cols.take(chosen),
            flags=self.flags.take(chosen),
        )

    def sort(self) -> None:
        """Order them by region, row and column. One array is replaced at a time, to spare memory."""
        order = _order(self.regions, self.rows, self.cols, self.flags & _RIGHT)
        self.regions = self.regions.take(order)
        self.rows = self.rows.take(order)
        self.cols = self.cols.take(order)
        self.flags = self.flags.take(order)


@frozen
class Rings:
    """Closed rings of `(points, 2)` coordinates. Each array of offsets has every start, and then the last end."""

    points: np.ndarray
    ring_offsets: np.ndarray
    polygon_offsets: np.ndarray


def _turning_places(values: np.ndarray) -> np.ndarray:
    """The flat positions of the upper left pixels of the 2 × 2 blocks in which an outline may turn."""
    upper_left = values[:-1, :-1]
    upper_right = values[:-1, 1:]
    lower_left = values[1:, :-1]
    lower_right = values[1:, 1:]
    has_upright_edge = (upper_left != upper_right) | (lower_left != lower_right)
    has_level_edge = (upper_left != lower_left) | (upper_right != lower_right)
    turning = np.zeros(values[1:].shape, bool)
    turning[:, :-1] = has_upright_edge & has_level_edge
    return np.flatnonzero(turning)


def find_corners(values: np.ndarray, numbers: np.ndarray, nodata: int, top: int) -> Corners:
    """The corners between the pixels of `values`, whose regions are `numbers`. Nodata has no outline.

    The lattice point between the first two rows and columns is in row `top` and column 0.
    """
    width = values.shape[1]
    places = _turning_places(values)
    steps = {0: 0, _RIGHT: 1, _DOWN: width, _RIGHT | _DOWN: width + 1}
    around = {quadrant: values.take(places + step) for quadrant, step in steps.items()}

    def corners(chosen: np.ndarray, owner: int, flags: int) -> Corners:
        chosen_places = places[chosen]
        rows, cols = np.divmod(chosen_places, width)
        return Corners(
            regions=numbers.take(chosen_places + steps[owner]),
            rows=(rows + top).astype(np.int32),
            cols=cols.astype(np.int32),
            flags=np.full(len(rows), flags, np.uint8),
        )

    parts = []
    for quadrant in _QUADRANTS:
        own = around[quadrant]
        beside = around[quadrant ^ _RIGHT]
        over = around[quadrant ^ _DOWN]
        opposite = around[quadrant ^ _RIGHT ^ _DOWN]
        alone = (own != beside) & (own != over)
        convex = alone & (own != nodata)
        concave = alone & (beside == over) & (over == opposite) & (over != nodata)
        convex_flags = quadrant if quadrant in (_RIGHT, _DOWN) else quadrant | _LEAVES_LEVEL
        parts.append(corners(convex, owner=quadrant, flags=convex_flags))
        parts.append(corners(concave, owner=quadrant ^ _RIGHT, flags=convex_flags ^ _LEAVES_LEVEL))
    return Corners.joined(parts)


def _order(regions: np.ndarray, major: np.ndarray, minor: np.ndarray, arm: np.ndarray) -> np.ndarray:
    """The order by these four keys, of which the last is 0 or not. One key that holds them all sorts much faster."""
    key = major.astype(np.int64) * (int(minor.max()) + 1) + minor
    key = key * 2 + (arm != 0)
    span = int(key.max()) + 1
    if span * (int(regions.max()) + 1) >= 2**63:
        return np.lexsort((key, regions))
    key += regions * np.int64(span)
    return np.argsort(key)


def _following(corners: Corners) -> np.ndarray:
    """The corner that follows each of some sorted corners along its ring."""
    # Where a region touches itself at a corner, turn around the other two pixels, so that no ring touches itself.
    same_point = (np.diff(corners.rows) == 0) & (np.diff(corners.cols) == 0)
    twice = np.flatnonzero(same_point & (np.diff(corners.regions) == 0))
    downwards = corners.flags & _DOWN
    downwards[twice] ^= _DOWN
    downwards[twice + 1] ^= _DOWN

    by_column = _order(corners.regions, corners.cols, corners.rows, downwards).astype(np.int32)
    row_partners = np.arange(len(corners), dtype=np.int32) ^ 1
    column_partners = np.empty_like(by_column)
    column_partners[by_column] = by_column[row_partners]
    return np.where(corners.flags & _LEAVES_LEVEL, row_partners, column_partners)


def _starts(numbers: np.ndarray) -> np.ndarray:
    """Where each run of equal numbers, none of them negative, starts."""
    return np.flatnonzero(np.diff(numbers, prepend=-1))


def rings_through(corners: Corners, transform: Affine) -> Rings:
    """The rings of whole regions, in the order of the regions' numbers. This sorts the corners.

    A region's first ring starts at its upper left corner, so it is the shell.
    """
    corners.sort()
    rings = cycles(_following(corners))
    starts = _starts(rings.numbers)
    ends = np.append(starts[1:], len(corners))
    first_corners = rings.order[starts]
    closed = np.insert(rings.order, ends, first_corners)
    del rings
    x, y = transform @ (corners.cols[closed], corners.rows[closed])
    return Rings(
        points=np.column_stack([x, y]),
        ring_offsets=np.append(starts + np.arange(len(starts)), len(closed)),
        polygon_offsets=np.append(_starts(corners.regions[first_corners]), len(starts)),
    )
