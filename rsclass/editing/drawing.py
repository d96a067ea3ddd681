"""Classes and their ROIs, as a value that each edit replaces."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np
import shapely

from rsclass.base import limits
from rsclass.base.colors import complete_colors, parse_color
from rsclass.base.errors import InputError, printable, require
from rsclass.base.frozen import frozen
from rsclass.base.legend import LandClass, Legend, name_key
from rsclass.io.tables import is_number
from rsclass.rois.columns import as_whole_number, cell_text, may_be_empty

_LARGEST_ID = 2**31 - 1


@frozen
class Roi:
    """A shape in the scene's columns and rows. Its `key` stays the same through every edit."""

    key: int
    class_id: int
    shape: shapely.Geometry


def checked_name(name: str) -> str:
    """A class's name without stray spaces, if a file can hold it and give it back."""
    name = " ".join(printable(name).encode(errors="replace").decode().split())
    require(name, "A class needs a name. Type one.")
    require(
        len(name) <= limits.NAME_CHARACTERS,
        f"A class's name has at most {limits.NAME_CHARACTERS} characters, not {len(name):,}. Shorten it.",
    )
    require(
        cell_text(name) is not None and not may_be_empty(name),
        f"In a file, '{name}' means that there is no class. Choose another name.",
    )
    return name


def _checked_color(color: str) -> str:
    parsed = parse_color(color)
    if parsed is None or parsed != color.strip().lower():
        raise InputError(f"'{color[:40]}' is not a colour. Give one such as #2b6cb0.")
    return parsed


def _checked_shape(shape: shapely.Geometry) -> shapely.Geometry:
    """The shape in two dimensions, with any self-crossing repaired."""
    xy = shapely.get_coordinates(shape)
    require(len(xy), "The shape is empty. Draw it again.")
    require(
        len(xy) <= limits.ROI_VERTICES,
        f"The shape has {len(xy):,} vertices, more than the limit of {limits.ROI_VERTICES:,}. Draw it in parts.",
    )
    require(np.isfinite(xy).all(), "The shape has coordinates that are not numbers. Draw it again.")
    require(abs(xy).max() <= limits.ROI_REACH, "The shape lies far off the scene. Draw it again.")
    width, height = np.ptp(xy, axis=0)
    require(
        width * height <= limits.ROI_PIXELS,
        f"The shape spans {width:,.0f} × {height:,.0f} pixels, more than the limit of {limits.ROI_PIXELS:,} in all. "
        "Draw several smaller ones.",
    )
    shape = shapely.force_2d(shape)
    if not shape.is_valid:
        shape = shapely.make_valid(shape, method="structure", keep_collapsed=False)
    require(not shape.is_empty, "The shape encloses nothing. Draw it again.")
    return shape


@frozen
class Drawing:
    """The classes as they are listed, and the ROIs in the order of their file."""

    classes: tuple[LandClass, ...] = ()
    rois: tuple[Roi, ...] = ()
    next_key: int = 1

    @cached_property
    def legend(self) -> Legend:
        return Legend.of(self.classes, named=any(entry.name != str(entry.id) for entry in self.classes))

    def with_class(self, name: str, color: str | None = None) -> Drawing:
        """A name that is a whole number is also the id, as it would be in a file."""
        require(len(self.classes) < limits.CLASSES, f"There can be at most {limits.CLASSES} classes. Merge some.")
        name = checked_name(name)
        ids = [entry.id for entry in self.classes]
        id = as_whole_number(name)
        if id is None or id in ids or not 0 < id <= _LARGEST_ID:
            id = max([0, *ids]) + 1
        if id > _LARGEST_ID:
            id = min(set(range(1, limits.CLASSES + 1)) - set(ids))
        self._require_free(name, id)
        color = self._color_for(name) if color is None else _checked_color(color)
        return replace(self, classes=(*self.classes, LandClass(id, name, color)))

    def with_class_changed(self, id: int, *, name: str | None = None, color: str | None = None) -> Drawing:
        changed = self._class(id)
        if name is not None and name != changed.name:
            changed = replace(changed, name=checked_name(name))
            self._require_free(changed.name, id)
        if color is not None:
            changed = replace(changed, color=_checked_color(color))
        return replace(self, classes=tuple(changed if entry.id == id else entry for entry in self.classes))

    def with_classes_merged(self, id: int, into_id: int) -> Drawing:
        self._class(into_id)
        require(id != into_id, "A class cannot be merged with itself. Choose another.")
        rois = tuple(replace(roi, class_id=into_id) if roi.class_id == id else roi for roi in self.rois)
        return replace(self, rois=rois).without_class(id)

    def without_class(self, id: int) -> Drawing:
        """Its ROIs go too."""
        self._class(id)
        classes = tuple(entry for entry in self.classes if entry.id != id)
        return replace(self, classes=classes, rois=tuple(roi for roi in self.rois if roi.class_id != id))

    def with_roi(self, class_id: int, shape: shapely.Geometry) -> Drawing:
        self._class(class_id)
        require(len(self.rois) < limits.EDITED_ROIS, f"There can be at most {limits.EDITED_ROIS:,} ROIs. Delete some.")
        roi = Roi(self.next_key, class_id, _checked_shape(shape))
        return replace(self, rois=(*self.rois, roi), next_key=self.next_key + 1)

    def with_roi_changed(
        self, key: int, *, class_id: int | None = None, shape: shapely.Geometry | None = None
    ) -> Drawing:
        self._require_rois({key})
        changed = next(roi for roi in self.rois if roi.key == key)
        if class_id is not None:
            changed = replace(changed, class_id=self._class(class_id).id)
        if shape is not None:
            changed = replace(changed, shape=_checked_shape(shape))
        return replace(self, rois=tuple(changed if roi.key == key else roi for roi in self.rois))

    def without_rois(self, keys: Iterable[int]) -> Drawing:
        gone = set(keys)
        self._require_rois(gone)
        return replace(self, rois=tuple(roi for roi in self.rois if roi.key not in gone))

    def _class(self, id: int) -> LandClass:
        for entry in self.classes:
            if entry.id == id:
                return entry
        raise InputError(f"There is no class {id}. Choose another, or add one.")

    def _require_rois(self, keys: set[int]) -> None:
        require(keys <= {roi.key for roi in self.rois}, "That ROI is no longer there. Choose another.")

    def _require_free(self, name: str, id: int) -> None:
        for other in self.classes:
            if other.id != id and name_key(other.name) == name_key(name):
                raise InputError(f"There is already a class '{other.name}'. Choose another name, or merge the two.")
        require(
            name == str(id) or not is_number(name),
            f"In a file, '{name}' would be read as a number, and this class's id is {id}. Add a word to the name.",
        )

    def _color_for(self, name: str) -> str:
        names = [*(name_key(entry.name) for entry in self.classes), name_key(name)]
        return complete_colors(names, [*(entry.color for entry in self.classes), None])[-1]
