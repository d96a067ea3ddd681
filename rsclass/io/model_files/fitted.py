"""What scikit-learn fitted, in a model file: plain arrays, or for other estimators a skops archive."""

import base64
import dataclasses
import importlib
import warnings
import zipfile
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np

from rsclass.base.errors import InputError, import_extra, require
from rsclass.io.model_files.values import HARMLESS, decode, decode_each, encode, encode_each
from rsclass.models.supervised.estimators import Estimator, FittedEstimator, sklearn_version
from rsclass.models.supervised.predictors import Forest, Planes, Predictor, SupportVectors

_ARRAYS: dict[str, type[Forest | Planes | SupportVectors]] = {
    "forest": Forest,
    "planes": Planes,
    "support vectors": SupportVectors,
}

# Beyond the estimators that skops trusts by itself: their parts, which only hold numbers and compute.
_TRUSTED_NAMES = {
    "numpy.dtype",
    "numpy.mean",
    "scipy._lib.array_api_compat.numpy._aliases.asarray",
    "scipy.interpolate._bsplines.BSpline",
    "sklearn.utils._bunch.Bunch",
}
_TRUSTED_PACKAGES = (
    "sklearn.calibration",
    "sklearn.cluster",
    "sklearn.ensemble",
    "sklearn.feature_selection",
    "sklearn.gaussian_process",
    "sklearn.metrics",
    "sklearn.model_selection",
    "sklearn.multiclass",
    "sklearn.neighbors",
    "sklearn.neural_network",
    "sklearn.tree",
)


_SPECTRA_ATTRIBUTES = {"_fit_X", "support_vectors_", "X_train_", "X_"}


class VersionChangedError(InputError):
    """The installed scikit-learn does not reproduce an estimator that another version saved."""


def _skops() -> ModuleType:
    return import_extra("skops.io", "sklearn", "Saving or loading this estimator")


def _is_trusted(name: str) -> bool:
    if name in _TRUSTED_NAMES:
        return True
    module, _, attribute = name.rpartition(".")
    if not module.startswith(_TRUSTED_PACKAGES) or ".tests" in module:
        return False
    return bool(getattr(importlib.import_module(module), attribute).__module__ == module)  # and not imported there


def _parts(value: object, seen: set[int]) -> Iterator[Any]:
    """Every object inside an estimator."""
    if id(value) in seen or isinstance(value, type):
        return
    seen.add(id(value))
    yield value
    inner: list[object] = []
    if isinstance(value, dict):
        inner = list(value.values())
    elif isinstance(value, list | tuple):
        inner = list(value)
    elif isinstance(value, np.ndarray):
        inner = value.ravel().tolist() if value.dtype == object else []
    elif hasattr(value, "__dict__"):
        inner = list(vars(value).values())
    for part in inner:
        yield from _parts(part, seen)


def _check_branches(is_branch: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """scikit-learn follows a tree's branches without checking that they stay inside it."""
    own = np.flatnonzero(is_branch)
    inside = [(children[own] > own) & (children[own] < len(is_branch)) for children in (left, right)]
    require(len(is_branch) and np.all(inside), "a tree's branches lead outside it")


def _make_harmless(estimator: Estimator) -> None:
    for part in _parts(estimator, set()):
        kind = type(part)
        require(not kind.__module__.startswith("sklearn.feature_extraction"), "it has a step that can open files")
        if kind.__name__ == "Tree":
            _check_branches(part.children_left != -1, part.children_left, part.children_right)
        elif kind.__name__ == "TreePredictor":
            _check_branches(part.nodes["is_leaf"] == 0, part.nodes["left"], part.nodes["right"])
        elif hasattr(kind, "get_params"):
            vars(part).update({name: value for name, value in HARMLESS.items() if name in vars(part)})


def _from_archive(archive: bytes) -> Estimator:
    skops = _skops()
    unfamiliar = skops.get_untrusted_types(data=archive)
    refused = [name for name in unfamiliar if not _is_trusted(name)]
    require(not refused, f"it holds {', '.join(refused)}, which rsclass does not load")
    estimator = skops.loads(archive, trusted=unfamiliar)
    _make_harmless(estimator)
    return estimator


def _encode_estimator(predictor: FittedEstimator) -> dict[str, Any]:
    skops = _skops()
    try:
        archive = skops.dumps(predictor.estimator, compression=zipfile.ZIP_DEFLATED)
        _from_archive(archive)  # so that no file is written that cannot be read
    except (TypeError, ValueError, RecursionError) as error:
        name = type(predictor.estimator).__name__
        raise InputError(f"A model file cannot hold this fitted {name}: {error}.") from error
    assert predictor.trial_pixels is not None
    return {
        "kind": "skops",
        "archive": base64.b64encode(archive).decode(),
        "trial_pixels": encode(predictor.trial_pixels),
        "trial_classes": encode(predictor.winners(predictor.trial_pixels)),
    }


def _decode_estimator(data: dict[str, Any], saved_with: str) -> FittedEstimator:
    installed = sklearn_version()
    _skops()
    trial_pixels = decode(data["trial_pixels"])
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about the version, which the trial pixels test
            predictor = FittedEstimator(_from_archive(base64.b64decode(data["archive"])), trial_pixels)
            classes = predictor.winners(trial_pixels)
        require(np.array_equal(classes, decode(data["trial_classes"])), "it gives other classes than when it was saved")
    except Exception as error:  # an estimator of another version can fail in any way
        if installed == saved_with:
            raise ValueError(str(error)) from error
        raise VersionChangedError(
            f"it was saved with scikit-learn {saved_with}, and {installed} cannot reproduce it ({error})"
        ) from error
    return predictor


def encode_predictor(predictor: Predictor) -> dict[str, Any]:
    if isinstance(predictor, FittedEstimator):
        return _encode_estimator(predictor)
    name, kind = next(item for item in _ARRAYS.items() if isinstance(predictor, item[1]))
    arrays = {field.name: getattr(predictor, field.name) for field in dataclasses.fields(kind)}
    return {"kind": name, "arrays": encode_each(arrays)}


def decode_predictor(data: dict[str, Any], saved_with: str) -> Predictor:
    """`saved_with` is the version of scikit-learn that fitted it."""
    if data["kind"] == "skops":
        return _decode_estimator(data, saved_with)
    return _ARRAYS[data["kind"]](**decode_each(data["arrays"]))


def holds_spectra(predictor: Predictor) -> bool:
    """Whether it keeps training pixels, as neighbours, support vectors or Gaussian processes do."""
    if not isinstance(predictor, FittedEstimator):
        return isinstance(predictor, SupportVectors)
    parts = _parts(predictor.estimator, set())
    return any(hasattr(part, "__dict__") and _SPECTRA_ATTRIBUTES & vars(part).keys() for part in parts)
