"""Writing the whole map, the model and the report, by the same steps as the commands take."""

from __future__ import annotations

import gc
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import rsclass
from rsclass.base.errors import RsclassError, listing, log, require
from rsclass.base.legend import UNCLASSIFIED
from rsclass.io.csv_out import as_csv
from rsclass.io.files import file_signature
from rsclass.io.outputs import check_outputs, write_file
from rsclass.maps import ClassMap
from rsclass.models import Clusterer, Model
from rsclass.report import Report
from rsclass.scenes.scene import Scene
from rsclass.web.command_line import commands_for
from rsclass.web.outputs import Outputs
from rsclass.web.training import Training
from rsclass.web.work import Work


class _CancelledError(Exception):
    """The user pressed Cancel."""


@dataclass(kw_only=True)
class _Job:
    """`status` is "running", "saved", "cancelled" or "failed". Once the map is written, the rest must follow."""

    work: Work
    commands: list[str]
    status: str = "running"
    step: str = "Starting"
    share: float = 0.0
    error: str = ""
    may_cancel: bool = True
    is_cancelled: bool = False
    summary: list[str] = field(default_factory=list)

    def tell(self, step: str, done: int = 0, total: int = 1) -> None:
        if self.is_cancelled and self.may_cancel:
            raise _CancelledError
        self.step = step
        self.share = done / total


def _rules(work: Work, clusters: ClassMap) -> str:
    classes = {entry.id: entry for entry in work.drawing.classes}
    rows: list[Sequence[object]] = [["from", "to", "id", "colour"]]
    for cluster in clusters.legend.ids:
        entry = classes.get(work.cluster_classes.get(cluster))  # type: ignore[arg-type]
        rows.append([cluster, entry.name, entry.id, entry.color] if entry else [cluster, UNCLASSIFIED, "", ""])
    return as_csv(rows)


class Saving:
    """One save at a time. A file that was there before this run is replaced only if the user agrees."""

    def __init__(
        self,
        scene: Scene,
        training: Training,
        outputs: Outputs,
        *,
        scene_words: Sequence[str] | None,
        inputs: Sequence[str],
        overwrite: bool,
    ) -> None:
        self._scene = scene
        self._training = training
        self._outputs = outputs
        self._scene_words = scene_words
        self._inputs = inputs
        self._overwrite = overwrite
        self._lock = threading.Lock()
        self._job: _Job | None = None
        self._mapped: Work | None = None
        self._thread: threading.Thread | None = None
        self._written: dict[Path, object] = {}
        self.report_html: str | None = None

    def _files(self, work: Work) -> list[Path]:
        outputs = self._outputs
        return [outputs.map, outputs.model, outputs.report, *([outputs.rules] if work.method.is_clustering else [])]

    def _in_the_way(self, work: Work) -> list[Path]:
        return [path for path in self._files(work) if path.exists() and not (self._overwrite or self._is_own(path))]

    def _note_written(self, path: Path) -> None:
        self._written[path] = file_signature(path)

    def _is_own(self, path: Path) -> bool:
        """Whether this run wrote the file, and nothing has touched it since."""
        return path in self._written and self._written[path] == file_signature(path)

    def _is_outdated(self, job: _Job, work: Work) -> bool:
        if job.status == "running":
            return False
        return job.work is not work or (job.status == "saved" and not all(map(self._is_own, self._files(work))))

    def _commands(self, work: Work) -> list[str]:
        return commands_for(self._scene_words, work.method, self._training.file, self._outputs)

    def to_json(self) -> dict[str, Any]:
        work = self._training.now
        job = self._job
        plan = {
            "files": list(map(str, self._files(work))),
            "inTheWay": list(map(str, self._in_the_way(work))),
            "commands": self._commands(work),
            "hasEditsSince": self._mapped is not None and self._mapped != work,
            "isSampled": self._outputs.map.exists() and self._outputs.points.exists(),
        }
        if job is None or self._is_outdated(job, work):
            return plan | {"status": "unsaved"}
        progress = {"step": job.step, "share": job.share, "mayCancel": job.may_cancel}
        return (
            plan
            | progress
            | {"status": job.status, "error": job.error, "summary": job.summary, "commands": job.commands}
        )

    def start(self, *, may_replace: bool) -> None:
        with self._lock:
            require(self._job is None or self._job.status != "running", "The map is being saved already.")
            self._training.follow_file()
            work = self._training.now
            in_the_way = self._in_the_way(work)
            require(may_replace or not in_the_way, f"{listing(in_the_way)} exists already.")
            check_outputs(self._files(work), overwrite=True, inputs=[*self._inputs, *self._training.file.files])
            self._training.align_file()
            self._job = _Job(work=work, commands=self._commands(work))
            self._thread = threading.Thread(target=self._run, args=(self._job,), name="studio-save", daemon=True)
            self._thread.start()

    def cancel(self) -> None:
        if self._job:
            self._job.is_cancelled = True

    def close(self) -> None:
        """Leave no draft of a map behind."""
        self.cancel()
        if self._thread:
            self._thread.join()

    def _run(self, job: _Job) -> None:
        self._save(job)
        gc.collect()  # a report's figures refer to each other, and would pile up over many saves

    def _save(self, job: _Job) -> None:
        scene = replace(self._scene, runner=replace(self._scene.runner, progress=job.tell))
        try:
            save = self._save_clusters if job.work.method.is_clustering else self._save_classes
            report = save(job, scene).with_command(" && ".join(job.commands))
            job.tell("Writing the report")
            self.report_html = report.to_html()
            write_file(self._outputs.report, self.report_html, overwrite=True)
            self._note_written(self._outputs.report)
            job.summary = report["summary"]
            job.status = "saved"
        except _CancelledError:
            job.status = "cancelled"
        except Exception as error:  # the page must hear of any failure
            if not isinstance(error, RsclassError):
                log.exception("The map could not be saved.")
            job.error = str(error)
            job.status = "failed"

    def _write(self, job: _Job, class_map: ClassMap, model: Model) -> ClassMap:
        job.tell("Mapping")
        written = class_map.write(self._outputs.map, overwrite=True)
        job.may_cancel = False
        self._mapped = job.work
        self._note_written(self._outputs.map)
        rsclass.save_model(model, self._outputs.model, overwrite=True)
        self._note_written(self._outputs.model)
        return written

    def _save_classes(self, job: _Job, scene: Scene) -> Report:
        file = self._training.file
        method = job.work.method
        require(job.work.drawing.rois, "There are no ROIs yet. Draw some for two classes or more.")
        with self._training.lock:
            require(self._training.now is job.work, "The ROIs were edited as the save began. Save again.")
            samples = rsclass.read_samples(scene, file.source, **file.reading)
        job.tell("Training")
        model = method.unfitted().fit(samples)
        written = self._write(job, rsclass.classify(scene, model, context=method.context, same_units=True), model)
        accuracy = rsclass.cross_validate(samples, model, context=method.context) if samples.counts.max() > 1 else None
        return rsclass.summarize(written, accuracy, samples)

    def _save_clusters(self, job: _Job, scene: Scene) -> Report:
        work = job.work
        require(work.cluster_classes, "No cluster has a name yet. Choose a class, and click a cluster on the map.")
        model = work.method.unfitted()
        assert isinstance(model, Clusterer)
        clusters = rsclass.cluster(scene, model, context=work.method.context)
        rules = _rules(work, clusters)
        with tempfile.TemporaryDirectory() as folder:  # if the save is cancelled, an earlier map keeps its own rules
            draft = Path(folder, self._outputs.rules.name)
            write_file(draft, rules, overwrite=False)
            written = self._write(job, rsclass.recode(clusters, draft), clusters.model)
        write_file(self._outputs.rules, rules, overwrite=True)
        self._note_written(self._outputs.rules)
        return rsclass.summarize(written)
