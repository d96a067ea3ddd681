"""The points of a probability sample, as a map sees them. Each pixel of a shape or a raster counts as a point."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rsclass.accuracy.matching import Matching
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.maps import ClassMap
from rsclass.samples.labels import Labels

OUTSIDE = -1
"""The map class of a point that is on nodata, or off the map. Off the map, it is the row and column too."""


@frozen(eq=False, kw_only=True)
class Points:
    """An entry for each point. `reference` and `mapped` are positions in the reference's and the map's legend."""

    rois: np.ndarray
    rows: np.ndarray
    cols: np.ndarray
    reference: np.ndarray
    mapped: np.ndarray
    trained: np.ndarray

    @classmethod
    def off_grid(cls, labels: Labels) -> Points:
        rois = np.flatnonzero(labels.off_grid)
        nowhere = np.full(len(rois), OUTSIDE)
        return cls(
            rois=rois,
            rows=nowhere,
            cols=nowhere,
            reference=labels.classes[rois],
            mapped=nowhere,
            trained=np.zeros(len(rois), bool),
        )

    @classmethod
    def join(cls, parts: Sequence[Points]) -> Points:
        """In an order that no tiling changes."""
        joined = cls(
            rois=np.concatenate([part.rois for part in parts]),
            rows=np.concatenate([part.rows for part in parts]),
            cols=np.concatenate([part.cols for part in parts]),
            reference=np.concatenate([part.reference for part in parts]),
            mapped=np.concatenate([part.mapped for part in parts]),
            trained=np.concatenate([part.trained for part in parts]),
        )
        return joined.subset(np.lexsort([joined.cols, joined.rows, joined.rois]))

    def __len__(self) -> int:
        return len(self.rois)

    @property
    def inside(self) -> np.ndarray:
        return self.mapped != OUTSIDE

    def subset(self, chosen: np.ndarray) -> Points:
        return Points(
            rois=self.rois[chosen],
            rows=self.rows[chosen],
            cols=self.cols[chosen],
            reference=self.reference[chosen],
            mapped=self.mapped[chosen],
            trained=self.trained[chosen],
        )


@frozen(eq=False, kw_only=True)
class SampleOnMap:
    """A sample as one map sees it. The points' rows and columns are those of `grid`."""

    class_map: ClassMap
    matching: Matching
    points: Points
    grid: Grid
