"""The command line: parse, call, print. Nothing numerical is imported until a command runs."""

import gc
import os
import sys
from typing import NoReturn

from rsclass.cli import process
from rsclass.cli.imports import hide_extras


@process.with_deep_stack
def _run() -> int:
    """Run the command, and give its exit status."""
    try:
        process.stop_on_signals()
        hide_extras(sys.argv)
        from rsclass.cli.program import program

        program(prog_name="rsclass")
    except SystemExit as ending:
        return int(ending.code or 0)
    except process.Stopped as stop:
        process.tell("Stopped.")
        return stop.status
    except OSError as error:  # what no job has words for, such as --help into a full disk
        process.tell(f"Error: {error}")
        return 1
    return 0


def main() -> NoReturn:
    """The `rsclass` program. What it does here suits a process of its own, and not a caller's."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # dask supplies the threads
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    process.prepare_streams()
    process.leave(_run())
