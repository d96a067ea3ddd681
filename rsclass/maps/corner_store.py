"""The corners of regions that are still being traced. Those of long outlines wait in a file."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import IO

import numpy as np

from rsclass.maps.outlines import Corners

_LONG_OUTLINE = 2000
_GROUP_CORNERS = 200_000
_STORED = np.dtype([("row", np.int32), ("col", np.int32), ("flags", np.uint8)])
_PIECE = np.dtype([("region", np.int32), ("offset", np.int64), ("corners", np.int64)])
"""Some of one region's corners, and where they lie in the file."""


class CornerStore:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._held = Corners.none()
        self._pieces = np.empty(0, _PIECE)

    def add(self, corners: Corners) -> None:
        self._held = Corners.joined([self._held, corners])

    def renumber(self, numbers: np.ndarray) -> None:
        """Region i becomes `numbers[i]`."""
        self._held.regions = numbers[self._held.regions]
        self._pieces["region"] = numbers[self._pieces["region"]]

    def take(self, is_chosen: np.ndarray) -> Iterator[tuple[np.ndarray, Corners]]:
        """Remove the chosen regions, and give their numbers and their corners, in groups of a modest size."""
        held = self._held
        pieces = self._pieces
        held_counts = np.bincount(held.regions, minlength=len(is_chosen))
        counts = held_counts + np.bincount(pieces["region"], pieces["corners"], len(is_chosen))
        groups = np.where(is_chosen, np.cumsum(counts * is_chosen) // _GROUP_CORNERS, -1).astype(np.int32)
        held_groups = groups[held.regions]
        for group in np.unique(groups[is_chosen]):
            stored = [self._read(piece) for piece in pieces[groups[pieces["region"]] == group]]
            corners = Corners.joined([held.at(np.flatnonzero(held_groups == group)), *stored])
            del stored
            yield np.flatnonzero(groups == group), corners
        is_long = ~is_chosen & (held_counts >= _LONG_OUTLINE)
        written = self._write(held.at(np.flatnonzero(is_long[held.regions])))
        self._pieces = np.concatenate([pieces[~is_chosen[pieces["region"]]], written])
        self._held = held.at(np.flatnonzero(~(is_chosen | is_long)[held.regions]))

    def _write(self, corners: Corners) -> np.ndarray:
        """Add corners to the file, as one piece for each region."""
        corners = corners.at(np.argsort(corners.regions))
        regions, firsts, counts = np.unique(corners.regions, return_index=True, return_counts=True)
        offsets = self._file.seek(0, os.SEEK_END) + firsts * _STORED.itemsize
        self._file.write(np.rec.fromarrays([corners.rows, corners.cols, corners.flags], _STORED).tobytes())
        return np.rec.fromarrays([regions, offsets, counts], _PIECE)

    def _read(self, piece: np.void) -> Corners:
        self._file.seek(piece["offset"])
        stored = np.frombuffer(self._file.read(piece["corners"] * _STORED.itemsize), _STORED)
        regions = np.full(len(stored), piece["region"])
        return Corners(regions=regions, rows=stored["row"], cols=stored["col"], flags=stored["flags"])
