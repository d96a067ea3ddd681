"""What a file says of each band: its description, its wavelength, and whether it is bad."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from rasterio.io import DatasetReader

from rsclass.base.bands import BandId
from rsclass.base.errors import require
from rsclass.base.frozen import frozen
from rsclass.io.raster import shown_name
from rsclass.scenes.band_names import identify

_A_MICROMETRE = {"nanometers": 1000, "nanometres": 1000, "nm": 1000, "micrometers": 1, "micrometres": 1, "um": 1}
_UNSTATED = ("", "unknown", "microns", "µm")
_LEAST_NANOMETRES = 100
"""No optical band lies at so many micrometres, or at fewer nanometres."""


@frozen
class TaggedBand:
    id: BandId
    is_bad: bool


def descriptions_of(dataset: DatasetReader) -> Sequence[str | None]:
    try:
        return list(dataset.descriptions)
    except UnicodeError:
        return [None] * dataset.count


def _tags(dataset: DatasetReader, index: int, domain: str | None = None) -> dict[str, str]:
    try:
        return {key.lower(): value for key, value in dataset.tags(index, ns=domain).items()}
    except UnicodeError:
        return {}


def _number(text: object) -> float:
    try:
        return float(str(text))
    except ValueError:
        return math.nan


def micrometres(wavelength: object, units: str = "") -> float | None:
    """None for what is no wavelength, such as a wavenumber or an index."""
    value = _number(wavelength)
    units = units.strip().lower()
    if not 0 < value < math.inf:
        return None
    if units in _UNSTATED:
        return value / 1000 if value >= _LEAST_NANOMETRES else value
    return value / _A_MICROMETRE[units] if units in _A_MICROMETRE else None


def _wavelength(dataset: DatasetReader, index: int, tags: Mapping[str, str]) -> float | None:
    stated = micrometres(tags.get("wavelength"), tags.get("wavelength_units", ""))
    return stated or micrometres(_tags(dataset, index, "IMAGERY").get("central_wavelength_um"), "um")


def _without_wavelength(description: str | None, tags: Mapping[str, str]) -> str | None:
    """GDAL describes an ENVI band as "Band 1 (490 Nanometers)", or by its wavelength alone."""
    wavelength = tags.get("wavelength")
    if not description or not wavelength:
        return description
    for added in (f"{wavelength} {tags.get('wavelength_units')}", wavelength):
        if description == added:
            return None
        description = description.removesuffix(f" ({added})")
    return description


def _bad_bands(dataset: DatasetReader, tags: Sequence[Mapping[str, str]]) -> list[bool]:
    """ENVI's bad-band list has 0 for a bad band. Other formats carry it in each band's tags."""
    listed = _tags(dataset, 0, "ENVI").get("bbl", "").strip("{} ").replace(",", " ").split()
    if not listed:
        return [_number(band.get("bbl")) == 0 for band in tags]
    flags = [_number(word) for word in listed]
    require(
        len(flags) == dataset.count and all(map(math.isfinite, flags)),
        f"The bad-band list (bbl) in the header of {shown_name(dataset.name)} needs a 0 or 1 for each of its "
        f"{dataset.count} bands. Correct that line, or remove it.",
    )
    return [flag == 0 for flag in flags]


def tagged_bands(dataset: DatasetReader, count: int, sensor: str | None) -> list[TaggedBand]:
    """The file's first `count` bands."""
    tags = [_tags(dataset, index) for index in range(1, count + 1)]
    descriptions = list(map(_without_wavelength, descriptions_of(dataset), tags))
    wavelengths = [_wavelength(dataset, index, band) for index, band in enumerate(tags, 1)]
    file_name = Path(shown_name(dataset.name)).name
    ids = identify(descriptions, dataset.dtypes[0], sensor, wavelengths, file_name)
    ids = [replace(id, text=text) if text and id.text else id for id, text in zip(ids, descriptions_of(dataset))]
    return list(map(TaggedBand, ids, _bad_bands(dataset, tags)))
