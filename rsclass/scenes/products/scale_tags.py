"""The scale and offset that a file or an array declares for its bands."""

import math
from collections.abc import Iterable

from rsclass.base.units import SCALED, STORED
from rsclass.scenes.stored_band import UNSCALED, Scaling


def declared_scaling(scale: float, offset: float) -> Scaling:
    """A scale of 0, or a number that is not finite, is a tag that was left blank."""
    is_usable = scale != 0 and math.isfinite(scale) and math.isfinite(offset)
    return Scaling(scale, offset) if is_usable else UNSCALED


def units_after(scalings: Iterable[Scaling], declared: str) -> str:
    """The units that are `declared`, or else whether the values are scaled at all."""
    is_scaled = any(scaling != UNSCALED for scaling in scalings)
    return SCALED if is_scaled and declared == STORED else declared
