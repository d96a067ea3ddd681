"""Importing libraries without the optional packages that they import whenever those are installed.

Those take as long as a small job does, and the program uses none of the features that they serve.
"""

import importlib
import sys
from collections.abc import Sequence
from typing import cast

_VECTOR_SUFFIXES = (".shp", ".gpkg", ".geojson", ".kml")
_PYOGRIO_EXTRAS = ("pandas", "geopandas", "pyarrow", "pyproj")
_DASK_EXTRAS = ("jinja2", "psutil")


def _import_alone(library: str, extras: Sequence[str]) -> None:
    modules = cast(dict[str, object], sys.modules)
    hidden = [name for name in extras if name not in modules]
    for name in hidden:
        modules[name] = None  # makes its import fail
    try:
        importlib.import_module(library)
    finally:
        for name in hidden:
            del modules[name]


def import_ahead(words: Sequence[str]) -> None:
    """Import what a command with these words is sure to need."""
    if "--help" in words:
        return
    if "studio" in words[:2] or any(word.lower().endswith(_VECTOR_SUFFIXES) for word in words):
        _import_alone("pyogrio", _PYOGRIO_EXTRAS)
    uses_a_cluster = any(word.startswith("--scheduler") for word in words)
    if "-o" in words and not uses_a_cluster:
        _import_alone("dask", _DASK_EXTRAS)
