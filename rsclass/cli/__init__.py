"""The command line: parse, call, print. Nothing numerical is imported until a command runs."""

import gc
import os
import sys
from typing import cast

from rsclass.cli import process
from rsclass.cli.program import program

__all__ = ["main", "program"]

_VECTOR_SUFFIXES = (".shp", ".gpkg", ".geojson", ".kml")
_PYOGRIO_EXTRAS = ("pandas", "geopandas", "pyarrow", "pyproj")


def _names_a_vector_file(words: list[str]) -> bool:
    return "--help" not in words and any(word.lower().endswith(_VECTOR_SUFFIXES) for word in words)


def _import_pyogrio_alone() -> None:
    """pyogrio imports pandas and more whenever they are installed, which takes as long as a small job."""
    modules = cast(dict[str, object], sys.modules)
    hidden = [name for name in _PYOGRIO_EXTRAS if name not in modules]
    for name in hidden:
        modules[name] = None  # makes its import fail
    try:
        import pyogrio  # noqa: F401
    finally:
        for name in hidden:
            del modules[name]


def main() -> None:
    """The `rsclass` program. What it sets here suits a process of its own, and not a caller's."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # dask supplies the threads
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    process.prepare_streams()
    try:
        process.stop_on_signals()
        if _names_a_vector_file(sys.argv):
            _import_pyogrio_alone()
        program(prog_name="rsclass")
    except process.Stopped as stop:
        process.leave_at_once(stop.status)
    except OSError as error:  # what no job has words for, such as --help into a full disk
        process.abandon(sys.stdout)
        process.tell(f"Error: {error}")
        sys.exit(1)
    finally:
        gc.freeze()  # spares the last collection at exit
