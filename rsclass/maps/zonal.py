"""Counting a map's classes in each zone."""

from __future__ import annotations

from functools import partial

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.ground import SQUARE_METRES_A_HECTARE, VaryingAreas
from rsclass.base.runs import Runs
from rsclass.base.window import Window
from rsclass.kernels.layouts import ZoneRuns
from rsclass.kernels.spatial import ZoneSums, zone_sums
from rsclass.maps.base import ClassMap
from rsclass.rois.zones import Zones

_WORKING_BYTES = 8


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
class _BandCounts:
    """The sums of the `zones` that reach some rows of a tile."""

    zones: np.ndarray
    sums: ZoneSums


def _count_band(class_map: ClassMap, codes: np.ndarray, runs: Runs, band: Window) -> _BandCounts:
    is_present = np.bincount(runs.owners) > 0
    numbers = np.cumsum(is_present, dtype=np.int32) - 1
    own = ZoneRuns(runs.rows - band.row, runs.starts - band.col, runs.stops - band.col, numbers[runs.owners], len(runs))
    legend = class_map.legend
    sums = zone_sums(legend.positions(codes), own, len(legend.codes), class_map.grid.areas_over(band))
    return _BandCounts(np.flatnonzero(is_present), sums)


def _count_tile(class_map: ClassMap, zones: Zones, tile: Window) -> list[_BandCounts]:
    codes = None
    counted = []
    for band in zones.outlines.bands(tile):
        runs = zones.outlines.runs(band)
        if len(runs):
            codes = class_map.read(tile) if codes is None else codes
            counted.append(_count_band(class_map, codes[band.slices_in(tile)], runs, band))
    return counted


def count_zones(class_map: ClassMap, zones: Zones) -> ZoneCounts:
    pixel_areas = class_map.grid.pixel_areas
    pixels = np.zeros((len(zones.names), len(class_map.legend.codes)), np.int64)
    square_metres = np.zeros(pixels.shape)
    overlaps = []

    def add(tile: Window, bands: list[_BandCounts]) -> None:
        for found in bands:
            pixels[found.zones] += found.sums.pixels
            if found.sums.square_metres is not None:
                square_metres[found.zones] += found.sums.square_metres
            overlaps.append(found.sums.overlap)

    tiles = class_map.tiles(_WORKING_BYTES)
    class_map.runner.stream(partial(_count_tile, class_map, zones), tiles, add, "Measuring", class_map.lazy_inputs)
    if pixel_areas is None:
        return ZoneCounts(pixels, None, any(overlaps))
    if not isinstance(pixel_areas, VaryingAreas):
        square_metres[:] = pixels * pixel_areas
    return ZoneCounts(pixels, square_metres / SQUARE_METRES_A_HECTARE, any(overlaps))
