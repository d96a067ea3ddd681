"""Shapes and masks joined into one set of labels, read a tile at a time."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import shapely

from rsclass.base.errors import InputError, counted, listing, require
from rsclass.base.grid import Grid, Window
from rsclass.base.legend import Legend
from rsclass.base.resample import resample
from rsclass.base.runs import Runs
from rsclass.maps.base import ClassMap
from rsclass.rois.burning import burn, is_point
from rsclass.rois.classes import Source, build_legend
from rsclass.rois.features import FeatureClass, Features, RoiOptions
from rsclass.rois.placing import no_overlap, place
from rsclass.rois.readers import files_of, is_raster, read_features
from rsclass.samples.masks import open_mask
from rsclass.tiling.runner import Runner


class Hits(NamedTuple):
    """Labelled pixels of a tile: flat positions and ROI numbers, and the same for pixels of two classes."""

    positions: np.ndarray
    rois: np.ndarray
    disputed: np.ndarray
    disputed_rois: np.ndarray


@dataclass
class Labels:
    """ROIs on a grid. ROI i is of the class at position `classes[i]` of the legend.

    A class of a mask, or a list of pixels, is one ROI of the kind "patch" until `read_samples` splits it.
    """

    name: str
    grid: Grid
    legend: Legend
    classes: np.ndarray
    kinds: np.ndarray
    numbers: np.ndarray
    sources: list[str]
    runs: Runs
    masks: list[tuple[ClassMap, int]]
    """Each mask, with the number of its first ROI."""
    off_grid: np.ndarray
    designs: list[str | None]
    unlabelled: list[str | None]
    """The recorded design, if any, of each feature that has no class."""
    ids_given: bool
    files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    class_fields: list[str] = field(default_factory=list)
    """The fields that gave the classes. A raster has none."""

    def title(self, roi: int) -> str:
        """As in "polygon 14", counting a file's features from 1."""
        source = self.sources[roi]
        # A file or layer that is named after the class says nothing that the class will not.
        several = self.sources[0] != self.sources[-1] and self.legend.names[self.classes[roi]] not in source
        number = "ROI" if self.kinds[roi] == "patch" else f"{self.kinds[roi]} {self.numbers[roi]}"
        return number + (f" of {source}" if several else "")

    def title_and_class(self, roi: int) -> str:
        return f"{self.title(roi)} ({self.legend.names[self.classes[roi]]})"

    def touching(self, tiles: list[Window]) -> list[Window]:
        return tiles if self.masks else [tile for tile in tiles if len(self.runs.within(tile))]

    def hits(self, tile: Window, every_point: bool = False) -> Hits:
        """Each labelled pixel once; with `every_point`, each point counts even where it shares a pixel."""
        parts: list[tuple[np.ndarray, np.ndarray]] = [self.runs.pixels(tile)]
        for mask, first in self.masks:
            codes = mask.legend.codes
            values = resample(mask.read, mask.grid, self.grid, tile, codes[-1], codes.dtype).ravel()
            at = np.flatnonzero((values != codes[-1]) & (values != codes[-2]))
            parts.append((at, mask.legend.positions(values[at]).astype(np.int32) + first))
        parts = [part for part in parts if len(part[0])] or parts[:1]
        positions, rois = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts))
        if len(parts) == 1 and not len(self.runs):
            return Hits(positions, rois, positions[:0], rois[:0])
        order = np.argsort(positions, kind="stable")
        positions, rois = positions[order], rois[order]
        free = (self.kinds == "point")[rois] & every_point
        shared = np.flatnonzero(~free)
        starts = np.flatnonzero(np.diff(positions[shared], prepend=-1))
        disputed = np.zeros(len(positions), bool)
        if len(starts):
            classes = self.classes[rois[shared]]
            differ = np.minimum.reduceat(classes, starts) != np.maximum.reduceat(classes, starts)
            disputed[shared] = np.repeat(differ, np.diff(starts, append=len(shared)))
            free[shared[starts[~differ]]] = True
        return Hits(positions[free], rois[free], positions[disputed], rois[disputed])


def _keep_labelled(layer: Features) -> tuple[Features, np.ndarray, list[str | None]]:
    """The layer's labelled features, their numbers, and the recorded designs of the others."""
    labelled = np.array([label is not None for label in layer.labels], bool)
    designs = np.array(layer.designs or [None] * len(labelled), object)
    kept = replace(
        layer,
        geometries=layer.geometries[labelled],
        labels=list(filter(None, layer.labels)),
        designs=designs[labelled].tolist(),
    )
    return kept, np.flatnonzero(labelled) + 1, designs[~labelled].tolist()


def read_labels(
    rois: Any,
    grid: Grid,
    runner: Runner,
    *,
    class_field: str | None = None,
    encoding: str | None = None,
    roi_crs: Any = None,
    target: str = "scene",
    field_optional: bool = False,
    roi_nodata: float | str | None = None,
    map_legend: Legend | None = None,
) -> Labels:
    """Read one source of ROIs, or a list of them, onto a grid."""
    given = list(rois) if isinstance(rois, list | tuple) else [rois]
    require(given, "No ROIs were given.")
    options = RoiOptions(
        class_field,
        encoding,
        roi_crs,
        several=len(given) > 1,
        field_optional=field_optional,
        nodata=roi_nodata,
        map_legend=map_legend,
    )
    sources: list[Source] = []
    layers, masks, tables, files, notes = [], [], [], list[str](), list[str]()
    kinds, numbers, designs, unlabelled = list[str](), list[int](), list[str | None](), list[str | None]()
    for source in given:
        if is_raster(source):
            opened = open_mask(source, grid, runner, options)
            mask = opened.classes
            masks.append((mask, len(kinds)))
            entries = [FeatureClass(c.id, c.name if mask.legend.named else None, c.color) for c in mask.legend]
            sources.append(Source(mask.name, entries))
            kinds, numbers, designs = (
                kinds + ["patch"] * len(mask.legend),
                numbers + mask.legend.ids,
                designs + [None] * len(mask.legend),
            )
            files, notes = files + list(mask.files), notes + opened.notes
            continue
        files += files_of(source)
        start = len(kinds)
        for whole in read_features(source, options):
            layer, places, without = _keep_labelled(whole)
            try:
                shapes, said = place(layer, grid, roi_crs)
                tables.append(burn(shapes, len(kinds) + np.arange(len(shapes)), layer.rule, grid))
            except shapely.errors.ShapelyError as error:
                raise InputError(
                    f"{layer.source} holds a shape that cannot be repaired ({error}). Draw it again."
                ) from error
            # ENVI's files come as a layer for each ROI, but their shapes are counted through.
            numbers += (places + (len(kinds) - start if layer.rule != "centre" else 0)).tolist()
            kinds += [
                "patch" if layer.rule == "pixels" else "point" if point else "polygon" for point in is_point(shapes)
            ]
            sources.append(Source(layer.source, list(filter(None, layer.labels)), layer.class_fields))
            layers.append(layer)
            designs += layer.designs or []
            unlabelled, notes = unlabelled + without, notes + said
    name = listing(dict.fromkeys(source.name.split(" (layer")[0] for source in sources), 3)
    require(kinds, f"No feature of {name} has a class. Fill in its class field.")
    legend, positions = build_legend(sources)
    runs = Runs.join(tables)
    if not len(runs) and not masks:
        raise no_overlap(layers, grid, target)
    off_grid = np.bincount(runs.owners, minlength=len(kinds)) == 0
    for mask, first in masks:
        off_grid[first : first + len(mask.legend)] = False
    if unlabelled:
        notes.append(f"Left out of {name}: {counted(len(unlabelled), 'feature')} with no class.")
    labels = Labels(
        name=name,
        grid=grid,
        legend=legend,
        classes=np.concatenate(positions).astype(np.int16),
        kinds=np.array(kinds),
        numbers=np.array(numbers),
        sources=[source.name for source in sources for _ in source.labels],
        runs=runs,
        masks=masks,
        off_grid=off_grid,
        designs=designs,
        unlabelled=unlabelled,
        ids_given=any(label.id is not None for source in sources for label in source.labels),
        files=files,
        notes=list(dict.fromkeys(notes)),
        class_fields=list(dict.fromkeys(field for source in sources for field in source.fields)),
    )
    if off_grid.any():
        or_empty = " or without a readable shape" * any(shapely.is_missing(layer.geometries).any() for layer in layers)
        titles = listing(map(labels.title_and_class, np.flatnonzero(off_grid).tolist()), 5)
        labels.notes.append(
            f"Left out of {name}: {counted(int(off_grid.sum()), 'ROI')} off the {target}{or_empty}: {titles}."
        )
    return labels
