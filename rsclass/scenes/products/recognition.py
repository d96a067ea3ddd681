"""From what a reader found in any kind of input to what it means: the sensor, the units and the clouds."""

from dataclasses import replace

from rsclass.base.bands import band_number
from rsclass.base.errors import InputError
from rsclass.base.sensors import SENTINEL_2
from rsclass.scenes.band_names import tell_sensor
from rsclass.scenes.flags import flags_of, rank
from rsclass.scenes.products.conventions import with_conventions
from rsclass.scenes.products.given import Given
from rsclass.scenes.products.product import Product


def _with_named_quality(product: Product) -> Product:
    """Mask the bands by the one among them whose name is that of a QA band."""
    known = [(flags, band) for band in product.bands if band.is_auxiliary and (flags := flags_of(band.id.text))]
    if product.quality or not known or len(product.bands) == 1:
        return product
    flags, band = min(known, key=lambda pair: rank(pair[0]))
    return product.with_quality(band.as_quality(flags))


def _require_known_fmask(product: Product) -> None:
    """Programs that write a band called fmask give its values different meanings."""
    for band in product.bands:
        if band.id.name.casefold() == "fmask" and product.quality is None and len(product.bands) > 1:
            raise InputError(
                f"The values of {product.name}'s band {band.id.name} depend on who made it. Give "
                f"`cloud_band='{band.id.name}'` with `cloud_values=`: 2,4 for Fmask itself, or 2,3 for Digital Earth "
                "Australia. Or add `keep_clouds=True`."
            )


def _with_sensor(product: Product) -> Product:
    """Only Sentinel-2 is told, as its values need a word about their offset."""
    texts = [band.id.text for band in product.bands]
    if product.sensor or not any(band.id.role and band.id.text for band in product.bands):
        return product
    numbers = [band_number(band.id.name) for band in product.bands]
    told = tell_sensor(numbers, texts, product.bands[0].channel.dtype.name, product.name)
    has_stac_names = {"scl", "red"} <= set(texts)
    return replace(product, sensor=SENTINEL_2) if told == SENTINEL_2 or has_stac_names else product


def recognised(product: Product, given: Given, *, keep_clouds: bool) -> Product:
    product = given.name_bands(product)
    product = with_conventions(_with_sensor(product))
    product = given.scale_bands(product)
    product = given.mask_clouds(_with_named_quality(product))
    if not keep_clouds:
        _require_known_fmask(product)
    return product
