"""Numbered band files without metadata, read by what USGS's naming says of them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from rsclass.base.units import DIGITAL_NUMBERS, KELVIN, SURFACE
from rsclass.scenes.band_names import guess_sensor
from rsclass.scenes.products.band_files import Files, assemble, in_band_order, stored_dtype
from rsclass.scenes.products.landsat.mtl import sensor_name
from rsclass.scenes.products.landsat.quality import with_quality
from rsclass.scenes.products.product import Product
from rsclass.scenes.stored_band import UNSCALED, Scaling, StoredBand

_PRODUCT_ID = re.compile(r"L(?P<instrument>[CMOTE])0?(?P<satellite>\d)(?=[_\d])", re.I)
_ID_BEFORE_2012 = re.compile(r"L(?P<satellite>[457])\d{6,7}_")
_ID_BEFORE_COLLECTIONS = re.compile(r"L[A-Z]\d{14}", re.I)
_COLLECTION = re.compile(r"_0(?P<number>[12])_(T[12]|RT)", re.I)


@dataclass(frozen=True)
class _Convention:
    """The fill and scaling that USGS fixes for a kind of file."""

    units: str
    fill: int
    reflective: Scaling = UNSCALED
    thermal: Scaling = UNSCALED

    def apply(self, band: StoredBand) -> StoredBand:
        scaling = self.thermal if band.is_thermal else self.reflective
        units = KELVIN if band.is_thermal and scaling != UNSCALED else self.units
        return replace(band.with_nodata(self.fill), scaling=scaling, units=units)


_LEVEL_1 = _Convention(DIGITAL_NUMBERS, fill=0)
_COLLECTION_2_LEVEL_2 = _Convention(
    SURFACE, fill=0, reflective=Scaling(2.75e-5, -0.2), thermal=Scaling(0.00341802, 149.0)
)
_ESPA = _Convention(SURFACE, fill=-9999, reflective=Scaling(1e-4), thermal=Scaling(0.1))


def _sensor_in(name: str) -> str | None:
    if found := _PRODUCT_ID.match(name):
        return sensor_name(found["instrument"].upper(), int(found["satellite"]))
    if found := _ID_BEFORE_2012.match(name.upper()):
        return "ETM+" if found["satellite"] == "7" else "TM"
    return None


def _collection_in(name: str) -> int:
    if found := _COLLECTION.search(name):
        return int(found["number"])
    return 0 if _ID_BEFORE_COLLECTIONS.match(name) else 1


def _convention(name: str, dtype: str) -> _Convention | None:
    if "int" not in dtype:  # already converted by other software
        return None
    if re.search(r"_S[RT]_B\d", name, re.I):
        return _COLLECTION_2_LEVEL_2
    if re.search(r"_sr_band\d", name, re.I):
        return _ESPA
    return _LEVEL_1 if dtype in ("uint8", "uint16") else None


def describe_numbered(source: str, files: Files, numbered: Mapping[str, str], quality_file: str | None) -> Product:
    """`numbered` has the file of each band number. Other sensors than Landsat's are told by those numbers alone."""
    first = next(iter(numbered.values()))
    dtype = stored_dtype(files[first])
    named_sensor = _sensor_in(first)
    sensor = named_sensor or guess_sensor(list(numbered), list(numbered.values()), dtype)
    product = replace(assemble(source, files, in_band_order(numbered, sensor)), sensor=sensor)
    convention = _convention(first, dtype) if named_sensor else None
    if convention:
        product = replace(product.with_bands_changed(convention.apply), units=convention.units)
    if quality_file:
        product = with_quality(product, quality_file, files[quality_file], _collection_in(first))
    return product
