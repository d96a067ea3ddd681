"""The pixels of a scene that a map has data for, as a mask."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.resample import resample
from rsclass.base.window import Window
from rsclass.maps.base import ClassMap
from rsclass.scenes.layer import Reading

if TYPE_CHECKING:
    from dask.delayed import Delayed


@frozen(eq=False)
class Mapped:
    """`grid` is that of the scene's product."""

    class_map: ClassMap
    grid: Grid

    def lets_through(self, reading: Reading) -> np.ndarray:
        legend = self.class_map.legend
        view = reading.view
        codes = resample(
            self.class_map.read, self.class_map.grid, self.grid, view.window, legend.nodata, legend.code_dtype
        )
        return view.thin(codes) != legend.nodata

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        return self.class_map.lazy_inputs_on(self.grid, window)
