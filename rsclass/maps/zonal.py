"""Counting a map's classes in each zone."""

from __future__ import annotations

from functools import partial

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.ground import SQUARE_METRES_A_HECTARE, VaryingAreas
from rsclass.base.runs import Runs
from rsclass.base.window import Window
from rsclass.kernels.spatial import sums_over_runs
from rsclass.maps.base import ClassMap
from rsclass.rois.zones import Zones

_WORKING_BYTES = 8
_AREA_BYTES = 24


@frozen(eq=False)
class ZoneCounts:
    """`(zones, codes)` pixels and hectares, in the order of the legend's codes. Without a CRS there are no hectares."""

    pixels: np.ndarray
    hectares: np.ndarray | None
    overlap: bool = False

    @classmethod
    def of_whole(cls, class_map: ClassMap) -> ZoneCounts:
        hectares = class_map.areas()
        return cls(np.array([class_map.counts]), None if hectares is None else np.array([hectares]))


@frozen(eq=False)
class _TileCounts:
    """Counts for the `zones` that reach a tile. Square metres are summed only where pixels differ in area."""

    zones: np.ndarray
    pixels: np.ndarray
    square_metres: np.ndarray | None
    overlap: bool


def _overlap(runs: Runs, tile: Window) -> bool:
    starts = np.sort(tile.positions_of(runs.rows, runs.starts))
    stops = np.sort(tile.positions_of(runs.rows, runs.stops))
    return bool((starts[1:] < stops[:-1]).any())


def _count_tile(class_map: ClassMap, zones: Zones, tile: Window) -> _TileCounts | None:
    runs = zones.outlines.runs(tile)
    if not len(runs):
        return None
    legend = class_map.legend
    present, groups = np.unique(runs.owners, return_inverse=True)
    total = partial(
        sums_over_runs,
        legend.positions(class_map.read(tile)),
        starts=tile.positions_of(runs.rows, runs.starts),
        lengths=runs.lengths,
        groups=groups,
        kinds=len(legend.codes),
    )
    areas = class_map.grid.pixel_areas
    square_metres = total(weights=areas.over(tile)) if isinstance(areas, VaryingAreas) else None
    return _TileCounts(present, total(), square_metres, _overlap(runs, tile))


def count_zones(class_map: ClassMap, zones: Zones) -> ZoneCounts:
    pixel_areas = class_map.grid.pixel_areas
    pixels = np.zeros((len(zones.names), len(class_map.legend.codes)), np.int64)
    square_metres = np.zeros(pixels.shape)
    overlaps = []

    def add(tile: Window, found: _TileCounts | None) -> None:
        if found is None:
            return
        pixels[found.zones] += found.pixels
        if found.square_metres is not None:
            square_metres[found.zones] += found.square_metres
        overlaps.append(found.overlap)

    tiles = class_map.tiles(_AREA_BYTES if isinstance(pixel_areas, VaryingAreas) else _WORKING_BYTES)
    class_map.runner.stream(partial(_count_tile, class_map, zones), tiles, add, "Measuring", class_map.lazy_inputs)
    if pixel_areas is None:
        return ZoneCounts(pixels, None, any(overlaps))
    if not isinstance(pixel_areas, VaryingAreas):
        square_metres[:] = pixels * pixel_areas
    return ZoneCounts(pixels, square_metres / SQUARE_METRES_A_HECTARE, any(overlaps))
