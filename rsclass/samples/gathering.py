"""Reading a scene's values at the labelled pixels."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rsclass.base.errors import InputError, announce, counted, require
from rsclass.base.frozen import frozen
from rsclass.base.runs import Runs
from rsclass.base.window import Window
from rsclass.samples.labels import Hits, Labels
from rsclass.samples.samples import LostPixels, Samples
from rsclass.scenes.clouds import masks_clouds, read_clouds
from rsclass.scenes.scene import Scene

if TYPE_CHECKING:
    from dask.delayed import Delayed

_MOST_REASONS = 3


class Found(NamedTuple):
    """`(layers, pixels)` values, which of the pixels are valid, and which lie under cloud."""

    values: np.ndarray
    valid: np.ndarray
    cloudy: np.ndarray


@frozen(kw_only=True)
class LabelledPixels:
    """The valid labelled pixels of some tiles, with `values` as (bands, pixels), and what was left out there."""

    values: np.ndarray
    rows: np.ndarray
    cols: np.ndarray
    rois: np.ndarray
    cloudy_rois: np.ndarray
    """The ROI of each pixel under cloud; likewise the next two."""
    nodata_rois: np.ndarray
    disputed_rois: np.ndarray
    disputed_count: int
    """The number of disputed pixels. Each is in `disputed_rois` at least twice."""

    @classmethod
    def of(cls, tile: Window, hits: Hits, found: Found) -> LabelledPixels:
        values, valid, cloudy = found
        rows, cols = tile.rows_and_cols(hits.positions[valid])
        return cls(
            values=values.compress(valid, axis=1),
            rows=rows.astype(np.int32),
            cols=cols.astype(np.int32),
            rois=hits.rois[valid].astype(np.int32),
            cloudy_rois=hits.rois[cloudy],
            nodata_rois=hits.rois[~valid & ~cloudy],
            disputed_rois=hits.disputed_rois,
            disputed_count=len(np.unique(hits.disputed)),
        )

    @classmethod
    def join(cls, parts: list[LabelledPixels]) -> LabelledPixels:
        return cls(
            values=np.concatenate([part.values for part in parts], axis=1),
            rows=np.concatenate([part.rows for part in parts]),
            cols=np.concatenate([part.cols for part in parts]),
            rois=np.concatenate([part.rois for part in parts]),
            cloudy_rois=np.concatenate([part.cloudy_rois for part in parts]),
            nodata_rois=np.concatenate([part.nodata_rois for part in parts]),
            disputed_rois=np.concatenate([part.disputed_rois for part in parts]),
            disputed_count=sum(part.disputed_count for part in parts),
        )

    def in_raster_order(self, width: int) -> LabelledPixels:
        order = np.argsort(self.rows.astype(np.int64) * width + self.cols, kind="stable")
        values = self.values.take(order, axis=1)
        return replace(self, values=values, rows=self.rows[order], cols=self.cols[order], rois=self.rois[order])

    def renumbered(self, new_rois: np.ndarray) -> LabelledPixels:
        """`new_rois` has a number for each present ROI."""
        return replace(
            self,
            rois=new_rois.take(self.rois),
            cloudy_rois=new_rois.take(self.cloudy_rois),
            nodata_rois=new_rois.take(self.nodata_rois),
            disputed_rois=new_rois.take(self.disputed_rois),
        )

    def lost(self, labels: Labels) -> LostPixels:
        return LostPixels(
            cloud=np.bincount(self.cloudy_rois, minlength=labels.roi_count),
            nodata=np.bincount(self.nodata_rois, minlength=labels.roi_count),
            overlap=np.bincount(self.disputed_rois, minlength=labels.roi_count),
        )

    def notes(self, labels: Labels) -> list[str]:
        counts = {
            "under cloud": len(self.cloudy_rois),
            "on nodata": len(self.nodata_rois),
            "where ROIs of two classes overlap": self.disputed_count,
        }
        return [
            f"Left out of {labels.name}: {counted(count, 'pixel')} {where}." for where, count in counts.items() if count
        ]


def read_found(scene: Scene, tile: Window, positions: np.ndarray) -> Found:
    """What the scene has at these flat positions of a tile."""
    values, valid = scene.read_at(tile, positions)
    cloudy = np.zeros(len(valid), bool)
    if masks_clouds(scene) and not valid.all():
        cloudy = read_clouds(scene, tile).cloudy.take(positions)
    return Found(values, valid, cloudy)


def _read_tile(scene: Scene, labels: Labels, tile: Window) -> LabelledPixels:
    hits = labels.hits(tile)
    return LabelledPixels.of(tile, hits, read_found(scene, tile, hits.positions))


def _read(scene: Scene, labels: Labels) -> LabelledPixels:
    tiles = labels.touching(scene.tiles())

    def inputs(tile: Window) -> list[Delayed]:
        return scene.lazy_inputs(tile) + labels.lazy_inputs(tile)

    return LabelledPixels.join(scene.runner.collect(partial(_read_tile, scene, labels), tiles, "Reading ROIs", inputs))


def _split_into_patches(reading: LabelledPixels, labels: Labels) -> None:
    """Give each connected patch of a mask or a list of pixels its own number, past those of `labels`."""
    in_patch = labels.is_patch[reading.rois]
    if in_patch.any():
        runs = Runs.of_pixels(reading.rows[in_patch], reading.cols[in_patch], reading.rois[in_patch])
        reading.rois[in_patch] = labels.roi_count + np.repeat(runs.patches(), runs.lengths)


def gather(scene: Scene, labels: Labels) -> Samples:
    """Read the labelled pixels, allowing classes that end up with none."""
    scene.require_complete()
    return samples_of(scene, labels, _read(scene, labels).in_raster_order(scene.grid.width))


def samples_of(scene: Scene, labels: Labels, reading: LabelledPixels) -> Samples:
    """From the labelled pixels of the whole scene, in raster order."""
    index = labels.classes[reading.rois]
    _split_into_patches(reading, labels)
    return Samples(
        scene=scene,
        labels=labels,
        legend=labels.legend,
        X=reading.values.T,
        index=index,
        roi=reading.rois,
        rows=reading.rows,
        cols=reading.cols,
        lost=reading.lost(labels),
        notes=(*labels.notes, *reading.notes(labels)),
    )


def empty_classes(samples: Samples) -> list[str]:
    """Say why each class that has no pixel has none."""
    labels = samples.labels
    rois_affected = {
        "off the scene": labels.off_grid,
        "under cloud": samples.lost.cloud,
        "on nodata": samples.lost.nodata,
        "under ROIs of another class": samples.lost.overlap,
    }
    reasons = []
    for position in np.flatnonzero(samples.counts == 0):
        own = labels.classes == position
        places = [where for where, affected in rois_affected.items() if affected[own].any()]
        where = " or ".join(places) or "off the scene"
        name = samples.legend.names[position]
        reasons.append(f"Class '{name}' of {labels.name} has no valid pixel: its ROIs lie {where}.")
    return reasons


def gather_every_class(scene: Scene, labels: Labels) -> Samples:
    """Read the labelled pixels, refuse a class that has none, and announce what was left out."""
    samples = gather(scene, labels)
    reasons = empty_classes(samples)
    if reasons:
        first = samples.legend.names[samples.counts.argmin()]
        raise InputError(
            f"{' '.join(reasons[:_MOST_REASONS])} Draw ROIs on valid pixels, or leave the class out with "
            f"`exclude_class={first!r}`."
        )
    announce(samples.notes)
    return samples


def gather_again(scene: Scene, samples: Samples) -> Samples:
    """The same labelled pixels, with this scene's values."""
    if scene.reads_like(samples.scene):
        return replace(samples, scene=scene)
    require(
        scene.grid == samples.scene.grid,
        f"The samples were read on another grid than that of {scene.name}. Give the ROIs themselves.",
    )
    fresh = gather_every_class(scene, samples.labels)
    if not samples.is_subset:
        return fresh
    return fresh.subset(np.isin(fresh.places, samples.places))
