"""The commands that give the same map and estimates as the studio."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from rsclass.base.sources import as_list
from rsclass.editing.points_file import PointsFile
from rsclass.editing.roi_file import RoiFile
from rsclass.io.files import without_secrets
from rsclass.tiling.runner import RunOptions
from rsclass.web.outputs import Outputs
from rsclass.web.work import Method

_REPEATED = ("add", "exclude_class")


class _NoWordError(Exception):
    """A value, such as an array, cannot be typed."""


def _word(value: object) -> str:
    if not isinstance(value, str | int | float | os.PathLike):
        raise _NoWordError
    return without_secrets(os.fspath(value) if isinstance(value, os.PathLike) else value)


def _option_words(name: str, value: Any) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if value is None or value is False or name in RunOptions.__annotations__:
        return []
    if value is True:
        return [flag]
    if isinstance(value, Mapping):
        return [word for key, item in value.items() for word in (flag, f"{key}={_word(item)}")]
    if not isinstance(value, list | tuple):
        return [flag, _word(value)]
    if name in _REPEATED:
        return [word for item in value for word in _option_words(name, item)]
    return [flag, ",".join(map(_word, value))]


def _words_of(options: Mapping[str, object]) -> list[str]:
    return [word for name, value in options.items() for word in _option_words(name, value)]


def scene_words(source: object, reading: Mapping[str, object]) -> list[str] | None:
    """The scene and its options as they would be typed; None if any is a Python object."""
    try:
        return [*map(_word, as_list(source)), *_words_of(reading)]
    except _NoWordError:
        return None


def commands_for(scene: Sequence[str] | None, method: Method, rois: RoiFile, outputs: Outputs) -> list[str]:
    if scene is None:
        return []
    made_by = ["-m", method.name, *_option_words("context", method.context)]
    if method.is_clustering:
        commands = [
            ["cluster", *scene, *made_by, "-k", str(method.clusters), "-o", str(outputs.clusters)],
            ["recode", str(outputs.clusters), *_words_of({"classes": outputs.rules}), "-o", str(outputs.map)],
        ]
    else:
        labels = _words_of({"rois": rois.source, **rois.reading})
        commands = [["classify", *scene, *labels, *made_by, "-o", str(outputs.map)]]
    return [shlex.join(["rsclass", *words]) for words in commands]


def assess_command(map: str, points: PointsFile) -> str:
    options = _words_of({"reference": points.source, "class_field": points.class_field})
    return shlex.join(["rsclass", "assess", map, *options])
