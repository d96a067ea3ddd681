"""A lazy map with another map's classes merged, renamed or dropped."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rsclass.base.window import View
from rsclass.maps.base import ClassMap
from rsclass.maps.derived import DerivedMap
from rsclass.maps.recoding import Recoding


class RecodedMap(DerivedMap):
    """It has no model, as the classes are no longer the model's. `files` hold the rules."""

    def __init__(self, source: ClassMap, recoding: Recoding, files: tuple[str, ...] = ()) -> None:
        provenance = source.provenance.after_filter(recoding.to_step())
        provenance = provenance.extended(notes=recoding.notes, files=files)
        super().__init__(source, replace(provenance, legend=recoding.legend, model=None))
        self.recoding = recoding

    def _read(self, view: View) -> np.ndarray:
        new_codes = self.legend.codes[self.recoding.positions]
        return self.source.legend.looked_up(self.source.read_view(view), new_codes)
