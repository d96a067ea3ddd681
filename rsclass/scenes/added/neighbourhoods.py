"""Layers that are made from each pixel's neighbours in another: texture and slope.

Invalid neighbours are passed over, so cloud and nodata grow no wider.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.ground import pixel_sides
from rsclass.base.window import View, Window
from rsclass.kernels.surfaces import local_deviation, steepness
from rsclass.scenes.derived import Derived
from rsclass.scenes.layer import Pixels, Reading
from rsclass.scenes.stored_band import StoredBand


@frozen(kw_only=True)
class _OfNeighbours(Derived):
    def with_bands_changed(self, change: Callable[[StoredBand], StoredBand]) -> _OfNeighbours:
        return replace(self, original=self.original.with_bands_changed(change))

    def fill(self, reading: Reading, out: Pixels) -> None:
        values, valid = out
        view = reading.view
        outer = view.window.grown(self.margin)
        around = reading.of(View(outer)).layer(self.original)
        values[...] = view.thin(self._measure(around, view.window))
        valid &= view.thin(around.valid[view.window.slices_in(outer)])

    @abstractmethod
    def _measure(self, around: Pixels, window: Window) -> np.ndarray:
        """The window's values, from the original's in the window and its margin."""


@frozen(kw_only=True)
class Texture(_OfNeighbours):
    """The standard deviation, with the divisor n, in a square of `side` pixels."""

    side: int

    @property
    def margin(self) -> int:
        return self.side // 2

    def _measure(self, around: Pixels, window: Window) -> np.ndarray:
        return local_deviation(around.values, around.valid, self.side)


@frozen(kw_only=True)
class Slope(_OfNeighbours):
    """Degrees from the horizontal, by Horn's method, for heights in metres."""

    @property
    def margin(self) -> int:
        return 1

    def _measure(self, around: Pixels, window: Window) -> np.ndarray:
        sides = pixel_sides(self.grid, View(window).rows)
        angles = np.arctan(steepness(around.values, around.valid, across=sides.across, down=sides.down))
        angles *= np.float32(180 / np.pi)
        return angles
