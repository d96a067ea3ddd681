"""A lazy map of only an area of interest."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.window import View, Window
from rsclass.io.sources import Handles
from rsclass.maps.base import ClassMap
from rsclass.maps.derived import DerivedMap
from rsclass.scenes.areas import Area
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
