"""What all lazy maps that are made from one other map share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from rsclass.base.window import Window
from rsclass.maps.base import ClassMap
from rsclass.maps.provenance import Provenance
from rsclass.tiling.runner import Runner

if TYPE_CHECKING:
    from dask.delayed import Delayed

_WORKING_BYTES = 8


class DerivedMap(ClassMap):
    """A map on the grid of its `source`. `margin` is how far beyond a window it usually looks."""

    def __init__(self, source: ClassMap, provenance: Provenance, margin: int = 0) -> None:
        super().__init__(
            name=source.name, grid=source.grid, blocks=source.blocks, runner=source.runner, provenance=provenance
        )
        self.source = source
        self.margin = margin

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        return self.source.lazy_inputs(window.grown(self.margin))

    def run_by(self, runner: Runner) -> Self:
        changed = super().run_by(runner)
        changed.source = self.source.run_by(runner)
        return changed

    def tiles(self, extra_bytes: int = 0) -> list[Window]:
        return self.source.tiles(extra_bytes + _WORKING_BYTES)
