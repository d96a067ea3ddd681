"""A mask that is painted in colours, as a source of class ids."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.window import View, Window
from rsclass.io.sources import Handle, Source

if TYPE_CHECKING:
    from dask.delayed import Delayed

_RGB = (1, 2, 3)


def packed(rgb: np.ndarray) -> np.ndarray:
    """`(3, ...)` bytes as 0xRRGGBB."""
    red, green, blue = rgb.astype(np.uint32)
    return np.asarray(red << 16 | green << 8 | blue)


@frozen
class Painted:
    """The `colors` of a picture, in rising order, are the classes from 1. Any other is 0."""

    picture: Source
    colors: tuple[int, ...]

    @property
    def names(self) -> dict[int, str]:
        return {id: f"#{color:06x}" for id, color in enumerate(self.colors, 1)}

    @contextlib.contextmanager
    def open(self) -> Iterator[_PaintedHandle]:
        with self.picture.open() as handle:
            yield _PaintedHandle(handle, np.array(self.colors))

    def lazy_inputs(self, indexes: Sequence[int], window: Window) -> list[Delayed]:
        return self.picture.lazy_inputs(_RGB, window)


@frozen
class _PaintedHandle:
    picture: Handle
    colors: np.ndarray

    def read(self, indexes: Sequence[int], view: View, out: np.ndarray) -> None:
        rgb = np.empty((len(_RGB), *view.shape), np.uint8)
        self.picture.read(_RGB, view, rgb)
        colors = packed(rgb)
        out[:] = np.where(np.isin(colors, self.colors), np.searchsorted(self.colors, colors) + 1, 0)

    def unmasked(self, index: int, view: View) -> np.ndarray:
        return self.picture.unmasked(index, view)
