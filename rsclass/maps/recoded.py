"""A lazy map with another map's classes merged, renamed or dropped."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rsclass.base.window import View
from rsclass.maps.base import ClassMap
from rsclass.maps.derived import DerivedMap
from rsclass.maps.recoding import Recoding

_BYTE_VALUES = 256


class RecodedMap(DerivedMap):
    """It has no model, as the classes are no longer the model's. `files` hold the rules."""

    def __init__(self, source: ClassMap, recoding: Recoding, files: tuple[str, ...] = ()) -> None:
        provenance = source.provenance.after_filter({"recode": recoding.to_json()})
        provenance = provenance.extended(notes=recoding.notes, files=files)
        super().__init__(source, replace(provenance, legend=recoding.legend, model=None))
        self.recoding = recoding

    def _read(self, view: View) -> np.ndarray:
        old = self.source.legend
        codes = self.source.read_view(view)
        new_codes = self.legend.codes[self.recoding.positions]
        if not old.code_dtype == new_codes.dtype == np.uint8:
            return new_codes.take(old.positions(codes))
        table = np.zeros(_BYTE_VALUES, np.uint8)
        table[old.codes] = new_codes
        return table.take(codes)
