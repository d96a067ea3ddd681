"""What the tiles of an assessment add up to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rsclass.accuracy.mcnemar import Agreement
from rsclass.assessment.points import Points
from rsclass.base import limits
from rsclass.base.errors import require
from rsclass.base.frozen import frozen
from rsclass.report.error_places import ErrorPlaces


@frozen(eq=False)
class Groups:
    """Two maps' results in groups of pixels whose errors go together.

    A group's `gains` are the pixels that only the first map has right, less those that only the second has.
    """

    ids: np.ndarray
    pixels: np.ndarray
    gains: np.ndarray

    @classmethod
    def summed(cls, ids: np.ndarray, *, gains: np.ndarray, pixels: np.ndarray | None = None) -> Groups:
        """Add up the entries that share an id. Without `pixels`, each is one pixel."""
        pixels_by_id = np.bincount(ids, pixels)
        gains_by_id = np.bincount(ids, gains)
        present = np.flatnonzero(pixels_by_id)
        return cls(present, pixels=pixels_by_id[present], gains=gains_by_id[present])

    @classmethod
    def join(cls, parts: Sequence[Groups]) -> Groups:
        return cls.summed(
            np.concatenate([part.ids for part in parts]),
            gains=np.concatenate([part.gains for part in parts]),
            pixels=np.concatenate([part.pixels for part in parts]),
        )


@dataclass(eq=False)
class MapTally:
    """One map's share. `table` counts the tested pixels by its classes (rows) and the reference's (columns)."""

    table: np.ndarray
    points: list[Points] = field(default_factory=list)

    def add(self, other: MapTally) -> None:
        self.table += other.table
        self.points += other.points


@dataclass(eq=False)
class Tally:
    """A pixel is tested if every map has it and it trained none. `agreement` and `groups` are for two maps."""

    maps: list[MapTally]
    error_places: ErrorPlaces
    on_nodata: int = 0
    trained: int = 0
    disputed: int = 0
    points_kept: int = 0
    agreement: Agreement = field(default_factory=Agreement)
    groups: list[Groups] = field(default_factory=list)

    @property
    def tested(self) -> int:
        return int(self.maps[0].table.sum())

    def add(self, other: Tally) -> None:
        for own, added in zip(self.maps, other.maps):
            own.add(added)
        self.error_places.add(other.error_places)
        self.on_nodata += other.on_nodata
        self.trained += other.trained
        self.disputed += other.disputed
        self.points_kept += other.points_kept
        self.agreement += other.agreement
        self.groups += other.groups
        require(
            self.points_kept <= limits.SAMPLE_POINTS,
            f"The reference has more than {limits.SAMPLE_POINTS:,} points or pixels, the limit for a sample. "
            "Leave out `design=`.",
        )
