"""Lazy maps that filter another."""

from __future__ import annotations

import math
import threading
from abc import abstractmethod
from collections.abc import Mapping
from functools import partial

import numpy as np

from rsclass.base.window import View, Window, round_up
from rsclass.maps.base import ClassMap
from rsclass.maps.derived import DerivedMap
from rsclass.maps.majority import majority
from rsclass.maps.mapping_unit import MappingUnit
from rsclass.maps.sieve import Sieved, sieve

_REACH = 4
"""A sieve mostly looks no further than so many sides of a square of its size."""
_MOST_FIRST_MARGIN = 256
_MOST_USUAL_MARGIN = 512
_MUCH = 0.25
"""If the unknown pixels spread over this share of a tile, later tiles start with a wider margin."""

_BLOCK = 256
_SIEVE_SIDE = 2048
"""A sieve's tile has the pixels of such a square, at about `_SIEVE_BYTES` each."""
_SIEVE_BYTES = 16
_SIDE_IN_MARGINS = 16
_SIDE_IN_BLOCKS = 4
_MOST_USUAL_PIXELS = (_SIEVE_SIDE + 2 * _MOST_USUAL_MARGIN) ** 2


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


class _Experience:
    """What tiles tell each other, to save time. It changes no result, and a copy in another process starts afresh.

    `margin` is one that earlier tiles needed, and `wide` the last result for a window that is too large to sieve on
    several threads at once.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.margin = 0
        self.wide: Sieved | None = None

    def __reduce__(self) -> tuple[type[_Experience], tuple[()]]:
        return _Experience, ()

    def knowing(self, window: Window) -> Sieved | None:
        """The window's result, if all of it is at hand."""
        wide = self.wide
        part = wide.within(window) if wide and wide.window.contains(window) else None
        return None if part is None or part.unknown.any() else part


class SievedMap(_FilteredMap):
    """Without the regions that are smaller than `unit`."""

    def __init__(self, source: ClassMap, unit: MappingUnit, connectivity: int) -> None:
        usual_reach = math.ceil(_REACH * math.sqrt(unit.most_pixels))
        margin = min(usual_reach, _MOST_FIRST_MARGIN)
        super().__init__(source, margin, settings=unit.settings | {"connectivity": connectivity})
        self.provenance = self.provenance.extended(notes=unit.notes)
        self.unit = unit
        self.joins_corners = connectivity == 8
        self._experience = _Experience()

    def tiles(self, extra_bytes: int = 0) -> list[Window]:
        """Large ones, so that their margins, and the blocks that those cut into, add little."""
        if self.runner.tile_size:
            return super().tiles(extra_bytes)
        least_height = max(_SIDE_IN_MARGINS * self.margin, _SIDE_IN_BLOCKS * self.blocks.height)
        height = min(round_up(least_height, _BLOCK), _SIEVE_SIDE)
        pixels = _SIEVE_SIDE**2 * _SIEVE_BYTES // (_SIEVE_BYTES + extra_bytes)
        width = round_up(pixels // height, _BLOCK)
        return list(self.grid.window.split(height, width))

    def _sieved(self, window: Window, margin: int) -> Sieved:
        """What this margin shows of a window."""
        experience = self._experience
        if known := experience.knowing(window):
            return known
        outer = window.grown(margin).overlap(self.grid.window.grown(1))  # a frame of nodata shows where regions end
        codes = self.source.read_in_parts(outer)  # before any lock, as this may wait for other tasks of dask's
        work = partial(sieve, codes, outer, self.legend, self.unit, self.joins_corners)
        if outer.size <= _MOST_USUAL_PIXELS:
            return work().within(window)
        with experience.lock:
            if known := experience.knowing(window):
                return known
            experience.wide = work()
            return experience.wide.within(window)

    def _filtered(self, window: Window) -> np.ndarray:
        """Look ever wider around the pixels that depend on what lies beyond the margin."""
        margin = max(self.margin, self._experience.margin)
        result = self._sieved(window, margin)
        codes = result.codes.copy()
        while unknown := result.unknown_part():
            is_much = unknown.size > window.size * _MUCH
            margin *= 4 if is_much and margin >= _MOST_USUAL_MARGIN else 2
            if is_much:
                self._experience.margin = min(margin, _MOST_USUAL_MARGIN)
            result = self._sieved(unknown, margin)
            np.copyto(codes[unknown.slices_in(window)], result.codes, where=~result.unknown)
        return codes
