"""Models as JSON: legend, band identities, units, settings and learned values. Nothing in one is run."""

import hashlib
import json
import re
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from rsclass._version import __version__
from rsclass.bands import BandId
from rsclass.classifiers import METHODS, Model, Scikit
from rsclass.classifiers.reduction import Reduction
from rsclass.classifiers.scikit import sklearn_module
from rsclass.errors import InputError, MissingExtraError, announce, import_extra, require
from rsclass.footprint import Footprint
from rsclass.io.files import PathLike, read_bytes
from rsclass.io.outputs import write_file
from rsclass.legend import Legend

FORMAT, FORMAT_VERSION = "rsclass-model", 1
_APART = ("legend_", "bands_", "units_", "sensor_", "footprint_", "reduction_", "files_", "labels_")


def _sklearn_classes() -> dict[str, Any]:
    return dict(sklearn_module("utils").all_estimators())


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"array": value.tolist(), "dtype": "str" if value.dtype.kind in "OU" else value.dtype.name}
    if isinstance(value, Mapping):
        return {"pairs": [[_encode(key), _encode(item)] for key, item in value.items()]}
    if isinstance(value, tuple | list):
        items = [_encode(item) for item in value]
        return {"tuple": items} if isinstance(value, tuple) else items
    if hasattr(value, "get_params") and _sklearn_classes().get(type(value).__name__) is type(value):
        return {"estimator": type(value).__name__, "settings": _encode(value.get_params(deep=False))}
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": repr(value)}
    require(
        value is None or isinstance(value, str | int | float),
        f"A model file cannot hold a {type(value).__name__}: it takes numbers, text and scikit-learn's own estimators.",
    )
    return value


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return [_decode(item) for item in value]
    match value:
        case {"array": items, "dtype": dtype}:
            require(re.fullmatch(r"str|bool|u?int\d+|float\d+", dtype), "an array has no known type")
            return np.array(items, dtype)
        case {"pairs": pairs}:
            return {_decode(key): _decode(item) for key, item in pairs}
        case {"tuple": items}:
            return tuple(_decode(items))
        case {"float": text}:
            return float(text)
        case {"estimator": name, "settings": settings}:
            # `memory` would have a pipeline load pickles from a folder that the file names.
            return _sklearn_classes()[name](**{k: v for k, v in _decode(settings).items() if k != "memory"})
    return value


def _content(model: Model) -> dict[str, Any]:
    model.require_fitted()
    require(
        not isinstance(model, Scikit) or hasattr(model, "pixels_"),
        "An estimator that was fitted elsewhere cannot be saved. Fit it with rsclass.Scikit(estimator).fit(samples).",
    )
    learned = {name: value for name, value in vars(model).items() if name.endswith("_") and name not in _APART}
    return {
        "method": model.method,
        "settings": {name: _encode(value) for name, value in model.get_params().items()},
        "legend": model.legend_.to_json(),
        "bands": model.bands_ and [asdict(band) for band in model.bands_],
        "units": model.units_,
        "sensor": model.sensor_,
        "reduction": {name: _encode(value) for name, value in asdict(model.reduction_).items()},
        "parameters": {name[:-1]: _encode(value) for name, value in learned.items()},
        "training_pixels": model.footprint_ and model.footprint_.to_json(),
    }


def fingerprint(model: Model) -> str:
    """A short text that differs between models."""
    return hashlib.sha256(json.dumps(_content(model), sort_keys=True).encode()).hexdigest()[:16]


def save_model(model: Model, path: PathLike, *, overwrite: bool = False, inputs: Iterable[PathLike] = ()) -> None:
    """Write a fitted model as JSON. None of `inputs`, nor any file that trained it, is overwritten."""
    data = {"format": FORMAT, "format_version": FORMAT_VERSION, "rsclass_version": __version__, **_content(model)}
    lines = (f" {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in data.items())
    write_file(path, "{\n" + ",\n".join(lines) + "\n}\n", overwrite, [*inputs, *model.files_])


def _restore(data: dict[str, Any]) -> Model:
    kind = Scikit if data["method"] == Scikit.method else METHODS[data["method"]]
    model = kind(**{name: _decode(value) for name, value in data["settings"].items()})
    vars(model).update({f"{name}_": _decode(value) for name, value in data["parameters"].items() if name[0] != "_"})
    model.legend_, model.units_, model.sensor_ = (Legend.from_json(data["legend"]), data["units"], data["sensor"])
    model.bands_ = data["bands"] and tuple(BandId(**band) for band in data["bands"])
    model.reduction_ = Reduction(**{name: _decode(value) for name, value in data["reduction"].items()})
    model.footprint_ = data["training_pixels"] and Footprint.from_json(data["training_pixels"])
    costs = model.costs(model.features(np.ones((model.n_features_in_, 1))))
    whole = len(costs) == len(model.legend_) == len(model.classes_) and np.isfinite(costs).all()
    require(whole and model.brightness_.shape == (2,), "its parts do not fit together")
    return model


def load_model(path: PathLike) -> Model:
    """Read a model that `save_model` or `rsclass train` wrote."""
    content = read_bytes(path)
    try:
        data = json.loads(content)
        version = int(data["format_version"]) if data["format"] == FORMAT else None
    except (ValueError, KeyError, TypeError, RecursionError):
        version = None
    if version is None:
        raise InputError(f"{path} is not an rsclass model file, or it is truncated. Make one with 'rsclass train'.")
    require(version <= FORMAT_VERSION, f"{path} has format {version}, from a later rsclass. Upgrade rsclass.")
    try:
        with np.errstate(all="ignore"):
            model = _restore(data)
    except MissingExtraError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, zlib.error) as error:
        raise InputError(f"The model file {path} is damaged ({error}). Train it again.") from error
    model.files_ = (str(path),)
    if isinstance(model, Scikit):
        now = import_extra("sklearn", "sklearn", "This model").__version__
        if now != model.sklearn_version_:
            announce(
                [
                    f"{path} was trained with scikit-learn {model.sklearn_version_} and is refitted with {now}; "
                    "some pixels may differ."
                ]
            )
    return model
