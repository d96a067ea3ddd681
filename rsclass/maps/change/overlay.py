"""Two maps laid over each other, and what is counted of them."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.ground import VaryingAreas
from rsclass.base.resample import resample
from rsclass.base.window import Shape, View, Window
from rsclass.kernels.spatial import areas_by_value, value_counts
from rsclass.maps.base import ClassMap
from rsclass.maps.change.classes import SharedClasses
from rsclass.maps.change.images import ImageChange

if TYPE_CHECKING:
    from dask.delayed import Delayed

UNCHANGED, CHANGED, UNCLASSIFIED, HIDDEN = range(4)
"""What the scenes say of a pixel: the positions of the codes of an `ImageChange`."""

_WORKING_BYTES = 8
_SQUARE_METRES_A_HECTARE = 1e4


@frozen(eq=False, kw_only=True)
class Overlay:
    """Each pixel of the earlier map's grid lies in one cell of an array of `shape`.

    Its axes are what the scenes say, the earlier class and the later class. Without scenes, every pixel is `CHANGED`.
    """

    before: ClassMap
    after: ClassMap
    shared: SharedClasses
    images: ImageChange | None

    @property
    def shape(self) -> tuple[int, int, int]:
        side = len(self.shared) + len(["Unclassified", "nodata"])
        return HIDDEN + 1, side, side

    @property
    def maps(self) -> list[ClassMap]:
        return [self.before, self.after, *filter(None, [self.images])]

    @cached_property
    def _cell_numbers(self) -> np.ndarray:
        size = int(np.prod(self.shape))
        return np.arange(size, dtype=np.min_scalar_type(size)).reshape(self.shape)

    def _blocks_of_all(self, images: ImageChange) -> Shape:
        """Tiles that cut neither the scenes' blocks nor the map's. The scenes are read in smaller parts."""
        return Shape(max(images.blocks.height, self.before.blocks.height), images.blocks.width)

    def tiles(self, extra_bytes: int = 0) -> list[Window]:
        extra_bytes += _WORKING_BYTES
        if self.images is None:
            return self.before.tiles(extra_bytes)
        if self.images.grid.coincides_with(self.before.grid):
            return self.before.runner.tiles(self.before.grid, self._blocks_of_all(self.images), extra_bytes)
        scene = self.images.detection.both
        return self.before.tiles(extra_bytes + len(scene.layers) * scene.dtype.itemsize)

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        return [chunk for class_map in self.maps for chunk in class_map.lazy_inputs_on(self.before.grid, window)]

    def _looked_up(self, class_map: ClassMap, view: View, by_position: np.ndarray) -> np.ndarray:
        """For each pixel of a view, the entry for its code in a map."""
        grid = self.before.grid
        if place := grid.place(class_map.grid):
            own = view.moved(-place.col, -place.row)
            in_parts = class_map is self.images and own.step == 1
            codes = class_map.read_in_parts(own.window) if in_parts else class_map.read_view(own)
        else:
            legend = class_map.legend
            codes = view.thin(
                resample(class_map.read, class_map.grid, grid, view.window, legend.nodata, legend.code_dtype)
            )
        return class_map.legend.looked_up(codes, by_position)

    def cells(self, view: View) -> np.ndarray:
        """The flat cell of each pixel."""
        numbers = self._cell_numbers
        first_plane = UNCHANGED if self.images else CHANGED
        cells = self._looked_up(self.before, view, numbers[first_plane, self.shared.of_before, 0])
        cells += self._looked_up(self.after, view, numbers[0, 0, self.shared.of_after])
        if self.images:
            cells += self._looked_up(self.images, view, numbers[:, 0, 0])
        return cells

    def count(self, cells: np.ndarray, tile: Window) -> CellCounts:
        found = value_counts(cells)
        pixels = np.array(list(found.values()))
        occupied = np.array(list(found), int)
        areas = self.before.grid.areas_over(tile)
        square_metres = areas_by_value(cells, areas, occupied.max() + 1)[occupied] if areas else None
        return CellCounts(occupied, pixels, square_metres)

    def _count_tile(self, tile: Window) -> CellCounts:
        return self.count(self.cells(View(tile)), tile)

    def count_all(self) -> CellTotals:
        totals = CellTotals(self)
        self.before.runner.stream(
            self._count_tile, self.tiles(), lambda _, part: totals.add(part), "Counting", self.lazy_inputs
        )
        return totals


@frozen(eq=False)
class CellCounts:
    """The cells that a tile has pixels in. `square_metres` are measured only where pixels differ in area."""

    cells: np.ndarray
    pixels: np.ndarray
    square_metres: np.ndarray | None


class CellTotals:
    """The pixels in each cell of an overlay, and their area."""

    def __init__(self, overlay: Overlay) -> None:
        self.pixels = np.zeros(overlay.shape, np.int64)
        self._measured = np.zeros(overlay.shape)
        self._pixel_areas = overlay.before.grid.pixel_areas

    def add(self, part: CellCounts) -> None:
        self.pixels.flat[part.cells] += part.pixels
        if part.square_metres is not None:
            self._measured.flat[part.cells] += part.square_metres

    @property
    def hectares(self) -> np.ndarray | None:
        if self._pixel_areas is None:
            return None
        if isinstance(self._pixel_areas, VaryingAreas):
            return self._measured / _SQUARE_METRES_A_HECTARE
        return self.pixels * self._pixel_areas / _SQUARE_METRES_A_HECTARE


def transition_table(by_cell: np.ndarray) -> np.ndarray:
    """From an overlay's cells to `(before, after)` classes. Where the scenes agree, the earlier class stays."""
    classes = slice(by_cell.shape[1] - 2)
    return by_cell[CHANGED, classes, classes] + np.diag(by_cell[UNCHANGED, classes, classes].sum(axis=1))
