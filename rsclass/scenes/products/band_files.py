"""Scenes that are stored as one file a band, whatever the sensor."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from rsclass.base.bands import BandId, band_number, spectral_order
from rsclass.base.errors import listing, require
from rsclass.base.rescale import pixel_side
from rsclass.base.sensors import DEFAULT_ROLES, OTHER_RESOLUTION, SENSORS
from rsclass.scenes.band_names import identify, with_any_nir
from rsclass.scenes.flags import Flags, flags_of, rank
from rsclass.scenes.products.image import describe_image
from rsclass.scenes.products.product import Product, require_few_bands

Files = Mapping[str, str]
"""Base names, and the paths that GDAL opens."""

_RASTER_SUFFIXES = (".tif", ".tiff", ".gtif", ".jp2", ".img", ".dat", ".vrt", ".bsq", ".bil", ".bip")
_ENDS_IN_BAND = re.compile(r"(?<!_GM_)(?:b|band|tm)[ _]?(?P<number>\d{1,3}a?(?:_vcid_[12])?)(?:_\d\dm)?$", re.I)
_STAC_NAME = re.compile(r"rededge\d|nir0[89]|fmask", re.I)
"""Bands that have neither a number nor a role."""
_EXPORT_PART = re.compile(r"-\d{10}-\d{10}\.")
_RESOLUTION = re.compile(r"_\d\dm(?=\.)")
_NUMBERS_BEFORE_2012 = {"10", "20", "30", "40", "50", "60", "6", "62", "70", "80"}
"""Landsat's band 1 was then B10."""


def rasters_among(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.lower().endswith(_RASTER_SUFFIXES) and not name.startswith(".")]


def stem(name: str) -> str:
    """The name without its suffix, of which a converted file may have two."""
    bare = Path(name).stem
    return Path(bare).stem if bare.lower().endswith(_RASTER_SUFFIXES) else bare


def _number_in(name: str) -> str | None:
    found = _ENDS_IN_BAND.search(stem(name))
    return band_number(f"B{found['number']}") if found else None


def by_band_number(names: Iterable[str], source: str) -> dict[str, str]:
    """The files whose names end in a band number. Of one band at several resolutions, the finest."""
    numbers = {name: number for name in names if (number := _number_in(name))}
    if "20" in numbers.values() and set(numbers.values()) <= _NUMBERS_BEFORE_2012:
        numbers = {name: number.removesuffix("0") for name, number in numbers.items()}
    files = defaultdict(list)
    for name, number in numbers.items():
        files[number].append(name)
    for number, twins in files.items():
        require(
            len({_RESOLUTION.sub("", name) for name in twins}) == 1,
            f"{source} has several files for band {number}: {listing(twins)}. "
            "Name one MTL file, or list the band files.",
        )
    return {number: min(twins) for number, twins in files.items()}


def _rising(number: str) -> tuple[float, str]:
    return 6.5 if number == "62" else int(number.rstrip("A")), number


def in_band_order(files: Files, numbered: Mapping[str, str], sensor: str | None) -> dict[BandId, str]:
    """Each band's path."""
    numbers = sorted(numbered, key=_rising)
    ids = [replace(BandId.numbered(number, sensor), text=stem(numbered[number])) for number in numbers]
    return {id: files[numbered[id.name]] for id in with_any_nir(ids)}


def absent_bands(sensor: str, found: Container[str]) -> tuple[BandId, ...]:
    """Those of the sensor's usual bands whose numbers were not found."""
    every_band = [BandId(number, role) for number, role in SENSORS[sensor].roles.items()]
    usual = [band for band in every_band if band.role in (*DEFAULT_ROLES, "nir2")]
    return tuple(band for band in sorted(usual, key=spectral_order) if band.name not in found)


def stored_dtype(path: str) -> str:
    return describe_image(path).bands[0].channel.dtype.name


def assemble(source: str, paths: Mapping[BandId, str]) -> Product:
    """Join single-band files. Those whose pixels coincide get the very same grid."""
    require_few_bands(len(paths), source)
    images = {id: describe_image(path) for id, path in paths.items()}
    reflective = [image for id, image in images.items() if id.role not in OTHER_RESOLUTION]
    finest = min(reflective or images.values(), key=lambda image: pixel_side(image.grid))
    grids = [finest.grid]
    bands = []
    for id, image in images.items():
        require(
            len(image.bands) == 1,
            f"{image.name} has {len(image.bands)} bands, but band files have one each. Give one scene at a time.",
        )
        grid = next(filter(image.grid.coincides_with, grids), None)
        if grid is None:
            grid = image.grid
            grids.append(grid)
        bands.append(replace(image.bands[0], id=id, grid=grid))
    all_files = tuple(file for image in images.values() for file in image.files)
    return replace(finest, name=source, bands=tuple(bands), files=all_files)


def assemble_unnumbered(source: str, files: Files, rasters: list[str], in_users_order: bool) -> Product:
    """Join files that are named by role. If the user listed them, any names will do."""
    require(
        not all(map(_EXPORT_PART.search, rasters)),
        f"{listing(rasters, 4)} are the parts of one Earth Engine export. Classify each with one saved model, or join "
        "them: list the files for `composite()`.",
    )
    dtype = stored_dtype(files[rasters[0]])
    paths = [files[name] for name in rasters]
    ids = identify([stem(name) for name in rasters], dtype, file_name=rasters[0])
    named = [id for id in ids if not _STAC_NAME.fullmatch(id.name)]
    if named and all(id.role or band_number(f"B{id.name}") for id in named):
        by_id = dict(zip(ids, paths))
        return assemble(source, {id: by_id[id] for id in sorted(by_id, key=spectral_order)})
    require(
        in_users_order,
        f"The files in {source} have no band numbers in their names: {listing(rasters, 4)}. "
        "Name one, or list the band files in order.",
    )
    return assemble(source, dict(zip(identify([None] * len(rasters), dtype), paths)))


def best_quality_file(names: Iterable[str]) -> str | None:
    """A Level-2 order may come with its input's BQA beside its own band, and SCL at two resolutions."""
    ranks = {name: rank(flags) for name in sorted(names) if (flags := flags_of(stem(name)))}
    return min(ranks, key=ranks.__getitem__, default=None)


def with_quality_file(product: Product, name: str, path: str, flags: Flags | None = None) -> Product:
    """The product with its bands masked by this QA file, which is by default of the kind that its name says."""
    image = describe_image(path)
    band = image.bands[0]
    flags = flags or flags_of(stem(name))
    assert flags is not None
    require(
        band.channel.dtype.kind in "ui" or not flags.cloud.patterns,
        f"{name} is not of an integer type, so its bits cannot be read. Use the original, or remove it.",
    )
    quality = replace(band.as_quality(flags), name=name)
    return replace(product.with_quality(quality), files=product.files + image.files)
