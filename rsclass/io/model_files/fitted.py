"""What scikit-learn fitted, in a model file: plain arrays, or for other estimators a skops archive."""

import base64
import dataclasses
import warnings

import numpy as np

from rsclass.base.errors import InputError, require
from rsclass.io.model_files.archives import from_archive, import_skops, keeps_pixels, to_archive
from rsclass.io.model_files.values import Json, decode, decode_each, encode, encode_each
from rsclass.models.supervised.estimators import FittedEstimator, sklearn_version
from rsclass.models.supervised.predictors import Forest, Planes, Predictor, SupportVectors

_ARRAYS: dict[str, type[Forest | Planes | SupportVectors]] = {
    "forest": Forest,
    "planes": Planes,
    "support vectors": SupportVectors,
}


class VersionChangedError(InputError):
    """The installed scikit-learn does not reproduce an estimator that another version saved."""


def _encode_estimator(predictor: FittedEstimator) -> Json:
    assert predictor.trial_pixels is not None  # only an estimator that was fitted elsewhere has none
    return {
        "kind": "skops",
        "archive": base64.b64encode(to_archive(predictor.estimator)).decode(),
        "trial_pixels": encode(predictor.trial_pixels),
        "trial_classes": encode(predictor.winners(predictor.trial_pixels)),
    }


def _decode_estimator(data: Json, saved_with: str) -> FittedEstimator:
    installed = sklearn_version()
    import_skops()  # a missing extra is no damage
    trial_pixels = decode(data["trial_pixels"])
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about the version, which the trial pixels test
            estimator = from_archive(base64.b64decode(data["archive"]))
            predictor = FittedEstimator(estimator, trial_pixels)
            classes = predictor.winners(trial_pixels)
        require(np.array_equal(classes, decode(data["trial_classes"])), "it gives other classes than when it was saved")
    except Exception as error:  # an estimator of another version can fail in any way
        if installed == saved_with:
            raise ValueError(str(error)) from error
        raise VersionChangedError(
            f"it was saved with scikit-learn {saved_with}, and {installed} cannot reproduce it ({error})"
        ) from error
    return predictor


def encode_predictor(predictor: Predictor) -> Json:
    if isinstance(predictor, FittedEstimator):
        return _encode_estimator(predictor)
    name = next(name for name, kind in _ARRAYS.items() if isinstance(predictor, kind))
    arrays = {field.name: vars(predictor)[field.name] for field in dataclasses.fields(_ARRAYS[name])}
    return {"kind": name, "arrays": encode_each(arrays)}


def decode_predictor(data: Json, saved_with: str) -> Predictor:
    """`saved_with` is the version of scikit-learn that fitted it."""
    if data["kind"] == "skops":
        return _decode_estimator(data, saved_with)
    return _ARRAYS[data["kind"]](**decode_each(data["arrays"]))


def holds_spectra(predictor: Predictor) -> bool:
    """Whether it keeps training pixels."""
    if isinstance(predictor, FittedEstimator):
        return keeps_pixels(predictor.estimator)
    return isinstance(predictor, SupportVectors)
