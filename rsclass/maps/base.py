"""What every class map can do, given a way to read a window."""

from __future__ import annotations

import contextlib
import copy
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rsclass.base.errors import listing
from rsclass.base.footprint import Footprint
from rsclass.base.grid import Grid, Window
from rsclass.base.legend import Legend
from rsclass.base.sources import PathLike
from rsclass.io import geotiff, records
from rsclass.io.arrays import lazy_array
from rsclass.io.outputs import check_outputs, require_suffix, staged_together
from rsclass.kernels.spatial import value_counts
from rsclass.scenes.scene import Scene, touched
from rsclass.tiling.runner import Runner

if TYPE_CHECKING:
    import xarray

    from rsclass.models import Model

RECIPE_TAG = "RSCLASS_RECIPE"
FOOTPRINT_KEY = "rsclass_footprint"
"""Where a DataArray holds its training record: in `encoding`, which no writer copies into a file."""


def write_rasters(
    outputs: Sequence[tuple[PathLike, geotiff.Layout]],
    job: Callable[[Window], Sequence[Any]],
    tiles: Sequence[Window],
    grid: Grid,
    runner: Runner,
    label: str,
    overwrite: bool,
    inputs: Iterable[PathLike],
    cog: bool = False,
    finish: Callable[[list[Any]], None] | None = None,
) -> None:
    """Write GeoTIFFs in one pass, and put them in place only when all are whole.

    `job` gives an array for each output, then anything else; `finish` gets those last items and may refuse.
    """
    paths, layouts = zip(*outputs)
    for path in paths:
        require_suffix(path, geotiff.SUFFIXES, "a GeoTIFF")
    check_outputs(paths, overwrite, inputs)
    rest: list[Any] = []
    with contextlib.ExitStack() as stack:
        drafts = stack.enter_context(staged_together(paths, overwrite))
        writers = [
            stack.enter_context(geotiff.tile_writer(draft, grid, tiles[0], layout, cog))
            for draft, layout in zip(drafts, layouts)
        ]

        def consume(tile: Window, results: Sequence[Any]) -> None:
            for write, values in zip(writers, results):
                write(tile, values)
            rest.extend(results[len(writers) :])

        runner.stream(job, tiles, consume, label)
        if finish:
            finish(rest)
    for path in paths:
        geotiff.remove_stale_overviews(path)


def thumbnail(
    read: Callable[[Window], np.ndarray], tiles: Sequence[Window], grid: Grid, runner: Runner, step: int
) -> np.ndarray:
    """Join what `read` gives for each tile: the rows and columns of the grid that `step` divides."""
    parts = runner.collect(read, tiles, "Drawing")
    out = np.empty((*parts[0].shape[:-2], -(-grid.height // step), -(-grid.width // step)), parts[0].dtype)
    for tile, part in zip(tiles, parts):
        row, col = -(-tile.row // step), -(-tile.col // step)
        out[..., row : row + part.shape[-2], col : col + part.shape[-1]] = part
    return out


def thin(values: np.ndarray, tile: Window, step: int) -> np.ndarray:
    return values[..., -tile.row % step :: step, -tile.col % step :: step].copy()


class ClassMap:
    """Class ids on a grid. Pixels are computed or read only when they are asked for."""

    name: str
    grid: Grid
    legend: Legend
    runner: Runner
    blocks: tuple[int, int]
    files: tuple[str, ...] = ()
    notes: Sequence[str] = ()
    footprint: Footprint | None = None
    record_id: str | None = None
    """The id of the training record that the map's file or model names, even where that record was not found."""
    scene: Scene | None = None
    model: Model | None = None
    recipe: dict[str, Any] | None = None
    """How the map was made, as stored in its file."""
    _counts: np.ndarray | None = None

    def __repr__(self) -> str:
        return f"<ClassMap {self.name}: {self.grid.width} × {self.grid.height}, classes {listing(self.legend.names)}>"

    def __getstate__(self) -> dict[str, Any]:
        """Workers only predict, so they are spared the reading that a model's history takes to pickle."""
        return vars(self) | {"model": self.model and self.model.without_history()}

    def run_by(self, runner: Runner) -> Self:
        """The same map, with its work run in another way."""
        changed = copy.copy(self)
        changed.model = self.model
        changed.runner = runner
        changed.scene = self.scene and replace(self.scene, runner=runner)
        return changed

    def read(self, window: Window) -> np.ndarray:
        """Values from `legend.codes`."""
        raise NotImplementedError

    def tiles(self, extra_bytes: int = 0) -> list[Window]:
        return self.runner.tiles(self.grid, self.blocks, 8 + extra_bytes)

    def read_at(self, tile: Window, positions: np.ndarray) -> np.ndarray:
        """The values at flat positions in a tile."""
        values = np.empty(len(positions), self.legend.codes.dtype)
        for window, chosen, at in touched(tile, positions, self.blocks):
            values[chosen] = self.read(window).take(at)
        return values

    def count(self, values: np.ndarray) -> np.ndarray:
        found = value_counts(values)
        return np.array([found.get(code, 0) for code in self.legend.codes.tolist()])

    def _count_tile(self, tile: Window) -> np.ndarray:
        return self.count(self.read(tile))

    @property
    def counts(self) -> np.ndarray:
        """Pixels of each class, then Unclassified ones, then nodata."""
        if self._counts is None:
            self._counts = np.sum(self.runner.collect(self._count_tile, self.tiles(), "Counting"), axis=0)
        return self._counts

    @property
    def pixels_by_class(self) -> np.ndarray:
        """Pixels of each class, then Unclassified ones."""
        return self.counts[: self.legend.nodata_position]

    @property
    def nodata_pixels(self) -> int:
        return int(self.counts[self.legend.nodata_position])

    @property
    def hectares_by_class(self) -> np.ndarray | None:
        """The area of each class, then of Unclassified; None without a CRS."""
        areas = self.areas()
        return None if areas is None else areas[: self.legend.nodata_position]

    def _measure_tile(self, tile: Window) -> np.ndarray:
        rows, cols = np.ogrid[tile.row : tile.row + tile.height, tile.col : tile.col + tile.width]
        index = self.legend.positions(self.read(tile))
        return np.bincount(index.ravel(), np.ravel(self.grid.cell_area(rows, cols)), len(self.legend.codes))  # type: ignore[arg-type]

    def areas(self) -> np.ndarray | None:
        """Hectares in the order of `counts`; None without a CRS."""
        cell = self.grid.cell_area(np.zeros(1), np.zeros(1))
        if cell is None:
            return None
        if isinstance(cell, float):
            return self.counts * cell / 1e4
        return np.sum(self.runner.collect(self._measure_tile, self.tiles(48), "Measuring"), axis=0) / 1e4

    def _read_thinned(self, step: int, tile: Window) -> np.ndarray:
        return thin(self.read(tile), tile, step)

    def to_numpy(self, step: int = 1) -> np.ndarray:
        """The whole map in memory, or every `step`-th row and column of it."""
        return thumbnail(partial(self._read_thinned, step), self.tiles(), self.grid, self.runner, step)

    def _metadata(self) -> dict[str, str]:
        tags = {}
        if self.recipe:
            tags[RECIPE_TAG] = json.dumps(self.recipe)
        if record_id := records.record_id(self.footprint) if self.footprint else self.record_id:
            tags[geotiff.RECORD_TAG] = record_id
        return tags

    def to_xarray(self) -> xarray.DataArray:
        """A lazy `(y, x)` DataArray that carries the CRS, the nodata code and the legend."""
        codes = self.legend.codes
        attrs = {"_FillValue": codes[-1], geotiff.LEGEND_TAG: geotiff.legend_tag(self.legend), **self._metadata()}
        array = lazy_array(self.read, self.tiles(), self.grid, codes.dtype, None, attrs).rename("class")
        if self.footprint:
            array.encoding[FOOTPRINT_KEY] = self.footprint
        return array

    def plot(self, ax: Any = None) -> Any:
        """Draw the map with its legend on matplotlib axes, and return them."""
        from rsclass.plots import maps

        if ax is None:
            import matplotlib.pyplot as plt

            ax = plt.subplots(figsize=(7, 6), layout="constrained")[1]
        step = self.grid.step_for()
        maps.draw_map(ax, maps.Overview(self.to_numpy(step), step, self.grid), self.legend)
        return ax

    def _tile_to_write(self, tile: Window) -> tuple[np.ndarray, np.ndarray]:
        return (values := self.read(tile)), self.count(values)

    def _take_counts(self, counts: list[np.ndarray]) -> None:
        self._counts = np.sum(counts, axis=0)

    def _write(
        self, path: PathLike, job: Any, tiles: list[Window], others: list[Any], overwrite: bool, cog: bool
    ) -> ClassMap:
        from rsclass.maps.stored import StoredMap

        layout = geotiff.Layout(
            self.legend.codes.dtype,
            self.legend.nodata,
            ["class"],
            self.legend,
            private=self._metadata(),
            footprint=self.footprint,
        )
        write_rasters(
            [(path, layout), *others],
            job,
            tiles,
            self.grid,
            self.runner,
            "Mapping",
            overwrite,
            self.files,
            cog,
            self._take_counts,
        )
        return StoredMap.just_written(path, self)

    def write(self, path: PathLike, *, overwrite: bool = False, cog: bool = False) -> ClassMap:
        """Write a GeoTIFF with the legend inside it, and return the map as read from there."""
        return self._write(path, self._tile_to_write, self.tiles(), [], overwrite, cog)
