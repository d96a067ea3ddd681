"""The one dask graph: a job applied to every tile, each result handed to the calling process."""

from __future__ import annotations

import contextlib
import itertools
import operator
import sys
import threading
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypedDict, TypeVar

from rsclass.base.errors import InputError, RsclassError, import_extra, require
from rsclass.base.grid import Grid, Window
from rsclass.base.threads import CORES

Tile = TypeVar("Tile")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]

CLUSTER_PATIENCE = 20
"""Seconds to wait for a scheduler to answer, or for it to have a worker."""
_TILE_BYTES = 16 * 2**20
_HEIGHTS = (256, 128, 64, 32, 16)


class RunOptions(TypedDict, total=False):
    tile_size: int | None
    workers: int | None
    scheduler: str | None
    progress: Progress | None


@dataclass(frozen=True)
class Runner:
    """How tiles are cut and where they run. None of it changes a result."""

    tile_size: int | None = None
    workers: int | None = None
    scheduler: str | None = None
    progress: Progress | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        require(self.tile_size is None or self.tile_size > 0, "`tile_size=` must be 1 or more.")
        require(self.workers is None or self.workers > 0, "`workers=` must be 1 or more.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Runner, (self.tile_size, self.workers, self.scheduler)

    @property
    def is_default(self) -> bool:
        return self == Runner() and self.progress is None

    def changed_by(self, other: Runner) -> Runner:
        """This runner, with the settings that `other` has."""
        return replace(self, **{name: value for name, value in vars(other).items() if value is not None})

    def quiet(self) -> Runner:
        return replace(self, progress=None)

    def tiles(self, grid: Grid, blocks: tuple[int, int], pixel_bytes: int) -> list[Window]:
        """Cut a grid along the `(height, width)` blocks of its file, into sides that are multiples of 16."""
        if self.tile_size:
            side = -(-self.tile_size // 16) * 16
            return list(grid.window.split(side, side))
        budget = _TILE_BYTES // pixel_bytes
        if blocks[1] >= grid.width:  # strips: whole rows, if at all possible
            height = next((h for h in _HEIGHTS if h * grid.width <= budget), 16)
            width = grid.width if height * grid.width <= 4 * budget else max(256, budget // 16 // 256 * 256)
        else:
            height, step = (min(-(-side // 256) * 256, 2048) for side in blocks)
            while height * step > 4 * budget and height > 16:
                height = next(h for h in (1024, 512, *_HEIGHTS) if h < height)
            width = max(step, budget // height // step * step)
        return list(grid.window.split(height, width))

    def collect(self, job: Callable[[Tile], Result], tiles: Sequence[Tile], label: str) -> list[Result]:
        """The job's results in the order of the tiles."""
        results: dict[int, Result] = {}
        self._run(job, tiles, results.__setitem__, label)
        return [results[i] for i in range(len(tiles))]

    def stream(
        self, job: Callable[[Tile], Result], tiles: Sequence[Tile], consume: Callable[[Tile, Result], Any], label: str
    ) -> None:
        """Pass each result to `consume` as it finishes, one at a time, and keep none."""
        self._run(job, tiles, lambda i, result: consume(tiles[i], result), label)

    def _run(
        self, job: Callable[[Any], Any], tiles: Sequence[Any], consume: Callable[[int, Any], Any], label: str
    ) -> None:
        receiver = _Receiver(consume, self.progress, label, len(tiles))
        work = partial(_apply, job, tiles)
        with contextlib.closing(receiver), _client(self.scheduler) as client:
            if client:
                with contextlib.closing(_on_cluster(client, work, len(tiles))) as results:
                    for index, result in results:
                        receiver.take(index, result)
            else:
                _on_threads(self.workers or CORES, work, len(tiles), receiver.take)


@dataclass
class _Receiver:
    """Hands results on one at a time, and none once it is closed, when their file may be closed too."""

    consume: Callable[[int, Any], Any]
    progress: Progress | None
    label: str
    total: int
    done: int = 0
    closed: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)

    def take(self, index: int, result: Any) -> None:
        with self.lock:
            if self.closed:
                return
            self.consume(index, result)
            self.done += 1
            if self.progress:
                self.progress(self.label, self.done, self.total)

    def close(self) -> None:
        """Wait for a result that is being written, even through a second Ctrl-C."""
        self.closed = True
        while True:
            with contextlib.suppress(KeyboardInterrupt), self.lock:
                return


def _apply(job: Callable[[Any], Any], tiles: Sequence[Any], index: int) -> Any:
    return job(tiles[index])


def _on_worker(work: Callable[[int], Any], index: int) -> Any:
    try:
        return work(index)
    except RsclassError as error:
        bare = type(error)(*error.args)
    raise bare  # without its cause, as GDAL's errors do not pickle


def _on_threads(workers: int, work: Callable[[int], Any], count: int, receive: Callable[[int, Any], None]) -> None:
    import dask.threaded

    graph = {("tile", f"{i:09}"): (lambda i: receive(i, work(i)), i) for i in range(count)}
    pool = ThreadPoolExecutor(workers)
    try:
        dask.threaded.get(graph, list(graph), pool=pool)
    finally:
        # After an interrupt, nobody should have to wait for slow tiles that are no longer wanted.
        interrupted = not isinstance(sys.exception(), Exception | None)
        pool.shutdown(wait=not interrupted, cancel_futures=True)


@contextlib.contextmanager
def _client(address: str | None) -> Iterator[Any]:
    """A client for the scheduler at `address`, or else the caller's active one, if any."""
    if address is None:
        active = None
        if sys.modules.get("distributed"):
            with contextlib.suppress(ValueError):
                active = sys.modules["distributed"].default_client()
        yield active
        return
    distributed = import_extra("distributed", "distributed", "`scheduler=`")
    try:
        client = distributed.Client(address, timeout=CLUSTER_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No dask scheduler answers at {address}. Check the address, and that it runs.") from error
    with client, client.as_current():
        yield client


def _on_cluster(client: Any, work: Callable[[int], Any], count: int) -> Generator[tuple[int, Any]]:
    """Keep a few tiles a thread in flight, so that results cannot pile up ahead of the writer."""
    from distributed import KilledWorker, wait
    from distributed.client import FutureCancelledError

    name, pending, waiting = uuid.uuid4().hex, dict[Any, int](), iter(range(count))
    try:
        # As a task, and not as scattered data, the job can be rebuilt if its worker dies.
        shared = client.submit(operator.call, partial(operator.getitem, [work], 0), key=f"job-{name}")
        room = 0
        while True:
            if not room:
                client.wait_for_workers(1, timeout=CLUSTER_PATIENCE)
                room = 4 * max(1, sum(client.nthreads().values()))
            for i in itertools.islice(waiting, max(0, room - len(pending))):
                pending[client.submit(_on_worker, shared, i, key=(f"tile-{name}", i))] = i
            if not pending:
                return
            try:
                finished = wait(list(pending), timeout=2, return_when="FIRST_COMPLETED").done
            except TimeoutError:
                finished, room = [], 0
            for future in finished:
                yield pending.pop(future), future.result()
    except InputError as error:
        raise InputError(
            f"A dask worker failed: {error} Every worker must see the files under the same paths."
        ) from error
    except TimeoutError as error:
        raise InputError(f"The dask scheduler has had no worker for {CLUSTER_PATIENCE} s. Start one.") from error
    except (KilledWorker, FutureCancelledError, OSError) as error:
        raise RsclassError(f"The dask cluster stopped answering, or its workers keep dying: {error}") from error
    finally:
        for future in pending:
            future.release()
