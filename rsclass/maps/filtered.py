"""Lazy maps that filter another."""

from typing import Any, Self

import numpy as np

from rsclass.base.grid import Window
from rsclass.base.resample import padded
from rsclass.maps.base import ClassMap
from rsclass.maps.majority import majority
from rsclass.maps.sieve import sieve
from rsclass.tiling.runner import Runner


class _Filter(ClassMap):
    def __init__(self, source: ClassMap, size: int, step: dict[str, Any]) -> None:
        self.source, self.size = source, size
        for name in ("name", "grid", "legend", "runner", "blocks", "files", "footprint", "record_id", "scene", "notes"):
            setattr(self, name, getattr(source, name))
        recipe = source.recipe or {}
        self.recipe = recipe | {"filters": [*recipe.get("filters", []), step]}

    def run_by(self, runner: Runner) -> Self:
        changed = super().run_by(runner)
        changed.source = self.source.run_by(runner)
        return changed

    def tiles(self, extra_bytes: int = 0) -> list[Window]:
        return self.source.tiles(extra_bytes + 8)

    def _around(self, window: Window, margin: int) -> np.ndarray:
        codes = self.legend.codes
        return padded(self.source.read, self.grid, window.grown(margin), codes[-1], codes.dtype)


class _Majority(_Filter):
    def read(self, window: Window) -> np.ndarray:
        codes = self.legend.codes
        return majority(self._around(window, self.size // 2), self.size, codes[:-1], codes[-1])


class _Sieve(_Filter):
    diagonal = False

    def read(self, window: Window) -> np.ndarray:
        codes, margin = self.legend.codes, 16
        while True:  # widen the margin until nothing in the window depends on what lies beyond it
            outer = window.grown(margin).overlap(self.grid.window.grown(1))
            index = sieve(self.legend.positions(self._around(outer, 0)), self.size, len(codes) - 1, self.diagonal)
            if index[window.slices_in(outer)].max() < len(codes):
                return codes.take(index[window.slices_in(outer)])
            margin *= 2
