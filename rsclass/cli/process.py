"""The program as a process: its streams, and stopping cleanly on a signal."""

import atexit
import contextlib
import io
import os
import signal
import sys
from collections.abc import Callable
from types import FrameType
from typing import NoReturn, TextIO

from rsclass.base.errors import OutputError

_STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_STACK_WORDS = 2**15


class Stopped(BaseException):
    """A signal asked the program to end."""

    def __init__(self, number: int) -> None:
        self.status = 1 if number == signal.SIGINT else 128 + number


def _stop(number: int, _: FrameType | None) -> None:
    for other in _STOP_SIGNALS:  # a second Ctrl-C must not cut short the removal of drafts
        signal.signal(other, signal.SIG_IGN)
    raise Stopped(number)


def stop_on_signals() -> None:
    """Turn each signal into `Stopped`, unless the caller, such as nohup, chose to ignore it."""
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)


def leave(status: int) -> NoReturn:
    """Remove temporary folders and exit. It waits neither for unwanted tiles nor for each module to be taken apart."""
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    os._exit(status)


def _prepared(stream: TextIO | None) -> TextIO:
    if stream is None:
        stream = open(os.devnull, "w")  # noqa: SIM115 (it lasts as long as the process)
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    return stream


def prepare_streams() -> None:
    """Let both streams take any text. A closed one is reopened, so that no output file takes its number."""
    sys.stdout = _prepared(sys.stdout)
    sys.stderr = _prepared(sys.stderr)


def abandon(stream: TextIO) -> None:
    """Send what a failed stream still holds, and all that follows, to nowhere."""
    with contextlib.suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def tell(text: str) -> None:
    """Write a line to stderr. If nobody can read it, the work still goes on."""
    try:
        print(text, file=sys.stderr, flush=True)
    except OSError:
        abandon(sys.stderr)


def print_result(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        abandon(sys.stdout)
    except OSError as error:
        abandon(sys.stdout)
        raise OutputError(f"Cannot print the report: {error.strerror}. Any output files are written.") from error


def with_deep_stack(function: Callable[[], int]) -> Callable[[], int]:
    """Make CPython set aside one large piece of memory for all calls beneath this function.

    It otherwise maps and unmaps 16 KiB each time that calls cross the end of a piece, as they often do within imports.
    """
    function.__code__ = function.__code__.replace(co_stacksize=_STACK_WORDS)
    return function
