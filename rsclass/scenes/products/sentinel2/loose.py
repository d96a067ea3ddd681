"""Sentinel-2 bands away from their product, which may or may not still hold the offset of baseline 04.00."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from rsclass.base.units import STORED, SURFACE, TOA
from rsclass.io.tree import FolderTree
from rsclass.scenes.products.glance import glance
from rsclass.scenes.products.product import Basis, Product
from rsclass.scenes.products.sentinel2.metadata import METADATA_NAMES, NODATA, SATURATED, Metadata
from rsclass.scenes.products.sentinel2.safe import calibrated, with_clouds
from rsclass.scenes.stored_band import UNSCALED, Scaling, StoredBand

_QUANTIFICATION = 10_000
_WITH_OFFSET = Scaling.of_counts(_QUANTIFICATION, -1000)
_WITHOUT_OFFSET = Scaling.of_counts(_QUANTIFICATION, 0)
_FIRST_DAY_WITH_OFFSET = "20220125"
_ESA_NAME = re.compile(r"T\d\d[A-Z]{3}_(?P<day>\d{8})T\d{6}_B\d[\dA](?P<resolution>_\d\dm)?")
_FOLDERS_UP = 5
"""From a band file in GRANULE/<tile>/IMG_DATA/R10m to the top of its product."""

_WELL_BELOW_OFFSET = 800
_TELLING_SHARE = 0.02
_MOST_REFLECTANCE = 2


def _metadata_above(product: Product) -> tuple[Metadata, str] | None:
    """The metadata beside the files or above them. Another product's would not list their tile and time."""
    named = _ESA_NAME.search(product.bands[0].id.text)
    for folder in Path(product.files[0]).parents[:_FOLDERS_UP]:
        for path in (folder / name for name in METADATA_NAMES if (folder / name).is_file()):
            is_beside = folder == Path(product.files[0]).parent
            metadata = Metadata.read(str(path)) if named or is_beside else None
            if metadata and (not named or any(named[0] in image for image in metadata.images)):
                return metadata, str(path)
    return None


def _units(product: Product) -> str:
    named = _ESA_NAME.search(product.bands[0].id.text)
    has_cirrus_band = any(band.id.name == "10" for band in product.bands)
    return TOA if has_cirrus_band or (named and not named["resolution"]) else SURFACE


def _likely_scaling(product: Product) -> Scaling | None:
    """Many values well below 1000 show that the offset is gone. High values prove nothing."""
    darkest = [band for band in product.bands if band.id.role in ("blue", "red")] or product.bands[:1]
    named = _ESA_NAME.search(darkest[0].id.text)
    is_recent = named is not None and named["day"] >= _FIRST_DAY_WITH_OFFSET
    if is_recent and product.files[0].lower().endswith(".jp2"):
        return _WITH_OFFSET
    for band in darkest:
        values = glance(band)
        if not values.size:
            return None
        if np.median(values) <= _MOST_REFLECTANCE:
            return UNSCALED
        if np.mean(values < _WELL_BELOW_OFFSET) >= _TELLING_SHARE:
            return _WITHOUT_OFFSET
    return _WITH_OFFSET if is_recent else None


def with_likely_reflectance(product: Product) -> Product:
    """The product as reflectance, if its values or its files' names settle the offset; otherwise unchanged."""
    scaling = _likely_scaling(product)
    if scaling is None:
        return product
    units = _units(product)

    def convert(band: StoredBand) -> StoredBand:
        if band.is_auxiliary or band.is_extra:
            return band
        if scaling != UNSCALED:
            band = band.with_nodata(NODATA).with_nodata(SATURATED)
        return replace(band, scaling=scaling, units=units)

    return replace(product.with_bands_changed(convert), units=units, scaling_basis=Basis.ASSUMED)


def as_loose_bands(product: Product, *, has_own_mask: bool) -> Product:
    """Calibrate Sentinel-2 band files. Those that still lie in their product take its cloud mask too."""
    if product.units != STORED:
        return product
    found = _metadata_above(product) if product.bands[0].channel.dtype.kind in "ui" else None
    if found is None:
        return with_likely_reflectance(product)
    metadata, path = found
    tree = FolderTree(Path(path).parent)
    product = product.with_bands_changed(lambda band: calibrated(band, metadata))
    if not has_own_mask:
        product = with_clouds(product, tree, metadata)
    files = (*product.files, path, *tree.files)
    return replace(product, files=files, units=metadata.units, acquisition=metadata.acquisition)
