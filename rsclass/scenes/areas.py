"""Areas of interest: the pixels that a clip or a mask lets through."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.errors import announce
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.runs import Runs
from rsclass.base.sources import CrsSource, RoiSource
from rsclass.base.window import Window
from rsclass.rois.coverage import read_coverage
from rsclass.rois.options import RoiOptions
from rsclass.rois.readers import is_raster
from rsclass.scenes.layer import Layer, Mask, Reading
from rsclass.scenes.resampled import Resampled, resampling_notes
from rsclass.scenes.single_band import single_band
from rsclass.tiling.runner import Runner

if TYPE_CHECKING:
    from dask.delayed import Delayed


@frozen
class Area:
    """The pixels to keep, the window around them, and the files that say so."""

    mask: Mask
    box: Window
    files: list[str]


@frozen(eq=False)
class _InsideShapes:
    runs: Runs

    def lets_through(self, reading: Reading) -> np.ndarray:
        return reading.view.thin(self.runs.mask(reading.view.window))

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        return []


@frozen(eq=False)
class _NotZero:
    layer: Layer

    def lets_through(self, reading: Reading) -> np.ndarray:
        values, valid = reading.exact().layer(self.layer)
        return valid & (values != 0)

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        return self.layer.lazy_inputs(window)


def read_area(source: RoiSource, grid: Grid, roi_crs: CrsSource | None) -> Area:
    if is_raster(source):
        raster = single_band(source, Runner(), grid)
        announce(resampling_notes(raster.name, raster.grid, grid))
        layer = Resampled.onto(grid, raster.layers[0])
        return Area(_NotZero(layer), grid.reach(raster.grid), list(raster.files))
    coverage = read_coverage(source, grid, RoiOptions(roi_crs=roi_crs), as_area=True)
    announce(coverage.notes)
    return Area(_InsideShapes(coverage.runs), coverage.runs.bounds, coverage.files)
