"""Lazy maps that filter another."""

from typing import Any, Self

import numpy as np

from rsclass import limits
from rsclass.errors import require
from rsclass.grid import Window
from rsclass.maps.base import ClassMap
from rsclass.maps.stored import open_map
from rsclass.pipeline import Runner
from rsclass.spatial.majority import majority
from rsclass.spatial.resample import padded
from rsclass.spatial.sieve import sieve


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
            index = sieve(self.legend.index(self._around(outer, 0)), self.size, len(codes) - 1, self.diagonal)
            if index[window.inside(outer)].max() < len(codes):
                return codes.take(index[window.inside(outer)])
            margin *= 2


def filter_map(
    class_map: Any, *, majority: int | None = None, sieve: int | None = None, connectivity: int = 4, **options: Any
) -> ClassMap:
    """A lazy map with a `majority` × `majority` filter, then regions under `sieve` pixels removed.

    `connectivity` 8 joins pixels that touch at a corner. The other options are those of `open_map`.
    """
    require(majority is not None or sieve is not None, "Choose a filter: --majority 3, --sieve 10, or both.")
    require(connectivity in (4, 8), "--connectivity is 4 or 8.")
    require(connectivity == 4 or sieve is not None, "--connectivity goes with --sieve.")
    require(
        majority is None or majority in range(3, limits.MAJORITY_WINDOW + 1, 2),
        f"--majority takes an odd size from 3 to {limits.MAJORITY_WINDOW}.",
    )
    require(sieve is None or sieve >= 1, "--sieve takes the pixels of the smallest region to keep, such as 10.")
    result = open_map(class_map, **options)
    if majority is not None:
        result = _Majority(result, majority, {"majority": majority})
    if sieve is not None:
        result = _Sieve(result, sieve, {"sieve": sieve, "connectivity": connectivity})
        result.diagonal = connectivity == 8
    return result
