"""The user's classes placed on a grid, and read a tile at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.errors import counted, listing, require
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.legend import LandClass, Legend
from rsclass.base.resample import resample
from rsclass.base.runs import OwnedPixels, Runs
from rsclass.base.window import Window
from rsclass.maps.base import ClassMap

if TYPE_CHECKING:
    from dask.delayed import Delayed


class RoiKind(IntEnum):
    POINT = 0
    POLYGON = 1
    PATCH = 2
    """A class of a mask, or a list of pixels. It is one ROI until `Samples` split it into connected patches."""


@frozen
class Hits:
    """The labelled pixels of a tile, by flat position, and the ROI of each."""

    positions: np.ndarray
    rois: np.ndarray
    disputed: np.ndarray
    """The pixels that ROIs of two classes claim, once for each claim. They are not among `positions`."""
    disputed_rois: np.ndarray


@frozen(eq=False)
class MaskRois:
    """A raster, and for each class of its legend the ROI that it is, or -1 if it is left out."""

    class_map: ClassMap
    rois: np.ndarray

    def pixels(self, grid: Grid, tile: Window) -> OwnedPixels:
        legend = self.class_map.legend
        codes = resample(self.class_map.read, self.class_map.grid, grid, tile, legend.nodata, legend.code_dtype).ravel()
        has_class = (codes != legend.nodata) & (codes != legend.unclassified)
        positions = np.flatnonzero(has_class)
        rois = self.rois.take(legend.positions(codes[has_class]))
        kept = rois >= 0
        return OwnedPixels(positions, rois) if kept.all() else OwnedPixels(positions[kept], rois[kept])


@frozen(eq=False, repr=False, kw_only=True)
class Labels:
    """ROIs on a grid, as `read_reference` returns them. The ROIs are numbered from 0, through all their files.

    Attributes
    ----------
    name
        What messages call the files.
    legend
        The classes.
    classes : (rois,)
        The position of each ROI's class in the legend.
    kinds : (rois,)
        Each ROI's `RoiKind`.
    numbers : (rois,)
        Each ROI's number among the features of its file, from 1.
    sources : (rois,)
        The name of each ROI's file or vector layer.
    designs : (rois,)
        What each ROI's field "design" holds, as written by `sample`, or None.
    off_grid : (rois,)
        Which ROIs have no pixel on the grid.
    runs, masks
        The pixels of the ROIs that are shapes, and the rasters that hold the others.
    unlabelled
        The field "design", or None, of each feature that has no class, or in a reference an excluded one.
    ids_given
        Whether the files give the class ids. Otherwise they follow the alphabet.
    class_fields
        The fields that gave the classes. A raster has none.
    """

    name: str
    grid: Grid
    legend: Legend
    classes: np.ndarray
    kinds: np.ndarray
    numbers: np.ndarray
    sources: list[str]
    designs: list[str | None]
    off_grid: np.ndarray
    runs: Runs
    masks: list[MaskRois]
    unlabelled: list[str | None]
    ids_given: bool
    class_fields: list[str]
    files: list[str]
    notes: list[str]

    def __repr__(self) -> str:
        return f"<Labels from {self.name}: {counted(self.roi_count, 'ROI')} of {listing(self.legend.names)}>"

    @property
    def roi_count(self) -> int:
        return len(self.classes)

    @property
    def is_point(self) -> np.ndarray:
        return self.kinds == RoiKind.POINT

    @property
    def is_polygon(self) -> np.ndarray:
        return self.kinds == RoiKind.POLYGON

    @property
    def is_patch(self) -> np.ndarray:
        return self.kinds == RoiKind.PATCH

    def _class_name(self, roi: int) -> str:
        return self.legend.classes[self.classes[roi]].name

    def title(self, roi: int) -> str:
        """What to call an ROI, as in "polygon 14" or "point 3 of plots.csv"."""
        kind = RoiKind(self.kinds[roi])
        title = "ROI" if kind is RoiKind.PATCH else f"{kind.name.lower()} {self.numbers[roi]}"
        has_one_source = self.sources[0] == self.sources[-1]
        # A file or vector layer that is named after the class says nothing that the class will not.
        if has_one_source or self._class_name(roi) in self.sources[roi]:
            return title
        return f"{title} of {self.sources[roi]}"

    def title_and_class(self, roi: int) -> str:
        return f"{self.title(roi)} ({self._class_name(roi)})"

    def relabelled(self, new_classes: Sequence[LandClass | None], *, named: bool) -> Labels:
        """With a new class for each of the legend's. The ROIs of one that has None become unlabelled."""
        require(any(new_classes), f"`classes=` leaves no class of {self.name}. Keep one.")
        legend = Legend.of(set(filter(None, new_classes)), named, self.name)
        positions = np.array([legend.ids.index(entry.id) if entry else -1 for entry in new_classes], np.int16)
        classes = positions[self.classes]
        kept = classes >= 0
        new_rois = np.where(kept, np.cumsum(kept) - 1, -1)
        return replace(
            self,
            legend=legend,
            classes=classes[kept],
            kinds=self.kinds[kept],
            numbers=self.numbers[kept],
            sources=list(compress(self.sources, kept)),
            designs=list(compress(self.designs, kept)),
            off_grid=self.off_grid[kept],
            runs=self.runs.with_owners(new_rois),
            masks=[replace(mask, rois=np.where(mask.rois < 0, -1, new_rois[mask.rois])) for mask in self.masks],
            unlabelled=[*self.unlabelled, *compress(self.designs, ~kept & ~self.is_patch)],
        )

    def touching(self, tiles: list[Window]) -> list[Window]:
        """The tiles that may hold a labelled pixel."""
        if self.masks:
            return tiles
        return [tile for tile in tiles if len(self.runs.within(tile))]

    def lazy_inputs(self, tile: Window) -> list[Delayed]:
        """The chunks of masks that dask must compute before `hits` can be found."""
        return [chunk for mask in self.masks for chunk in mask.class_map.lazy_inputs_on(self.grid, tile)]

    def hits(self, tile: Window, every_point: bool = False) -> Hits:
        """Each labelled pixel once; with `every_point`, each point counts even where it shares a pixel."""
        if len(self.masks) == 1 and not len(self.runs):  # a mask alone claims no pixel twice
            positions, rois = self.masks[0].pixels(self.grid, tile)
            return Hits(positions, rois, disputed=positions[:0], disputed_rois=rois[:0])
        positions, rois = self._claims(tile)
        kept = self.is_point[rois] & every_point
        disputed = np.zeros(len(positions), bool)
        competing = np.flatnonzero(~kept)
        kept[competing], disputed[competing] = _settle(positions[competing], self.classes[rois[competing]])
        return Hits(positions[kept], rois[kept], disputed=positions[disputed], disputed_rois=rois[disputed])

    def _claims(self, tile: Window) -> OwnedPixels:
        """Every pixel of every ROI, by rising position."""
        parts = [self.runs.pixels(tile), *(mask.pixels(self.grid, tile) for mask in self.masks)]
        positions = np.concatenate([part.positions for part in parts])
        rois = np.concatenate([part.owners for part in parts])
        order = np.argsort(positions, kind="stable")
        return OwnedPixels(positions[order], rois[order])


def _settle(positions: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which claims win and which are disputed. The first claim on a pixel wins, unless another is of another class."""
    wins = np.zeros(len(positions), bool)
    if not len(positions):
        return wins, np.zeros(0, bool)
    firsts = np.flatnonzero(np.diff(positions, prepend=-1))
    classes_differ = np.minimum.reduceat(classes, firsts) != np.maximum.reduceat(classes, firsts)
    wins[firsts[~classes_differ]] = True
    claims_per_pixel = np.diff(firsts, append=len(positions))
    return wins, np.repeat(classes_differ, claims_per_pixel)
