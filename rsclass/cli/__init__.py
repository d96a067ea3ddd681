"""The command line: parse, call, print. Nothing numerical is imported until a command runs."""

import gc
import os
import sys

from rsclass.cli import scene_commands, map_commands  # isort: skip (their order is that of --help)
from rsclass.cli import process
from rsclass.cli.program import program

__all__ = ["main", "map_commands", "program", "scene_commands"]


def _import_pyogrio_alone() -> None:
    """pyogrio imports pandas and more whenever they are installed, which takes as long as a small job."""
    hidden = [name for name in ("pandas", "geopandas", "pyarrow", "pyproj") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import pyogrio  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]


def main() -> None:
    """The `rsclass` program. What it sets here suits a process of its own, and not a caller's."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # dask supplies the threads
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    process.prepare_streams()
    vectors = (".shp", ".gpkg", ".geojson", ".kml")
    try:
        process.stop_on_signals()
        if "--help" not in sys.argv and any(word.lower().endswith(vectors) for word in sys.argv):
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
