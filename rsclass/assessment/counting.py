"""Counting one or two maps against a reference, a tile at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rsclass.accuracy.matching import Matching
from rsclass.accuracy.mcnemar import Agreement
from rsclass.assessment.points import OUTSIDE, Points, SampleOnMap
from rsclass.assessment.tally import Groups, MapTally, Tally
from rsclass.assessment.training import Training
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.resample import resample
from rsclass.base.window import Window
from rsclass.maps import ClassMap
from rsclass.report.error_places import ErrorPlaces
from rsclass.samples.labels import Hits, Labels

if TYPE_CHECKING:
    from dask.delayed import Delayed

_MASK_BYTES = 40
_SHAPE_BYTES = 8
"""What a pixel of a tile takes to count, against a raster and against shapes."""
_SQUARES_ACROSS = 10
_PIXELS_FOR_A_PICTURE = 50_000
_PICTURE_STEP = 13


@frozen(eq=False, kw_only=True)
class _Tested:
    """The tested pixels of a tile. `mapped` has, for each map, their positions in its legend."""

    tile: Window
    positions: np.ndarray
    rois: np.ndarray
    mapped: list[np.ndarray]


@frozen(eq=False, kw_only=True)
class Counting:
    """The maps are read at the pixels of the first, on whose grid the labels lie. Each has its matching."""

    maps: list[ClassMap]
    matchings: list[Matching]
    labels: Labels
    training: Training
    keep_points: bool

    @property
    def grid(self) -> Grid:
        return self.maps[0].grid

    def run(self) -> Tally:
        first = self.maps[0]
        pixel_bytes = _MASK_BYTES if self.labels.masks else _SHAPE_BYTES
        tiles = self.labels.touching(first.tiles(pixel_bytes))
        tally = self._empty_tally()
        first.runner.stream(self._count_tile, tiles, lambda _, part: tally.add(part), "Assessing", self._lazy_inputs)
        return tally

    def _lazy_inputs(self, tile: Window) -> list[Delayed]:
        of_maps = [chunk for class_map in self.maps for chunk in class_map.lazy_inputs_on(self.grid, tile)]
        return of_maps + self.labels.lazy_inputs(tile)

    def views(self, tally: Tally) -> list[SampleOnMap]:
        """The points that were kept, with those that lie off the grid."""
        off_grid = Points.off_grid(self.labels)
        views = []
        for class_map, matching, counted in zip(self.maps, self.matchings, tally.maps):
            points = Points.join([*counted.points, off_grid])
            views.append(SampleOnMap(class_map=class_map, matching=matching, points=points, grid=self.grid))
        return views

    def _empty_tally(self) -> Tally:
        shapes = [(len(class_map.legend.mapped_codes), len(self.labels.legend)) for class_map in self.maps]
        return Tally([MapTally(np.zeros(shape, int)) for shape in shapes], ErrorPlaces.empty(self.grid))

    def _classes_at(self, class_map: ClassMap, tile: Window, positions: np.ndarray) -> np.ndarray:
        """Positions in the map's codes."""
        legend = class_map.legend
        if class_map is self.maps[0]:
            return legend.positions(class_map.read_at(tile, positions))
        codes = resample(class_map.read, class_map.grid, self.grid, tile, legend.nodata, legend.code_dtype)
        return legend.positions(codes.take(positions))

    def _count_tile(self, tile: Window) -> Tally:
        tally = self._empty_tally()
        hits = self.labels.hits(tile, every_point=True)
        mapped = [self._classes_at(class_map, tile, hits.positions) for class_map in self.maps]
        on_every_map = np.ones(len(hits.positions), bool)
        trained_any = np.zeros(len(hits.positions), bool)
        for class_map, class_index, counted in zip(self.maps, mapped, tally.maps):
            valid = class_index != class_map.legend.nodata_position
            trained = self.training.covers(class_map, self.grid, tile, hits.positions)
            on_every_map &= valid
            trained_any |= trained
            if self.keep_points:
                point_classes = np.where(valid, class_index.astype(np.int32), OUTSIDE)
                counted.points.append(self._points(tile, hits, mapped=point_classes, trained=trained & valid))
                tally.points_kept = len(hits.rois)
        tally.on_nodata = int(np.count_nonzero(~on_every_map))
        tally.trained = int(np.count_nonzero(on_every_map & trained_any))
        tally.disputed = len(np.unique(hits.disputed))
        is_tested = on_every_map & ~trained_any
        chosen = slice(None) if is_tested.all() else is_tested  # a slice copies nothing
        tested = _Tested(
            tile=tile,
            positions=hits.positions[chosen],
            rois=hits.rois[chosen],
            mapped=[class_index[chosen] for class_index in mapped],
        )
        self._count_tested(tally, tested)
        return tally

    def _points(self, tile: Window, hits: Hits, *, mapped: np.ndarray, trained: np.ndarray) -> Points:
        rows, cols = tile.rows_and_cols(hits.positions)
        reference = self.labels.classes[hits.rois]
        return Points(rois=hits.rois, rows=rows, cols=cols, reference=reference, mapped=mapped, trained=trained)

    def _to_place(self, is_right: np.ndarray) -> slice | np.ndarray:
        """Where the pixels' places serve only the picture of the errors, the wrong ones and some others will do."""
        only_for_picture = len(self.maps) == 1 and not self.keep_points
        if not (only_for_picture and len(is_right) > _PIXELS_FOR_A_PICTURE):
            return slice(None)
        placed = ~is_right
        placed[::_PICTURE_STEP] = True
        return np.flatnonzero(placed)

    def _count_tested(self, tally: Tally, tested: _Tested) -> None:
        reference = self.labels.classes.take(tested.rois)
        right_by_map = []
        for matching, class_index, counted in zip(self.matchings, tested.mapped, tally.maps):
            table = counted.table
            cells = class_index.astype(np.int32) * len(self.labels.legend) + reference
            table += np.bincount(cells, minlength=table.size).reshape(table.shape)
            cell_is_right = matching.of_map[:, None] == matching.of_reference
            right_by_map.append(cell_is_right.take(cells))
        placed = self._to_place(right_by_map[0])
        rows, cols = tested.tile.rows_and_cols(tested.positions[placed])
        tally.error_places.count(rows, cols, right_by_map[0][placed])
        if len(self.maps) == 2:
            first_right, second_right = right_by_map
            gains = first_right.astype(np.int8) - second_right
            tally.agreement = Agreement.of(first_right, second_right)
            tally.groups = [Groups.summed(self._group_ids(tested.rois, rows, cols), gains=gains)]

    def _group_ids(self, rois: np.ndarray, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """A shape's pixels are one group. Those of a raster or a list of pixels are grouped in squares."""
        in_squares = self.labels.is_patch
        if not in_squares.any():
            return rois
        covered = [self.grid.reach(mask.class_map.grid) for mask in self.labels.masks] or [self.grid.window]
        span = max(min(window.shape) for window in covered)
        side = max(1, span // _SQUARES_ACROSS)
        squares_in_a_row = self.grid.width // side + 1
        squares = rows // side * squares_in_a_row + cols // side
        return np.where(in_squares[rois], self.labels.roi_count + squares, rois)
