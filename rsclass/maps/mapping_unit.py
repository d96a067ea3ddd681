"""The smallest region that a sieve keeps, in pixels or as an area."""

from __future__ import annotations

import math
import re
from numbers import Real

import numpy as np

from rsclass.base.errors import InputError, counted, require
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.ground import SQUARE_METRES_A_HECTARE, VaryingAreas
from rsclass.base.legend import name_key
from rsclass.base.runs import ranges
from rsclass.base.window import Window
from rsclass.kernels.regions import Regions

_SQUARE_METRES = {"ha": SQUARE_METRES_A_HECTARE, "hectare": SQUARE_METRES_A_HECTARE, "m2": 1.0, "km2": 1e6}
_SIZE = re.compile(r"(?P<number>[0-9]{0,12}[.,]?[0-9]{1,12}) ?(?:(?P<unit>ha|hectare|m2|km2)s?|px|pixels?)?")
_MAY_BE_GROUPED = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")
_LEAST_AREA = 1e-12
_ROUNDING = 1e-6
"""A region of just the unit's area stays, even if its pixels fall short by this share, as 29.99999 m do."""


@frozen
class MappingUnit:
    """`size` is in pixels; or in m² where the pixels have varying `areas`. `hectares` is the area asked for, if any."""

    size: float
    hectares: float | None = None
    areas: VaryingAreas | None = None

    @classmethod
    def parse(cls, given: int | str, grid: Grid, name: str) -> MappingUnit:
        found = _SIZE.fullmatch(name_key(str(given))) if isinstance(given, str | Real) else None
        number = float(found["number"].replace(",", ".")) if found else 0.0
        if not (found and number and (found["unit"] or number.is_integer())):
            raise InputError(
                "`sieve=` takes the pixels of the smallest region to keep, such as 10, or its area, such as 0.5ha."
            )
        require(
            not _MAY_BE_GROUPED.fullmatch(found["number"]),
            f"In `sieve='{given}'`, the comma may be a decimal one or group thousands. Use a point, or no mark.",
        )
        if not found["unit"]:
            return cls(int(number))
        return cls._of_area(number * _SQUARE_METRES[found["unit"]], grid, name)

    @classmethod
    def _of_area(cls, square_metres: float, grid: Grid, name: str) -> MappingUnit:
        areas = grid.pixel_areas
        if areas is None:
            raise InputError(f"{name} has no CRS, so its pixels have no area. Give pixels, as in `sieve=10`.")
        hectares = square_metres / SQUARE_METRES_A_HECTARE
        least = square_metres * (1 - _ROUNDING)
        if isinstance(areas, VaryingAreas):
            return cls(least, hectares, areas)
        return cls(math.ceil(least / areas), hectares)

    @property
    def most_pixels(self) -> float:
        """No region of so many pixels is smaller."""
        return self.size / float(np.fmax(self.areas.lattice.min(), _LEAST_AREA)) if self.areas else self.size

    def exceeds(self, found: Regions, window: Window) -> np.ndarray:
        """For each region of a window, whether it is smaller than this."""
        if not self.areas:
            return found.sizes < self.size
        nearby = self.areas.over(window).levels
        may_be_smaller = found.sizes * nearby.min() < self.size
        in_doubt = may_be_smaller & (found.sizes * nearby.max() >= self.size)
        runs = np.flatnonzero(in_doubt[found.runs.owners])
        starts = found.runs.starts[runs]
        lengths = found.runs.starts[runs + 1] - starts
        areas = self.areas.at(*window.rows_and_cols(ranges(starts, lengths)))
        owners = np.repeat(found.runs.owners[runs], lengths)
        return may_be_smaller & (np.bincount(owners, areas, len(in_doubt)) < self.size)

    @property
    def settings(self) -> dict[str, float]:
        pixels = {} if self.areas else {"sieve": self.size}
        return pixels if self.hectares is None else pixels | {"sieve_ha": self.hectares}

    @property
    def notes(self) -> list[str]:
        if self.hectares is None:
            return []
        is_below_a_pixel = self.size <= (self.areas.lattice.min() if self.areas else 1)
        if is_below_a_pixel:
            return [f"One pixel already covers {self.hectares:g} ha, so the sieve changes nothing."]
        if self.areas:
            return []
        return [f"The smallest region that reaches {self.hectares:g} ha has {counted(int(self.size), 'pixel')}."]
