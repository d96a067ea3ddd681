"""A lazy map of only an area of interest."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.sources import CrsSource, RoiSource
from rsclass.base.window import View, Window
from rsclass.io.sources import Handles
from rsclass.maps.base import ClassMap
from rsclass.maps.derived import DerivedMap
from rsclass.scenes.areas import Area, read_area
from rsclass.scenes.layer import Reading

if TYPE_CHECKING:
    from dask.delayed import Delayed


class ClippedMap(DerivedMap):
    """The same grid, with nodata outside the area."""

    def __init__(self, source: ClassMap, area: Area) -> None:
        super().__init__(source, source.provenance.extended(files=area.files))
        self.area = area

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        return [*super().lazy_inputs(window), *self.area.mask.lazy_inputs(window)]

    def _read(self, view: View) -> np.ndarray:
        if view.window.overlap(self.area.box).is_empty:
            return self._nodata(view.shape)
        with Handles() as handles:
            inside = self.area.mask.lets_through(Reading(view, handles))
        return np.where(inside, self.source.read_view(view), self.legend.nodata)


class _CroppedMap(DerivedMap):
    """A window of another map."""

    def __init__(self, source: ClassMap, box: Window) -> None:
        super().__init__(source, source.provenance)
        self.grid = source.grid.cut(box)
        self.box = box

    def tiles(self, extra_bytes: int = 0) -> list[Window]:
        height, width = self.source.tiles(extra_bytes)[0].shape
        return list(self.grid.window.split(height, width))

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        return self.source.lazy_inputs(window.moved(self.box.col, self.box.row))

    def _read(self, view: View) -> np.ndarray:
        return self.source.read_view(view.moved(self.box.col, self.box.row))


def cropped_to(class_map: ClassMap, clip: RoiSource | None, roi_crs: CrsSource | None) -> ClassMap:
    """The box around some polygons, with nodata outside them."""
    if clip is None:
        return class_map
    area = read_area(clip, class_map.grid, roi_crs)
    return _CroppedMap(ClippedMap(class_map, area), area.box)
