"""Importing libraries without the optional packages that they import whenever those are installed.

Those take as long as a small job does, and the program uses none of the features that they serve.
"""

import sys
import traceback
from collections.abc import Mapping, Sequence

_EXTRAS = {"pyogrio": ("pandas", "geopandas", "pyarrow", "pyproj"), "sklearn": ("pandas",)}
_DASK_EXTRAS = {"dask": ("jinja2", "psutil")}


def _is_being_imported(library: str) -> bool:
    return any(frame.f_globals.get("__name__") == library for frame, _ in traceback.walk_stack(None))


class _Hider:
    """A finder of modules that denies each extra to its library, and to nothing else."""

    def __init__(self, extras_of: Mapping[str, Sequence[str]]) -> None:
        self._extras_of = extras_of

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        if any(name in extras and _is_being_imported(library) for library, extras in self._extras_of.items()):
            raise ModuleNotFoundError(name=name)


def hide_extras(words: Sequence[str]) -> None:
    """For the rest of a process that runs a command with these words."""
    uses_a_cluster = any(word.startswith("--scheduler") for word in words)
    sys.meta_path.insert(0, _Hider(_EXTRAS if uses_a_cluster else _EXTRAS | _DASK_EXTRAS))
