"""A map's regions as polygons, from strips of rows.

A strip only lists its corners, and a region becomes a polygon as soon as its last row has passed. So memory follows
the outlines of the regions still open, where GDAL's polygonizer would hold the whole layer.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import shapely
from affine import Affine

from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.legend import Legend
from rsclass.base.window import Window
from rsclass.kernels.regions import Regions, regions
from rsclass.maps.base import ClassMap
from rsclass.maps.outlines import Corners, find_corners, rings_through

if TYPE_CHECKING:
    from dask.delayed import Delayed

_STRIP_PIXELS = 2**19
_STRIPS_AT_ONCE = 4
_BATCH_POLYGONS = 50_000
_SQUARE_METRES_PER_HECTARE = 1e4


@frozen
class Totals:
    """For each region, its class's position in the legend, its pixels, and its area in m² (NaN without a CRS)."""

    positions: np.ndarray
    pixels: np.ndarray
    areas: np.ndarray

    @classmethod
    def none(cls) -> Totals:
        return cls(positions=np.empty(0, np.uint16), pixels=np.empty(0, np.int64), areas=np.empty(0))

    @classmethod
    def joined(cls, parts: Sequence[Totals]) -> Totals:
        return cls(
            positions=np.concatenate([part.positions for part in parts]),
            pixels=np.concatenate([part.pixels for part in parts]),
            areas=np.concatenate([part.areas for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.positions)

    def where(self, chosen: np.ndarray) -> Totals:
        return Totals(self.positions[chosen], self.pixels[chosen], self.areas[chosen])

    def merged(self, wholes: np.ndarray) -> Totals:
        """The totals of the larger regions, numbered from 0, that `wholes` puts these in."""
        pixels = np.bincount(wholes, self.pixels).astype(np.int64)
        positions = np.empty(len(pixels), self.positions.dtype)
        positions[wholes] = self.positions
        return Totals(positions, pixels, areas=np.bincount(wholes, self.areas))


@frozen
class Polygons:
    """Whole regions: their outlines as WKB, and their totals."""

    wkb: np.ndarray
    totals: Totals

    @classmethod
    def joined(cls, parts: Sequence[Polygons]) -> Polygons:
        return cls(np.concatenate([part.wkb for part in parts]), Totals.joined([part.totals for part in parts]))

    def __len__(self) -> int:
        return len(self.wkb)

    def columns(self, legend: Legend) -> dict[str, np.ndarray]:
        """The attribute table, by field name."""
        entries = legend.with_unclassified()
        positions = self.totals.positions
        return {
            "class": np.array([entry.id for entry in entries], np.int32)[positions],
            "name": np.array([entry.name for entry in entries], object)[positions],
            "color": np.array([entry.color for entry in entries], object)[positions],
            "pixels": self.totals.pixels,
            "area_ha": self.totals.areas / _SQUARE_METRES_PER_HECTARE,
        }


@frozen
class _Strip:
    """The parts of regions in some rows. `above` has their numbers along the row before, and `last` along the last."""

    corners: Corners
    totals: Totals
    above: np.ndarray
    last: np.ndarray


def _strip_totals(found: Regions, grid: Grid, window: Window) -> Totals:
    """The totals within a window, whose regions were found together with the row above it."""
    count = len(found.sizes)
    pixels = found.sizes - np.bincount(found.numbers[0], minlength=count)
    rows, cols = np.ogrid[window.row : window.row + window.height, window.col : window.col + window.width]
    cell_areas = grid.cell_area(rows, cols)
    if cell_areas is None:
        areas = np.full(count, np.nan)
    elif isinstance(cell_areas, np.ndarray):
        areas = np.bincount(found.numbers[1:].ravel(), cell_areas.ravel(), minlength=count)
    else:
        areas = pixels * cell_areas
    return Totals(found.values, pixels, areas)


def _trace(class_map: ClassMap, window: Window) -> _Strip:
    legend = class_map.legend
    with_row_above = Window(window.col, window.row - 1, window.width, window.height + 1)
    codes = class_map.read(with_row_above)
    positions = legend.positions(codes)
    found = regions(positions, diagonal=False)
    return _Strip(
        corners=find_corners(positions, found.numbers, nodata=legend.nodata_position, top=window.row),
        totals=_strip_totals(found, class_map.grid, window),
        above=found.numbers[0].copy(),
        last=found.numbers[-1].copy(),
    )


def _connected(count: int, some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Number the groups that `count` items form when each of `some` is linked to the same entry of `others`."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(some), bool), (some, others)), shape=(count, count))
    _, groups = connected_components(links, directed=False)
    return groups


class _Joiner:
    """The regions that are still open. It takes strips from the top down, the last one ending in a row of nodata."""

    def __init__(self, nodata: int, transform: Affine) -> None:
        self._nodata = nodata
        self._transform = transform
        self._corners = Corners.none()
        self._totals = Totals.none()
        self._last = np.empty(0, np.int32)

    def add(self, strip: _Strip) -> Polygons:
        """The regions that end in this strip."""
        self._attach(strip)
        is_open = np.zeros(len(self._totals), bool)
        is_open[self._last] = True
        ended = self._totals.where(~is_open & (self._totals.positions != self._nodata))
        corners = self._corners.at(np.flatnonzero(~is_open[self._corners.regions]))
        self._keep(is_open)
        if not len(corners):
            return Polygons(np.empty(0, object), ended)
        # Each form of the outlines is let go once the next exists, as one region can span the whole map.
        rings = rings_through(corners, self._transform)
        del corners
        offsets = (rings.ring_offsets, rings.polygon_offsets)
        shapes = shapely.from_ragged_array(shapely.GeometryType.POLYGON, rings.points, offsets)
        del rings
        return Polygons(shapely.to_wkb(shapes), ended)

    def _attach(self, strip: _Strip) -> None:
        """Take in a strip's regions, and merge those that share the row above it with open ones."""
        earlier = len(self._totals)
        parts = Totals.joined([self._totals, strip.totals])
        wholes = _connected(len(parts), self._last, strip.above[: len(self._last)] + earlier)
        new_corners = replace(strip.corners, regions=strip.corners.regions + earlier)
        self._corners = Corners.joined([self._corners, new_corners])
        self._corners.regions = wholes[self._corners.regions]
        self._totals = parts.merged(wholes)
        self._last = wholes[strip.last + earlier]

    def _keep(self, is_open: np.ndarray) -> None:
        """Forget the other regions, and number these from 0."""
        numbers = np.cumsum(is_open, dtype=np.int32) - 1
        self._corners = self._corners.at(np.flatnonzero(is_open[self._corners.regions]))
        self._corners.regions = numbers[self._corners.regions]
        self._totals = self._totals.where(is_open)
        self._last = numbers[self._last]


def _strip_windows(grid: Grid) -> list[Window]:
    """Strips that reach a pixel beyond the grid at each side and below, where nodata closes every outline."""
    whole = Window(-1, 0, grid.width + 2, grid.height + 1)
    return list(whole.split(max(1, _STRIP_PIXELS // grid.width), whole.width))


def polygon_batches(class_map: ClassMap) -> Iterator[Polygons]:
    """A polygon for each region of pixels that share an edge and a class. Their order depends on the map alone."""
    runner = class_map.runner

    def inputs(window: Window) -> list[Delayed]:
        return class_map.lazy_inputs(window.grown(1))

    windows = _strip_windows(class_map.grid)
    trace = partial(_trace, class_map)
    joiner = _Joiner(class_map.legend.nodata_position, class_map.grid.transform)
    ready: list[Polygons] = []
    for start in range(0, len(windows), _STRIPS_AT_ONCE):
        group = windows[start : start + _STRIPS_AT_ONCE]
        ready += [joiner.add(strip) for strip in runner.quiet().collect(trace, group, "", inputs)]
        done = start + len(group)
        if done == len(windows) or sum(map(len, ready)) >= _BATCH_POLYGONS:
            yield Polygons.joined(ready)
            ready.clear()
        if runner.progress:
            runner.progress("Tracing", done, len(windows))
