"""From whatever the user names as a scene to the reader that describes it, which is imported only if needed."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from rsclass.base.errors import InputError, require
from rsclass.base.sources import PathLike
from rsclass.io.archive import is_archive
from rsclass.io.array_files import ARRAY_SUFFIXES
from rsclass.io.arrays import is_xarray
from rsclass.io.files import existing, is_remote
from rsclass.io.raster import gdal_path
from rsclass.scenes.products.image import describe_image
from rsclass.scenes.products.product import Product

_METADATA_SUFFIXES = (".txt", ".xml", ".json")


def _describe_list(paths: Sequence[PathLike]) -> Product:
    require(paths, "The list of band files is empty.")
    if len(paths) == 1:
        return describe(paths[0])
    from rsclass.scenes.products.folders import describe_list

    return describe_list(paths)


def _describe_path(path: Path, is_labels: bool) -> Product:
    if path.suffix.lower() in ARRAY_SUFFIXES:
        from rsclass.scenes.products.array_files import describe_array_file

        return describe_array_file(path, is_labels=is_labels)
    if path.is_dir() or is_archive(path) or path.suffix.lower() in _METADATA_SUFFIXES:
        from rsclass.scenes.products.folders import describe_folder

        return describe_folder(path)
    return describe_image(gdal_path(path))


def describe(source: object, *, is_labels: bool = False) -> Product:
    """Describe an image, a product's folder, MTL file or archive, a list of band files, or an xarray object.

    `is_labels` chooses the mask of a file that holds both a scene and its mask.
    """
    if is_xarray(source):
        from rsclass.scenes.products.arrays import describe_array

        return describe_array(source)
    if isinstance(source, list | tuple):
        return _describe_list(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A scene is a path, a list of band files or an xarray object, not {type(source).__name__}. "
            "For a plain array, use the model's own predict()."
        )
    if is_remote(source):
        return describe_image(os.fspath(source))
    return _describe_path(existing(source), is_labels)
