"""Scenes that are stored as one file a band, whatever the sensor."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from rsclass.base.bands import BandId, band_number, spectral_order
from rsclass.base.errors import InputError, listing, require
from rsclass.base.sensors import DEFAULT_ROLES, OTHER_RESOLUTION, SENSORS
from rsclass.scenes.band_names import identify
from rsclass.scenes.products.image import describe_image
from rsclass.scenes.products.product import Product, require_few_bands

Files = Mapping[str, str]
"""Base names, and the paths that GDAL opens."""

_RASTER_SUFFIXES = (".tif", ".tiff", ".gtif", ".jp2", ".img", ".dat", ".vrt", ".bsq", ".bil", ".bip")
_ENDS_IN_BAND = re.compile(r"(?<!_GM_)(?:b|band|tm)[ _]?(?P<number>\d{1,3}a?(?:_vcid_[12])?)(?:_\d\dm)?$", re.I)
_NUMBERS_BEFORE_2012 = {"10", "20", "30", "40", "50", "60", "6", "62", "70", "80"}
"""Landsat's band 1 was then B10."""


def rasters_among(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.lower().endswith(_RASTER_SUFFIXES) and not name.startswith(".")]


def _number_in(name: str) -> str | None:
    found = _ENDS_IN_BAND.search(Path(name).stem)
    return band_number(f"B{found['number']}") if found else None


def by_band_number(names: Iterable[str], source: str) -> dict[str, str]:
    """The files whose names end in a band number."""
    numbers = {name: number for name in names if (number := _number_in(name))}
    if "20" in numbers.values() and set(numbers.values()) <= _NUMBERS_BEFORE_2012:
        numbers = {name: number.removesuffix("0") for name, number in numbers.items()}
    files = defaultdict(list)
    for name, number in numbers.items():
        files[number].append(name)
    for number, twins in files.items():
        require(
            len(twins) == 1,
            f"{source} has several files for band {number}: {listing(twins)}. "
            "Name one MTL file, or list the band files.",
        )
    return {number: name for name, number in numbers.items()}


def _rising(number: str) -> tuple[float, str]:
    return 6.5 if number == "62" else int(number.rstrip("A")), number


def in_band_order(numbered: Mapping[str, str], sensor: str | None) -> dict[BandId, str]:
    return {BandId.numbered(number, sensor): numbered[number] for number in sorted(numbered, key=_rising)}


def absent_bands(sensor: str, found: Container[str]) -> tuple[BandId, ...]:
    """Those of the sensor's usual bands whose numbers were not found."""
    every_band = [BandId(number, role) for number, role in SENSORS[sensor].roles.items()]
    usual = [band for band in every_band if band.role in (*DEFAULT_ROLES, "nir2")]
    return tuple(band for band in sorted(usual, key=spectral_order) if band.name not in found)


def stored_dtype(path: str) -> str:
    return describe_image(path).bands[0].channel.dtype.name


def assemble(source: str, files: Files, names: Mapping[BandId, str]) -> Product:
    """Join single-band files. Panchromatic and thermal bands on a grid of their own are passed over."""
    require_few_bands(len(names), source)
    images = {id: describe_image(files[name]) for id, name in names.items()}
    reflective = [image for id, image in images.items() if id.role not in OTHER_RESOLUTION]
    first = reflective[0] if reflective else next(iter(images.values()))
    bands = []
    for id, image in images.items():
        require(
            len(image.bands) == 1,
            f"{image.name} has {len(image.bands)} bands, but band files have one each. Give one scene at a time.",
        )
        if first.grid.coincides_with(image.grid):
            bands.append(replace(image.bands[0], id=id, grid=first.grid))
        elif id.role not in OTHER_RESOLUTION:
            raise InputError(
                f"{image.name} and {first.name} lie on different grids. Resample one to the other, or leave it out."
            )
    all_files = tuple(file for image in images.values() for file in image.files)
    return replace(first, name=source, bands=tuple(bands), files=all_files)


def assemble_unnumbered(source: str, files: Files, rasters: list[str], in_users_order: bool) -> Product:
    """Join files that are named by role. If the user listed them, any names will do."""
    dtype = stored_dtype(files[rasters[0]])
    ids = identify([Path(name).stem for name in rasters], dtype)
    if all(id.role or id.name.isdigit() for id in ids):
        names = dict(zip(ids, rasters))
        return assemble(source, files, {id: names[id] for id in sorted(names, key=spectral_order)})
    require(
        in_users_order,
        f"The files in {source} have no band numbers in their names: {listing(rasters, 4)}. "
        "Name one, or list the band files in order.",
    )
    by_position = identify([None] * len(rasters), dtype)
    return assemble(source, files, dict(zip(by_position, rasters)))
