"""Lazy maps that filter another."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping

import numpy as np

from rsclass.base.window import View, Window
from rsclass.maps.base import ClassMap
from rsclass.maps.derived import DerivedMap
from rsclass.maps.majority import majority
from rsclass.maps.mapping_unit import MappingUnit
from rsclass.maps.sieve import sieve

_FIRST_SIEVE_MARGIN = 16


class _FilteredMap(DerivedMap):
    """`settings` go into the recipe."""

    def __init__(self, source: ClassMap, margin: int, settings: Mapping[str, object]) -> None:
        super().__init__(source, source.provenance.after_filter(settings), margin)

    @abstractmethod
    def _filtered(self, window: Window) -> np.ndarray: ...

    def _read(self, view: View) -> np.ndarray:
        return np.ascontiguousarray(view.thin(self._filtered(view.window)))


class MajorityMap(_FilteredMap):
    """The commonest class in each `size` × `size` window."""

    def __init__(self, source: ClassMap, size: int) -> None:
        super().__init__(source, margin=size // 2, settings={"majority": size})
        self.size = size

    def _filtered(self, window: Window) -> np.ndarray:
        around = self.source.read(window.grown(self.margin))
        return majority(around, self.size, self.legend.mapped_codes, self.legend.nodata)


class SievedMap(_FilteredMap):
    """Without the regions that are smaller than `unit`."""

    def __init__(self, source: ClassMap, unit: MappingUnit, connectivity: int) -> None:
        super().__init__(source, margin=_FIRST_SIEVE_MARGIN, settings=unit.settings | {"connectivity": connectivity})
        self.provenance = self.provenance.extended(notes=unit.notes)
        self.unit = unit
        self.joins_corners = connectivity == 8

    def _filtered(self, window: Window) -> np.ndarray:
        """Widen the margin until nothing in the window depends on what lies beyond it."""
        legend = self.legend
        framed_grid = self.grid.window.grown(1)  # a frame of nodata shows where regions end
        margin = self.margin
        while True:
            outer = window.grown(margin).overlap(framed_grid)
            before = legend.positions(self.source.read(outer))
            areas = self.unit.areas.over(outer) if self.unit.areas else None
            sieved = sieve(before, self.unit.size, legend.nodata_position, self.joins_corners, areas)
            after = sieved[window.slices_in(outer)]
            is_settled = after.max() <= legend.nodata_position
            if is_settled:
                return legend.codes.take(after)
            margin *= 2
