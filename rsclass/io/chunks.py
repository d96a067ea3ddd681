"""Handing dask's results to code that reads windows.

A job reads whatever windows it likes, through plain calls. If its input is a dask array, the chunks that it will need
are made dependencies of its task, so that each is computed once, in the user's own graph and wherever that runs. The
task then sets them out here, and the reader picks them up.
"""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from dask.delayed import Delayed
    from dask.typing import Key

Result = TypeVar("Result")

_at_hand: contextvars.ContextVar[Mapping[Key, Any]] = contextvars.ContextVar("chunks", default=MappingProxyType({}))
_in_task = contextvars.ContextVar("in_task", default=False)


def is_in_task() -> bool:
    """Whether the caller runs in a task from `task_after`, which must not wait for other tasks of its scheduler."""
    return _in_task.get()


@contextlib.contextmanager
def _set_out(results: Mapping[Key, object]) -> Iterator[None]:
    token = _at_hand.set({**_at_hand.get(), **results})
    try:
        yield
    finally:
        _at_hand.reset(token)


def _distinct(inputs: Iterable[Delayed]) -> dict[Key, Delayed]:
    return {item.key: item for item in inputs}


@contextlib.contextmanager
def computed(inputs: Iterable[Delayed], threads: int | None = None) -> Iterator[Mapping[Key, Any]]:
    """Have these inputs at hand, and give them by key. Those that no task has brought are computed, together."""
    missing = {key: item for key, item in _distinct(inputs).items() if key not in _at_hand.get()}
    if not missing:
        yield _at_hand.get()
        return
    import dask

    results = dask.compute(*missing.values(), num_workers=threads)
    with _set_out(dict(zip(missing, results))):
        yield _at_hand.get()


def _call_with(
    keys: list[Key], function: Callable[..., Result], arguments: tuple[Any, ...], *results: object
) -> Result:
    token = _in_task.set(True)
    try:
        with _set_out(dict(zip(keys, results))):
            return function(*arguments)
    finally:
        _in_task.reset(token)


def task_after(
    inputs: Iterable[Delayed], function: Callable[..., object] | Delayed, *arguments: object, key: Key
) -> Delayed:
    """A dask task that calls `function` with these inputs at hand."""
    import dask

    needed = _distinct(inputs)
    call = dask.delayed(partial(_call_with, list(needed)), name=f"call-{key}")
    opaque = dask.delayed(arguments, name=f"arguments-{key}", traverse=False)
    return call(function, opaque, *needed.values(), dask_key_name=key)
