"""Scenes stored as one file a band: Landsat products, with or without their MTL, and other band files."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from rsclass.base import bands as naming
from rsclass.base.bands import BandId
from rsclass.base.errors import InputError, announce, listing, require
from rsclass.scenes.products.mtl import Metadata, sensor_name
from rsclass.scenes.products.product import MissingQuality, Product, Quality, describe_image, require_few_bands

_RASTER_SUFFIXES = (".tif", ".tiff", ".gtif", ".jp2", ".img", ".dat", ".vrt", ".bsq", ".bil", ".bip")
_MTL = re.compile(r"(.*?)_?MTL\.(txt|xml|json)", re.I)
_BAND = re.compile(r"(?<!_GM_)(?:b|band|tm)[ _]?(\d{1,3}a?(?:_vcid_[12])?)(?:_\d\dm)?$", re.I)
_QUALITY = re.compile(r"(QA_PIXEL|BQA|PIXEL_QA)$", re.I)
_PRODUCT = re.compile(r"L([CMOTE])0?(\d)(?=[_\d])|L([457])\d{6,7}_", re.I)
_FULL_ID = re.compile(r"L[A-Z]0\d_\w{4}_\d{6}_\d{8}|L[A-Z]\d{14}", re.I)
_EARLY_ID = re.compile(r"L[A-Z]\d{14}", re.I)
_LEVEL_2 = re.compile(r"_sr_b(and)?\d", re.I)

# Bit patterns for cloud with its fringe, cirrus and shadow, by QA layout.
_CLOUD = {
    "collection 2": (1 << 1, 1 << 2, 1 << 3, 1 << 4),
    "collection 1": (1 << 4, 3 << 7, 3 << 11),
    "collection 1, level 2": (1 << 3, 1 << 5, 3 << 8),
    "OLI before collections": (3 << 12, 3 << 14),
}

Files = dict[str, str]
"""Base names, and the paths that GDAL opens."""


def _rasters(files: Files) -> list[str]:
    return [name for name in files if name.lower().endswith(_RASTER_SUFFIXES) and not name.startswith(".")]


def _by_number(names: list[str], source: str) -> dict[str, str]:
    """The files whose names end in a band number."""
    found = [(naming.band_number("B" + m[1]) or "", name) for name in names if (m := _BAND.search(Path(name).stem))]
    numbers = {number for number, _ in found}
    if "20" in numbers and numbers <= {"10", "20", "30", "40", "50", "60", "6", "62", "70", "80"}:
        found = [(number.removesuffix("0"), name) for number, name in found]  # before 2012, B10 was band 1
    for number, count in Counter(number for number, _ in found).items():
        twins = listing(name for other, name in found if other == number)
        require(
            count == 1,
            f"{source} has several files for band {number}: {twins}. Name one MTL file, or list the band files.",
        )
    return dict(found)


def _assemble(source: str, files: Files, names: dict[BandId, str]) -> Product:
    """Join single-band files. Panchromatic and thermal bands on a grid of their own are passed over."""
    require_few_bands(len(names), source)
    parts = {id: describe_image(files[name]) for id, name in names.items()}
    first = next(
        (part for id, part in parts.items() if id.role not in naming.OTHER_RESOLUTION), next(iter(parts.values()))
    )
    bands = []
    for id, part in parts.items():
        require(
            len(part.bands) == 1,
            f"{part.name} has {len(part.bands)} bands, but band files have one each. Give one scene at a time.",
        )
        if first.grid.place(part.grid) == first.grid.window:
            bands.append(replace(part.bands[0], id=id))
        elif id.role not in naming.OTHER_RESOLUTION:
            raise InputError(
                f"{part.name} and {first.name} lie on different grids. Resample one to the other, or leave it out."
            )
    return replace(first, name=source, bands=tuple(bands), files=tuple(f for p in parts.values() for f in p.files))


def _with_quality(product: Product, files: Files, name: str | None, collection: int) -> Product:
    if name is None:
        return product
    kind = _QUALITY.search(Path(name).stem)
    layout = {"QA_PIXEL": "collection 2", "PIXEL_QA": "collection 1, level 2"}.get(kind[1].upper() if kind else "")
    early = "OLI before collections" if product.sensor == "OLI" else "collection 1"  # others then had no QA band
    layout = layout or {0: early, 1: "collection 1"}.get(collection, "collection 2")
    image = describe_image(files[name])
    require(
        product.grid.place(image.grid) == product.grid.window,
        f"{name} lies on another grid than the bands. Cut it alike, or remove it.",
    )
    require(
        image.bands[0].dtype[0] in "ui",
        f"{name} is not of an integer type, so its bits cannot be read. Use the original, or remove it.",
    )
    quality = Quality(image.bands[0].source, (1,), _CLOUD[layout])
    return replace(
        product,
        quality=quality,
        files=product.files + image.files,
        details=product.details | {"quality": f"{name} ({layout})"},
    )


def _only_quality(names: list[str]) -> str | None:
    found = [name for name in names if _QUALITY.search(Path(name).stem)]
    return min(found, key=lambda name: "BQA" in name.upper(), default=None)


def _with_metadata(source: str, files: Files, mtl: str, alone: bool) -> Product:
    meta = Metadata.read(files[mtl])
    listed, actual = meta.band_files, {Path(name).stem.casefold(): name for name in _rasters(files)}
    found = {number: actual[key] for number, name in listed.items() if (key := Path(name).stem.casefold()) in actual}
    quality = actual.get(Path(meta.quality_file or "").stem.casefold())
    if not found and alone:  # renamed files, but never those that carry another product's name
        own = {match[0].upper() for name in listed.values() if (match := _FULL_ID.match(name))}
        spare = [n for n in _rasters(files) if not (match := _FULL_ID.match(n)) or match[0].upper() in own]
        if meta.level == 1 and any(map(_LEVEL_2.search, spare)):  # an ESPA order comes with its input's MTL
            corrected = [name for name in spare if _LEVEL_2.search(name) or _QUALITY.search(Path(name).stem)]
            return _without_metadata(source, {name: files[name] for name in corrected}, False)
        found, quality = _by_number(spare, source), _only_quality(spare)
    require(
        found,
        f"No band files lie beside {mtl}. "
        f"Keep it in one folder with {next(iter(listed.values()), 'its bands')} and the rest.",
    )
    product = _assemble(source, files, {naming.numbered(n, meta.sensor): found[n] for n in sorted(found, key=_order)})
    bands = []
    for band in product.bands:
        band = replace(band, nodata=(*band.nodata, 0))
        if not _is_integer(band.dtype):
            pass  # already converted by other software
        elif meta.level == 2:
            gain, offset = meta.level2_scaling(band.id.name)
            band = replace(band, gain=gain, offset=offset)
        else:
            band = replace(band, toa=meta.toa_scaling(band.id.name))
        bands.append(band)
    units = naming.SURFACE if meta.level == 2 else naming.DIGITAL_NUMBERS
    usual = [naming.numbered(number, meta.sensor) for number in naming.ROLES[meta.sensor]]
    product = replace(
        product,
        bands=tuple(bands),
        files=(
            *product.files,
            *(path for name, path in files.items() if _MTL.fullmatch(name) or name in meta.values.values()),
            files[mtl],
        ),
        sensor=meta.sensor,
        units=units if _is_integer(bands[0].dtype) else naming.STORED,
        absent=tuple(usual[i] for i in naming.default_choice(usual) if usual[i].name not in found),
        details={
            "satellite": f"Landsat {meta.satellite}",
            "date": meta.date,
            "level": meta.level,
            "collection": meta.collection or None,
        },
    )
    if meta.quality_file and not quality:
        announce([f"The QA band {meta.quality_file} is missing from {source}, so clouds are not masked."])
        product = replace(product, missing_quality=MissingQuality(meta.quality_file, meta.cloud_percent))
    return _with_quality(product, files, quality, meta.collection)


def _is_integer(dtype: str) -> bool:
    return "int" in dtype


def _order(number: str) -> tuple[float, str]:
    return 6.5 if number == "62" else int(number.rstrip("A")), number


def _without_metadata(source: str, files: Files, listed: bool) -> Product:
    rasters = list(files) if listed else _rasters(files)
    quality = _only_quality(rasters)
    rasters = [name for name in rasters if not _QUALITY.search(Path(name).stem)]
    require(rasters, f"{source} holds no raster files. Name a scene file, or the folder that has the band files.")
    numbered = _by_number(rasters, source)
    if len(rasters) == 1:
        return describe_image(files[rasters[0]])
    dtype = describe_image(files[next(iter(numbered.values()), rasters[0])]).bands[0].dtype
    if len(numbered) < (len(rasters) if listed else 2):
        ids = naming.identify([Path(name).stem for name in rasters], dtype)
        require(
            listed or all(id.role or id.name.isdigit() for id in ids),
            f"The files in {source} have no band numbers in their names: {listing(rasters, 4)}. "
            "Name one, or list the band files in order.",
        )
        pairs = list(zip(ids, rasters))
        if not all(id.role or id.name.isdigit() for id in ids):
            pairs = list(zip(naming.identify([None] * len(rasters), dtype), rasters))
        else:
            pairs.sort(key=lambda pair: naming.spectral_order(pair[0]))
        return _assemble(source, files, dict(pairs))
    first, sensor = next(iter(numbered.values())), None
    if match := _PRODUCT.match(first):
        sensor = sensor_name(match[1].upper(), int(match[2])) if match[1] else "ETM+" if match[3] == "7" else "TM"
    guessed = sensor or naming.guess_sensor(list(numbered), rasters, dtype)
    product = _assemble(source, files, {naming.numbered(n, guessed): numbered[n] for n in sorted(numbered, key=_order)})
    collection = re.search(r"_0([12])_(T[12]|RT)", first, re.I)
    product = replace(product, sensor=guessed)
    if sensor and _is_integer(dtype):
        product = _by_convention(product, first)
    return _with_quality(product, files, quality, int(collection[1]) if collection else int(not _EARLY_ID.match(first)))


def _by_convention(product: Product, first: str) -> Product:
    """Fill and scaling as USGS fixes them for files with this kind of name."""
    units, fill, reflective, thermal = naming.DIGITAL_NUMBERS, 0, (1.0, 0.0), (1.0, 0.0)
    if re.search(r"_S[RT]_B\d", first, re.I):
        units, reflective, thermal = naming.SURFACE, (2.75e-5, -0.2), (0.00341802, 149.0)
    elif re.search(r"_sr_band\d", first, re.I):
        units, fill, reflective, thermal = naming.SURFACE, -9999, (1e-4, 0.0), (0.1, 0.0)
    elif product.bands[0].dtype not in ("uint8", "uint16"):
        return product
    bands = []
    for band in product.bands:
        gain, offset = thermal if "thermal" in (band.id.role or "") else reflective
        bands.append(replace(band, nodata=(*band.nodata, fill), gain=gain, offset=offset))
    return replace(product, bands=tuple(bands), units=units)


def describe_files(source: str, files: Files, mtl: str | None = None, listed: bool = False) -> Product:
    """Describe the scene among a folder's or an archive's files, or among those that the user `listed`."""
    products = {
        match[1].casefold(): name for name in sorted(files) if (match := _MTL.fullmatch(name)) and name[0] != "."
    }
    if mtl is None:
        require(
            len(products) < 2,
            f"{source} holds several products: {listing(products.values(), 4)}. Name the MTL file of one.",
        )
        mtl = next(iter(products.values()), None)
    if mtl:
        return _with_metadata(source, files, mtl, len(products) < 2)
    return _without_metadata(source, files, listed)
