"""The pixels that an assessment leaves out because they trained a map's model."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from rsclass.base.errors import require
from rsclass.base.footprint import Footprint
from rsclass.base.grid import Grid, Window
from rsclass.base.runs import Runs
from rsclass.io import records
from rsclass.io.files import existing
from rsclass.io.outputs import RECORD_SUFFIX
from rsclass.maps import ClassMap
from rsclass.rois.coverage import read_coverage
from rsclass.rois.options import RoiOptions
from rsclass.rois.readers import is_raster
from rsclass.samples.reading import read_labels
from rsclass.scenes.single_band import means_none

KNOWN = ("found", "given")
"""The statuses under which a map's training pixels are left out."""
_RECORD_HEAD_BYTES = 100


@dataclass
class Training:
    """What `training=` adds to the maps' own records. With `ignored`, even those are set aside."""

    ignored: bool = False
    from_records: list[Footprint] = field(default_factory=list)
    from_rois: list[Footprint] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [Path(file).name for file in self.files]

    def covers(self, class_map: ClassMap, grid: Grid, tile: Window, positions: np.ndarray) -> np.ndarray:
        """Which pixels, given by flat position in a tile of `grid`, trained this map's model."""
        trained = np.zeros(len(positions), bool)
        if not self.ignored:
            for footprint in filter(None, [class_map.footprint, *self.from_records, *self.from_rois]):
                trained |= footprint.covers(grid, tile, positions)
        return trained

    def status(self, class_map: ClassMap) -> str:
        """How the map's training pixels are known: "found" or "given". Or why not: "ignored", "missing" or "none"."""
        if self.ignored:
            return "ignored"
        if self.from_records or self.from_rois:
            return "given"
        if class_map.footprint:
            return "found"
        return "missing" if class_map.record_id else "none"

    def check_belongs_to(self, class_map: ClassMap) -> None:
        """Refuse another model's record in place of the one that a map names."""
        if class_map.record_id and not class_map.footprint and self.from_records and not self.from_rois:
            require(
                class_map.record_id in map(records.record_id, self.from_records),
                f"`training=` names the record of another model than that of {class_map.name}. "
                "Give the map's own record, or its training ROIs.",
            )


def read_training(given: Any, class_map: ClassMap, options: RoiOptions, roi_nodata: float | str | None) -> Training:
    """Read "none", or training ROIs or a record file, or a list of them."""
    if given is None:
        return Training()
    sources = list(given) if isinstance(given, list | tuple) else [given]
    if any(map(means_none, sources)):
        require(len(sources) == 1, "Give `training='none'`, or files, not both.")
        return Training(ignored=True)
    training = Training()
    for source in sources:
        if _is_record(source):
            training.from_records.append(records.read_record(source))
            training.files.append(str(existing(source)))
        elif is_raster(source):
            _add_mask(training, source, class_map, options, roi_nodata)
        else:
            _add_shapes(training, source, class_map.grid, options)
    return training


def _is_record(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike) or Path(source).suffix.lower() != ".json":
        return False
    if os.fspath(source).endswith(RECORD_SUFFIX):
        return True
    try:
        with existing(source).open("rb") as file:
            return f'"{records.FORMAT}"'.encode() in file.read(_RECORD_HEAD_BYTES)
    except OSError:
        return False  # the ROI reader names the cause


def _add_mask(
    training: Training, source: Any, class_map: ClassMap, options: RoiOptions, roi_nodata: float | str | None
) -> None:
    labels = read_labels(
        source,
        class_map.grid,
        class_map.runner,
        RoiOptions(encoding=options.encoding, roi_nodata=roi_nodata, target="map"),
    )

    def runs_in(tile: Window) -> Runs:
        labelled = np.zeros(tile.shape, bool)
        labelled.put(labels.hits(tile).positions, True)
        return Runs.of_mask(labelled, tile)

    training.from_rois.append(Footprint(class_map.grid, Runs.join([runs_in(tile) for tile in class_map.tiles(40)])))
    training.files += labels.files
    training.notes += labels.notes


def _add_shapes(training: Training, source: Any, grid: Grid, options: RoiOptions) -> None:
    coverage = read_coverage(source, grid, replace(options, target="map"))
    training.from_rois.append(Footprint(grid, coverage.runs))
    training.files += coverage.files
    training.notes += coverage.notes
