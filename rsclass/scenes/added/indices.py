"""The spectral indices that go by name."""

from typing import NamedTuple

import numpy as np

from rsclass.base.errors import require
from rsclass.base.units import DIGITAL_NUMBERS, SURFACE, TOA
from rsclass.scenes.added.warp import Warped
from rsclass.scenes.layer import Layer
from rsclass.scenes.products.glance import glance
from rsclass.scenes.stored_band import StoredBand

_MOST_REFLECTANCE = 1.5
"""The median of a band of reflectance is never above this, even on snow."""


class Index(NamedTuple):
    """One whose expression adds a constant to the bands `needs_reflectance`."""

    expression: str
    needs_reflectance: bool = False


INDICES = {
    "ndvi": Index("(nir - red) / (nir + red)"),
    "evi": Index("2.5 * (nir - red) / (nir + 6 * red - 7.5 * blue + 1)", needs_reflectance=True),
    "savi": Index("1.5 * (nir - red) / (nir + red + 0.5)", needs_reflectance=True),
    "ndwi": Index("(green - nir) / (green + nir)"),
    "mndwi": Index("(green - swir1) / (green + swir1)"),
    "ndbi": Index("(swir1 - nir) / (swir1 + nir)"),
    "ndmi": Index("(nir - swir1) / (nir + swir1)"),
    "nbr": Index("(nir - swir2) / (nir + swir2)"),
}


def _is_reflectance(band: StoredBand) -> bool:
    """Fractions whose units are not declared are judged by their size."""
    if band.units in (TOA, SURFACE):
        return True
    if band.units == DIGITAL_NUMBERS or band.dtype.kind != "f":
        return False
    stored = glance(band)
    return not stored.size or bool(np.median(stored) * band.scaling.gain + band.scaling.offset <= _MOST_REFLECTANCE)


def require_reflectance(index: str, layer: Layer, source: str) -> None:
    if isinstance(layer, Warped):
        source = layer.warp.other.name
        layer = layer.original
    band = layer.stored_bands[0]
    is_level_1 = band.units == DIGITAL_NUMBERS
    remedy = "Add `reflectance=True`" if is_level_1 else "Give the `scale=` and `offset=` that lead there"
    require(
        _is_reflectance(band),
        f"{index.upper()} needs reflectance from 0 to 1, but {source} holds {'DN' if is_level_1 else 'other values'}. "
        f"{remedy}, or use a ratio such as ndvi.",
    )
