"""The connected patches of a mask, found in each tile and then joined across the tiles' edges."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.runs import Runs, by_first_pixel, groups_of
from rsclass.base.window import Window
from rsclass.kernels.regions import regions

_NO_ROI = -1


@frozen(eq=False)
class TilePatches:
    """`numbers` has each pixel's patch, from 0 and with gaps, and `rois` the ROI of each number."""

    numbers: np.ndarray
    rois: np.ndarray
    edge: Runs
    """The pixels on the tile's edge, owned by their patches."""

    @classmethod
    def of(cls, tile: Window, rows: np.ndarray, cols: np.ndarray, rois: np.ndarray) -> TilePatches:
        """From pixels in raster order. Those of one ROI that touch, even at a corner, are a patch."""
        window = Window.around(rows, cols)
        positions = window.positions_of(rows, cols)
        painted = np.full(window.size, _NO_ROI, np.int32)
        painted[positions] = rois
        found = regions(painted.reshape(window.shape), diagonal=True)
        numbers = found.numbers.take(positions)
        on_edge = np.flatnonzero(~tile.grown(-1).holds(rows, cols))
        return cls(numbers, found.values, Runs.of_pixels(rows[on_edge], cols[on_edge], numbers[on_edge]))


@dataclass
class Patches:
    """Takes the patches of one tile after another, in any order, and keeps only what lies on their edges."""

    counts: np.ndarray
    """For each ROI, its patches so far. Until `join`, one that crosses an edge counts in each tile."""
    _next_number: int = 0
    _edges: list[Runs] = field(default_factory=list)
    _edge_numbers: list[np.ndarray] = field(default_factory=list)
    _edge_rois: list[np.ndarray] = field(default_factory=list)

    def add(self, found: TilePatches) -> np.int64:
        """Returns what to add to the tile's numbers, to set them apart from those of other tiles."""
        first = np.int64(self._next_number)
        self._next_number += len(found.rois)
        self.counts += np.bincount(found.rois[found.rois != _NO_ROI], minlength=len(self.counts))
        self._edges.append(found.edge)
        self._edge_numbers.append(found.edge.owners + first)
        self._edge_rois.append(found.rois[found.edge.owners])
        return first

    def join(self, numbers: np.ndarray) -> np.ndarray:
        """Once every tile is added, give some pixels the numbers of whole patches: from 0, by their first pixels."""
        if any(self._edges):
            numbers = self._across_edges(numbers)
        return by_first_pixel(numbers)

    def _across_edges(self, numbers: np.ndarray) -> np.ndarray:
        rois = np.concatenate(self._edge_rois)
        pieces, first_runs, piece_of_run = np.unique(
            np.concatenate(self._edge_numbers), return_index=True, return_inverse=True
        )
        runs = Runs.join(self._edges, owners=np.arange(len(rois)))
        links = runs.owners[runs.touching()]
        links = links[:, rois[links[0]] == rois[links[1]]]
        wholes = groups_of(len(pieces), piece_of_run[links])
        _, first_pieces = np.unique(wholes, return_index=True)
        self.counts -= np.bincount(np.delete(rois[first_runs], first_pieces), minlength=len(self.counts))
        slots = np.searchsorted(pieces, numbers).clip(max=len(pieces) - 1)
        return np.where(pieces[slots] == numbers, pieces[first_pieces][wholes][slots], numbers)
