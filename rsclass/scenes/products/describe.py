"""From whatever the user names as a scene to its description."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from rsclass.base.errors import InputError, require
from rsclass.io.archive import is_archive, unpack
from rsclass.io.arrays import is_xarray
from rsclass.io.files import existing, is_remote
from rsclass.io.raster import gdal_path, shown_name
from rsclass.scenes.products.arrays import describe_array
from rsclass.scenes.products.landsat import describe_files
from rsclass.scenes.products.product import Product, describe_image


def _files_in(folder: Path) -> dict[str, str]:
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
    files = {entry.name: os.path.abspath(entry) for entry in entries if entry.is_file()}
    if len(entries) == 1 and not files and not entries[0].is_symlink():  # as unpacking often leaves it
        return _files_in(entries[0])
    return files


def describe(source: Any) -> Product:
    """Describe an image, a product's folder, MTL file or archive, a list of band files, or an xarray object."""
    if is_xarray(source):
        return describe_array(source)
    if isinstance(source, list | tuple):
        require(source, "The list of band files is empty.")
        if len(source) == 1:
            return describe(source[0])
        files = {shown_name(path): path for path in map(gdal_path, source)}
        require(len(files) == len(source), "Two of the band files have the same name. List each band once.")
        return describe_files("the band files", files, listed=True)
    require(
        isinstance(source, str | os.PathLike),
        f"A scene is a path, a list of band files or an xarray object, not {type(source).__name__}. "
        "For a plain array, use the model's own predict().",
    )
    if is_remote(source):
        return describe_image(os.fspath(source))
    path = existing(source)
    name = Path(os.path.abspath(path)).name
    if path.is_dir():
        return describe_files(name, _files_in(path))
    if is_archive(path):
        files, keeper = unpack(path)
        return replace(describe_files(name, files), files=(os.path.abspath(path),), keeper=keeper)
    if path.suffix.lower() in (".txt", ".xml", ".json"):
        return describe_files(name, _files_in(path.parent), mtl=name)
    return describe_image(gdal_path(path))
