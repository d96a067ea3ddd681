"""Sets of pixels as horizontal runs, whose size follows a shape's outline and not its area."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.window import Window


class OwnedPixels(NamedTuple):
    """Pixels by flat position in a window, and the owner of each."""

    positions: np.ndarray
    owners: np.ndarray


def ranges(firsts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each `range(first, first + length)`, one after another."""
    offsets = np.cumsum(lengths) - lengths
    return np.repeat(firsts - offsets, lengths) + np.arange(lengths.sum())


def by_first_pixel(owners: np.ndarray) -> np.ndarray:
    """Number some pixels' owners from 0, in the order in which they first come."""
    distinct, first_pixels = np.unique(owners, return_index=True)
    ranks = np.argsort(np.argsort(first_pixels)).astype(np.int32)
    return ranks[np.searchsorted(distinct, owners)]


def groups_of(count: int, links: np.ndarray) -> np.ndarray:
    """The group, from 0, of each of `count` things, which `(2, links)` positions join."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), shape=(count, count))
    _, groups = connected_components(graph, directed=False)
    return groups


@frozen(eq=False)
class Runs:
    """Run i covers the columns from `starts[i]` up to `stops[i]` of row `rows[i]`. The runs go by rising row.

    `owners` says what each run belongs to, such as the number of an ROI.
    """

    rows: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    owners: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, starts: np.ndarray, stops: np.ndarray, owners: np.ndarray | int = 0) -> Runs:
        """Runs that come in any order."""
        owners = np.broadcast_to(owners, rows.shape)
        unsorted = cls(*(array.astype(np.int32, copy=False) for array in (rows, starts, stops, owners)))
        return unsorted._take(np.argsort(rows, kind="stable"))

    @classmethod
    def join(cls, parts: Sequence[Runs], owners: np.ndarray | None = None) -> Runs:
        """`owners` gives each run a new owner, through one part after another."""
        nothing = np.empty(0, np.int32)
        return cls.of(
            rows=np.concatenate([nothing, *(part.rows for part in parts)]),
            starts=np.concatenate([nothing, *(part.starts for part in parts)]),
            stops=np.concatenate([nothing, *(part.stops for part in parts)]),
            owners=np.concatenate([nothing, *(part.owners for part in parts)]) if owners is None else owners,
        )

    @classmethod
    def of_mask(cls, mask: np.ndarray, window: Window, owner: int = 0) -> Runs:
        """The true pixels of a mask that covers `window`."""
        framed = np.zeros((window.height, window.width + 2), bool)
        framed[:, 1:-1] = mask
        edges = np.flatnonzero(framed[:, 1:] != framed[:, :-1])
        rows, cols = np.divmod(edges, window.width + 1)
        cols += window.col
        return cls.of(rows[::2] + window.row, starts=cols[::2], stops=cols[1::2], owners=owner)

    @classmethod
    def of_pixels(cls, rows: np.ndarray, cols: np.ndarray, owners: np.ndarray | int = 0) -> Runs:
        """Runs from pixels that are in raster order."""
        owners = np.broadcast_to(owners, rows.shape)
        begins = np.ones(len(rows), bool)
        begins[1:] = (rows[1:] != rows[:-1]) | (np.diff(cols) != 1) | (owners[1:] != owners[:-1])
        firsts = np.flatnonzero(begins)
        lengths = np.diff(firsts, append=len(rows))
        return cls.of(rows[firsts], cols[firsts], cols[firsts] + lengths, owners[firsts])

    def __len__(self) -> int:
        return len(self.rows)

    def _take(self, chosen: np.ndarray | slice) -> Runs:
        return Runs(self.rows[chosen], self.starts[chosen], self.stops[chosen], self.owners[chosen])

    def with_owners(self, new_owners: np.ndarray) -> Runs:
        """`new_owners` has one for each present owner, or -1 to drop its runs."""
        owners = new_owners[self.owners].astype(np.int32)
        return Runs(self.rows, self.starts, self.stops, owners)._take(owners >= 0)

    @property
    def lengths(self) -> np.ndarray:
        return self.stops - self.starts

    @property
    def bounds(self) -> Window:
        return Window.around(self.rows, np.concatenate([self.starts, self.stops - 1]))

    def within(self, window: Window) -> Runs:
        first, last = np.searchsorted(self.rows, [window.row, window.bottom])
        near = self._take(slice(first, last))
        starts = near.starts.clip(window.col, window.right)
        stops = near.stops.clip(window.col, window.right)
        return Runs(near.rows, starts, stops, near.owners)._take(starts < stops)

    def pixels(self, window: Window) -> OwnedPixels:
        part = self.within(window)
        firsts = window.positions_of(part.rows, part.starts)
        return OwnedPixels(ranges(firsts, part.lengths), np.repeat(part.owners.astype(np.int64), part.lengths))

    def mask(self, window: Window) -> np.ndarray:
        part = self.within(window)
        rows = (part.rows - window.row).tolist()
        starts = (part.starts - window.col).tolist()
        stops = (part.stops - window.col).tolist()
        mask = np.zeros(window.shape, bool)
        for row, start, stop in zip(rows, starts, stops):
            mask[row, start:stop] = True
        return mask

    def merged(self) -> Runs:
        """The same pixels in raster order, in the longest runs possible. Runs must have one owner, and not overlap."""
        runs = self._take(np.lexsort([self.starts, self.rows]))
        begins = np.ones(len(runs), bool)
        begins[1:] = ~runs._meets_the_next()
        return Runs(runs.rows[begins], runs.starts[begins], runs.stops[np.roll(begins, -1)], runs.owners[begins])

    def _meets_the_next(self) -> np.ndarray:
        return (self.rows[:-1] == self.rows[1:]) & (self.stops[:-1] == self.starts[1:])

    def touching(self) -> np.ndarray:
        """The `(2, pairs)` positions of runs that touch, even at a corner. Runs must not overlap."""
        order = np.lexsort([self.starts, self.rows])
        runs = self._take(order)
        stride = int(runs.stops.max()) + 2
        row_origins = runs.rows.astype(np.int64) * stride
        starts = row_origins + runs.starts
        stops = row_origins + runs.stops
        first_below = np.searchsorted(stops, starts + stride)
        count_below = np.searchsorted(starts, stops + stride, "right") - first_below
        upper = np.repeat(np.arange(len(self)), count_below)
        lower = ranges(first_below, count_below)
        left = np.flatnonzero(runs._meets_the_next())
        return order[np.hstack([[upper, lower], [left, left + 1]])]

    def patches(self) -> np.ndarray:
        """Number the groups of runs that have one owner and touch."""
        links = self.touching()
        return groups_of(len(self), links[:, self.owners[links[0]] == self.owners[links[1]]])
