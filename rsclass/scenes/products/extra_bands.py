"""Bands that no sensor recorded: those that a user put in a file, and the added layers that `stack` wrote."""

import re
from dataclasses import replace

from rsclass.base.bands import BandId, band_number
from rsclass.base.units import own_units
from rsclass.scenes.band_names import identify
from rsclass.scenes.products.product import Product
from rsclass.scenes.stored_band import StoredBand

_QUANTITY = re.compile(r"(?<![a-z])(m?nd[vwbms]i|evi|savi|nbr|elevation|dem|slope|aspect|texture)(?![a-z])")
"""Names that tell what a band holds, even where no band beside it has a role."""
_FROM_PROVIDERS = re.compile(
    r"red.?edge|(?<![a-z])(re\d|nir|swir|lwir|tirs?|pan|panchromatic|yellow|narrow|visual|preview|water.?vapou?r)"
    r"|^oa_|^(t|u|d)rad$|^(atran|cdist|emis|emsd|cs|cs_cdf|cl[dmp]|snw|probability|[se]mad|bcmad)$"
)
"""The names that catalogues give to a sensor's other bands, and to their own by-products."""
_ABOUT_THE_PIXEL = re.compile(
    r"mask|cloud|shadow|quality|flag|valid|nodata|radsat|contiguity|aerosol|zenith|azimuth|timestamp"
    r"|class|label|land.?(cover|use)|lulc|truth|target|predict|train|reference"
    r"|(?<![a-z])(clear|alpha|constant|count|n?obs|doy|date|time|year|id|lc|rois?)(?![a-z])"
)
"""Bookkeeping, and labels, which would give the answer away."""


def _is_the_users(band: StoredBand, *, beside_roles: bool) -> bool:
    name = band.id.name.lower()
    if band.id.role or band.is_auxiliary or not band.id.text or band_number(name):
        return False
    if _QUANTITY.search(name):
        return True
    if not beside_roles or name[0].isdigit():  # as band 8A is, or a wavelength
        return False
    return not (_FROM_PROVIDERS.search(name) or _ABOUT_THE_PIXEL.search(name))


def _as_extra(band: StoredBand, units: str) -> StoredBand:
    return replace(band.as_quantity(), units=units, is_extra=True)


def with_tagged_layers(product: Product) -> Product:
    """A copy's layers as its tag has them. The other bands are identified as if the added ones were not there."""
    tags = {tag.description: tag for tag in product.layer_tags}
    if not tags:
        return product
    own = [band for band in product.bands if not (band.id.text in tags and tags[band.id.text].is_added)]
    ids = identify([band.id.text for band in own], own[0].channel.dtype.name, product.sensor) if own else []
    own_ids = {band.channel: id for band, id in zip(own, ids)}

    def restored(band: StoredBand) -> StoredBand:
        tag = tags.get(band.id.text)
        if tag is None or not tag.is_added:
            return replace(band, id=own_ids[band.channel], units=tag.units if tag else band.units)
        id = BandId(tag.description, formula=tag.formula, raster=tag.raster, text=tag.description)
        return _as_extra(replace(band, id=id), tag.units)

    return product.with_bands_changed(restored)


def with_extra_bands(product: Product) -> Product:
    """Mark the bands that a user added. Those named alike, as ndvi_may and ndvi_june are, share their units."""
    beside_roles = any(band.id.role for band in product.bands)

    def marked(band: StoredBand) -> StoredBand:
        if band.id.is_added:
            return _as_extra(band, band.units)
        if len(product.bands) == 1 or not _is_the_users(band, beside_roles=beside_roles):
            return band
        quantity = _QUANTITY.search(band.id.name.lower())
        return _as_extra(band, own_units(quantity[0] if quantity else band.id.name))

    return product.with_bands_changed(marked)
