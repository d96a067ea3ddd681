"""Fitted estimators as skops archives, from which only harmless ones are loaded."""

import importlib
import zipfile
from collections.abc import Iterator
from types import ModuleType

import numpy as np

from rsclass.base.errors import InputError, import_extra, require
from rsclass.io.model_files.values import HARMLESS
from rsclass.models.settings import has_params
from rsclass.models.supervised.estimators import Estimator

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


def import_skops() -> ModuleType:
    return import_extra("skops.io", "sklearn", "Saving or loading this estimator")


def _is_trusted(name: str) -> bool:
    if name in _TRUSTED_NAMES:
        return True
    module, _, attribute = name.rpartition(".")
    if not module.startswith(_TRUSTED_PACKAGES) or ".tests" in module:
        return False
    found = getattr(importlib.import_module(module), attribute)
    return bool(found.__module__ == module)  # defined there, and not merely imported


def _attributes(value: object) -> dict[str, object]:
    """What `vars` gives, or nothing for a value that it does not take, such as a number."""
    try:
        return vars(value)
    except TypeError:
        return {}


def _contents(value: object) -> list[object]:
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, np.ndarray):
        return value.ravel().tolist() if value.dtype == object else []
    return list(_attributes(value).values())


def _parts(value: object, seen: set[int]) -> Iterator[Estimator]:
    """Every object inside an estimator."""
    if id(value) in seen or isinstance(value, type):
        return
    seen.add(id(value))
    yield value
    for part in _contents(value):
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
        elif has_params(part):
            for name in HARMLESS.keys() & vars(part).keys():
                vars(part)[name] = HARMLESS[name]


def from_archive(archive: bytes) -> Estimator:
    skops = import_skops()
    unfamiliar = skops.get_untrusted_types(data=archive)
    refused = [name for name in unfamiliar if not _is_trusted(name)]
    require(not refused, f"it holds {', '.join(refused)}, which rsclass does not load")
    estimator = skops.loads(archive, trusted=unfamiliar)
    _make_harmless(estimator)
    return estimator


def to_archive(estimator: Estimator) -> bytes:
    skops = import_skops()
    try:
        archive = skops.dumps(estimator, compression=zipfile.ZIP_DEFLATED)
        from_archive(archive)  # so that no file is written that cannot be read
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"A model file cannot hold this fitted {type(estimator).__name__}: {error}.") from error
    return archive


def keeps_pixels(estimator: Estimator) -> bool:
    """Whether any part of it keeps training pixels, as neighbours, support vectors or Gaussian processes do."""
    return any(_SPECTRA_ATTRIBUTES & _attributes(part).keys() for part in _parts(estimator, set()))
