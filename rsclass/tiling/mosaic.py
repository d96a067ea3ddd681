"""A whole raster in memory, at full or reduced resolution, put together from its tiles."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Protocol

import numpy as np

from rsclass.base.grid import Grid
from rsclass.base.window import View, Window

if TYPE_CHECKING:
    from rsclass.tiling.work import Result


class Tiled(Protocol):
    """A scene or a map."""

    @property
    def grid(self) -> Grid: ...

    def collect(self, job: Callable[[Window], Result], tiles: Sequence[Window], title: str) -> list[Result]: ...


def _read_part(read: Callable[[View], np.ndarray], whole: View, tile: Window) -> np.ndarray:
    return read(whole.within(tile))


def mosaic(source: Tiled, read: Callable[[View], np.ndarray], tiles: Sequence[Window], step: int) -> np.ndarray:
    """Every `step`-th row and column of the source's grid. `read` gives an array whose last two axes are a view's."""
    whole = View(source.grid.window, step)
    needed = [tile for tile in tiles if not whole.within(tile).window.is_empty]
    parts = source.collect(partial(_read_part, read, whole), needed, "Drawing")
    *leading_axes, _, _ = parts[0].shape
    out = np.empty((*leading_axes, *whole.shape), parts[0].dtype)
    for tile, part in zip(needed, parts):
        out[whole.within(tile).slices_in(whole)] = part
    return out
