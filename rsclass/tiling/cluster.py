"""Running a pass on a dask.distributed cluster."""

from __future__ import annotations

import contextlib
import importlib.util
import itertools
import operator
import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from rsclass.base.errors import InputError, RsclassError, UnreadableError, import_extra
from rsclass.tiling.work import Receiver, Result, Tile, Work, tasks_after

if TYPE_CHECKING:
    from dask.delayed import Delayed
    from distributed import Client, Future

PATIENCE = 20
"""Seconds to wait for a scheduler to answer, or for it to have a worker."""

_TILES_A_THREAD = 4
_POLL_SECONDS = 2


@contextlib.contextmanager
def client_at(address: str) -> Iterator[Client]:
    distributed = import_extra("distributed", "distributed", "`scheduler=`")
    try:
        client = distributed.Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No dask scheduler answers at {address}. Check the address, and that it runs.") from error
    with client, client.as_current():
        yield client


def is_on_a_worker() -> bool:
    if not sys.modules.get("distributed"):
        return False
    from distributed import get_worker

    try:
        get_worker()
    except ValueError:
        return False
    return True


def callers_client(
    inputs: Sequence[list[Delayed]], wants_threads: bool
) -> contextlib.AbstractContextManager[Client | None]:
    """The caller's active client, if the pass is to run there.

    Data that is held by a cluster can be read nowhere else. Otherwise a task that waited for tasks of its own could
    wait for ever, as when `client.map` runs over scenes, so it uses threads.
    """
    if not sys.modules.get("distributed"):
        return contextlib.nullcontext()
    from distributed import default_client, worker_client

    first_inputs = next((own for own in inputs if own), [])
    is_held = bool(first_inputs) and _holds_futures(first_inputs)
    if is_on_a_worker():
        return worker_client() if is_held else contextlib.nullcontext()
    if wants_threads and not is_held:
        return contextlib.nullcontext()
    try:
        return contextlib.nullcontext(default_client())
    except ValueError:
        return contextlib.nullcontext()


def _holds_futures(inputs: list[Delayed]) -> bool:
    from distributed import futures_of

    return bool(futures_of(inputs))


def _require_rsclass(client: Client) -> None:
    """Without this, a process that cannot unpickle a job answers with a long traceback, or not at all."""
    find = partial(importlib.util.find_spec, "rsclass")
    lacking = [address for address, found in client.run(find, on_error="ignore").items() if not found]
    if not client.run_on_scheduler(find):
        lacking.insert(0, "the scheduler")
    if lacking:
        raise InputError(
            f"rsclass is not installed on {', '.join(lacking)}. Install it for the dask scheduler and every worker."
        )


def _on_worker(work: Callable[[int], Result], number: int) -> Result:
    try:
        return work(number)
    except RsclassError as error:
        bare = type(error)(*error.args)
    raise bare  # without its cause, as GDAL's errors do not pickle


def _submitted_one_by_one(client: Client, work: Work[Tile, Result]) -> Iterator[Future]:
    name = uuid.uuid4().hex
    # As a task, and not as scattered data, the job can be rebuilt if its worker dies.
    shared = client.submit(operator.call, partial(operator.getitem, [work], 0), key=f"job-{name}")
    for number in range(len(work.tiles)):
        yield client.submit(_on_worker, shared, number, key=(f"tile-{name}", number))


def _submitted_together(client: Client, work: Work[Tile, Result], inputs: Sequence[list[Delayed]]) -> Iterator[Future]:
    """As one graph, in which tiles share the chunks that they depend on. No future is kept once it is handed out."""
    futures = client.compute(tasks_after(inputs, partial(_on_worker, work)))[::-1]
    while futures:
        yield futures.pop()


def _room(client: Client) -> int:
    client.wait_for_workers(1, timeout=PATIENCE)
    return _TILES_A_THREAD * max(1, sum(client.nthreads().values()))


def _receive(futures: Iterator[Future], receiver: Receiver[Result], room: Callable[[], int]) -> None:
    """Keep only a few tiles in flight, so that results cannot pile up ahead of the writer."""
    from distributed import wait

    waiting = enumerate(futures)
    pending: dict[Future, int] = {}
    in_flight = room()
    try:
        while True:
            for number, future in itertools.islice(waiting, max(0, in_flight - len(pending))):
                pending[future] = number
            if not pending:
                return
            try:
                finished = wait(list(pending), timeout=_POLL_SECONDS, return_when="FIRST_COMPLETED").done
            except TimeoutError:  # workers may have come or gone
                in_flight = room()
                continue
            for future in finished:
                receiver.take(pending.pop(future), future.result())
    finally:
        for future in pending:
            future.release()


def run_on_cluster(
    work: Work[Tile, Result], inputs: Sequence[list[Delayed]], receiver: Receiver[Result], client: Client
) -> None:
    from distributed import KilledWorker
    from distributed.client import FutureCancelledError
    from distributed.comm import CommClosedError

    def room() -> int:
        """dask chooses the order of a whole graph, so any of its tiles may finish first."""
        return max(_room(client), len(work.tiles) if any(inputs) else 0)

    try:
        client.wait_for_workers(1, timeout=PATIENCE)
        _require_rsclass(client)
        futures = _submitted_together(client, work, inputs) if any(inputs) else _submitted_one_by_one(client, work)
        _receive(futures, receiver, room)
    except UnreadableError as error:
        raise UnreadableError(
            f"A dask worker failed: {error} Every worker must see the files under the same paths."
        ) from error
    except TimeoutError as error:
        raise InputError(f"The dask scheduler has had no worker for {PATIENCE} s. Start one.") from error
    except (KilledWorker, FutureCancelledError, CommClosedError, ConnectionError) as error:
        raise RsclassError(f"The dask cluster stopped answering, or its workers keep dying: {error}") from error
