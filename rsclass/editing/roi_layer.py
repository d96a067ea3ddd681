"""One reading of a vector layer as a drawing, and the edits that make the layer match a later drawing."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import shapely

from rsclass.base.errors import counted, require
from rsclass.base.grid import Grid
from rsclass.base.legend import LandClass
from rsclass.editing import class_columns
from rsclass.editing.drawing import Drawing, Roi
from rsclass.editing.frames import frame_of
from rsclass.editing.importing import require_editable
from rsclass.editing.record import Record
from rsclass.editing.resuming import resumed_classes
from rsclass.editing.same_pixels import in_file_coordinates
from rsclass.editing.store import Edit, Row
from rsclass.editing.vector_layers import ShapeStore, shapes_of
from rsclass.rois.classes import Source
from rsclass.rois.features import geometry_array
from rsclass.rois.options import RoiOptions
from rsclass.rois.placing import on_grid, place


def _unwrapped(shapes: np.ndarray) -> np.ndarray:
    """A collection of one shape as that shape."""
    return np.where(shapely.get_num_geometries(shapes) == 1, shapely.get_geometry(shapes, 0), shapes)


class RoiLayer:
    """Each row is worked out from the row as it was read, so an undone edit leaves no trace."""

    def __init__(self, store: ShapeStore, grid: Grid, options: RoiOptions) -> None:
        require_editable(len(store.rows), store.path)
        self.store = store
        self._grid = grid
        record = Record.from_json(store.record, store.path)
        record = record.with_options(options)
        self.options = options = replace(options, roi_crs=record.roi_crs, roi_nodata=record.roi_nodata)
        columns, found = class_columns.read_classes(store, options, record.columns)
        source = Source(store.path.name, [], list(filter(None, (columns.names, columns.ids))))
        classes, row_classes = resumed_classes(found, record.classes, source)
        has_class = np.array([entry is not None for entry in row_classes], bool)
        features = shapes_of(store)
        if has_class.any():
            features = features.subset(has_class)
        placed = place(features, grid, options)
        self._frame = frame_of(features, placed.shapes, grid, options)
        self._rows_read = dict(store.rows)
        self._rois_read: dict[int, Roi] = {}
        self._shapeless: dict[int, int] = {}
        """The class id of each row that has one, but no shape to show."""
        labelled = [(key, entry) for key, entry in zip(store.rows, row_classes) if entry]
        for (key, entry), shape in zip(labelled, _unwrapped(placed.shapes)):
            if shape is None or shape.is_empty:
                self._shapeless[key] = entry.id
            else:
                self._rois_read[key] = Roi(key, entry.id, shape)
        self.drawing = Drawing(classes, tuple(self._rois_read.values()), store.next_key)
        self.record = replace(record, columns=class_columns.with_own_colors(columns, store, row_classes))
        self.notes = placed.notes + self._notes(int((~has_class).sum()))

    def _on_scene(self, drawing: Drawing) -> np.ndarray:
        return on_grid(geometry_array([roi.shape for roi in drawing.rois]), self._grid)

    def off_scene(self, drawing: Drawing) -> list[LandClass]:
        """The classes that have features, but none on the scene."""
        present = {roi.class_id for roi in compress(drawing.rois, self._on_scene(drawing))}
        absent = set(self._class_ids(drawing).values()) - present
        return [entry for entry in drawing.classes if entry.id in absent]

    def _notes(self, classless: int) -> list[str]:
        counts = {
            "with no class, kept but not shown": classless,
            "without a shape on the scene's CRS, kept but not shown": len(self._shapeless),
            "off the scene, kept unless you delete their class": int((~self._on_scene(self.drawing)).sum()),
        }
        name = self.store.path.name
        return [f"{name} has {counted(count, 'feature')} {what}." for what, count in counts.items() if count]

    @cached_property
    def class_field(self) -> str | None:
        by_id = {entry.id: entry for entry in self.drawing.classes}
        class_ids = self._class_ids(self.drawing)
        classes = [by_id.get(class_ids[key]) if key in class_ids else None for key in sorted(self.store.rows)]
        return class_columns.needed_class_field(self.store, self.record.columns, self.options, classes)

    def _class_ids(self, drawing: Drawing) -> dict[int, int]:
        return self._shapeless | {roi.key: roi.class_id for roi in drawing.rois}

    def save(self, drawing: Drawing, settings: dict[str, Any]) -> None:
        class_ids = self._class_ids(drawing)
        used_ids = set(class_ids.values())
        used = [entry for entry in drawing.legend if entry.id in used_ids]
        columns = class_columns.completed(self.record.columns, self.store, used, not self.off_scene(drawing))
        record = replace(self.record, classes=drawing.classes, columns=columns, settings=settings)
        cells = {entry.id: class_columns.cells_for(entry, columns, self.store) for entry in used}
        no_class = class_columns.cells_for(None, columns, self.store)
        rows = self._reshaped(drawing)
        for key, class_id in class_ids.items():
            row = rows.get(key) or self.store.rows[key]
            wanted = cells.get(class_id, no_class)
            if not wanted.items() <= row.fields.items():
                rows[key] = row._replace(fields={**row.fields, **wanted})
        edit = Edit(
            rows=rows,
            removed=frozenset(roi.key for roi in self.drawing.rois if roi.key not in class_ids),
            new_fields=class_columns.missing_fields(columns, self.store),
            record=record.to_json(),
        )
        self.store.write(edit)
        self.drawing = drawing
        self.record = record
        vars(self).pop("class_field", None)

    def _reshaped(self, drawing: Drawing) -> dict[int, Row]:
        """The rows of the ROIs that are new, have come back, or have another shape than the saved one."""
        saved = {roi.key: roi.shape for roi in self.drawing.rois}
        rows = {}
        drawn = []
        for roi in drawing.rois:
            if roi.shape is saved.get(roi.key):
                continue
            as_read = self._rois_read.get(roi.key)
            require(
                as_read or roi.key not in self._rows_read,
                f"These ROIs are from before {self.store.path.name} was changed. Reload it.",
            )
            if as_read and roi.shape == as_read.shape:
                rows[roi.key] = self._rows_read[roi.key]
            else:
                drawn.append(roi)
        if drawn:
            shapes = in_file_coordinates(geometry_array([roi.shape for roi in drawn]), self._frame)
            for roi, shape in zip(drawn, shapes):
                rows[roi.key] = self.store.with_shape(roi.key, self._rows_read.get(roi.key, Row({})), shape)
        return rows
