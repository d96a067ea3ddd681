"""Where on a grid the errors lie."""

from __future__ import annotations

import math

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid

_SQUARES_ACROSS = 120


@frozen(eq=False)
class ErrorPlaces:
    """The `right` and the `wrong` pixels in each square of `side` pixels, as `(rows, columns)` counts.

    Every wrong pixel is counted. Of many right ones, enough are counted to show where pixels were tested.
    """

    right: np.ndarray
    wrong: np.ndarray
    side: int

    @classmethod
    def empty(cls, grid: Grid) -> ErrorPlaces:
        side = grid.step_for(_SQUARES_ACROSS)
        shape = (math.ceil(grid.height / side), math.ceil(grid.width / side))
        return cls(np.zeros(shape, int), np.zeros(shape, int), side)

    def count(self, rows: np.ndarray, cols: np.ndarray, is_right: np.ndarray) -> None:
        """Count some more pixels."""
        _, width = self.right.shape
        squares = rows // self.side * width + cols // self.side
        wrong = self._counts_of(squares[~is_right])
        self.right[:] += self._counts_of(squares) - wrong
        self.wrong[:] += wrong

    def _counts_of(self, squares: np.ndarray) -> np.ndarray:
        return np.bincount(squares, minlength=self.right.size).reshape(self.right.shape)

    def add(self, other: ErrorPlaces) -> None:
        self.right[:] += other.right
        self.wrong[:] += other.wrong
