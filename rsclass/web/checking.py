"""The Check view: a probability sample, labelled blind. Nothing that it sends gives away a point's mapped class."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import rsclass
from rsclass.base import limits
from rsclass.base.errors import InputError, counted, require
from rsclass.base.grid import Grid
from rsclass.base.legend import UNCLASSIFIED, name_key
from rsclass.editing.points_file import CANNOT_TELL, PointsFile
from rsclass.io.files import file_signature
from rsclass.io.outputs import write_file
from rsclass.maps import ClassMap
from rsclass.report.tables import Section
from rsclass.web.command_line import assess_command
from rsclass.web.fields import Fields
from rsclass.web.history import History

Labels = tuple[str | None, ...]

_OTHER = "other"
"""The label of a point that shows none of the map's classes."""


def _section_json(section: Section) -> dict[str, Any]:
    rows = [[{"text": cell.text, "color": cell.color} for cell in row] for row in section.rows]
    return {"title": section.title, "columns": section.columns, "rows": rows}


def _changes(old: Labels, new: Labels) -> dict[int, str | None]:
    return {position: label for position, label in enumerate(new) if label != old[position]}


def _strangers(labels: Labels, class_map: ClassMap) -> list[str]:
    """Labels that the map lacks: it missed that class, or the class has been renamed or merged since."""
    known = {*class_map.legend.names, UNCLASSIFIED, CANNOT_TELL}
    return [label for label in labels if label is not None and label not in known]


class Checking:
    """`points` is where the sample is, or will be once it is drawn. It is never replaced."""

    def __init__(
        self, grid: Grid, *, map: str, points: str, report: Path, inputs: Sequence[str], overwrite: bool
    ) -> None:
        self._grid = grid
        self._map_path = map
        self._points_path = points
        self._report_path = report
        self._inputs = inputs
        self._may_replace_report = overwrite
        self._lock = threading.RLock()
        self._map: ClassMap | None = None
        self._map_stamp: object = None
        self._file: PointsFile | None = None
        self._history: History[Labels] = History((), self._save)
        self.report_html: str | None = None

    def _save(self, labels: Labels) -> None:
        assert self._file is not None
        self._file.set_labels(_changes(self._history.now, labels))

    def follow_files(self) -> None:
        """Take up a map that was saved again, and a sample that another program has changed or removed."""
        with self._lock:
            stamp = file_signature(self._map_path)
            if stamp != self._map_stamp:
                self._map = None if stamp is None else rsclass.open_map(self._map_path)
                self._map_stamp = stamp
                self._file = None
                self._history.restart(())
            if self._file and not os.path.exists(self._points_path):
                self._file = None
                self._history.restart(())
            if self._file is None and self._map and os.path.exists(self._points_path):
                self._file = PointsFile.open(self._points_path, self._map)
            elif self._file and self._file.changed_outside:
                self._file.reload()
            else:
                return
            self._history.restart(tuple(self._file.labels))

    def revision(self) -> int:
        self.follow_files()
        return self._history.revision

    def to_json(self) -> dict[str, Any]:
        with self._lock:
            self.follow_files()
            classes = {entry.name: entry.color for entry in self._map.legend} if self._map else {}
            places = np.transpose(self._file.places(self._grid)) if self._file else np.empty((0, 2))
            return self._history.to_json() | {
                "map": Path(self._map_path).name if self._map else None,
                "file": Path(self._points_path).name,
                "classes": [{"name": name, "color": color} for name, color in classes.items()],
                "other": None if _OTHER in map(name_key, classes) else _OTHER,
                "cannotTell": CANNOT_TELL,
                "points": places,
                "labels": self._history.now,
            }

    def draw(self, fields: Fields) -> None:
        with self._lock:
            self.follow_files()
            if self._map is None:
                raise InputError("There is no map to check yet. Save one first.")
            rsclass.sample(self._map, fields.whole("count", 1, limits.SAMPLE_POINTS)).write(self._points_path)

    def edit(self, fields: Fields) -> dict[str, Any]:
        """The points that changed, and their labels."""
        with self._lock:
            self.follow_files()
            history = self._history
            history.require_revision(fields.whole("revision"))
            before = history.now
            kind = fields.choice("edit", ["label", "relabel", "undo", "redo"])
            if kind == "undo":
                history.undo()
            elif kind == "redo":
                history.redo()
            else:
                history.do(self._labelled(kind, fields))
            return history.to_json() | {"changed": list(_changes(before, history.now).items())}

    def _labelled(self, kind: str, fields: Fields) -> Labels:
        """With a new label for one point, or for all that have a label which the map lacks."""
        labels = self._history.now
        require(labels and self._map, "There is no sample to label.")
        assert self._map
        answers = [*self._map.legend.names, _OTHER, CANNOT_TELL]
        label = fields.choice("label", answers) if "label" in fields else None
        if kind == "relabel":
            old = fields.choice("old", set(_strangers(labels, self._map)))
            return tuple(label if given == old else given for given in labels)
        position = fields.whole("position", 0, len(labels) - 1)
        return (*labels[:position], label, *labels[position + 1 :])

    def estimate(self) -> dict[str, Any]:
        """Only once every point is answered, as the figures show how often the labels agree with the map."""
        with self._lock:
            self.follow_files()
            labels = self._history.now
            require(self._map and self._file, "There is no sample yet.")
            assert self._map and self._file
            unanswered = labels.count(None)
            require(not unanswered, f"The estimates wait for {counted(unanswered, 'more point')}.")
            require(set(labels) != {CANNOT_TELL}, "No point has a class, so there is nothing to estimate from.")
            report = rsclass.assess(self._map, self._file.source, class_field=self._file.class_field)
            self.report_html = report.to_html()
            is_written = self._may_replace_report or not self._report_path.exists()
            if is_written:
                write_file(self._report_path, self.report_html, overwrite=True, inputs=[*self._inputs, *report.files])
                self._may_replace_report = True
            return {
                "summary": report["summary"],
                "weaknesses": report["weaknesses"],
                "notes": [note for note in report["notes"] if not any(note in told for told in report["weaknesses"])],
                "tables": [_section_json(section) for result in report.results for section in result.brief()],
                "report": str(self._report_path) if is_written else None,
                "command": assess_command(self._map_path, self._file),
            }
