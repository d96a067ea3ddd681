"""Reading a scene's values at the labelled pixels."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.errors import InputError, announce, require
from rsclass.base.footprint import Footprint
from rsclass.base.frozen import frozen
from rsclass.base.heap import return_freed_memory
from rsclass.base.runs import Runs
from rsclass.base.window import Window
from rsclass.samples.labelled_pixels import LabelledPixels, read_found
from rsclass.samples.labels import Labels
from rsclass.samples.patches import Patches, TilePatches
from rsclass.samples.samples import Population, Samples, Thinned
from rsclass.samples.thinning import Draw, PixelLimit, tickets_of
from rsclass.scenes.scene import Scene

if TYPE_CHECKING:
    from dask.delayed import Delayed

_MOST_REASONS = 3
_PIXEL_BYTES = 4
"""Tiles are cut a little smaller than usual, as every pixel may have a label."""
_SLACK = 1.25
"""Pixels are drawn again once so many times the limit are held."""


@frozen(eq=False)
class _Held:
    """Pixels with their tickets for a draw, and their patches. A pixel of a shape has any number as its patch."""

    pixels: LabelledPixels
    tickets: np.ndarray
    patches: np.ndarray

    def drawn(self, draw: Draw, labels: Labels) -> _Held:
        chosen = np.flatnonzero(draw.takes(self.tickets, labels.classes.take(self.pixels.rois)))
        return _Held(self.pixels.take(chosen), self.tickets[chosen], self.patches[chosen])


@frozen(eq=False)
class _TileReading:
    held: _Held
    counts: np.ndarray
    """The valid pixels of each ROI."""
    runs: Runs
    patches: TilePatches | None


def _read_tile(scene: Scene, labels: Labels, tile: Window) -> _TileReading:
    hits = labels.hits(tile)
    pixels = LabelledPixels.of(tile, hits, read_found(scene, tile, hits.positions))
    del hits
    counts = np.bincount(pixels.rois, minlength=labels.roi_count)
    patches = TilePatches.of(tile, pixels.rows, pixels.cols, pixels.rois) if counts[labels.is_patch].any() else None
    numbers = patches.numbers if patches else np.zeros(len(pixels.rois), np.int32)
    held = _Held(pixels, tickets_of(pixels.rows, pixels.cols), numbers)
    return _TileReading(held, counts, Runs.of_pixels(pixels.rows, pixels.cols), patches)


class _Gatherer:
    """Takes tiles in any order. It counts every pixel, but holds only those that may yet be drawn."""

    def __init__(self, scene: Scene, labels: Labels, limit: PixelLimit) -> None:
        self._scene = scene
        self._labels = labels
        self._limit = limit
        self._held: list[_Held] = []
        self._draw: Draw | None = None
        self._counts = np.zeros(labels.roi_count, np.int64)
        self._runs: dict[int, list[Runs]] = defaultdict(list)
        self._patches = Patches(np.zeros(labels.roi_count, np.int64))

    def add(self, tile: Window, reading: _TileReading) -> None:
        self._counts += reading.counts
        self._runs[tile.row].append(reading.runs)
        held = reading.held.drawn(self._draw, self._labels) if self._draw else reading.held
        if reading.patches:
            held = replace(held, patches=held.patches + self._patches.add(reading.patches))
        self._held.append(held)
        if sum(len(part.tickets) for part in self._held) > _SLACK * self._limit.most:
            self._draw_again()

    def _draw_again(self) -> Draw:
        labels = self._labels
        tickets = np.concatenate([part.tickets for part in self._held])
        index = np.concatenate([labels.classes.take(part.pixels.rois) for part in self._held])
        self._draw = Draw.of(tickets, index, len(labels.legend), int(self._limit.most))
        for number, part in enumerate(self._held):
            self._held[number] = part.drawn(self._draw, labels)
        return self._draw

    def samples(self) -> Samples:
        """Once every tile is added."""
        if self._counts.sum() <= self._limit.most:
            return self._in_raster_order()
        draw = self._draw_again()
        return_freed_memory()
        samples = self._in_raster_order()
        population = self._population()
        thinned = Thinned(population.counts / samples.counts.clip(1), draw.common)
        return_freed_memory()
        drawn = replace(samples, population=population, thinned=thinned)
        return replace(drawn, notes=(*drawn.notes, *notes_on_draw(drawn)))

    def _in_raster_order(self) -> Samples:
        """Each connected patch of a mask or a list of pixels gets its own number, past those of the labels."""
        labels = self._labels
        pixels = LabelledPixels.join([part.pixels for part in self._held])
        patches = np.concatenate([part.patches for part in self._held])
        self._held.clear()
        order = np.argsort(pixels.rows.astype(np.int64) * labels.grid.width + pixels.cols, kind="stable")
        pixels = pixels.take(order)
        patches = patches[order]
        del order
        samples = samples_of(self._scene, labels, pixels)
        in_patch = labels.is_patch[pixels.rois]
        samples.roi[in_patch] = labels.roi_count + self._patches.join(patches[in_patch])
        return replace(samples, limit=self._limit)

    def _footprint(self) -> Footprint:
        """A row of tiles at a time, as a mask full of holes has millions of runs."""
        rows_of_tiles = [Runs.join(self._runs.pop(row)).merged() for row in sorted(self._runs)]
        return Footprint(self._scene.grid, Runs.join(rows_of_tiles))

    def _population(self) -> Population:
        labels = self._labels

        def by_class(of_rois: np.ndarray) -> np.ndarray:
            return np.bincount(labels.classes, of_rois, len(labels.legend)).astype(np.int64)

        return Population(
            counts=by_class(self._counts),
            roi_counts=by_class(np.where(labels.is_patch, self._patches.counts, self._counts > 0)),
            footprint=self._footprint(),
        )


def notes_on_draw(samples: Samples) -> list[str]:
    if not samples.thinned:
        return []
    return [
        f"Of the {samples.labelled_counts.sum():,} pixels of {samples.labels.name}, {len(samples):,} are drawn at "
        "random and used. Counts and priors are those of them all. To use more, raise `max_roi_pixels=`."
    ]


def gather(scene: Scene, labels: Labels, limit: PixelLimit) -> Samples:
    """Read the labelled pixels, allowing classes that end up with none."""
    scene.require_complete()

    def inputs(tile: Window) -> list[Delayed]:
        return scene.lazy_inputs(tile) + labels.lazy_inputs(tile)

    gatherer = _Gatherer(scene, labels, limit)
    tiles = labels.touching(scene.tiles(_PIXEL_BYTES))
    scene.runner.stream(partial(_read_tile, scene, labels), tiles, gatherer.add, "Reading ROIs", inputs)
    return gatherer.samples()


def samples_of(scene: Scene, labels: Labels, reading: LabelledPixels) -> Samples:
    """From the labelled pixels of the whole scene, in raster order."""
    return Samples(
        scene=scene,
        labels=labels,
        legend=labels.legend,
        X=reading.values.T,
        index=labels.classes[reading.rois],
        roi=reading.rois,
        rows=reading.rows,
        cols=reading.cols,
        lost=reading.lost(labels),
        notes=(*labels.notes, *reading.notes(labels)),
        limit=PixelLimit.of(None, len(scene.layers)),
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


def gather_every_class(scene: Scene, labels: Labels, limit: PixelLimit) -> Samples:
    """Read the labelled pixels, refuse a class that has none, and announce what was left out."""
    samples = gather(scene, labels, limit)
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
    fresh = gather_every_class(scene, samples.labels, samples.limit)
    if not samples.is_subset:
        return fresh
    return fresh.subset(np.isin(fresh.places, samples.places))
