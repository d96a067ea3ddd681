"""One pass over some tiles, as dask tasks, and the handing over of its results."""

from __future__ import annotations

import contextlib
import threading
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, TypeVar

from rsclass.base.frozen import frozen
from rsclass.io.chunks import task_after

if TYPE_CHECKING:
    from dask.delayed import Delayed

Tile = TypeVar("Tile")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]
"""Is told a step's title, the number of tiles done, and their total."""


@frozen
class Work(Generic[Tile, Result]):
    """A job and its tiles. It pickles whole, so that a task needs only the number of its tile."""

    job: Callable[[Tile], Result]
    tiles: Sequence[Tile]

    def __call__(self, number: int) -> Result:
        return self.job(self.tiles[number])


def tasks_after(inputs: Sequence[list[Delayed]], function: Callable[[int], object]) -> list[Delayed]:
    """A task for each tile, which waits for that tile's `inputs` and calls `function` with its number."""
    import dask

    name = uuid.uuid4().hex
    shared = dask.delayed(function, name=f"job-{name}", traverse=False)
    return [task_after(own, shared, number, key=(f"tile-{name}", number)) for number, own in enumerate(inputs)]


@dataclass
class Receiver(Generic[Result]):
    """Hands results on one at a time, and none once it is closed, when their file may be closed too."""

    consume: Callable[[int, Result], object]
    progress: Progress | None
    title: str
    total: int
    done: int = 0
    closed: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)

    def take(self, number: int, result: Result) -> None:
        with self.lock:
            if self.closed:
                return
            self.consume(number, result)
            self.done += 1
            if self.progress:
                self.progress(self.title, self.done, self.total)

    def close(self) -> None:
        """Wait for a result that is being written, even through a second Ctrl-C."""
        self.closed = True
        while True:
            with contextlib.suppress(KeyboardInterrupt), self.lock:
                return
