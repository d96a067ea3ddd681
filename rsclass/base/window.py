"""Rectangles of pixels, at full or reduced resolution."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from types import EllipsisType
from typing import NamedTuple

import numpy as np

from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen

Slices = tuple[EllipsisType, slice, slice]
"""Picks rows and columns from the last two axes of an array."""


def ceil_divide(number: int, divisor: int) -> int:
    return -(-number // divisor)


def round_up(number: int, multiple: int) -> int:
    return ceil_divide(number, multiple) * multiple


def _whole(number: str | float) -> int:
    if not float(number).is_integer():
        raise ValueError(number)
    return int(float(number))


class Shape(NamedTuple):
    height: int
    width: int


class Window(NamedTuple):
    """A rectangle of pixels, counted from 0 at the upper left. A flat position in it is `row * width + col`."""

    col: int
    row: int
    width: int
    height: int

    @classmethod
    def parse(cls, value: str | Iterable[float]) -> Window:
        """From a user's four whole numbers, of any type or as text."""
        try:
            words = re.split(r"[,;\s]+", value.strip()) if isinstance(value, str) else value
            return cls(*map(_whole, words))
        except (TypeError, ValueError):
            raise InputError(f"`window=` takes four whole numbers, COL,ROW,WIDTH,HEIGHT, not '{value}'.") from None

    @classmethod
    def around(cls, rows: np.ndarray, cols: np.ndarray) -> Window:
        """The smallest window that holds these pixels."""
        col = int(cols.min())
        row = int(rows.min())
        return cls(col, row, width=int(cols.max()) - col + 1, height=int(rows.max()) - row + 1)

    @property
    def shape(self) -> Shape:
        return Shape(self.height, self.width)

    @property
    def size(self) -> int:
        return self.height * self.width

    @property
    def right(self) -> int:
        return self.col + self.width

    @property
    def bottom(self) -> int:
        return self.row + self.height

    @property
    def is_empty(self) -> bool:
        return not self.size

    def grown(self, margin: int) -> Window:
        return Window(self.col - margin, self.row - margin, self.width + 2 * margin, self.height + 2 * margin)

    def moved(self, cols: int, rows: int) -> Window:
        return Window(self.col + cols, self.row + rows, self.width, self.height)

    def overlap(self, other: Window) -> Window:
        """The part shared with `other`, which may be empty."""
        col = max(self.col, other.col)
        row = max(self.row, other.row)
        width = max(0, min(self.right, other.right) - col)
        height = max(0, min(self.bottom, other.bottom) - row)
        return Window(col, row, width, height)

    def contains(self, other: Window) -> bool:
        return other.overlap(self) == other

    def holds(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """Which of these pixels lie in the window."""
        in_rows = (rows >= self.row) & (rows < self.bottom)
        in_cols = (cols >= self.col) & (cols < self.right)
        return in_rows & in_cols

    def positions_of(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """The flat positions in this window of pixels of its grid."""
        return (rows.astype(np.int64) - self.row) * self.width + cols - self.col

    def rows_and_cols(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pixels of the grid at flat positions in this window."""
        rows = positions // self.width  # several times as quick as divmod
        return rows + self.row, positions - rows * self.width + self.col

    def slices_in(self, outer: Window) -> Slices:
        """Where this window lies in an array that covers `outer`."""
        own = self.moved(-outer.col, -outer.row)
        return ..., slice(own.row, own.bottom), slice(own.col, own.right)

    def split(self, height: int, width: int) -> Iterator[Window]:
        """Parts of this size, and smaller ones at the right and the bottom, in raster order."""
        for row in range(self.row, self.bottom, height):
            for col in range(self.col, self.right, width):
                yield Window(col, row, width, height).overlap(self)

    def cut_by(self, blocks: Shape) -> list[Window]:
        """Its parts in each of the blocks that cover its grid."""
        left = self.col % blocks.width
        top = self.row % blocks.height
        aligned = Window(self.col - left, self.row - top, self.width + left, self.height + top)
        return [block.overlap(self) for block in aligned.split(*blocks)]


@frozen
class View:
    """Every `step`-th row and column of a window, starting with its first.

    A `rough` view may take a file's overviews instead, whose values are often averages.
    """

    window: Window
    step: int = 1
    rough: bool = False

    def __post_init__(self) -> None:
        require(isinstance(self.step, int | np.integer) and self.step >= 1, "The step is a whole number from 1 up.")
        require(min(self.window.shape) >= 0, "A window's width and height cannot be negative.")

    @property
    def shape(self) -> Shape:
        return Shape(ceil_divide(self.window.height, self.step), ceil_divide(self.window.width, self.step))

    @property
    def rows(self) -> np.ndarray:
        return np.arange(self.window.row, self.window.bottom, self.step)

    @property
    def cols(self) -> np.ndarray:
        return np.arange(self.window.col, self.window.right, self.step)

    def moved(self, cols: int, rows: int) -> View:
        return replace(self, window=self.window.moved(cols, rows))

    def within(self, bounds: Window) -> View:
        """Those of its pixels that lie in `bounds`."""
        shared = self.window.overlap(bounds)
        col = self.window.col + round_up(shared.col - self.window.col, self.step)
        row = self.window.row + round_up(shared.row - self.window.row, self.step)
        return replace(self, window=Window(col, row, max(0, shared.right - col), max(0, shared.bottom - row)))

    def slices_in(self, outer: View) -> Slices:
        """Where a view that came from `outer.within` lies in an array of `outer`."""
        col = (self.window.col - outer.window.col) // self.step
        row = (self.window.row - outer.window.row) // self.step
        return ..., slice(row, row + self.shape.height), slice(col, col + self.shape.width)

    def thin(self, values: np.ndarray) -> np.ndarray:
        """Its pixels, from an array that covers the whole window."""
        return values[..., :: self.step, :: self.step]
