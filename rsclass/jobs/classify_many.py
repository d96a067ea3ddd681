"""Many scenes with one model."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from rsclass.base.errors import InputError, OutputError, RsclassError, listing, log, require
from rsclass.base.sources import PathLike
from rsclass.io.archive import is_archive
from rsclass.io.arrays import is_xarray
from rsclass.io.files import is_remote, without_secrets
from rsclass.io.geotiff import verify_blocks
from rsclass.io.legends import read_declared
from rsclass.io.model_files import fingerprint
from rsclass.io.outputs import RECORD_SUFFIX, check_outputs
from rsclass.io.raster import files_behind
from rsclass.jobs.classify import ClassifyOptions, as_fitted, classify
from rsclass.maps.base import RECIPE_TAG
from rsclass.models import Model
from rsclass.report.batch import BatchReport, SceneOutcome, Status
from rsclass.rois.readers import files_of
from rsclass.scenes.opening import open_scene
from rsclass.scenes.pixels import read_landmarks
from rsclass.tiling.runner import RunOptions

_FILE_OPTIONS = ("loss", "clip", "mask")
_HASHED_BYTES = 4 * 2**20
"""A file up to this size is known by its content, and a larger one by its size and the time of its last change."""


@dataclass(frozen=True)
class _Stamp:
    """What a map was made from, as digests: the model and options, the scene's path, and what the inputs held."""

    command: str
    source: str
    inputs: str


def _output_name(scene: PathLike) -> str:
    name = Path(os.path.abspath(without_secrets(scene))).name
    if not os.path.isdir(scene):
        name = re.sub(r"(_MTL|\.tar)?\.\w+$", "", name, flags=re.I)
    return f"{name}_classes.tif"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def _file_state(path: str) -> object:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    status = os.stat(path)
    if status.st_size > _HASHED_BYTES:
        return [status.st_size, status.st_mtime_ns]
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def _option_text(name: str, value: Any) -> str:
    """An option in full, where `str` would cut a table or an array short."""
    if name in _FILE_OPTIONS and isinstance(value, str | os.PathLike):
        return Path(value).name
    if hasattr(value, "geometry"):
        return f"{value.crs} {[shape and shape.wkb_hex for shape in value.geometry]}"
    if is_xarray(value):
        return f"{open_scene(value).grid} {hashlib.sha256(value.values.tobytes()).hexdigest()}"
    return str(value.tolist() if isinstance(value, np.ndarray) else value)


def _option_files(options: Mapping[str, Any]) -> list[str]:
    given = [options.get(name) for name in _FILE_OPTIONS]
    paths = [path for path in given if isinstance(path, str | os.PathLike) and not is_remote(path)]
    return [file for path in paths for part in files_of(path) for file in files_behind(part)]


def _scene_files(scene: PathLike) -> list[str]:
    """The files of a scene, found without unpacking an archive. If it cannot be opened, mapping it will say why."""
    if is_remote(scene) or is_archive(Path(scene)):
        return [os.fspath(scene)]
    try:
        return list(open_scene(scene).files)
    except RsclassError:
        return [os.fspath(scene)]


def _stored_stamp(path: Path) -> _Stamp | None:
    try:
        return _Stamp(**json.loads(read_declared(str(path)).private[RECIPE_TAG])["batch"])
    except (RsclassError, ValueError, LookupError, TypeError):
        return None


@dataclass(frozen=True)
class _Batch:
    """What all scenes share. `protected` has the real path of every input, of whichever scene."""

    model: Model
    options: ClassifyOptions
    resume: bool
    overwrite: bool
    cog: bool
    command: str
    option_states: list[object]
    protected: set[str]

    def stamp(self, scene: PathLike, files: list[str]) -> _Stamp:
        if is_remote(scene):  # it has no time of change, so look at a few of its pixels
            states: list[object] = [read_landmarks(open_scene(scene), side=2).to_json()]
            source = without_secrets(scene)
        else:
            states = [_file_state(file) for file in files]
            source = os.path.realpath(scene)
        return _Stamp(self.command, _digest(source), _digest([states, self.option_states]))

    def _is_whole(self, path: Path) -> bool:
        if self.model.footprint_ and not os.path.exists(f"{path}{RECORD_SUFFIX}"):
            return False
        try:
            verify_blocks(path)
        except OSError:
            return False
        return True

    def run(self, scene: PathLike, files: list[str], path: Path) -> Status:
        """Make one map, and return its status."""
        stamp = self.stamp(scene, files)
        overwrite = self.overwrite
        if self.resume and path.exists():
            earlier = _stored_stamp(path)
            same_command = earlier is not None and earlier.command == stamp.command
            if earlier and same_command and earlier.inputs == stamp.inputs and self._is_whole(path):
                return "skipped"
            if earlier and same_command and earlier.source == stamp.source:
                overwrite = True  # it is this very job's map, damaged or from inputs that have changed
            if not overwrite:
                raise InputError(
                    f"{path} was made from another scene, model or options, or by another version of rsclass. "
                    "Add `overwrite=True` to replace it."
                )
        check_outputs([path], overwrite, self.protected & {os.path.realpath(path)})
        class_map = classify(scene, self.model, **self.options)
        class_map.recipe = {**(class_map.recipe or {}), "batch": asdict(stamp)}
        class_map.write(path, overwrite=overwrite, cog=self.cog)
        return "written"


def _command_digest(model: Model, cog: bool, options: Mapping[str, Any]) -> str:
    matters = options.keys() - {*RunOptions.__annotations__, "same_units"}
    given = [name for name in sorted(matters) if options[name] is not None and options[name] is not False]
    return _digest([fingerprint(model), cog, {name: _option_text(name, options[name]) for name in given}])


def classify_many(
    scenes: Sequence[PathLike],
    model: Any,
    folder: PathLike,
    *,
    resume: bool = False,
    overwrite: bool = False,
    cog: bool = False,
    **options: Unpack[ClassifyOptions],
) -> BatchReport:
    """Write `NAME_classes.tif` in `folder` for each scene, going on past those that fail.

    The report's "scenes" has each one's status: written, skipped or failed. `resume` skips a map that this
    model made with these options, which are those of `classify`, and makes it again if an input has changed.
    """
    fitted = as_fitted(model)
    names = [_output_name(scene) for scene in scenes]
    twins = [name for name, count in Counter(name.casefold() for name in names).items() if count > 1]
    require(not twins, f"Several scenes would be written to {listing(twins)}. Rename them, or use separate folders.")
    option_files = _option_files(options)
    scene_files = [_scene_files(scene) for scene in scenes]
    inputs = [*fitted.files_, *option_files, *(file for files in scene_files for file in files)]
    batch = _Batch(
        model=fitted,
        options=options,
        resume=resume,
        overwrite=overwrite,
        cog=cog,
        command=_command_digest(fitted, cog, options),
        option_states=[_file_state(file) for file in option_files],
        protected={os.path.realpath(file) for file in inputs},
    )
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot create the folder {folder}: {error.strerror}.") from error
    outcomes = []
    for scene, files, name in zip(scenes, scene_files, names):
        path = Path(folder) / name
        try:
            outcome = SceneOutcome(without_secrets(scene), str(path), batch.run(scene, files, path))
        except RsclassError as error:
            outcome = SceneOutcome(without_secrets(scene), str(path), "failed", str(error))
        log.info("%s: %s", outcome.scene, outcome.error or outcome.status)
        outcomes.append(outcome)
    return BatchReport.of(outcomes, method=fitted.method, files=inputs)
