"""Finding a class's n-th pixel in raster order, which no tiling can change, without holding the map in memory.

A segment is one row of one tile. A first pass counts each class in each segment, which tells the segment of every
wanted pixel. A second pass reads only the tiles that have any.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from rsclass.assessment.strata import ANY_CLASS
from rsclass.base.frozen import frozen
from rsclass.base.window import Window
from rsclass.kernels.layouts import ZoneRuns
from rsclass.kernels.spatial import zone_sums
from rsclass.maps import ClassMap

_TITLE = "Sampling"
_PIXEL_BYTES = 4


@frozen(eq=False, kw_only=True)
class _Wanted:
    """Pixels of a tile, each by its row, its class, and its rank among that class in that segment."""

    tile: Window
    rows: np.ndarray
    class_index: np.ndarray
    ranks: np.ndarray


def _count_rows(class_map: ClassMap, tile: Window) -> np.ndarray:
    """`(rows, codes)` counts of a tile's pixels."""
    legend = class_map.legend
    rows = np.arange(tile.height, dtype=np.int32)
    whole_rows = ZoneRuns(rows, np.zeros_like(rows), np.full_like(rows, tile.width), zones=rows, total=len(rows))
    return zone_sums(legend.positions(class_map.read(tile)), whole_rows, len(legend.codes), areas=None).pixels


def _count_segments(class_map: ClassMap, tiles: list[Window], lefts: list[int]) -> np.ndarray:
    """`(segments, classes)` counts, with the segments in raster order. `lefts` has the tiles' first columns."""
    legend = class_map.legend
    counts = np.zeros((class_map.grid.height, len(lefts), len(legend.codes)), np.int32)

    def keep(tile: Window, by_row: np.ndarray) -> None:
        counts[tile.row : tile.bottom, lefts.index(tile.col)] = by_row

    class_map.runner.stream(partial(_count_rows, class_map), tiles, keep, _TITLE, class_map.lazy_inputs)
    return counts.reshape(-1, len(legend.codes))[:, : legend.nodata_position]


def _find_cols(class_map: ClassMap, wanted: _Wanted) -> np.ndarray:
    legend = class_map.legend
    tile = wanted.tile
    codes = class_map.read(tile)
    cols = []
    for row, position, rank in zip(wanted.rows, wanted.class_index, wanted.ranks):
        segment = codes[row - tile.row]
        of_class = segment != legend.nodata if position == ANY_CLASS else segment == legend.codes[position]
        cols.append(tile.col + np.flatnonzero(of_class)[rank])
    return np.array(cols)


def find_pixels(class_map: ClassMap, class_index: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the pixels with these ranks in these classes, which may be `ANY_CLASS`."""
    tiles = class_map.tiles(_PIXEL_BYTES)
    lefts = sorted({tile.col for tile in tiles})
    counts = _count_segments(class_map, tiles, lefts)
    segments = np.empty_like(ranks)
    ranks_in_segment = np.empty_like(ranks)
    for position in np.unique(class_index):
        own = class_index == position
        by_segment = counts.sum(axis=1) if position == ANY_CLASS else counts[:, position]
        ends = np.cumsum(by_segment, dtype=np.int64)
        starts = ends - by_segment
        segments[own] = np.searchsorted(ends, ranks[own], "right")
        ranks_in_segment[own] = ranks[own] - starts[segments[own]]
    rows, across = np.divmod(segments, len(lefts))
    segment_lefts = np.take(lefts, across)

    jobs = []
    members = []
    for tile in tiles:
        own = np.flatnonzero(tile.holds(rows, segment_lefts))
        if len(own):
            jobs.append(_Wanted(tile=tile, rows=rows[own], class_index=class_index[own], ranks=ranks_in_segment[own]))
            members.append(own)
    find = partial(_find_cols, class_map)
    found = class_map.runner.collect(find, jobs, _TITLE, lambda wanted: class_map.lazy_inputs(wanted.tile))
    cols = np.empty_like(rows)
    cols[np.concatenate(members)] = np.concatenate(found)
    return rows, cols
