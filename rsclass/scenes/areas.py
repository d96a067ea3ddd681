"""Areas of interest: the pixels that `--clip` and `--mask` let through."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rsclass.base.errors import announce
from rsclass.base.grid import Grid, Window
from rsclass.base.resample import resample
from rsclass.rois.coverage import read_coverage
from rsclass.rois.options import RoiOptions
from rsclass.rois.readers import is_raster
from rsclass.scenes.scene import Scene
from rsclass.scenes.single_band import single_band
from rsclass.tiling.runner import Runner


@dataclass(frozen=True)
class _Nonzero:
    raster: Scene
    grid: Grid

    def _read(self, window: Window) -> np.ndarray:
        values, valid = self.raster.read(window)
        return valid & (values[0] != 0)

    def __call__(self, window: Window) -> np.ndarray:
        return resample(self._read, self.raster.grid, self.grid, window, False, bool)


def resampling_note(name: str, source: Grid, target: Grid) -> list[str]:
    return [] if target.place(source) else [f"{name} lies on another grid, and is resampled by nearest neighbour."]


def read_area(source: Any, grid: Grid, roi_crs: Any) -> tuple[Any, Window, list[str]]:
    """A function from windows to the pixels kept, the box around them, and the files read."""
    if is_raster(source):
        raster = single_band(source, Runner(), grid)
        announce(resampling_note(raster.name, raster.grid, grid))
        return _Nonzero(raster, grid), grid.reach(raster.grid), list(raster.files)
    coverage = read_coverage(source, grid, RoiOptions(roi_crs=roi_crs), as_area=True)
    announce(coverage.notes)
    return coverage.runs.mask, coverage.runs.bounds, coverage.files
