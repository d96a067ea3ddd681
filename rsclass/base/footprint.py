"""Where a model was trained, so that accuracy is never measured there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.packing import pack, unpack
from rsclass.base.runs import Runs
from rsclass.base.window import Window

_TILE_SIDE = 512


@frozen(eq=False)
class Footprint:
    """The training pixels on their scene's grid. They go by place alone, whatever values an image has there."""

    grid: Grid
    runs: Runs

    @classmethod
    def of(cls, grid: Grid, rows: np.ndarray, cols: np.ndarray) -> Footprint:
        return cls(grid, Runs.of_pixels(rows, cols))

    @classmethod
    def union(cls, footprints: Sequence[Footprint], grid: Grid) -> Footprint:
        """The pixels of `grid` that any of them covers."""
        return cls(grid, Runs.join([runs for footprint in footprints for runs in footprint._runs_on(grid)]))

    def _runs_on(self, grid: Grid) -> Iterator[Runs]:
        if grid.coincides_with(self.grid):
            yield self.runs
            return
        for tile in grid.window.split(_TILE_SIDE, _TILE_SIDE):
            if len(self.runs.within(self.grid.reach(grid.cut(tile)))):
                yield Runs.of_mask(self.covers(grid, tile, np.arange(tile.size)).reshape(tile.shape), tile)

    def covers(self, grid: Grid, window: Window, positions: np.ndarray) -> np.ndarray:
        """Say which pixels, given by flat position in a window of `grid`, were training pixels.

        On another grid, those are the pixels that hold a training pixel's centre, or whose own centre lies in one.
        """
        if place := grid.place(self.grid):
            return self.runs.mask(window.moved(-place.col, -place.row)).take(positions)
        tile = grid.cut(window)
        near = self.grid.reach(tile)
        trained = self.runs.pixels(near).positions
        if not len(trained):
            return np.zeros(len(positions), bool)
        nearby = self.grid.cut(near)
        holds_a_centre = np.isin(positions, _positions_on(tile, nearby, trained))
        lies_in_one = np.isin(_positions_on(nearby, tile, positions), trained)
        return holds_a_centre | lies_in_one

    @cached_property
    def _packed_runs(self) -> str:
        return pack(np.array([self.runs.rows, self.runs.starts, self.runs.stops], "<i4"))

    def to_json(self) -> dict[str, Any]:
        return {"grid": self.grid.to_json(), "runs": self._packed_runs}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Footprint:
        rows, starts, stops = unpack(data["runs"], "<i4").reshape(3, -1)
        return cls(Grid.from_json(data["grid"]), Runs.of(rows, starts, stops))


def _positions_on(target: Grid, source: Grid, positions: np.ndarray) -> np.ndarray:
    """The flat position on `target` of the centre of each of these pixels of `source`; -1 where it is outside."""
    rows, cols = np.divmod(positions, source.width)
    found = target.pixels_at(*source.to_map(cols + 0.5, rows + 0.5), source.crs)
    return np.where(found.inside, found.rows * target.width + found.cols, -1)
