"""Settings and learned values as JSON. Decoding builds only data and scikit-learn's own unfitted estimators."""

import inspect
import math
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeAlias, TypeGuard

import numpy as np

from rsclass.base.errors import InputError, require
from rsclass.base.packing import pack, unpack
from rsclass.models.settings import HasParams, has_params
from rsclass.models.supervised.estimators import Estimator, sklearn_module

Json: TypeAlias = Any
"""What `json` reads or writes. A file can hold anything anywhere, so a loaded model is checked as a whole."""

HARMLESS = {"memory": None, "verbose": 0, "n_jobs": None}
"""scikit-learn's settings that reach a folder, a stream or other processes, each with a value that does not.
None of them changes a result."""

_LONGEST_LISTED = 4096
_DTYPE = re.compile(r"str|bool|u?int(8|16|32|64)|float(16|32|64)")


@cache
def _estimator_classes() -> dict[str, type]:
    """Those that extract features from text are left out, as they can be set to open files."""
    found = sklearn_module("utils").all_estimators()
    return {name: kind for name, kind in found if not kind.__module__.startswith("sklearn.feature_extraction")}


def _is_own_estimator(value: object) -> TypeGuard[HasParams]:
    kind = type(value)
    return has_params(value) and _estimator_classes().get(kind.__name__) is kind


def _encode_array(array: np.ndarray) -> Json:
    if array.dtype.kind in "OU":
        return {"array": array.tolist(), "dtype": "str"}
    if 0 < array.size <= _LONGEST_LISTED:
        return {"array": array.tolist(), "dtype": array.dtype.name}
    little_endian = array.astype(array.dtype.newbyteorder("<"))
    return {"packed": pack(little_endian), "dtype": array.dtype.name, "shape": list(array.shape)}


def encode(value: object) -> Json:
    if isinstance(value, np.ndarray):
        return _encode_array(value)
    if isinstance(value, Mapping):
        return {"pairs": [[encode(key), encode(item)] for key, item in value.items()]}
    if isinstance(value, list):
        return [encode(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": [encode(item) for item in value]}
    if _is_own_estimator(value):
        return {"estimator": type(value).__name__, "settings": encode(value.get_params(deep=False))}
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    raise InputError(
        f"A model file cannot hold a {type(value).__name__}: it takes numbers, text and scikit-learn's own estimators."
    )


def _harmless_grid(grid: Json) -> Json:
    """A search's grid, or list of grids, that offers only harmless values. It keeps its size, and so its draws."""
    if isinstance(grid, list | tuple):
        return [_harmless_grid(part) for part in grid]
    cleaned = dict(grid)
    for path, choices in grid.items():
        _, _, setting = path.rpartition("__")
        if setting in HARMLESS:
            cleaned[path] = [HARMLESS[setting]] * len(choices)
        elif setting.startswith("param_"):  # the grids of a search within the search
            cleaned[path] = [_harmless_grid(choice) for choice in choices]
    return cleaned


def _estimator(name: str, settings: dict[str, object]) -> Estimator:
    """An unfitted estimator, less the settings that could do harm or that this scikit-learn no longer has."""
    kind = _estimator_classes()[name]
    accepted = inspect.signature(kind).parameters.keys() - HARMLESS.keys()
    kept = {setting: value for setting, value in settings.items() if setting in accepted}
    for setting in kept.keys() & {"param_grid", "param_distributions"}:
        kept[setting] = _harmless_grid(kept[setting])
    return kind(**kept)


def _known_dtype(name: str) -> np.dtype:
    require(_DTYPE.fullmatch(name), "an array has no known type")
    return np.dtype(name)


def decode(value: Json) -> Any:
    """The value that `encode` was given."""
    match value:
        case list():
            return [decode(item) for item in value]
        case {"array": items, "dtype": dtype}:
            return np.array(items, _known_dtype(dtype))
        case {"packed": text, "dtype": dtype, "shape": shape}:
            little_endian = _known_dtype(dtype).newbyteorder("<")
            return unpack(text, little_endian.str).reshape(shape).astype(dtype)
        case {"pairs": pairs}:
            return {decode(key): decode(item) for key, item in pairs}
        case {"tuple": items}:
            return tuple(decode(items))
        case {"float": text}:
            return float(text)
        case {"estimator": name, "settings": settings}:
            return _estimator(name, decode(settings))
    return value


def encode_each(values: Mapping[str, object]) -> dict[str, Json]:
    return {name: encode(value) for name, value in values.items()}


def decode_each(values: Mapping[str, Json]) -> dict[str, Any]:
    return {name: decode(value) for name, value in values.items()}
