"""The labelled pixels of some tiles, and the counts of those that were left out."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rsclass.base.errors import counted
from rsclass.base.frozen import frozen
from rsclass.base.window import Window
from rsclass.samples.labels import Hits, Labels
from rsclass.samples.samples import LostPixels
from rsclass.scenes.clouds import masks_clouds, read_clouds
from rsclass.scenes.scene import Scene


class Found(NamedTuple):
    """`(layers, pixels)` values, which of the pixels are valid, and which lie under cloud."""

    values: np.ndarray
    valid: np.ndarray
    cloudy: np.ndarray


def read_found(scene: Scene, tile: Window, positions: np.ndarray) -> Found:
    """What the scene has at these flat positions of a tile."""
    values, valid = scene.read_at(tile, positions)
    cloudy = np.zeros(len(valid), bool)
    if masks_clouds(scene) and not valid.all():
        cloudy = read_clouds(scene, tile).cloudy.take(positions)
    return Found(values, valid, cloudy)


class RoiCounts(NamedTuple):
    """Numbers of pixels of some ROIs. An ROI may come more than once."""

    rois: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, roi_of_pixel: np.ndarray) -> RoiCounts:
        counts = np.bincount(roi_of_pixel)
        rois = np.flatnonzero(counts)
        return cls(rois, counts[rois])

    @classmethod
    def join(cls, parts: list[RoiCounts]) -> RoiCounts:
        return cls(np.concatenate([part.rois for part in parts]), np.concatenate([part.counts for part in parts]))

    def renumbered(self, new_rois: np.ndarray) -> RoiCounts:
        return RoiCounts(new_rois.take(self.rois), self.counts)

    def by_roi(self, roi_count: int) -> np.ndarray:
        return np.bincount(self.rois, self.counts, roi_count).astype(np.int64)


@frozen(kw_only=True)
class LabelledPixels:
    """The valid labelled pixels of some tiles, with `values` as (bands, pixels), and what was left out there."""

    values: np.ndarray
    rows: np.ndarray
    cols: np.ndarray
    rois: np.ndarray
    cloudy: RoiCounts
    nodata: RoiCounts
    disputed: RoiCounts
    disputed_count: int
    """The number of disputed pixels. Each is in `disputed` at least twice."""

    @classmethod
    def of(cls, tile: Window, hits: Hits, found: Found) -> LabelledPixels:
        values, valid, cloudy = found
        rows, cols = tile.rows_and_cols(hits.positions[valid])
        return cls(
            values=values if valid.all() else values.compress(valid, axis=1),
            rows=rows.astype(np.int32),
            cols=cols.astype(np.int32),
            rois=hits.rois[valid].astype(np.int32, copy=False),
            cloudy=RoiCounts.of(hits.rois[cloudy]),
            nodata=RoiCounts.of(hits.rois[~valid & ~cloudy]),
            disputed=RoiCounts.of(hits.disputed_rois),
            disputed_count=len(np.unique(hits.disputed)),
        )

    @classmethod
    def join(cls, parts: list[LabelledPixels]) -> LabelledPixels:
        return cls(
            values=np.concatenate([part.values for part in parts], axis=1),
            rows=np.concatenate([part.rows for part in parts]),
            cols=np.concatenate([part.cols for part in parts]),
            rois=np.concatenate([part.rois for part in parts]),
            cloudy=RoiCounts.join([part.cloudy for part in parts]),
            nodata=RoiCounts.join([part.nodata for part in parts]),
            disputed=RoiCounts.join([part.disputed for part in parts]),
            disputed_count=sum(part.disputed_count for part in parts),
        )

    def take(self, chosen: np.ndarray) -> LabelledPixels:
        """The pixels at these positions, in that order."""
        values = self.values.take(chosen, axis=1)
        return replace(self, values=values, rows=self.rows[chosen], cols=self.cols[chosen], rois=self.rois[chosen])

    def renumbered(self, new_rois: np.ndarray) -> LabelledPixels:
        """`new_rois` has a number for each present ROI."""
        return replace(
            self,
            rois=new_rois.take(self.rois),
            cloudy=self.cloudy.renumbered(new_rois),
            nodata=self.nodata.renumbered(new_rois),
            disputed=self.disputed.renumbered(new_rois),
        )

    def lost(self, labels: Labels) -> LostPixels:
        return LostPixels(
            cloud=self.cloudy.by_roi(labels.roi_count),
            nodata=self.nodata.by_roi(labels.roi_count),
            overlap=self.disputed.by_roi(labels.roi_count),
        )

    def notes(self, labels: Labels) -> list[str]:
        counts = {
            "under cloud": int(self.cloudy.counts.sum()),
            "on nodata": int(self.nodata.counts.sum()),
            "where ROIs of two classes overlap": self.disputed_count,
        }
        return [
            f"Left out of {labels.name}: {counted(count, 'pixel')} {where}." for where, count in counts.items() if count
        ]
