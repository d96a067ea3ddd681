"""Drawing a probability sample of a map's pixels."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from rsclass import limits
from rsclass.accuracy.allocation import allocate, sample_size
from rsclass.errors import listing, require
from rsclass.grid import LONLAT, Grid, Window
from rsclass.io.files import PathLike
from rsclass.io.outputs import check_outputs, require_suffix, write_file
from rsclass.io.tables import as_csv
from rsclass.io.vector_out import layer_writer
from rsclass.jobs.design import DESIGNS, Stratum
from rsclass.jobs.results import identity
from rsclass.maps import ClassMap, open_map
from rsclass.report import Report

SUFFIXES = (".gpkg", ".geojson", ".csv")
DEFAULT_SIZE = 500


class ReferenceSample(Report):
    """Points at pixel centres, in shuffled order, each with the record of its stratum."""

    def __init__(
        self, data: dict[str, Any], class_map: ClassMap, rows: np.ndarray, cols: np.ndarray, records: list[str]
    ) -> None:
        super().__init__(f"Sample of {class_map.name}", data, files=class_map.files)
        self.grid: Grid = class_map.grid
        self.rows, self.cols, self.records = rows, cols, records

    def __len__(self) -> int:
        return len(self.rows)

    def write(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the points as GeoPackage, GeoJSON or CSV, with an empty field `label` to fill in."""
        suffix, grid = require_suffix(path, SUFFIXES, "a sample"), self.grid
        check_outputs([path], overwrite, self.files)
        x, y = grid.to_map(self.cols + 0.5, self.rows + 0.5)
        columns = {
            "point": np.arange(1, len(self) + 1, dtype=np.int32),
            "label": np.full(len(self), None),
            "design": np.array(self.records, object),
        }
        if suffix != ".csv":
            import shapely

            with layer_writer(path, "Point", grid.crs, overwrite) as writer:
                writer.add(shapely.to_wkb(shapely.points(x, y)), columns)
            return
        place: dict[str, Any] = {"x": x, "y": y}
        if grid.crs and (grid.crs.is_projected or grid.crs.is_geographic):
            lon, lat = grid.to_map(self.cols + 0.5, self.rows + 0.5, LONLAT)
            code = grid.crs.to_authority(100)
            place = (place | {"crs": np.full(len(self), ":".join(code))} if code else {}) | {"lon": lon, "lat": lat}
        design = {"design": columns.pop("design")}
        table = columns | {name: v.round(8) if v.dtype.kind == "f" else v for name, v in place.items()} | design
        write_file(path, as_csv([list(table), *zip(*(values.tolist() for values in table.values()))]), overwrite)


def _count_rows(class_map: ClassMap, tile: Window) -> np.ndarray:
    """Pixels of each code in each row of a tile."""
    index, count = class_map.legend.index(class_map.read(tile)), len(class_map.legend.codes)
    return np.array([np.bincount(row, minlength=count) for row in index], np.int32)


def _locate(class_map: ClassMap, job: tuple[Window, np.ndarray]) -> np.ndarray:
    """The columns of the pixels given as row, code position (-1 for any class) and rank within that row."""
    (tile, wanted), codes = job, class_map.legend.codes
    values = class_map.read(tile)
    lines = ((values[row - tile.row], k, rank) for row, k, rank in wanted.T)
    return tile.col + np.array(
        [np.flatnonzero(line != codes[-1] if k < 0 else line == codes[k])[rank] for line, k, rank in lines]
    )


def _find(class_map: ClassMap, strata: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pixels at the given raster-order ranks within their strata, which no tiling can change."""
    tiles = class_map.tiles(4)
    starts = {col: n for n, col in enumerate(sorted({tile.col for tile in tiles}))}
    tables = np.zeros((class_map.grid.height, len(starts), len(class_map.legend.codes)), np.int32)

    def keep(tile: Window, counts: np.ndarray) -> None:
        tables[tile.row : tile.row + tile.height, starts[tile.col]] = counts

    class_map.runner.stream(partial(_count_rows, class_map), tiles, keep, "Sampling")
    segments, within = np.empty_like(ranks), np.empty_like(ranks)
    for k in np.unique(strata):
        own, counts = strata == k, (tables[..., :-1].sum(axis=2) if k < 0 else tables[..., k]).ravel()
        ends = np.cumsum(counts, dtype=np.int64)
        segments[own] = np.searchsorted(ends, ranks[own], "right")
        within[own] = ranks[own] - (ends - counts)[segments[own]]
    rows, across = np.divmod(segments, len(starts))
    members = [np.flatnonzero((across == starts[t.col]) & (rows >= t.row) & (rows < t.row + t.height)) for t in tiles]
    jobs = [(tile, np.array([rows[own], strata[own], within[own]])) for tile, own in zip(tiles, members) if len(own)]
    cols = np.empty_like(rows)
    cols[np.concatenate(members)] = np.concatenate(
        class_map.runner.collect(partial(_locate, class_map), jobs, "Sampling")
    )
    return rows, cols


def sample(
    class_map: Any,
    n: int | None = None,
    *,
    design: str = "stratified",
    allocation: str = "minimum",
    min_per_class: int | None = None,
    target_se: float | None = None,
    expected_accuracy: float | Sequence[float] = 0.8,
    seed: int = 0,
    **options: Any,
) -> ReferenceSample:
    """Draw reference points from a map, stratified by its classes or simply at random.

    Give `n` (500 by default), or `target_se`, the standard error wanted for overall accuracy, with the
    `expected_accuracy` (user's) of all classes or of each. `allocation` is "proportional", "equal", or
    "minimum": proportional, but at least `min_per_class` each. The other options are those of `open_map`.
    """
    require(design in DESIGNS, f"--design is stratified or random, not '{design}'.")
    require(n is None or target_se is None, "Give --n or --target-se, not both.")
    require(seed >= 0, "--seed cannot be negative.")
    opened = open_map(class_map, **options)
    present, areas = np.flatnonzero(opened.counts[:-1]), opened.areas()
    pixels, entries = (opened.counts[present], [identity(opened.legend.with_unclassified()[k]) for k in present])
    hectares = np.full(len(present), np.nan) if areas is None else areas[present]
    if target_se is not None:
        expected, sizes = (np.atleast_1d(np.asarray(expected_accuracy, float)), pixels if areas is None else hectares)
        require(
            len(expected) in (1, len(entries)),
            f"Give one expected accuracy, or one for each of: {listing(e['name'] for e in entries)}.",
        )
        shares, expected = sizes / sizes.sum(), np.broadcast_to(expected, len(entries))
        n = (
            sample_size(shares, expected, target_se)
            if design == "stratified"
            else sample_size(np.ones(1), np.array([shares @ expected]), target_se)
        )
    n = min(DEFAULT_SIZE, int(pixels.sum())) if n is None else n
    require(2 <= n <= limits.SAMPLE_POINTS, f"A sample has from 2 to {limits.SAMPLE_POINTS:,} points, not {n:,}.")
    if design == "random":
        present, pixels, hectares, entries = (
            np.array([-1]),
            pixels.sum(keepdims=True),
            hectares.sum(keepdims=True),
            [{"id": 0, "name": "whole map"}],
        )
    sizes, random = allocate(n, pixels, allocation, min_per_class), np.random.default_rng(seed)
    ranks = np.concatenate([random.choice(total, size, replace=False) for total, size in zip(pixels, sizes)])
    rows, cols = _find(opened, np.repeat(present, sizes), ranks)
    records = [
        str(Stratum(design, e["id"], p, None if areas is None else round(h * 1e4), pixels.sum()))
        for e, p, h in zip(entries, pixels, hectares)
    ]
    strata = [
        entry | {"pixels": p, "area_ha": h, "points": size}
        for entry, p, h, size in zip(entries, pixels, hectares, sizes)
    ]
    order = random.permutation(n)
    data = {
        "sample": {"design": design, "n": n, "strata": strata},
        "run": {"map": opened.name, "allocation": allocation, "seed": seed},
    }
    return ReferenceSample(data, opened, rows[order], cols[order], np.repeat(records, sizes)[order].tolist())
