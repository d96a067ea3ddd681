"""Running a pass on this machine's threads."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from rsclass.tiling.work import Receiver, Result, Tile, Work, tasks_after

if TYPE_CHECKING:
    from dask.delayed import Delayed


def run_on_threads(
    work: Work[Tile, Result], inputs: Sequence[list[Delayed]], receiver: Receiver[Result], threads: int
) -> None:
    """Each task hands its result over itself, so that none waits in dask's memory. A lone task needs no dask."""

    def do_tile(number: int) -> None:
        receiver.take(number, work(number))

    pool = ThreadPoolExecutor(threads)
    try:
        if any(inputs):
            import dask

            dask.compute(*tasks_after(inputs, do_tile), scheduler="threads", pool=pool)
        elif len(work.tiles) == 1:
            pool.submit(do_tile, 0).result()  # this thread stays free to hear an interrupt
        else:
            import dask.threaded

            graph = {("tile", f"{number:09}"): (do_tile, number) for number in range(len(work.tiles))}
            dask.threaded.get(graph, list(graph), pool=pool)
    finally:
        # After an interrupt, nobody should have to wait for slow tiles that are no longer wanted.
        interrupted = not isinstance(sys.exception(), Exception | None)
        pool.shutdown(wait=not interrupted, cancel_futures=True)
