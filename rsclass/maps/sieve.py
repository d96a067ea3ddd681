"""The sieve: small regions join their surroundings."""

from __future__ import annotations

import numpy as np

from rsclass.base.errors import require
from rsclass.base.frozen import frozen
from rsclass.base.legend import Legend
from rsclass.base.window import Window
from rsclass.kernels.layouts import NODATA, UNKNOWN, WAITING
from rsclass.kernels.regions import MOST_PIXELS, MOST_RUNS, absorb, regions
from rsclass.maps.mapping_unit import MappingUnit

_TOO_FAR = (
    "Much of this map lies too far from any region that is large enough to stay. "
    "Choose a smaller `sieve=`, or smooth the map first with `majority=`."
)


@frozen(eq=False)
class Sieved:
    """The codes of a window. Those of `unknown` pixels depend on what lies beyond the pixels that were sieved."""

    window: Window
    codes: np.ndarray
    unknown: np.ndarray

    def within(self, window: Window) -> Sieved:
        slices = window.slices_in(self.window)
        return Sieved(window, self.codes[slices], self.unknown[slices])

    def unknown_part(self) -> Window | None:
        """The smallest window that holds the unknown pixels."""
        rows = np.flatnonzero(self.unknown.any(axis=1))
        if not len(rows):
            return None
        cols = np.flatnonzero(self.unknown.any(axis=0))
        return Window.around(rows, cols).moved(self.window.col, self.window.row)


def sieve(codes: np.ndarray, window: Window, legend: Legend, unit: MappingUnit, diagonal: bool) -> Sieved:
    """Give each region under `unit` the class that it shares most border with, among large regions.

    Regions that touch only small ones follow in later rounds, and islands in nodata stay. A small region at the
    window's edge is unknown, since it may go on beyond, and so is whatever depends on it.
    """
    require(window.size <= MOST_PIXELS, _TOO_FAR)
    found = regions(codes, diagonal=diagonal)
    require(found.runs.total <= MOST_RUNS, _TOO_FAR)
    positions = legend.positions(found.values)
    states = np.where(unit.exceeds(found, window), WAITING, positions)
    states[positions == legend.nodata_position] = NODATA
    states[found.at_edge[states[found.at_edge] == WAITING]] = UNKNOWN
    absorb(found, states)
    has_class = states < legend.nodata_position
    new_codes = np.where(has_class, legend.codes.take(states, mode="clip"), found.values)
    return Sieved(window, found.painted(new_codes), found.painted(states == UNKNOWN))
