"""The fill and scaling that a band's name stands for, whether it names a file, a band of a stack or a variable."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.units import KELVIN, SCALED, STORED, SURFACE, TOA
from rsclass.scenes.products.glance import glance
from rsclass.scenes.products.product import Basis, Product
from rsclass.scenes.stored_band import UNSCALED, Scaling, StoredBand


@frozen(kw_only=True)
class _Convention:
    """`units` are those of reflective bands."""

    units: str
    nodata: tuple[int, ...]
    reflective: Scaling
    thermal: Scaling

    def apply(self, band: StoredBand) -> StoredBand:
        """A scale that the file itself declares is kept."""
        for value in self.nodata:
            band = band.with_nodata(value)
        if band.scaling != UNSCALED:
            return band if band.is_thermal else replace(band, units=self.units)
        if band.is_thermal:
            return replace(band, scaling=self.thermal, units=KELVIN)
        return replace(band, scaling=self.reflective, units=self.units)


_COLLECTION_2 = _Convention(
    units=SURFACE, nodata=(0,), reflective=Scaling(2.75e-5, -0.2), thermal=Scaling(0.00341802, 149.0)
)
_ESPA = _Convention(units=SURFACE, nodata=(20000, -9999), reflective=Scaling(1e-4), thermal=Scaling(0.1))
_HLS = _Convention(units=SURFACE, nodata=(-9999,), reflective=Scaling(1e-4), thermal=Scaling(0.01, 273.15))

_BY_NAME = {
    r"S[RT]_B\d": _COLLECTION_2,
    r"(TOA|BT)_B\d": replace(_COLLECTION_2, units=TOA),
    r"(sr_band|(?-i:SRB))\d": _ESPA,
    r"(toa_band|bt_band|(?-i:TAB|BTB))\d": replace(_ESPA, units=TOA),
    r"HLS\.[LS]30\.": _HLS,
}
_LEAST_COLLECTION_2 = 6000
"""Its reflectance of 0 is stored as 7273, while reflectance × 10,000 is seldom as high in the visible bands."""


def _convention_of(band: StoredBand) -> _Convention | None:
    for pattern, convention in _BY_NAME.items():
        if not (band.is_auxiliary or band.is_extra) and re.search(
            rf"(?<![a-z0-9]){pattern}", band.id.text, re.IGNORECASE
        ):
            return convention
    return None


def _is_as_published(band: StoredBand, convention: _Convention) -> bool:
    """Other software keeps the names of bands that it has converted, and Earth Engine may store DN as floats."""
    dtype = band.channel.dtype
    if band.scaling != UNSCALED:
        return True
    if convention.reflective != _COLLECTION_2.reflective:
        return dtype.kind in "ui"
    values = glance(band)
    return bool(np.median(values) >= _LEAST_COLLECTION_2) if values.size else dtype == np.uint16


def with_conventions(product: Product) -> Product:
    """The product scaled as the names of its bands say, unless its metadata has done that."""
    conventions = {band.channel: convention for band in product.bands if (convention := _convention_of(band))}
    reflective = [band for band in product.bands if band.channel in conventions and not band.is_thermal]
    if product.units not in (STORED, SCALED) or not reflective:
        return product
    first = reflective[0]
    if not _is_as_published(first, conventions[first.channel]):
        return product

    def convert(band: StoredBand) -> StoredBand:
        return conventions[band.channel].apply(band) if band.channel in conventions else band

    basis = Basis.ASSUMED if first.scaling == UNSCALED else Basis.DECLARED
    return replace(product.with_bands_changed(convert), units=conventions[first.channel].units, scaling_basis=basis)
