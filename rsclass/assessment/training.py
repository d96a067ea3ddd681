"""The pixels that an assessment leaves out because they trained a map's model."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeGuard

import numpy as np

from rsclass.base.errors import require
from rsclass.base.footprint import Footprint
from rsclass.base.grid import Grid
from rsclass.base.runs import Runs
from rsclass.base.sources import PathLike, RoiSource, RoiSources, as_list
from rsclass.base.window import Window
from rsclass.io import records
from rsclass.io.files import existing
from rsclass.io.outputs import RECORD_SUFFIX
from rsclass.maps import ClassMap
from rsclass.report.reference import TrainingRecord
from rsclass.rois.coverage import Coverage, read_coverage
from rsclass.rois.options import RoiOptions
from rsclass.rois.readers import is_raster
from rsclass.samples.labels import Labels
from rsclass.samples.reading import read_labels
from rsclass.scenes.nodata import means_none

_RECORD_HEAD_BYTES = 100
_MASK_BYTES = 40
"""What a pixel of a tile takes while a mask is read."""


@dataclass
class Training:
    """What `training=` adds to the maps' own records. With `ignored`, even those are set aside."""

    ignored: bool = False
    from_records: list[Footprint] = field(default_factory=list)
    from_rois: list[Footprint] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    coordinates_used: bool = False

    @property
    def as_setting(self) -> str | list[str]:
        """What a report says that `training=` was."""
        if self.ignored:
            return "none"
        return [Path(file).name for file in self.files]

    def covers(self, class_map: ClassMap, grid: Grid, tile: Window, positions: np.ndarray) -> np.ndarray:
        """Which pixels, given by flat position in a tile of `grid`, trained this map's model."""
        trained = np.zeros(len(positions), bool)
        if self.ignored:
            return trained
        for footprint in [class_map.provenance.footprint, *self.from_records, *self.from_rois]:
            if footprint:
                trained |= footprint.covers(grid, tile, positions)
        return trained

    def record_of(self, class_map: ClassMap) -> TrainingRecord:
        if self.ignored:
            return TrainingRecord.IGNORED
        if self.from_records or self.from_rois:
            return TrainingRecord.GIVEN
        if class_map.provenance.footprint:
            return TrainingRecord.FOUND
        if class_map.provenance.record_id:
            return TrainingRecord.MISSING
        return TrainingRecord.NONE

    def check_belongs_to(self, class_map: ClassMap) -> None:
        """Refuse another model's record in place of the one that a map names."""
        lacks_its_record = class_map.provenance.record_id and not class_map.provenance.footprint
        if lacks_its_record and self.from_records and not self.from_rois:
            require(
                class_map.provenance.record_id in [records.record_id(footprint) for footprint in self.from_records],
                f"`training=` names the record of another model than that of {class_map.name}. "
                "Give the map's own record, or its training ROIs.",
            )


def read_training(given: RoiSources | None, class_map: ClassMap, reference_options: RoiOptions) -> Training:
    """Read "none", or training ROIs or a record file, or a list of them. ROIs are read as the reference is."""
    if given is None:
        return Training()
    sources: list[RoiSource] = as_list(given)
    if any(isinstance(source, str) and means_none(source) for source in sources):
        require(len(sources) == 1, "Give `training='none'`, or files, not both.")
        return Training(ignored=True)
    training = Training()
    for source in sources:
        if _is_record(source):
            training.from_records.append(records.read_record(source))
            training.files.append(str(existing(source)))
        else:
            coverage = _read_rois(source, class_map, reference_options)
            training.from_rois.append(Footprint(class_map.grid, coverage.runs))
            training.files += coverage.files
            training.notes += coverage.notes
            training.coordinates_used |= coverage.coordinates_used
    return training


def _is_record(source: RoiSource) -> TypeGuard[PathLike]:
    if not isinstance(source, str | os.PathLike) or Path(source).suffix.lower() != ".json":
        return False
    if os.fspath(source).endswith(RECORD_SUFFIX):
        return True
    try:
        with existing(source).open("rb") as file:
            return f'"{records.FORMAT}"'.encode() in file.read(_RECORD_HEAD_BYTES)
    except OSError:
        return False  # the ROI reader names the cause


def _labelled_runs(labels: Labels, tile: Window) -> Runs:
    labelled = np.zeros(tile.shape, bool)
    labelled.put(labels.hits(tile).positions, True)
    return Runs.of_mask(labelled, tile)


def _read_rois(source: RoiSource, class_map: ClassMap, given: RoiOptions) -> Coverage:
    if not is_raster(source):
        options = RoiOptions(
            coordinates=given.coordinates, encoding=given.encoding, roi_crs=given.roi_crs, target="map"
        )
        return read_coverage(source, class_map.grid, options)
    options = RoiOptions(encoding=given.encoding, roi_nodata=given.roi_nodata, target="map")
    labels = read_labels(source, class_map.grid, class_map.runner, options)
    runs = Runs.join([_labelled_runs(labels, tile) for tile in class_map.tiles(_MASK_BYTES)])
    return Coverage(runs, labels.files, labels.notes)
