"""A map's regions as polygons, from strips of rows.

A strip only lists its corners, and a region becomes a polygon as soon as its last row has passed. Until then, long
outlines wait on disk. So memory follows the largest polygon, where GDAL's polygonizer would hold the whole layer.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import shapely
from affine import Affine

from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.ground import SQUARE_METRES_A_HECTARE, VaryingAreas
from rsclass.base.legend import Legend
from rsclass.base.window import Window, ceil_divide
from rsclass.kernels.regions import Regions, regions
from rsclass.kernels.spatial import areas_by_value
from rsclass.maps.base import ClassMap
from rsclass.maps.corner_store import CornerStore
from rsclass.maps.outlines import Corners, find_corners, rings_through

_STRIP_PIXELS = 2**19
_TILES_AT_ONCE = 4
_BATCH_BYTES = 2**23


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
            "area_ha": self.totals.areas / SQUARE_METRES_A_HECTARE,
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
    pixel_areas = grid.pixel_areas
    if isinstance(pixel_areas, VaryingAreas):
        areas = areas_by_value(found.numbers[1:], pixel_areas.over(window), count)
    else:
        areas = pixels * (np.nan if pixel_areas is None else pixel_areas)
    return Totals(found.values, pixels, areas)


def _trace(legend: Legend, grid: Grid, window: Window, codes: np.ndarray) -> _Strip:
    """`codes` are those of the window and of the row above it."""
    positions = legend.positions(codes)
    found = regions(positions, diagonal=False)
    return _Strip(
        corners=find_corners(positions, found.numbers, nodata=legend.nodata_position, top=window.row),
        totals=_strip_totals(found, grid, window),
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

    def __init__(self, nodata: int, transform: Affine, store: CornerStore) -> None:
        self._nodata = nodata
        self._transform = transform
        self._store = store
        self._totals = Totals.none()
        self._last = np.empty(0, np.int32)

    def add(self, strip: _Strip) -> Iterator[Polygons]:
        """The regions that end in this strip."""
        self._attach(strip)
        is_open = np.zeros(len(self._totals), bool)
        is_open[self._last] = True
        for ended, corners in self._store.take(~is_open & (self._totals.positions != self._nodata)):
            yield Polygons(self._wkb(corners), self._totals.where(ended))
        numbers = np.cumsum(is_open, dtype=np.int32) - 1
        self._store.renumber(numbers)
        self._totals = self._totals.where(is_open)
        self._last = numbers[self._last]

    def _attach(self, strip: _Strip) -> None:
        """Take in a strip's regions, and merge those that share the row above it with open ones."""
        earlier = len(self._totals)
        parts = Totals.joined([self._totals, strip.totals])
        wholes = _connected(len(parts), self._last, strip.above[: len(self._last)] + earlier)
        self._store.add(replace(strip.corners, regions=strip.corners.regions + earlier))
        self._store.renumber(wholes)
        self._totals = parts.merged(wholes)
        self._last = wholes[strip.last + earlier]

    def _wkb(self, corners: Corners) -> np.ndarray:
        """Each form of the outlines is let go once the next exists, as one region can span the whole map."""
        rings = rings_through(corners, self._transform)
        offsets = (rings.ring_offsets, rings.polygon_offsets)
        shapes = shapely.from_ragged_array(shapely.GeometryType.POLYGON, rings.points, offsets)
        del rings
        return shapely.to_wkb(shapes)


def _read_band(class_map: ClassMap, tiles: list[Window], band: Window) -> np.ndarray:
    """The codes of some whole rows of tiles, and nodata where the band overhangs."""
    codes = np.full(band.shape, class_map.legend.nodata, class_map.legend.code_dtype)

    def place(tile: Window, part: np.ndarray) -> None:
        codes[tile.slices_in(band)] = part

    if own := [tile for tile in tiles if band.contains(tile)]:
        class_map.runner.quiet().stream(class_map.read, own, place, "", class_map.lazy_inputs)
    return codes


def _strips(class_map: ClassMap) -> Iterator[_Strip]:
    """They reach a pixel beyond the grid at each side and below, where nodata closes every outline."""
    grid = class_map.grid
    legend = class_map.legend
    whole = Window(-1, 0, grid.width + 2, grid.height + 1)
    tiles = class_map.tiles()
    rows_of_tiles = ceil_divide(_TILES_AT_ONCE, sum(tile.row == 0 for tile in tiles))
    bands = whole.split(rows_of_tiles * tiles[0].height, whole.width)
    held = np.full((1, whole.width), legend.nodata, legend.code_dtype)  # from the row above the next strip
    windows = list(whole.split(max(1, _STRIP_PIXELS // grid.width), whole.width))
    for done, window in enumerate(windows, 1):
        while len(held) <= window.height:
            held = np.vstack([held, _read_band(class_map, tiles, next(bands))])
        yield _trace(legend, grid, window, held[: window.height + 1])
        held = held[window.height :]
        if class_map.runner.progress:
            class_map.runner.progress("Tracing", done, len(windows))


def polygon_batches(class_map: ClassMap) -> Iterator[Polygons]:
    """A polygon for each region of pixels that share an edge and a class. Their order depends on the map alone."""
    ready = [Polygons(np.empty(0, object), Totals.none())]
    ready_bytes = 0
    with tempfile.TemporaryFile() as file:
        joiner = _Joiner(class_map.legend.nodata_position, class_map.grid.transform, CornerStore(file))
        for strip in _strips(class_map):
            for polygons in joiner.add(strip):
                ready.append(polygons)
                ready_bytes += sum(map(len, polygons.wkb))
                if ready_bytes >= _BATCH_BYTES:
                    yield Polygons.joined(ready)
                    del ready[1:]
                    ready_bytes = 0
    yield Polygons.joined(ready)
