"""A Landsat product, read by its MTL file."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from rsclass.base.errors import announce, require
from rsclass.base.frozen import frozen
from rsclass.base.units import DIGITAL_NUMBERS, KELVIN, STORED, SURFACE
from rsclass.scenes.flags import BQA, QA_PIXEL, flags_of
from rsclass.scenes.products.band_files import (
    Files,
    absent_bands,
    assemble,
    best_quality_file,
    by_band_number,
    in_band_order,
    rasters_among,
    stem,
    with_quality_file,
)
from rsclass.scenes.products.landsat.mtl import Metadata
from rsclass.scenes.products.product import Acquisition, MissingQuality, Product
from rsclass.scenes.stored_band import StoredBand

MTL_NAME = re.compile(r"(?P<product>.*?)_?MTL\.(txt|xml|json)", re.I)

_FULL_ID = re.compile(r"L[A-Z]0\d_\w{4}_\d{6}_\d{8}|L[A-Z]\d{14}", re.I)
_LEVEL_2_NAME = re.compile(r"_(sr|toa|bt)_b(and)?\d", re.I)
_FILL = 0


@frozen
class _FoundFiles:
    bands: dict[str, str]
    quality: str | None


def _product_id(name: str) -> str | None:
    found = _FULL_ID.match(name)
    return found[0].upper() if found else None


def _listed_files(metadata: Metadata, files: Files) -> _FoundFiles:
    """The files that are there under the names that the metadata gives, in any letter case and raster format."""
    present = {Path(name).stem.casefold(): name for name in rasters_among(files)}
    stems = {number: Path(name).stem.casefold() for number, name in metadata.band_files.items()}
    bands = {number: present[stem] for number, stem in stems.items() if stem in present}
    return _FoundFiles(bands, present.get(Path(metadata.quality_file or "").stem.casefold()))


def _renamed_rasters(metadata: Metadata, files: Files) -> list[str]:
    """The rasters that may be this product's: all but those that carry another's name."""
    own_ids = {None, *map(_product_id, metadata.band_files.values())}
    return [name for name in rasters_among(files) if _product_id(name) in own_ids]


def corrected_files(metadata: Metadata, files: Files) -> Files:
    """An ESPA order's converted files, if they are all that lies beside this MTL file, which is that of their input."""
    if metadata.level != 1 or _listed_files(metadata, files).bands:
        return {}
    rasters = _renamed_rasters(metadata, files)
    if not any(map(_LEVEL_2_NAME.search, rasters)):
        return {}
    if any("_sr_" in name.lower() for name in rasters):
        rasters = [name for name in rasters if "_toa_" not in name.lower()]
    return {name: files[name] for name in rasters if _LEVEL_2_NAME.search(name) or flags_of(stem(name))}


def _calibrated(metadata: Metadata, band: StoredBand) -> StoredBand:
    band = band.with_nodata(_FILL)
    if band.channel.dtype.kind == "f":  # already converted by other software
        return replace(band, units=STORED)
    if metadata.level == 2:
        units = KELVIN if band.is_thermal else SURFACE
        return replace(band, scaling=metadata.level2_scaling(band.id.name), units=units)
    return replace(band, to_reflectance=metadata.toa_scaling(band.id.name), units=DIGITAL_NUMBERS)


def describe_with_metadata(source: str, files: Files, metadata: Metadata, is_only_product: bool) -> Product:
    """If it `is_only_product` among the files, those may have been renamed."""
    found = _listed_files(metadata, files)
    if not found.bands and is_only_product:
        renamed = _renamed_rasters(metadata, files)
        found = _FoundFiles(by_band_number(renamed, source), best_quality_file(renamed))
    example = next(iter(metadata.band_files.values()), "its bands")
    require(
        found.bands, f"No band files lie beside {metadata.name}. Keep it in one folder with {example} and the rest."
    )
    product = assemble(source, in_band_order(files, found.bands, metadata.sensor))
    product = product.with_bands_changed(partial(_calibrated, metadata))
    companions = [path for name, path in files.items() if MTL_NAME.fullmatch(name) or name in metadata.values.values()]
    reflective = [band for band in product.bands if not band.is_thermal] or product.bands
    product = replace(
        product,
        files=(*product.files, *companions, files[metadata.name]),
        sensor=metadata.sensor,
        units=reflective[0].units,
        absent=absent_bands(metadata.sensor, found.bands),
        acquisition=Acquisition(
            satellite=f"Landsat {metadata.satellite}",
            date=metadata.date,
            level=metadata.level,
            collection=metadata.collection or None,
        ),
    )
    if found.quality:
        flags = flags_of(stem(found.quality)) or (QA_PIXEL if metadata.collection > 1 else BQA)
        return with_quality_file(product, found.quality, files[found.quality], flags)
    if metadata.quality_file:
        announce([f"The QA band {metadata.quality_file} is missing from {source}, so clouds are not masked."])
        return replace(product, missing_quality=MissingQuality(metadata.quality_file, metadata.cloud_percent))
    return product
