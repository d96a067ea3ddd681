"""Where a model was trained, so that accuracy is never measured there."""

from __future__ import annotations

import base64
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from rsclass import limits
from rsclass.grid import Grid, Window
from rsclass.runs import Runs

_PROBES = 8


@dataclass(frozen=True, eq=False)
class Footprint:
    """The training pixels on their scene's grid.

    `probes` has a few of them as row, column and values, to tell that scene from another date's.
    """

    grid: Grid
    runs: Runs
    probes: np.ndarray

    @classmethod
    def of(cls, grid: Grid, rows: np.ndarray, cols: np.ndarray, values: np.ndarray) -> Footprint:
        picks = np.unique(np.linspace(0, len(rows) - 1, _PROBES).astype(int))
        probes = np.column_stack([rows[picks], cols[picks], values[picks].astype(float)])
        return cls(grid, Runs.of_pixels(rows, cols), probes)

    def covers(self, grid: Grid, window: Window, positions: np.ndarray) -> np.ndarray:
        """Say which pixels, given by flat position in a window of `grid`, were training pixels."""
        if place := grid.place(self.grid):
            covered = np.zeros(window.width * window.height, bool)
            covered[self.runs.pixels(window.moved(-place.col, -place.row))[0]] = True
            return covered[positions]
        rows, cols = np.divmod(positions, window.width)
        centres = grid.to_map(cols + window.col + 0.5, rows + window.row + 0.5)
        cols, rows = np.floor(self.grid.to_pixels(*centres, grid.crs))
        inside = (cols >= 0) & (cols < self.grid.width)
        trained = self.runs.pixels(self.grid.window)[0]
        return inside & np.isin(np.where(inside, rows * self.grid.width + cols, -1), trained)

    def to_json(self) -> dict[str, Any]:
        packed = zlib.compress(self.runs.table[:3].astype("<i4").tobytes())
        return {"grid": self.grid.to_json(), "runs": base64.b64encode(packed).decode(), "probes": self.probes.tolist()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Footprint:
        unpacked = zlib.decompressobj().decompress(base64.b64decode(data["runs"]), limits.TEXT_BYTES)
        table = np.frombuffer(unpacked, "<i4").reshape(3, -1)
        runs = Runs.join([np.vstack([table, np.zeros_like(table[:1])])])
        return cls(Grid.from_json(data["grid"]), runs, np.array(data["probes"], float))
