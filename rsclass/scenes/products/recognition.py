"""From what a reader found in any kind of input to what it means: the sensor, the units and the clouds."""

from collections import defaultdict
from dataclasses import replace

from rsclass.base.bands import band_number
from rsclass.base.errors import InputError, listing
from rsclass.base.sensors import SENTINEL_2
from rsclass.scenes.band_names import tell_sensor
from rsclass.scenes.flags import HLS_FMASK, Flags, flags_of, rank
from rsclass.scenes.products.conventions import with_conventions
from rsclass.scenes.products.extra_bands import with_extra_bands, with_tagged_layers
from rsclass.scenes.products.given import Given
from rsclass.scenes.products.glance import glance
from rsclass.scenes.products.product import Product
from rsclass.scenes.stored_band import StoredBand

_LARGEST_FMASK_CLASS = 5


def _flags_of_band(band: StoredBand, keep_clouds: bool) -> Flags | None:
    """HLS sets an aerosol level in nearly every pixel of its Fmask, while other Fmasks hold a few small codes."""
    flags = flags_of(band.id.text) if band.is_auxiliary else None
    if keep_clouds and band.channel.dtype.kind == "f":  # it may have been scaled with the other bands
        return None
    if flags is HLS_FMASK:
        values = glance(band.with_nodata(255))
        return None if values.size and values.max() <= _LARGEST_FMASK_CLASS else flags
    return flags


def _with_named_quality(product: Product, keep_clouds: bool) -> Product:
    """Mask the bands by those among them that are named as QA bands. A stack of several dates has one for each."""
    if product.quality or len(product.bands) == 1:
        return product
    by_kind = defaultdict(list)
    for band in product.bands:
        if flags := _flags_of_band(band, keep_clouds):
            by_kind[flags].append(band)
    if not by_kind:
        return product
    best = min(by_kind, key=rank)
    bands = by_kind[best]
    names = listing(band.id.text for band in bands)
    quality = replace(bands[0].as_quality(best), name=names, channels=tuple(band.channel for band in bands))
    return product.with_quality(quality)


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
    product = with_extra_bands(given.name_bands(with_tagged_layers(product)))
    product = with_conventions(_with_sensor(product))
    product = given.scale_bands(product)
    product = given.mask_clouds(_with_named_quality(product, keep_clouds))
    if not keep_clouds:
        _require_known_fmask(product)
    return product
