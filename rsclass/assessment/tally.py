"""Counting one or two maps against a reference, a tile at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

import numpy as np

from rsclass.accuracy.matching import Matching
from rsclass.assessment.training import Training
from rsclass.base import limits
from rsclass.base.errors import require
from rsclass.base.grid import Grid, Window
from rsclass.base.resample import resample
from rsclass.maps import ClassMap
from rsclass.report.results import ErrorPlaces
from rsclass.samples.labels import Labels

OUTSIDE = -1
"""The map class of a unit that is on nodata, or off the map. Off the map, it is the row and column too."""

_SQUARES_ACROSS = 10
_PIXELS_FOR_A_PICTURE = 50_000
_PICTURE_STEP = 13


@dataclass(frozen=True, eq=False)
class Units:
    """A sample's units on one map. `reference` and `mapped` are positions in the reference's and the map's legend."""

    rois: np.ndarray
    rows: np.ndarray
    cols: np.ndarray
    reference: np.ndarray
    mapped: np.ndarray
    trained: np.ndarray

    def __len__(self) -> int:
        return len(self.rois)

    @property
    def inside(self) -> np.ndarray:
        return self.mapped != OUTSIDE

    def subset(self, chosen: np.ndarray) -> Units:
        return Units(**{column.name: getattr(self, column.name)[chosen] for column in fields(self)})

    @classmethod
    def join(cls, parts: Sequence[Units]) -> Units:
        """In an order that no tiling changes."""
        names = [column.name for column in fields(cls)]
        joined = cls(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in names})
        return joined.subset(np.lexsort([joined.cols, joined.rows, joined.rois]))

    @classmethod
    def off_grid(cls, labels: Labels) -> Units:
        rois = np.flatnonzero(labels.off_grid)
        nowhere = np.full(len(rois), OUTSIDE)
        return cls(rois, nowhere, nowhere, labels.classes[rois], mapped=nowhere, trained=np.zeros(len(rois), bool))


@dataclass(frozen=True, eq=False)
class SampleOnMap:
    """A sample as one map sees it. The units' rows and columns are those of `grid`."""

    class_map: ClassMap
    matching: Matching
    units: Units
    grid: Grid


@dataclass(frozen=True, eq=False)
class Groups:
    """Two maps' results in groups of pixels whose errors go together.

    A group's `gains` are the pixels that only the first map has right, less those that only the second has.
    """

    ids: np.ndarray
    pixels: np.ndarray
    gains: np.ndarray

    @classmethod
    def summed(cls, ids: np.ndarray, pixels: np.ndarray | None, gains: np.ndarray) -> Groups:
        """Add up the entries that share an id. Without `pixels`, each is one pixel."""
        pixels_by_id = np.bincount(ids, pixels)
        present = np.flatnonzero(pixels_by_id)
        return cls(present, pixels_by_id[present], np.bincount(ids, gains)[present])

    @classmethod
    def join(cls, parts: Sequence[Groups]) -> Groups:
        return cls.summed(
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.pixels for part in parts]),
            np.concatenate([part.gains for part in parts]),
        )


@dataclass
class Tally:
    """What tiles add up to. `tables` and `units` have an entry for each map.

    A table counts the pixels that every map has and that trained none, by the map's classes and the reference's.
    """

    tables: list[np.ndarray]
    units: list[list[Units]]
    places: ErrorPlaces
    on_nodata: int = 0
    trained: int = 0
    disputed: int = 0
    both_right: int = 0
    only_first: int = 0
    only_second: int = 0
    groups: list[Groups] = field(default_factory=list)
    unit_count: int = 0

    @property
    def tested(self) -> int:
        return int(self.tables[0].sum())

    def add(self, _: Window, other: Tally) -> None:
        for table, other_table in zip(self.tables, other.tables):
            table += other_table
        for parts, other_parts in zip(self.units, other.units):
            parts += other_parts
        self.places.tally[:] += other.places.tally
        self.on_nodata += other.on_nodata
        self.trained += other.trained
        self.disputed += other.disputed
        self.both_right += other.both_right
        self.only_first += other.only_first
        self.only_second += other.only_second
        self.groups += other.groups
        self.unit_count += other.unit_count
        require(
            self.unit_count <= limits.SAMPLE_POINTS,
            f"The reference has more than {limits.SAMPLE_POINTS:,} units, the limit for a sample. Leave out `design=`.",
        )


@dataclass(frozen=True, eq=False)
class Counting:
    """The maps are read at the pixels of the first, on whose grid the labels lie."""

    maps: list[ClassMap]
    matchings: list[Matching]
    labels: Labels
    training: Training
    keep_units: bool

    @property
    def grid(self) -> Grid:
        return self.maps[0].grid

    def run(self) -> Tally:
        first = self.maps[0]
        tally = self._empty()
        tiles = self.labels.touching(first.tiles(40 if self.labels.masks else 8))
        first.runner.stream(self._count_tile, tiles, tally.add, "Assessing")
        return tally

    def views(self, tally: Tally) -> list[SampleOnMap]:
        """The units that were kept, with those that lie off the grid."""
        off_grid = Units.off_grid(self.labels)
        return [
            SampleOnMap(class_map, matching, Units.join([*parts, off_grid]), self.grid)
            for class_map, matching, parts in zip(self.maps, self.matchings, tally.units)
        ]

    def _empty(self) -> Tally:
        tables = [np.zeros((len(class_map.legend) + 1, len(self.labels.legend)), int) for class_map in self.maps]
        return Tally(tables, [[] for _ in self.maps], ErrorPlaces.on(self.grid))

    def _classes_at(self, class_map: ClassMap, tile: Window, positions: np.ndarray) -> np.ndarray:
        """Positions in the map's codes, of which nodata's is the last."""
        codes = class_map.legend.codes
        if class_map is self.maps[0]:
            values = class_map.read_at(tile, positions)
        else:
            values = resample(class_map.read, class_map.grid, self.grid, tile, codes[-1], codes.dtype).take(positions)
        return class_map.legend.positions(values)

    def _count_tile(self, tile: Window) -> Tally:
        tally = self._empty()
        hits = self.labels.hits(tile, every_point=True)
        mapped = [self._classes_at(class_map, tile, hits.positions) for class_map in self.maps]
        on_every_map = np.ones(len(hits.positions), bool)
        trained_any = np.zeros(len(hits.positions), bool)
        for class_map, classes, units in zip(self.maps, mapped, tally.units):
            inside = classes <= len(class_map.legend)
            trained = self.training.covers(class_map, self.grid, tile, hits.positions)
            on_every_map &= inside
            trained_any |= trained
            if self.keep_units:
                rows, cols = _rows_and_cols(tile, hits.positions)
                unit_classes = np.where(inside, classes.astype(np.int32), OUTSIDE)
                units.append(
                    Units(hits.rois, rows, cols, self.labels.classes[hits.rois], unit_classes, trained & inside)
                )
                tally.unit_count = len(hits.rois)
        tally.on_nodata = int(np.count_nonzero(~on_every_map))
        tally.trained = int(np.count_nonzero(on_every_map & trained_any))
        tally.disputed = len(np.unique(hits.disputed))
        tested = on_every_map & ~trained_any
        chosen = slice(None) if tested.all() else tested  # a slice copies nothing
        self._count_tested(tally, tile, hits.positions[chosen], hits.rois[chosen], [part[chosen] for part in mapped])
        return tally

    def _count_tested(
        self, tally: Tally, tile: Window, positions: np.ndarray, rois: np.ndarray, mapped: list[np.ndarray]
    ) -> None:
        reference = self.labels.classes.take(rois)
        only_for_picture = len(self.maps) == 1 and not self.keep_units
        step = _PICTURE_STEP if only_for_picture and len(positions) > _PIXELS_FOR_A_PICTURE else 1
        right = []
        for matching, classes, table in zip(self.matchings, mapped, tally.tables):
            cells = classes.astype(np.int32) * table.shape[1] + reference
            table += np.bincount(cells, minlength=table.size).reshape(table.shape)
            right.append((matching.of_map[:, None] == matching.of_reference).take(cells[::step]))
        rows, cols = _rows_and_cols(tile, positions[::step])
        tally.places.add(rows, cols, right[0])
        if len(self.maps) == 2:
            gains = right[0].astype(np.int8) - right[1]
            tally.both_right = int(np.count_nonzero(right[0] & right[1]))
            tally.only_first = int(np.count_nonzero(gains > 0))
            tally.only_second = int(np.count_nonzero(gains < 0))
            tally.groups = [Groups.summed(self._group_ids(rois, rows, cols), None, gains)]

    def _group_ids(self, rois: np.ndarray, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """A shape's pixels are one group. Those of a raster or a list of pixels are grouped in squares."""
        in_squares = self.labels.is_patch
        if not in_squares.any():
            return rois
        covered = [self.grid.reach(mask.class_map.grid) for mask in self.labels.masks] or [self.grid.window]
        side = max(1, max(min(window.shape) for window in covered) // _SQUARES_ACROSS)
        squares = rows // side * (self.grid.width // side + 1) + cols // side
        return np.where(in_squares[rois], len(in_squares) + squares, rois)


def _rows_and_cols(tile: Window, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, cols = np.divmod(positions, tile.width)
    return rows + tile.row, cols + tile.col
