"""Mapping many scenes with one model."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Unpack

from rsclass.base.errors import InputError, RsclassError, listing, log, require
from rsclass.base.frozen import frozen
from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import FittedSource, PathLike
from rsclass.io.archive import is_archive
from rsclass.io.files import is_remote, without_secrets
from rsclass.io.geotiff import verify_blocks
from rsclass.io.outputs import RECORD_SUFFIX, check_outputs, make_folder
from rsclass.io.raster import files_behind
from rsclass.jobs.classify import ClassifyOptions, classify
from rsclass.maps.prediction import as_fitted
from rsclass.maps.stamps import RECIPE_KEY, Stamp, added_inputs, command_digest, file_state
from rsclass.models import Model
from rsclass.report.batch import BatchReport, SceneOutcome, Status
from rsclass.rois.readers import files_of
from rsclass.scenes.opening import open_scene
from rsclass.tiling.runner import RunOptions


@frozen
class _Entry:
    """One scene, the files that it is in, and where its map goes."""

    scene: PathLike
    files: list[str]
    output: Path


def _output_name(scene: PathLike) -> str:
    name = Path(os.path.abspath(without_secrets(os.fspath(scene)))).name
    if not os.path.isdir(scene):
        name = re.sub(r"(_MTL|\.tar)?\.\w+$", "", name, flags=re.I)
    return f"{name}_classes.tif"


def _scene_files(scene: PathLike) -> list[str]:
    """The files of a scene, found without unpacking an archive. If it cannot be opened, mapping it will say why."""
    if is_remote(scene) or is_archive(Path(scene)):
        return [os.fspath(scene)]
    try:
        return list(open_scene(scene).files)
    except RsclassError:
        return [os.fspath(scene)]


def _listed(scenes: PathLike | Iterable[PathLike]) -> list[PathLike]:
    listed = list(scenes) if isinstance(scenes, Iterable) and not isinstance(scenes, str) else [scenes]
    paths = [scene for scene in listed if isinstance(scene, str | os.PathLike)]
    require(len(paths) == len(listed), "A batch takes the paths of scenes. Give any other scene to `classify()`.")
    require(paths, "The list of scenes is empty.")
    return paths


def _entries(scenes: Sequence[PathLike], folder: Path) -> list[_Entry]:
    names = [_output_name(scene) for scene in scenes]
    twins = [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]
    require(not twins, f"Several scenes would be written to {listing(twins)}. Rename them, or use separate folders.")
    return [_Entry(scene, _scene_files(scene), folder / name) for scene, name in zip(scenes, names)]


def _path_options(options: ClassifyOptions) -> dict[str, PathLike]:
    given = {"loss": options.get("loss"), "clip": options.get("clip"), "mask": options.get("mask")}
    return {name: value for name, value in given.items() if isinstance(value, str | os.PathLike)}


class _Batch:
    """What all scenes share."""

    def __init__(
        self, entries: list[_Entry], model: Model, options: ClassifyOptions, *, resume: bool, overwrite: bool, cog: bool
    ) -> None:
        self.model = model
        self.options = options
        self.resume = resume
        self.overwrite = overwrite
        self.cog = cog
        paths = _path_options(options)
        local = [path for path in paths.values() if not is_remote(path)]
        option_files = [file for path in local for part in files_of(path) for file in files_behind(part)]
        added = added_inputs(options.get("add"))
        option_files += added.files
        self.inputs = [*model.files_, *option_files, *(file for entry in entries for file in entry.files)]
        self._real_inputs = {os.path.realpath(file) for file in self.inputs}
        self._option_states = [file_state(file) for file in option_files]
        without_effect = {*RunOptions.__annotations__, "same_units"}
        effective = {name: value for name, value in options.items() if name not in without_effect}
        file_names = {name: Path(path).name for name, path in paths.items()}  # their folder may move
        self._command = command_digest(model, {**effective, **file_names, "add": added.texts or None, "cog": cog})

    def _is_whole(self, path: Path) -> bool:
        if self.model.footprint_ and not os.path.exists(f"{path}{RECORD_SUFFIX}"):
            return False
        try:
            verify_blocks(path)
        except OSError:
            return False
        return True

    def _write(self, entry: _Entry, stamp: Stamp, overwrite: bool) -> Status:
        check_outputs([entry.output], overwrite, self._real_inputs & {os.path.realpath(entry.output)})
        class_map = classify(entry.scene, self.model, **self.options)
        stamped = class_map.with_provenance(class_map.provenance.extended(recipe={RECIPE_KEY: asdict(stamp)}))
        stamped.write(entry.output, overwrite=overwrite, cog=self.cog)
        return "written"

    def _make(self, entry: _Entry) -> Status:
        stamp = Stamp.of(self._command, entry.scene, entry.files, self._option_states)
        if not (self.resume and entry.output.exists()):
            return self._write(entry, stamp, self.overwrite)
        earlier = Stamp.stored_in(entry.output)
        if earlier and earlier.command == stamp.command:
            if earlier.inputs == stamp.inputs and self._is_whole(entry.output):
                return "skipped"
            if earlier.source == stamp.source:  # this very job's map, damaged or from inputs that have changed
                return self._write(entry, stamp, overwrite=True)
        if self.overwrite:
            return self._write(entry, stamp, overwrite=True)
        raise InputError(
            f"{entry.output} was made from another scene, model or options, or by another version of rsclass. "
            "Add `overwrite=True` to replace it."
        )

    def run(self, entry: _Entry) -> SceneOutcome:
        scene = without_secrets(os.fspath(entry.scene))
        try:
            outcome = SceneOutcome(scene, str(entry.output), self._make(entry))
        except RsclassError as error:
            outcome = SceneOutcome(scene, str(entry.output), "failed", str(error))
        log.info("%s: %s", scene, outcome.error or outcome.status)
        return outcome


@takes_options_of(classify)
def classify_many(
    scenes: PathLike | Iterable[PathLike],
    model: FittedSource,
    folder: PathLike,
    *,
    resume: bool = False,
    overwrite: bool = False,
    cog: bool = False,
    **options: Unpack[ClassifyOptions],
) -> BatchReport:
    """Write `NAME_classes.tif` for each scene, going on past those that fail.

    Parameters
    ----------
    scenes
        The paths or addresses of the scenes.
    model
        A fitted model, a model file, or a fitted scikit-learn classifier.
    folder
        Where the maps go. It is created if need be.
    resume
        Skip a map that this model made with these options, and make it again if an input has changed.
    overwrite
        Replace any other map that exists. An input is never replaced.
    cog
        Write cloud-optimised GeoTIFFs.
    **options
        The options of `classify`.

    Returns
    -------
    Report
        Its "scenes" has each one's status: written, skipped or failed.

    Examples
    --------
    >>> model = rsclass.cluster("scenes/olinda.tif", rsclass.KMeans(3)).model
    >>> report = rsclass.classify_many(["scenes/olinda.tif", "missing.tif"], model, "maps")
    >>> [scene["status"] for scene in report["scenes"]]
    ['written', 'failed']
    """
    fitted = as_fitted(model)
    entries = _entries(_listed(scenes), Path(folder))
    batch = _Batch(entries, fitted, options, resume=resume, overwrite=overwrite, cog=cog)
    make_folder(folder)
    outcomes = [batch.run(entry) for entry in entries]
    return BatchReport.of(outcomes, method=fitted.method, files=batch.inputs)
