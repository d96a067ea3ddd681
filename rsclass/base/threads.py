"""Threads for work on arrays in memory, within the number that the user allows."""

import contextlib
import contextvars
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_allowed: contextvars.ContextVar[int] = contextvars.ContextVar("threads", default=CORES)


@contextlib.contextmanager
def at_most(threads: int | None) -> Iterator[None]:
    """Within this block, `in_threads` uses no more threads. None changes nothing."""
    token = _allowed.set(threads or _allowed.get())
    try:
        yield
    finally:
        _allowed.reset(token)


def allowed_threads() -> int:
    return _allowed.get()


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The function's results, in the order of the items."""
    items = list(items)
    threads = _allowed.get()
    if len(items) < 2 or threads == 1:
        return [function(item) for item in items]
    share = max(1, threads // len(items))  # what each item may use for work within it
    with ThreadPoolExecutor(threads, initializer=_allowed.set, initargs=(share,)) as pool:
        return list(pool.map(function, items))
