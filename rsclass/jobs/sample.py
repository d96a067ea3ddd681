"""Drawing a probability sample of a map's pixels."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rsclass.accuracy.allocation import allocate, sample_size
from rsclass.assessment.sample_records import DESIGNS, Draw, Place, Stratum, record_text
from rsclass.base import limits
from rsclass.base.errors import listing, require
from rsclass.base.grid import LONLAT, Grid, Window
from rsclass.base.sources import PathLike
from rsclass.io.csv_out import as_csv
from rsclass.io.outputs import check_outputs, require_suffix, write_file
from rsclass.io.vector_out import layer_writer
from rsclass.maps import ClassMap, open_map
from rsclass.report import Report
from rsclass.report.results import Data, identity

SUFFIXES = (".gpkg", ".geojson", ".csv")
DEFAULT_SIZE = 500
DEFAULT_ACCURACY = 0.8
_ANY_CLASS = -1


class ReferenceSample(Report):
    """Points at pixel centres, in shuffled order, each with the record of its stratum and place."""

    def __init__(
        self, data: dict[str, Any], class_map: ClassMap, rows: np.ndarray, cols: np.ndarray, records: list[str]
    ) -> None:
        super().__init__(f"Sample of {class_map.name}", data, files=class_map.files)
        self.grid: Grid = class_map.grid
        self.rows = rows
        self.cols = cols
        self.records = records

    def __len__(self) -> int:
        return len(self.rows)

    def write(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the points as GeoPackage, GeoJSON or CSV, with an empty field `label` to fill in."""
        suffix = require_suffix(path, SUFFIXES, "a sample")
        grid = self.grid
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
        if _on_globe(grid):
            lon, lat = grid.to_map(self.cols + 0.5, self.rows + 0.5, LONLAT)
            code = _crs_code(grid)
            place = place | {"crs": np.full(len(self), code)} if code else {}
            place |= {"lon": lon, "lat": lat}
        design = {"design": columns.pop("design")}
        table = columns | {name: v.round(8) if v.dtype.kind == "f" else v for name, v in place.items()} | design
        write_file(path, as_csv([list(table), *zip(*(values.tolist() for values in table.values()))]), overwrite)


def _on_globe(grid: Grid) -> bool:
    return bool(grid.crs and (grid.crs.is_projected or grid.crs.is_geographic))


def _crs_code(grid: Grid) -> str | None:
    authority = grid.crs.to_authority(100) if grid.crs else None
    return ":".join(authority) if authority else None


def _count_rows(class_map: ClassMap, tile: Window) -> np.ndarray:
    """Pixels of each code in each row of a tile."""
    index, count = class_map.legend.positions(class_map.read(tile)), len(class_map.legend.codes)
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


@dataclass(frozen=True)
class _Frame:
    """The pixels that one stratum is drawn from. `position` is that of its class in the map's codes."""

    entry: Data
    position: int
    pixels: int
    hectares: float | None

    @property
    def size(self) -> float:
        return self.pixels if self.hectares is None else self.hectares


def _class_frames(class_map: ClassMap) -> list[_Frame]:
    areas = class_map.areas()
    return [
        _Frame(identity(entry), k, int(class_map.counts[k]), None if areas is None else float(areas[k]))
        for k, entry in enumerate(class_map.legend.with_unclassified())
        if class_map.counts[k]
    ]


def _whole_map(classes: list[_Frame]) -> _Frame:
    hectares = None if classes[0].hectares is None else sum(frame.size for frame in classes)
    return _Frame({"id": 0, "name": "whole map"}, _ANY_CLASS, sum(frame.pixels for frame in classes), hectares)


def _size_for(target_se: float, expected: float | Sequence[float], classes: list[_Frame], design: str) -> int:
    accuracies = np.atleast_1d(np.asarray(expected, float))
    require(
        len(accuracies) in (1, len(classes)),
        f"Give one expected accuracy, or one for each of: {listing(frame.entry['name'] for frame in classes)}.",
    )
    accuracies = np.broadcast_to(accuracies, len(classes))
    sizes = np.array([frame.size for frame in classes])
    shares = sizes / sizes.sum()
    if design == "random":
        return sample_size(np.ones(1), np.array([shares @ accuracies]), target_se)
    return sample_size(shares, accuracies, target_se)


def _records(grid: Grid, design: str, strata: list[Stratum], rows: np.ndarray, cols: np.ndarray) -> list[str]:
    """`strata` has each point's. A CRS with no code is too long to record, so longitude and latitude stand in."""
    code = _crs_code(grid)
    stand_in = LONLAT if not code and _on_globe(grid) else None
    x, y = grid.to_map(cols + 0.5, rows + 0.5, stand_in)
    draw = Draw(
        design=design,
        all_pixels=sum(stratum.pixels for stratum in set(strata)),
        size=len(rows),
        identity=hashlib.sha256(np.array([rows, cols], "<i8").tobytes()).hexdigest()[:8],
        crs=code or stand_in,
    )
    return [record_text(draw, stratum, Place(i + 1, x[i], y[i])) for i, stratum in enumerate(strata)]


def sample(
    class_map: Any,
    n: int | None = None,
    *,
    design: str = "stratified",
    allocation: str | None = None,
    min_per_class: int | None = None,
    target_se: float | None = None,
    expected_accuracy: float | Sequence[float] | None = None,
    seed: int = 0,
    **options: Any,
) -> ReferenceSample:
    """Draw reference points from a map, stratified by its classes or simply at random.

    Give `n` (500 by default), or `target_se`, the standard error wanted for overall accuracy, with the
    `expected_accuracy` (user's; 0.8 by default) of all classes or of each. `allocation` is "proportional", "equal", or
    by default "minimum": proportional, but at least `min_per_class` each. The other options are those of `open_map`.
    """
    require(design in DESIGNS, f"`design=` is stratified or random, not '{design}'.")
    require(n is None or target_se is None, "Give `n=` or `target_se=`, not both.")
    require(seed >= 0, "`seed=` cannot be negative.")
    require(
        expected_accuracy is None or target_se is not None,
        "`expected_accuracy=` only sizes a sample for `target_se=`. Add that, or leave it out.",
    )
    require(
        design == "stratified" or (allocation is None and min_per_class is None),
        "A random sample has no strata to share its points. Leave out `allocation=` and `min_per_class=`.",
    )
    rule = "minimum" if allocation is None else allocation
    require(
        min_per_class is None or rule == "minimum",
        f"`min_per_class=` belongs to `allocation='minimum'`, not {rule}. Leave out one of them.",
    )
    opened = open_map(class_map, **options)
    classes = _class_frames(opened)
    require(classes, f"{opened.name} has no pixel to sample: all are nodata.")
    frames = classes if design == "stratified" else [_whole_map(classes)]
    pixels = np.array([frame.pixels for frame in frames])
    if target_se is not None:
        n = _size_for(target_se, DEFAULT_ACCURACY if expected_accuracy is None else expected_accuracy, classes, design)
    n = min(DEFAULT_SIZE, int(pixels.sum())) if n is None else n
    require(2 <= n <= limits.SAMPLE_POINTS, f"A sample has from 2 to {limits.SAMPLE_POINTS:,} points, not {n:,}.")

    sizes = allocate(n, pixels, rule, min_per_class)
    random = np.random.default_rng(seed)
    ranks = np.concatenate([random.choice(total, size, replace=False) for total, size in zip(pixels, sizes)])
    rows, cols = _find(opened, np.repeat([frame.position for frame in frames], sizes), ranks)
    order = random.permutation(n)
    rows = rows[order]
    cols = cols[order]
    strata = [
        Stratum(frame.entry["id"], frame.pixels, None if frame.hectares is None else round(frame.hectares * 1e4), size)
        for frame, size in zip(frames, sizes.tolist())
    ]
    of_point = np.repeat(np.arange(len(strata)), sizes)[order]
    records = _records(opened.grid, design, [strata[k] for k in of_point], rows, cols)
    entries = [
        frame.entry | {"pixels": frame.pixels, "area_ha": frame.hectares, "points": size}
        for frame, size in zip(frames, sizes)
    ]
    data = {
        "sample": {"design": design, "n": n, "strata": entries},
        "notes": list(opened.notes),
        "run": {"map": opened.name, "allocation": rule if design == "stratified" else None, "seed": seed},
    }
    return ReferenceSample(data, opened, rows, cols, records)
