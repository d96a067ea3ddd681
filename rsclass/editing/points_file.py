"""A file of points that are labelled one at a time. Nothing in it changes but the labels."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import shapely

from rsclass.base.errors import InputError, require
from rsclass.base.grid import Grid, PixelCoordinates
from rsclass.base.legend import Legend, name_key
from rsclass.base.sources import PathLike
from rsclass.base.transitions import DATE_FIELDS
from rsclass.editing.class_columns import is_blank
from rsclass.editing.csv_store import CsvStore
from rsclass.editing.drawing import checked_name
from rsclass.editing.store import Edit, Store
from rsclass.editing.vector_layers import (
    attributes_of,
    layers_in,
    open_store,
    require_same_rows,
    spelled_as_in,
)
from rsclass.io.files import existing
from rsclass.maps import ClassMap
from rsclass.report.sample import SUFFIXES
from rsclass.rois import field_names as known
from rsclass.rois.columns import Column, as_whole_number, cell_text, may_be_empty
from rsclass.rois.features import Features
from rsclass.rois.fields import find_classes
from rsclass.rois.options import RoiOptions
from rsclass.rois.placing import no_overlap, on_grid, place
from rsclass.rois.readers import read_features
from rsclass.rois.readers.layers import LayerPath

CANNOT_TELL = "n/a"
"""The label of a point that was looked at, but not decided. `assess` reads this text as no label."""


def _is_sample(store: Store) -> bool:
    return {"label", "design"} <= set(map(known.key, store.fields))


def _label_field(store: Store, legend: Legend) -> str:
    """The field of a sample; or else the one whose name says most clearly that it holds the true class."""
    if _is_sample(store):
        dates = [name for name in store.fields if known.key(name) in DATE_FIELDS]
        require(
            all(is_blank(store, name) for name in dates),
            f"{store.path} has labels in 'before' and 'after', but the studio writes 'label'. Finish it in QGIS.",
        )
    sure = [name for name in store.fields if known.key(name) in known.SURE_NAMES + known.SURE_IDS]
    labels = [name for name in sure if known.key(name) == "label"]
    truths = [] if _is_sample(store) else list(filter(known.hints_at_truth, sure))
    for fields in (truths, labels, sure):
        if len(fields) == 1:
            return fields[0]
    with contextlib.suppress(InputError):
        found = find_classes(attributes_of(store), RoiOptions(map_legend=legend))
        if name := found.name_field or found.id_field:
            return name
    raise InputError(f"Cannot tell which field of {store.path} is for the labels. Give it one called 'label'.")


def _holds_ids(store: Store, name: str) -> bool:
    """In a sample, `assess` takes names and ids side by side."""
    if store.fields[name] is int or known.key(name) in known.SURE_IDS:
        return True
    column = Column(name, [cell_text(row.fields.get(name)) for row in store.rows.values()])
    return bool(column.vocabulary) and column.is_whole and not _is_sample(store)


def _store_of(path: Path, features: Features, layer: str | None) -> Store:
    if path.suffix.lower() == ".csv":
        return CsvStore(path)
    names = layers_in(path)
    return open_store(path, names[0] if len(names) == 1 else spelled_as_in(names, layer or features.layer_name or ""))


class PointsFile:
    """Points from `sample`, or any others with a field for their labels."""

    def __init__(self, path: PathLike, class_map: ClassMap) -> None:
        self._given = path
        self._legend = class_map.legend
        self._grid = class_map.grid
        self._by_name = {name_key(entry.name): entry for entry in self._legend.with_unclassified()}
        self._by_id = {entry.id: entry for entry in self._legend}
        self._lock = threading.RLock()
        self.reload()

    @classmethod
    def open(cls, path: PathLike, class_map: ClassMap) -> PointsFile:
        return cls(path, class_map)

    def reload(self) -> None:
        named = LayerPath.of(self._given)
        path = existing(named.file)
        require(
            path.suffix.lower() in SUFFIXES,
            f"The studio labels points in {', '.join(SUFFIXES)} files. Save {path.name} as one of those.",
        )
        with self._lock:
            options = RoiOptions(labelled=False, target="map")
            features, *others = read_features(self._given, options)
            require(not others, f"{path.name} has several layers. Name one, as in {path.name}:{features.layer_name}.")
            are_points = (shapely.get_num_coordinates(features.geometries) == 1).all()
            require(are_points, f"Not every feature of {path.name} is one point. Draw points with `sample()`.")
            shapes = place(features, self._grid, options).shapes
            if not on_grid(shapes, self._grid).any():
                raise no_overlap([features], self._grid, options)
            store = _store_of(path, features, named.layer)
            require_same_rows(store, len(features.geometries))
            field = _label_field(store, self._legend)
            self._store = store
            self._on_map = PixelCoordinates(*shapely.bounds(shapes)[:, :2].T)
            self._field = field
            self._holds_ids = _holds_ids(store, field)
            self._keys = list(store.rows)
            self._cells_read = [row.fields.get(field) for row in store.rows.values()]
            self._labels = list(map(self._label_in, self._cells_read))

    def _label_in(self, cell: object) -> str | None:
        text = cell_text(cell)
        if text is None:
            return CANNOT_TELL if str(cell).strip().lower() == CANNOT_TELL else None
        if name_key(text) in self._by_name:
            return self._by_name[name_key(text)].name
        number = as_whole_number(text)
        if number in self._by_id:
            return self._by_id[number].name
        if number is not None and number < 0:
            is_arcgis_blank = number == -1  # as ArcGIS marks a point that has no label yet
            return None if is_arcgis_blank else CANNOT_TELL
        return None if may_be_empty(text) else text

    def _cell_for(self, label: str | None) -> Any:
        if label is None:
            return None
        is_number_field = self._store.fields[self._field] is int
        if label == CANNOT_TELL:
            return min(-99, min(self._legend.ids) - 1) if is_number_field else CANNOT_TELL
        entry = self._by_name.get(name_key(label))
        if not self._holds_ids:
            return entry.name if entry else checked_name(label)
        id = entry.id if entry else as_whole_number(label)
        require(
            id is not None,
            f"The field '{self._field}' of {self._store.path.name} holds ids, and the map has none for "
            f"'{label[:40]}'. Type a number for it.",
        )
        return id if is_number_field else str(id)

    def set_labels(self, labels: Mapping[int, str | None]) -> None:
        """Save the labels of the points at these positions, or raise and change nothing. None takes a label away."""
        with self._lock:
            cells = {}
            rows = {}
            for position, label in labels.items():
                require(0 <= position < len(self._keys), f"There is no point {position + 1}. Choose another.")
                as_read = self._cells_read[position]
                cells[position] = as_read if label == self._label_in(as_read) else self._cell_for(label)
                key = self._keys[position]
                row = self._store.rows[key]
                rows[key] = row._replace(fields={**row.fields, self._field: cells[position]})
            self._store.write(Edit(rows=rows))
            for position, cell in cells.items():
                self._labels[position] = self._label_in(cell)

    def places(self, grid: Grid) -> PixelCoordinates:
        """Where each point lies on a grid. It is not finite for one that has no place in the grid's CRS."""
        if grid == self._grid:
            return self._on_map
        return grid.to_pixels(*self._grid.to_map(*self._on_map), self._grid.crs)

    @property
    def labels(self) -> list[str | None]:
        """For each point: one of the map's class names, another name, `CANNOT_TELL`, or None if it is unanswered."""
        with self._lock:
            return list(self._labels)

    @property
    def class_field(self) -> str | None:
        """What to give `assess` as `class_field`. A file from `sample` needs none."""
        return None if _is_sample(self._store) else self._field

    @property
    def changed_outside(self) -> bool:
        with self._lock:
            return self._store.changed_outside

    @property
    def source(self) -> str:
        """What to give `assess` as the reference."""
        return str(self._given)

    @property
    def files(self) -> list[str]:
        return [str(self._store.path)]
