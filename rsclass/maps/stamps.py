"""What a map of a batch was made from, so that a later run can tell whether it is still right."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rsclass.base.errors import RsclassError
from rsclass.base.frozen import frozen
from rsclass.base.sources import AddSources, PathLike
from rsclass.io.arrays import is_xarray
from rsclass.io.files import is_remote, without_secrets
from rsclass.io.legends import read_declared
from rsclass.io.map_tags import RECIPE_TAG
from rsclass.io.model_files import fingerprint
from rsclass.models import Model
from rsclass.rois.readers import is_geopandas
from rsclass.scenes.opening import open_scene
from rsclass.scenes.origin import read_landmarks
from rsclass.scenes.scene import Scene

RECIPE_KEY = "batch"

_HASHED_BYTES = 4 * 2**20
"""A file up to this size is known by its content, and a larger one by its size and the time of its last change."""


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def file_state(path: str) -> object:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    status = os.stat(path)
    if status.st_size > _HASHED_BYTES:
        return [status.st_size, status.st_mtime_ns]
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def _option_text(value: object) -> str:
    """An option in full, where `str` would cut a table or an array short."""
    if is_geopandas(value):
        return f"{value.crs} {[shape and shape.wkb_hex for shape in value.geometry]}"
    if is_xarray(value):
        scene = open_scene(value)
        return f"{scene.grid} {hashlib.sha256(scene.read().values.tobytes()).hexdigest()}"
    if isinstance(value, Scene):
        return f"{value.grid} {value.bands} {read_landmarks(value).digest}"
    return str(value.tolist() if isinstance(value, np.ndarray) else value)


class AddedInputs(NamedTuple):
    """A text for each thing that is added, without its folder, and the files of the rasters among them."""

    texts: list[str]
    files: list[str]


def added_inputs(add: AddSources | None) -> AddedInputs:
    added = AddedInputs([], [])
    if add is None:
        return added
    from rsclass.scenes.added.requests import items_in

    for item in items_in(add):
        text = _option_text(item.source)
        if item.is_raster:
            raster = open_scene(item.source, keep_clouds=True)
            added.files.extend(raster.files)
            text = raster.name if isinstance(item.source, str | os.PathLike) else text
        added.texts.append(f"{item.name}={text}")
    return added


def command_digest(model: Model, options: Mapping[str, object]) -> str:
    """`options` are those that can change a map."""
    given = sorted(name for name, value in options.items() if value is not None and value is not False)
    return _digest([fingerprint(model), {name: _option_text(options[name]) for name in given}])


@frozen
class Stamp:
    """Digests of the model with its options, of the scene's path, and of what the input files held."""

    command: str
    source: str
    inputs: str

    @classmethod
    def of(cls, command: str, scene: PathLike, scene_files: Sequence[str], other_states: Sequence[object]) -> Stamp:
        if is_remote(scene):  # it has no time of change, so look at a few of its pixels
            states: list[object] = [read_landmarks(open_scene(scene), side=2).to_json()]
            source = without_secrets(os.fspath(scene))
        else:
            states = [file_state(file) for file in scene_files]
            source = os.path.realpath(scene)
        return cls(command, _digest(source), _digest([states, other_states]))

    @classmethod
    def stored_in(cls, path: Path) -> Stamp | None:
        try:
            return cls(**json.loads(read_declared(str(path)).tags[RECIPE_TAG])[RECIPE_KEY])
        except (RsclassError, ValueError, LookupError, TypeError):
            return None
