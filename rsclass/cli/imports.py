"""Importing libraries without the optional packages that they import whenever those are installed.

Those take as long as a small job does, and the program uses none of the features that they serve.
"""

import sys
import traceback
from collections.abc import Mapping, Sequence

_PYOGRIO_EXTRAS = dict.fromkeys(("pandas", "geopandas", "pyarrow", "pyproj"), "pyogrio")
_DASK_EXTRAS = dict.fromkeys(("jinja2", "psutil"), "dask")


def _is_being_imported(library: str) -> bool:
    return any(frame.f_globals.get("__name__") == library for frame, _ in traceback.walk_stack(None))


class _Hider:
    """A finder of modules that denies each extra to its library, and to nothing else."""

    def __init__(self, library_of: Mapping[str, str]) -> None:
        self._library_of = library_of

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        if name in self._library_of and _is_being_imported(self._library_of[name]):
            raise ModuleNotFoundError(name=name)


def hide_extras(words: Sequence[str]) -> None:
    """For the rest of a process that runs a command with these words."""
    uses_a_cluster = any(word.startswith("--scheduler") for word in words)
    sys.meta_path.insert(0, _Hider(_PYOGRIO_EXTRAS if uses_a_cluster else _PYOGRIO_EXTRAS | _DASK_EXTRAS))
