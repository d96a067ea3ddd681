"""Band files without metadata, read by what their names say."""

import re
from collections.abc import Mapping
from dataclasses import replace

from rsclass.base.sensors import SENTINEL_2, sensor_in
from rsclass.base.units import DIGITAL_NUMBERS, STORED
from rsclass.scenes.band_names import tell_sensor
from rsclass.scenes.products.band_files import Files, assemble, best_quality_file, in_band_order, stem, stored_dtype
from rsclass.scenes.products.conventions import with_conventions
from rsclass.scenes.products.product import Product

_LANDSAT_ID = re.compile(r"L[CMOTE]0?\d[_\d]|L[457]\d{6,7}_", re.IGNORECASE)
_LEVEL_1_FILL = 0


def _as_level_1(product: Product) -> Product:
    filled = product.with_bands_changed(lambda band: replace(band.with_nodata(_LEVEL_1_FILL), units=DIGITAL_NUMBERS))
    return replace(filled, units=DIGITAL_NUMBERS)


def describe_numbered(source: str, files: Files, numbered: Mapping[str, str]) -> Product:
    """`numbered` has the file of each band number."""
    first = next(iter(numbered.values()))
    dtype = stored_dtype(files[first])
    telling_name = first if sensor_in(first) else source
    sensor = tell_sensor(list(numbered), [stem(name) for name in files], dtype, telling_name)
    product = with_conventions(replace(assemble(source, in_band_order(files, numbered, sensor)), sensor=sensor))
    if sensor == SENTINEL_2:
        from rsclass.scenes.products.sentinel2.loose import as_loose_bands

        return as_loose_bands(product, has_own_mask=best_quality_file(files) is not None)
    is_level_1 = product.units == STORED and _LANDSAT_ID.match(first) and dtype in ("uint8", "uint16")
    return _as_level_1(product) if is_level_1 else product
