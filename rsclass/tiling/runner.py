"""How tiles are cut and where they run. Each result is handed to the calling process."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import field, replace
from typing import TYPE_CHECKING, TypedDict

from rsclass.base.errors import require
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.threads import CORES
from rsclass.base.window import Shape, Window, round_up
from rsclass.io.chunks import is_in_task
from rsclass.tiling import cluster
from rsclass.tiling.threads import run_on_threads
from rsclass.tiling.tiles import SIDE_MULTIPLE, TILE_BYTES, tile_shape
from rsclass.tiling.work import Progress, Receiver, Result, Tile, Work

if TYPE_CHECKING:
    from dask.delayed import Delayed


class RunOptions(TypedDict, total=False):
    tile_size: int | None
    workers: int | None
    scheduler: str | None
    progress: Progress | None


@frozen
class Runner:
    """The user's choices of how work is run. None of them changes a result."""

    tile_size: int | None = None
    workers: int | None = None
    scheduler: str | None = None
    progress: Progress | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        require(self.tile_size is None or self.tile_size > 0, "`tile_size=` must be 1 or more.")
        require(self.workers is None or self.workers > 0, "`workers=` must be 1 or more.")

    def __reduce__(self) -> tuple[type[Runner], tuple[int | None, int | None, str | None]]:
        """Progress is shown by the calling process alone."""
        return Runner, (self.tile_size, self.workers, self.scheduler)

    @property
    def is_default(self) -> bool:
        return self == Runner() and self.progress is None

    @property
    def threads(self) -> int:
        """A dask worker already runs a task on each of its cores."""
        return self.workers or (1 if cluster.is_on_a_worker() else CORES)

    def changed_by(self, other: Runner) -> Runner:
        """This runner, with the choices that `other` has made."""
        return Runner(
            tile_size=other.tile_size or self.tile_size,
            workers=other.workers or self.workers,
            scheduler=other.scheduler or self.scheduler,
            progress=other.progress or self.progress,
        )

    def quiet(self) -> Runner:
        return replace(self, progress=None)

    def tiles(self, grid: Grid, blocks: Shape, pixel_bytes: int, *, is_quick: bool = False) -> list[Window]:
        """Cut a grid whose file is stored in `blocks`, for a job that takes `pixel_bytes` a pixel.

        A quick job on a small grid gets one tile, as it is done in less time than importing dask takes.
        """
        if self.tile_size:
            side = round_up(self.tile_size, SIDE_MULTIPLE)
            return list(grid.window.split(side, side))
        if is_quick and grid.window.size * pixel_bytes <= TILE_BYTES:
            return [grid.window]
        return list(grid.window.split(*tile_shape(grid.width, blocks, pixel_bytes)))

    def collect(
        self,
        job: Callable[[Tile], Result],
        tiles: Sequence[Tile],
        title: str,
        inputs: Callable[[Tile], list[Delayed]] | None = None,
    ) -> list[Result]:
        """The job's results in the order of the tiles. `inputs` gives the dask chunks that a tile's job will read."""
        results: dict[int, Result] = {}
        self._run(Work(job, tiles), inputs, Receiver(results.__setitem__, self.progress, title, len(tiles)))
        return [results[number] for number in range(len(tiles))]

    def stream(
        self,
        job: Callable[[Tile], Result],
        tiles: Sequence[Tile],
        consume: Callable[[Tile, Result], object],
        title: str,
        inputs: Callable[[Tile], list[Delayed]] | None = None,
    ) -> None:
        """Like `collect`, but pass each result to `consume` as it finishes, one at a time, and keep none."""

        def consume_numbered(number: int, result: Result) -> None:
            consume(tiles[number], result)

        self._run(Work(job, tiles), inputs, Receiver(consume_numbered, self.progress, title, len(tiles)))

    def _run(
        self, work: Work[Tile, Result], inputs_of: Callable[[Tile], list[Delayed]] | None, receiver: Receiver[Result]
    ) -> None:
        inputs = [inputs_of(tile) if inputs_of else [] for tile in work.tiles]
        if is_in_task():
            connection = cluster.callers_client(inputs, wants_threads=True)
        elif self.scheduler is None:
            connection = cluster.callers_client(inputs, wants_threads=self.workers is not None)
        else:
            connection = cluster.client_at(self.scheduler)
        with contextlib.closing(receiver), connection as client:
            if client:
                cluster.run_on_cluster(work, inputs, receiver, client)
            else:
                run_on_threads(work, inputs, receiver, self.threads)
