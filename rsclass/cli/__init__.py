"""The command line: parse, call, print. Nothing numerical is imported until a command runs."""

import gc
import os
import sys

from rsclass.cli import process
from rsclass.cli.imports import import_ahead
from rsclass.cli.program import program

__all__ = ["main", "program"]


def main() -> None:
    """The `rsclass` program. What it sets here suits a process of its own, and not a caller's."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # dask supplies the threads
    gc.set_threshold(500_000)  # imports make many objects and no garbage
    process.prepare_streams()
    try:
        process.stop_on_signals()
        import_ahead(sys.argv)
        program(prog_name="rsclass")
    except process.Stopped as stop:
        process.leave_at_once(stop.status)
    except OSError as error:  # what no job has words for, such as --help into a full disk
        process.abandon(sys.stdout)
        process.tell(f"Error: {error}")
        sys.exit(1)
    finally:
        gc.freeze()  # spares the last collection at exit
