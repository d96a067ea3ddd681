"""Sets of pixels as horizontal runs, whose size follows a shape's outline and not its area."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsclass.base.grid import Window


@dataclass(frozen=True, eq=False)
class Runs:
    """`table` has a column for each run, by rising row: its row, first column, end column and owner."""

    table: np.ndarray

    @classmethod
    def join(cls, tables: Sequence[np.ndarray]) -> Runs:
        table = np.concatenate([np.empty((4, 0), np.int32), *tables], axis=1).astype(np.int32)
        return cls(table[:, np.argsort(table[0], kind="stable")])

    @staticmethod
    def table_of_mask(mask: np.ndarray, window: Window, owner: int) -> np.ndarray:
        padded = np.zeros((mask.shape[0], mask.shape[1] + 2), bool)
        padded[:, 1:-1] = mask
        rows, cols = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), mask.shape[1] + 1)
        cols += window.col
        return np.array([rows[::2] + window.row, cols[::2], cols[1::2], np.full(len(rows) // 2, owner)])

    @classmethod
    def of_pixels(cls, rows: np.ndarray, cols: np.ndarray, owners: np.ndarray | int = 0) -> Runs:
        """Runs from pixels that are in raster order."""
        owners = np.broadcast_to(owners, rows.shape)
        breaks = (np.diff(rows) != 0) | (np.diff(cols) != 1) | (np.diff(owners) != 0)
        first = np.flatnonzero(np.concatenate([[True], breaks]))[: len(rows)]
        return cls.join(
            [np.array([rows[first], cols[first], cols[first] + np.diff([*first, len(rows)]), owners[first]])]
        )

    def __len__(self) -> int:
        return self.table.shape[1]

    @property
    def lengths(self) -> np.ndarray:
        return self.table[2] - self.table[1]

    @property
    def bounds(self) -> Window:
        return Window.around(self.table[0], np.concatenate([self.table[1], self.table[2] - 1]))

    def moved(self, cols: int, rows: int) -> Runs:
        return Runs(self.table + np.array([[rows], [cols], [cols], [0]], np.int32))

    def within(self, window: Window) -> Runs:
        first, last = np.searchsorted(self.table[0], [window.row, window.row + window.height])
        table = self.table[:, first:last].copy()
        np.clip(table[1:3], window.col, window.col + window.width, out=table[1:3])
        return Runs(table[:, table[1] < table[2]])

    def pixels(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's flat position in `window`, and its owner."""
        part = self.within(window)
        rows, starts, _, owners = part.table.astype(np.int64)
        lengths = part.lengths
        origins = (rows - window.row) * window.width + starts - window.col - (np.cumsum(lengths) - lengths)
        return np.repeat(origins, lengths) + np.arange(lengths.sum()), np.repeat(owners, lengths)

    def mask(self, window: Window) -> np.ndarray:
        mask = np.zeros(window.shape, bool)
        for row, start, stop, _ in self.within(window).moved(-window.col, -window.row).table.T.tolist():
            mask[row, start:stop] = True
        return mask

    def patches(self) -> np.ndarray:
        """Number the groups of runs that have one owner and touch, even at a corner. Runs must not overlap."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        order = np.lexsort(self.table[1::-1])
        rows, starts, stops, owners = self.table[:, order].astype(np.int64)
        stride = int(stops.max()) + 2
        first = np.searchsorted(rows * stride + stops, (rows + 1) * stride + starts)
        counts = np.searchsorted(rows * stride + starts, (rows + 1) * stride + stops, "right") - first
        upper = np.repeat(np.arange(len(self)), counts)
        lower = np.repeat(first - (np.cumsum(counts) - counts), counts) + np.arange(len(upper))
        same = owners[upper] == owners[lower]
        links = coo_array((np.ones(same.sum(), bool), (upper[same], lower[same])), shape=(len(self),) * 2)
        return connected_components(links, directed=False)[1][np.argsort(order)]
