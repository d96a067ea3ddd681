"""Reading files of shapes and masks into one set of labels."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
import shapely

from rsclass.base.errors import InputError, UnusedOptionError, counted, listing, require, unknown
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.runs import Runs
from rsclass.base.sources import MapSource, RoiSource, RoiSources, ShapeSource, as_list
from rsclass.rois.burning import burn, is_point
from rsclass.rois.classes import Source, build_legend
from rsclass.rois.exclusion import Exclusion
from rsclass.rois.features import FeatureClass, Features
from rsclass.rois.options import RoiOptions
from rsclass.rois.placing import no_overlap, place
from rsclass.rois.readers import files_of, is_raster, read_features
from rsclass.samples.labels import Labels, MaskRois, RoiKind
from rsclass.samples.masks import open_mask
from rsclass.samples.raster_labels import label_points
from rsclass.tiling.runner import Runner


@frozen(kw_only=True)
class _Group:
    """The ROIs of one mask or vector layer. The arrays and `designs` are as in `Labels`."""

    source: Source
    kinds: np.ndarray
    numbers: np.ndarray
    designs: list[str | None]
    off_grid: np.ndarray


@dataclass
class _Reader:
    """Collects the ROIs of one file after another, numbering them as they come."""

    grid: Grid
    runner: Runner
    options: RoiOptions
    exclusion: Exclusion
    labels_from: Sequence[MapSource] = ()
    roi_count: int = 0
    classless_count: int = 0
    names: list[str] = field(default_factory=list)
    groups: list[_Group] = field(default_factory=list)
    layers: list[Features] = field(default_factory=list)
    burned: list[Runs] = field(default_factory=list)
    masks: list[MaskRois] = field(default_factory=list)
    unlabelled: list[str | None] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, source: RoiSource) -> None:
        if is_raster(source):
            require(not self.labels_from, "`labels_from=` labels points, but the reference is a raster. Leave it out.")
            self._add_mask(source)
        else:
            self._add_shapes(source)

    def _add_group(self, group: _Group) -> None:
        self.names.append(group.source.name.split(" (layer")[0])
        if len(group.kinds):
            self.groups.append(group)
        self.roi_count += len(group.kinds)

    def _add_mask(self, source: MapSource) -> None:
        mask = open_mask(source, self.grid, self.runner, self.options)
        legend = mask.class_map.legend
        self.files += mask.class_map.files
        self.notes += mask.notes
        classes = [FeatureClass(entry.id, entry.name if legend.named else None, entry.color) for entry in legend]
        kept = ~self.exclusion.apply(classes)
        count = int(kept.sum())
        rois = np.full(len(legend), -1, np.int32)
        rois[kept] = self.roi_count + np.arange(count)
        self.masks.append(MaskRois(mask.class_map, rois))
        group = _Group(
            source=Source(mask.class_map.name, list(compress(classes, kept))),
            kinds=np.full(count, RoiKind.PATCH),
            numbers=np.array(legend.ids, int)[kept],
            designs=[None] * count,
            off_grid=np.zeros(count, bool),
        )
        self._add_group(group)

    def _add_shapes(self, source: ShapeSource) -> None:
        self.files += files_of(source)
        shapes_before = 0
        reading = replace(self.options, labelled=False) if self.labels_from else self.options
        for layer in read_features(source, reading):
            if self.labels_from:
                labelled = label_points(layer, self.labels_from, self.grid, self.runner, self.options)
                layer = labelled.layer
                self.files += labelled.files
                self.notes += labelled.notes
            self._add_layer(layer, first_number=shapes_before + 1)
            if layer.rule != "centre":  # ENVI's files come as a vector layer for each ROI, but are counted through
                shapes_before += len(layer.geometries)

    def _add_layer(self, layer: Features, first_number: int) -> None:
        has_class = layer.has_class
        kept = has_class & ~self.exclusion.apply(layer.classes)
        labelled = layer.subset(kept)
        count = len(labelled.geometries)
        try:
            shapes, notes = place(labelled, self.grid, self.options)
            runs = burn(shapes, self.roi_count + np.arange(count), layer.rule, self.grid)
        except shapely.errors.ShapelyError as error:
            raise InputError(
                f"{layer.source} holds a shape that cannot be repaired ({error}). Draw it again."
            ) from error
        self.layers.append(labelled)
        self.burned.append(runs)
        self.classless_count += int((~has_class).sum())
        # A sample's estimates must know of every point that they lack.
        self.unlabelled += layer.subset(~kept if self.options.is_reference else ~has_class).recorded_designs
        self.notes += notes + _line_notes(labelled)
        group = _Group(
            source=Source(layer.source, list(filter(None, labelled.classes)), layer.class_fields, layer.layer_name),
            kinds=_kinds_of(shapes, layer),
            numbers=np.flatnonzero(kept) + first_number,
            designs=labelled.recorded_designs,
            off_grid=np.bincount(runs.owners - self.roi_count, minlength=count) == 0,
        )
        self._add_group(group)

    def labels(self) -> Labels:
        sources = [group.source for group in self.groups]
        name = listing(_distinct(self.names), 3)
        self._refuse_unused_options(name)
        require(self.roi_count or not self.exclusion.left_out, f"`exclude_class=` leaves no class of {name}. Keep one.")
        require(self.roi_count, f"No feature of {name} has a class. Fill in its class field.")
        legend, positions = build_legend(sources)
        runs = Runs.join(self.burned)
        if not len(runs) and not self.masks:
            raise no_overlap(self.layers, self.grid, self.options)
        labels = Labels(
            name=name,
            grid=self.grid,
            legend=legend,
            classes=np.array(positions, np.int16),
            kinds=np.concatenate([group.kinds for group in self.groups]).astype(np.int8),
            numbers=np.concatenate([group.numbers for group in self.groups]),
            sources=[source.name for source in sources for _ in source.classes],
            designs=[design for group in self.groups for design in group.designs],
            off_grid=np.concatenate([group.off_grid for group in self.groups]),
            runs=runs,
            masks=self.masks,
            unlabelled=self.unlabelled,
            ids_given=any(entry.id is not None for source in sources for entry in source.classes),
            class_fields=_distinct(name for source in sources for name in source.fields),
            files=self.files,
            notes=_distinct(self.notes),
        )
        return replace(labels, notes=labels.notes + self._left_out(labels))

    def _refuse_unused_options(self, name: str) -> None:
        classes = self.exclusion.class_names
        reasons = {
            ("exclude_class", word): f"`exclude_class=`: {unknown('class', word, classes, name)}"
            for word in self.exclusion.unmatched
        }
        columns = self.options.coordinate_names
        are_used = self.options.coordinates_used or any(layer.is_placed_by(columns) for layer in self.layers)
        if columns and not are_used:
            reasons["coordinates", ",".join(columns)] = (
                f"{name} is not a table with the columns that `coordinates=` names ({listing(columns)}). "
                "Correct them, or leave the option out."
            )
        if reasons:
            raise UnusedOptionError(reasons)

    def _left_out(self, labels: Labels) -> list[str]:
        notes = self.exclusion.notes(labels.name)
        if self.classless_count:
            notes.append(f"Left out of {labels.name}: {counted(self.classless_count, 'feature')} with no class.")
        off_grid = np.flatnonzero(labels.off_grid).tolist()
        if off_grid:
            where = f"off the {self.options.target}"
            if any(shapely.is_missing(layer.geometries).any() for layer in self.layers):
                where += " or without a readable shape"
            titles = listing(map(labels.title_and_class, off_grid), 5)
            notes.append(f"Left out of {labels.name}: {counted(len(off_grid), 'ROI')} {where}: {titles}.")
        return notes


def _line_notes(layer: Features) -> list[str]:
    count = int((shapely.get_dimensions(layer.geometries) == 1).sum())
    if not count:
        return []
    return [
        f"{layer.source} holds {counted(count, 'line')}. A line takes the pixels along it, and none that it encloses."
    ]


def _kinds_of(shapes: np.ndarray, layer: Features) -> np.ndarray:
    if layer.rule == "pixels":
        return np.full(len(shapes), RoiKind.PATCH)
    return np.where(is_point(shapes), RoiKind.POINT, RoiKind.POLYGON)


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def read_labels(
    rois: RoiSources,
    grid: Grid,
    runner: Runner,
    options: RoiOptions,
    labels_from: Sequence[MapSource] = (),
    dates_of: Callable[[str], Sequence[str]] | None = None,
) -> Labels:
    """Read one source of ROIs, or a list of them, onto a grid. With `labels_from`, rasters give the points' classes."""
    sources = as_list(rois)
    require(sources, "No ROIs were given.")
    exclusion = Exclusion(options.excluded, dates_of)
    reader = _Reader(grid, runner, replace(options, several=len(sources) > 1), exclusion, labels_from)
    for source in sources:
        reader.add(source)
    return reader.labels()
