"""Products that are several files: a folder, an archive, a metadata file and its neighbours, or a list."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rsclass.base.bands import BandId, is_auxiliary
from rsclass.base.errors import InputError, listing, require
from rsclass.base.sensors import SENTINEL_2
from rsclass.base.sources import PathLike
from rsclass.io.archive import is_archive, unpack
from rsclass.io.raster import gdal_path, shown_name
from rsclass.scenes.flags import QA60, SCL, flags_of
from rsclass.scenes.products.band_files import (
    Files,
    assemble,
    assemble_unnumbered,
    best_quality_file,
    by_band_number,
    rasters_among,
    stem,
    with_quality_file,
)
from rsclass.scenes.products.image import describe_image
from rsclass.scenes.products.landsat.mtl import Metadata
from rsclass.scenes.products.landsat.with_metadata import MTL_NAME, corrected_files, describe_with_metadata
from rsclass.scenes.products.numbered import describe_numbered
from rsclass.scenes.products.product import Product
from rsclass.scenes.products.sentinel2.safe import describe_safe, find_safe


def _files_in(folder: Path) -> Files:
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
    files = {entry.name: os.path.abspath(entry) for entry in entries if entry.is_file()}
    if len(entries) == 1 and not files and not entries[0].is_symlink():  # as unpacking often leaves it
        return _files_in(entries[0])
    return files


def _join(source: str, files: Files, rasters: list[str], were_listed: bool) -> Product:
    if len(rasters) == 1:
        return describe_image(files[rasters[0]])
    numbered = by_band_number(rasters, source)
    enough_numbered = len(rasters) if were_listed else 2
    if len(numbered) < enough_numbered:
        return assemble_unnumbered(source, files, rasters, in_users_order=were_listed)
    return describe_numbered(source, files, numbered)


def _without_metadata(source: str, files: Files, were_listed: bool) -> Product:
    """Files that the user listed are all taken, whatever their names."""
    candidates = list(files) if were_listed else rasters_among(files)
    require(
        candidates,
        f"{source} holds no raster files. Name a scene file, or the folder that has the band files. "
        f"For several scenes, name each, as with {source}/*.",
    )
    rasters = [name for name in candidates if not flags_of(stem(name))]
    if not were_listed:
        rasters = [name for name in rasters if not is_auxiliary(stem(name))] or rasters
    require(rasters, f"{source} holds only {listing(candidates, 4)}, which marks clouds. Put the bands beside it.")
    product = _join(source, files, rasters, were_listed)
    is_landsat = product.sensor not in (None, SENTINEL_2)
    fitting = [name for name in candidates if not (is_landsat and flags_of(stem(name)) in (SCL, QA60))]
    if quality := best_quality_file(fitting):
        return with_quality_file(product, quality, files[quality])
    unknown_masks = [name for name in candidates if stem(name).lower().endswith("fmask") and name not in rasters]
    if not unknown_masks:
        return product
    mask = assemble(source, {BandId("fmask", text="fmask"): files[unknown_masks[0]]})
    return replace(product, bands=product.bands + mask.bands, files=product.files + mask.files)


def _metadata_files(files: Files) -> list[str]:
    """One MTL file of each product, which may have several forms of it."""
    by_product = {}
    for name in sorted(files):
        found = MTL_NAME.fullmatch(name)
        if found and not name.startswith("."):
            by_product[found["product"].casefold()] = name
    return list(by_product.values())


def _by_metadata(source: str, files: Files, mtl: str) -> Product:
    metadata = Metadata.read(files[mtl])
    is_only_product = len(_metadata_files(files)) < 2
    if is_only_product and (corrected := corrected_files(metadata, files)):
        return _without_metadata(source, corrected, were_listed=False)
    return describe_with_metadata(source, files, metadata, is_only_product)


def _describe_files(source: str, files: Files, were_listed: bool = False) -> Product:
    products = _metadata_files(files)
    require(len(products) < 2, f"{source} holds several products: {listing(products, 4)}. Name the MTL file of one.")
    if products:
        return _by_metadata(source, files, products[0])
    return _without_metadata(source, files, were_listed)


def describe_list(paths: Sequence[PathLike]) -> Product:
    files = {shown_name(path): path for path in map(gdal_path, paths)}
    require(len(files) == len(paths), "Two of the band files have the same name. List each band once.")
    return _describe_files("the band files", files, were_listed=True)


def describe_folder(path: Path) -> Product:
    """`path` is the folder, an archive of it, or the metadata file in it."""
    name = Path(os.path.abspath(path)).name
    if tree := find_safe(path):
        return describe_safe(name, tree)
    if path.is_dir():
        return _describe_files(name, _files_in(path))
    if is_archive(path):
        files, keeper = unpack(path)
        return replace(_describe_files(name, files), files=(os.path.abspath(path),), keeper=keeper)
    return _by_metadata(name, _files_in(path.parent), mtl=name)
