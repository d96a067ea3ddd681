"""The file in which the studio keeps its ROIs."""

from __future__ import annotations

import json
import os
import re
import threading
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from rsclass.base import limits
from rsclass.base.errors import OutputError, require, suggestion
from rsclass.base.grid import Grid
from rsclass.editing.drawing import Drawing
from rsclass.editing.geopackage_store import has_record
from rsclass.editing.importing import imported
from rsclass.editing.record import Record
from rsclass.editing.roi_layer import RoiLayer
from rsclass.editing.store import ChangedOutsideError
from rsclass.editing.vector_layers import layers_in, open_store, source_of, spelled_as_in
from rsclass.io.files import is_remote
from rsclass.rois.options import RoiOptions
from rsclass.rois.readers import files_of, read_features
from rsclass.rois.readers.layers import LayerPath
from rsclass.tiling.runner import Runner

__all__ = ["ChangedOutsideError", "RoiFile"]

_EDITED_SUFFIXES = (".gpkg", ".geojson")


def _new_layer_name(path: Path) -> str:
    """The file's name, unless GDAL refuses that for a layer."""
    return path.stem if re.match(r"(?!gpkg|sqlite_)\w", path.stem, re.I) else "rois"


def _edited_layer(path: Path, choice: str | None, options: RoiOptions) -> str | None:
    """The one vector layer that is meant. None means that each of several is a class, so they must be imported."""
    names = layers_in(path)
    if options.class_is_layer and path.exists():
        return None
    if choice is not None:
        layer = spelled_as_in(names, choice)
        are_several = layer not in names and "," in choice and path.exists()
        return None if are_several else layer
    if len(names) < 2:
        return names[0] if names else _new_layer_name(path)
    drawn_here = [name for name in names if has_record(path, name)]
    if len(drawn_here) == 1:
        return drawn_here[0]
    layers = read_features(path, options)
    return layers[0].layer_name if len(layers) == 1 else None


def _origin_of(copy: Path) -> str | None:
    layer = _edited_layer(copy, None, RoiOptions()) or copy.stem
    return Record.from_json(open_store(copy, layer).record, copy).imported_from


def _copy_for(given: LayerPath, origin: str, spare_folder: Path) -> Path:
    """Beside the original if possible, and under a longer name if the short one is another file's copy."""
    path = Path(given.file).expanduser()
    folders = [spare_folder] if is_remote(given.file) else [path.parent, spare_folder]
    names = [f"{path.stem}_studio.gpkg", re.sub(r"\W", "_", origin) + "_studio.gpkg"]
    copies = [folder / name for folder in folders for name in names]
    for copy in copies:
        if copy.exists() and _origin_of(copy) == origin:
            return copy
    free = [copy for copy in copies if not copy.exists()]
    require(free, f"{copies[0]} is not a copy of {origin}. Rename it, or give it as the ROIs.")
    return next((copy for copy in free if os.access(copy.parent, os.W_OK)), free[0])


class RoiFile:
    """A GeoPackage's vector layer or a GeoJSON file, which holds a drawing and the studio's settings."""

    def __init__(self, path: Path, layer: str, grid: Grid, options: RoiOptions) -> None:
        self._path = path
        self._layer_name = layer
        self._grid = grid
        self._options = options
        self._lock = threading.RLock()
        self._opening_notes: list[str] = []
        self._originals: list[str] = []
        self._layer = self._read()

    @classmethod
    def open(cls, given: str | None, default: Path, grid: Grid, runner: Runner, options: RoiOptions) -> RoiFile:
        """Edit a GeoPackage or GeoJSON in place, or a copy of ROIs in any other format. None stands for `default`."""
        source = str(default) if given is None else given
        named = LayerPath.of(source)
        path = Path(named.file).expanduser()
        is_editable = path.suffix.lower() in _EDITED_SUFFIXES and not is_remote(source)
        layer = _edited_layer(path, named.layer, options) if is_editable else None
        if layer is None:
            return cls._open_copy(source, default.parent, grid, runner, options)
        require(
            not options.excluded,
            f"The studio edits all of {path.name}, so it cannot follow `exclude_class=`. Leave that out.",
        )
        require(path.parent.is_dir(), f"The folder {path.parent} does not exist. Create it first.")
        file = cls(path, layer, grid, options)
        if given is not None and not file._layer.store.exists:
            typed, others = (layer, layers_in(path)) if path.exists() else (path.name, os.listdir(path.parent))
            file._opening_notes = [f"{given} is new, and will be made at the first edit.{suggestion(typed, others)}"]
        return file

    @classmethod
    def _open_copy(cls, source: str, spare_folder: Path, grid: Grid, runner: Runner, options: RoiOptions) -> RoiFile:
        named = LayerPath.of(source)
        original = Path(named.file).expanduser()
        origin = original.name.split("?")[0] + (f":{named.layer}" if named.layer else "")
        copy = _copy_for(named, origin, spare_folder)
        file = cls(copy, _edited_layer(copy, None, RoiOptions()) or copy.stem, grid, RoiOptions())
        file._originals = files_of(source) if original.exists() else []
        if copy.exists():
            file._opening_notes = [f"Resumed {copy}, the studio's copy of {origin}. Delete it to import afresh."]
            return file
        drawing, notes = imported(source, grid, runner, options)
        file._layer.record = replace(file._layer.record, imported_from=origin)
        file.save(drawing, {})
        file._opening_notes = [*notes, f"Imported {origin} into {copy}. The original stays as it is."]
        return file

    def reload(self) -> None:
        """Read the file again. Drawings from before must not be saved afterwards, as their keys may have changed."""
        with self._lock:
            if not self._path.exists() and self._layer.store.exists:
                raise OutputError(f"{self._path} has been moved or deleted. Put it back, or start the studio again.")
            self._layer = self._read()

    def _read(self) -> RoiLayer:
        return RoiLayer(open_store(self._path, self._layer_name, self._grid.crs), self._grid, self._options)

    def save(self, drawing: Drawing, settings: dict[str, Any]) -> None:
        """Save all or nothing. It raises `ChangedOutsideError` if the file is not as last read or saved."""
        text = json.dumps(settings)
        require(len(text) <= limits.METADATA_BYTES, "The studio's settings are too large to save. Use fewer clusters.")
        with self._lock:
            self._layer.save(drawing, json.loads(text))

    @property
    def drawing(self) -> Drawing:
        return self._layer.drawing

    @property
    def settings(self) -> dict[str, Any]:
        return deepcopy(self._layer.record.settings)

    @property
    def changed_outside(self) -> bool:
        with self._lock:
            return self._layer.store.changed_outside

    @property
    def source(self) -> str:
        """What to give `rois`."""
        with self._lock:
            return source_of(self._path, self._layer.store.layer)

    @property
    def class_field(self) -> str | None:
        """What to give `class_field`, if that is needed."""
        with self._lock:
            return self._layer.class_field

    @property
    def roi_crs(self) -> str | None:
        """What to give `roi_crs`, if that is needed."""
        return self._layer.record.roi_crs

    @property
    def roi_nodata(self) -> str | None:
        """What to give `roi_nodata`, if that is needed."""
        return self._layer.record.roi_nodata

    @property
    def exclude_class(self) -> list[str]:
        """What to give `exclude_class`: the classes whose ROIs all lie off the scene, which `classify` refuses."""
        with self._lock:
            return [entry.name for entry in self._layer.off_scene(self.drawing)]

    @property
    def reading(self) -> dict[str, Any]:
        """The options under which `read_samples` gives the pixels of the drawing."""
        return {
            "class_field": self.class_field,
            "roi_crs": self.roi_crs,
            "roi_nodata": self.roi_nodata,
            "exclude_class": self.exclude_class or None,
        }

    @property
    def files(self) -> list[str]:
        """The files that no output may replace."""
        return [str(self._path), *self._originals]

    @property
    def notes(self) -> list[str]:
        return self._opening_notes + self._layer.notes
