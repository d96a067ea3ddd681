"""The Train view's work and its file. Every edit is saved before it counts."""

from __future__ import annotations

import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

from rsclass.base.errors import InputError, announce
from rsclass.editing.roi_file import RoiFile
from rsclass.web.fields import Fields
from rsclass.web.history import History
from rsclass.web.live_model import LiveModel
from rsclass.web.shapes import shape_json
from rsclass.web.work import EDITS, Work

_OTHER_CLUSTERS = (
    "The clusters that you named were found on other pixels or layers, so these have no names. "
    "To keep the names, edit nothing, and start again with the earlier options."
)


class Training:
    """`live` is told of each new state while that is being saved. `lock` holds the file still."""

    def __init__(self, file: RoiFile, live: LiveModel) -> None:
        self.file = file
        self.lock = threading.RLock()
        self._live = live
        self._notes: list[str] = []
        self._history = History(self._read(), self._save)
        self._mapped = self.now
        self._map_version = 0

    @property
    def now(self) -> Work:
        return self._history.now

    def _read(self) -> Work:
        work = Work.resumed(self.file.drawing, self.file.settings)
        sized = self._with_sizes(work)
        if sized.cluster_sizes == work.cluster_sizes:
            return work
        self._notes = [_OTHER_CLUSTERS]
        announce(self._notes)
        return replace(sized, cluster_classes={})

    def _with_sizes(self, work: Work) -> Work:
        """With the sizes that its named clusters have on this scene, or none if the scene cannot be clustered."""
        if not (work.cluster_classes and work.clustered_by):
            return work
        try:
            return replace(work, cluster_sizes=self._live.cluster_sizes(work.clustered_by))
        except InputError:
            return replace(work, cluster_sizes=())

    def _save(self, work: Work) -> None:
        self._live.foresee(work)
        self.file.save(work.drawing, work.settings)

    def follow_file(self) -> None:
        """Take up what another program has saved."""
        with self.lock:
            if self.file.changed_outside:
                self.file.reload()
                self._history.restart(self._read())

    def align_file(self) -> None:
        """Give the features that another program has added or reassigned their class's id and colour."""
        with self.lock:
            if self.file.settings:  # a file that was never edited here stays as it is
                self.file.save(self.now.drawing, self.now.settings)

    def revision(self) -> int:
        self.follow_file()
        return self._history.revision

    def edit(self, fields: Fields) -> dict[str, Any]:
        with self.lock:
            self.follow_file()
            self._history.require_revision(fields.whole("revision"))
            before = self.now
            kind = fields.choice("edit", [*EDITS, "undo", "redo"])
            if kind == "undo":
                self._history.undo()
            elif kind == "redo":
                self._history.redo()
            else:
                self._history.do(self._with_sizes(EDITS[kind](before, fields)))
            return self.to_json(known=before)

    def to_json(self, known: Work | None = None) -> dict[str, Any]:
        """Without the shapes that the page has from the state `known`."""
        with self.lock:
            work = self.now
            if not work.maps_like(self._mapped):
                self._map_version += 1
            self._mapped = work
            steps = self._history.to_json() | {"mapVersion": self._map_version}
        shapes = {roi.key: roi.shape for roi in known.drawing.rois} if known else {}
        rois = [
            {"key": roi.key, "classId": roi.class_id}
            | ({} if roi.key in shapes and shapes[roi.key] is roi.shape else {"shape": shape_json(roi.shape)})
            for roi in work.drawing.rois
        ]
        return steps | {
            "file": Path(self.file.source).name,
            "notes": self.file.notes + self._notes,
            "classes": [{"id": entry.id, "name": entry.name, "color": entry.color} for entry in work.drawing.classes],
            "rois": rois,
            "method": vars(work.method) | {"isClustering": work.method.is_clustering},
            "clusterClasses": {str(cluster): class_id for cluster, class_id in work.cluster_classes.items()},
        }
