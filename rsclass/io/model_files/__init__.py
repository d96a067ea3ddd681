"""Models as JSON: legend, band identities, units, settings and what was fitted. Loading one only reads it."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from rsclass._version import __version__
from rsclass.base.bands import BandId
from rsclass.base.errors import InputError, MissingExtraError, announce, require
from rsclass.base.landmarks import Landmarks, landmarks_of
from rsclass.base.legend import Legend
from rsclass.base.sources import PathLike
from rsclass.io import records
from rsclass.io.files import read_bytes
from rsclass.io.model_files import format1
from rsclass.io.model_files.checks import check_whole
from rsclass.io.model_files.fitted import VersionChangedError, decode_predictor, encode_predictor, holds_spectra
from rsclass.io.model_files.values import decode, decode_each, encode, encode_each
from rsclass.io.outputs import as_bytes, check_outputs, staged
from rsclass.models import METHODS, Model, NearestNeighbors, Scikit
from rsclass.models.envelope import Envelope
from rsclass.models.reduction import Reduction

FORMAT = "rsclass-model"
FORMAT_VERSION = 2

_NOT_PARAMETERS = {
    "legend_",
    "bands_",
    "units_",
    "sensor_",
    "reduction_",
    "envelope_",
    "predictor_",
    "origin_",
    "footprint_",
    "record_id_",
    "files_",
    "labels_",
}
"""Learned values that the file keeps under keys of their own, or not at all."""


def _encode_envelope(envelope: Envelope) -> dict[str, Any]:
    return {
        "reduction": encode_each(asdict(envelope.reduction)),
        "means": encode(envelope.means),
        "covariances": encode(envelope.covariances),
    }


def _decode_envelope(data: dict[str, Any]) -> Envelope:
    return Envelope(Reduction(**decode_each(data["reduction"])), decode(data["means"]), decode(data["covariances"]))


def _description(model: Model) -> dict[str, Any]:
    """All that a model holds but a fitted estimator and the scene's landmarks, which take time to encode."""
    model.require_fitted()
    if model.envelope_ is None:
        raise InputError(
            "An estimator that was fitted elsewhere cannot be saved. "
            "Fit it with rsclass.Scikit(estimator).fit(samples)."
        )
    learned = {name: value for name, value in vars(model).items() if name.endswith("_")}
    return {
        "method": model.method,
        "settings": encode_each(model.settings),
        "legend": model.legend_.to_json(),
        "bands": model.bands_ and [asdict(band) for band in model.bands_],
        "units": model.units_,
        "sensor": model.sensor_,
        "reduction": encode_each(asdict(model.reduction_)),
        "parameters": {name[:-1]: encode(value) for name, value in learned.items() if name not in _NOT_PARAMETERS},
        "envelope": _encode_envelope(model.envelope_),
        "training_record": records.record_id(model.footprint_) if model.footprint_ else model.record_id_,
    }


def fingerprint(model: Model) -> str:
    """A short text that differs between models of other settings or training pixels."""
    return hashlib.sha256(json.dumps(_description(model), sort_keys=True).encode()).hexdigest()[:16]


def _holds_spectra(model: Model) -> bool:
    if isinstance(model, Scikit):
        return holds_spectra(model.predictor_)
    return isinstance(model, NearestNeighbors)


def save_model(model: Model, path: PathLike, *, overwrite: bool = False, inputs: Iterable[PathLike] = ()) -> None:
    """Write a fitted model as JSON, and beside it the record of where its training pixels lie.

    None of `inputs`, nor any file that trained the model, is overwritten.
    """
    data = {"format": FORMAT, "format_version": FORMAT_VERSION, "rsclass_version": __version__, **_description(model)}
    check_outputs([path], overwrite, [*inputs, *model.files_])
    landmarks = landmarks_of(model.origin_)
    data["landmarks"] = landmarks and landmarks.to_json()
    data["fitted"] = encode_predictor(model.predictor_) if isinstance(model, Scikit) else None
    lines = (f" {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in data.items())
    with staged(path, overwrite) as draft:
        draft.write_bytes(as_bytes("{\n" + ",\n".join(lines) + "\n}\n"))
        if model.footprint_:
            records.write_record(draft, model.footprint_)
    if _holds_spectra(model):
        announce(
            [
                f"This model holds training spectra, so someone who has both {path} and the scene "
                "could search out the plots. Its maps give nothing away."
            ]
        )


def _text_or_none(value: Any) -> str | None:
    require(value is None or isinstance(value, str), "a name is not text")
    return value


def _band(data: dict[str, Any]) -> BandId:
    return BandId(str(data["name"]), _text_or_none(data["role"]), bool(data["by_position"]))


def _restore(data: dict[str, Any], path: PathLike) -> tuple[Model, list[str]]:
    """The model, and notices about it."""
    kind = Scikit if data["method"] == Scikit.method else METHODS[data["method"]]
    model = kind(**decode_each(data["settings"]))
    learned = decode_each(data["parameters"])
    parameters = {f"{name}_": value for name, value in learned.items() if not name.startswith("_")}
    vars(model).update({name: value for name, value in parameters.items() if name not in _NOT_PARAMETERS})
    model.legend_ = Legend.from_json(data["legend"])
    model.units_ = _text_or_none(data["units"])
    model.sensor_ = _text_or_none(data["sensor"])
    model.bands_ = None if data["bands"] is None else tuple(map(_band, data["bands"]))
    model.reduction_ = Reduction(**decode_each(data["reduction"]))
    notes = []
    if data["format_version"] == 1:
        notes = format1.complete(model, data, learned, str(path))
    else:
        model.envelope_ = _decode_envelope(data["envelope"])
        model.record_id_ = _text_or_none(data["training_record"])
        if data["landmarks"] is not None:
            model.origin_ = Landmarks.from_json(data["landmarks"])
        if isinstance(model, Scikit):
            model.predictor_ = decode_predictor(data["fitted"], model.sklearn_version_)
    check_whole(model)
    return model, notes


def _parse(path: PathLike) -> dict[str, Any]:
    content = read_bytes(path)
    try:
        data = json.loads(content)
        version = int(data["format_version"]) if data["format"] == FORMAT else None
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        version = None
    if version is None:
        raise InputError(f"{path} is not an rsclass model file, or it is truncated. Make one with `save_model()`.")
    require(version <= FORMAT_VERSION, f"{path} has format {version}, from a later rsclass. Upgrade rsclass.")
    return data


def load_model(path: PathLike) -> Model:
    """Read a model that `save_model` or `rsclass train` wrote, with its training record if that lies beside it."""
    data = _parse(path)
    try:
        with np.errstate(all="ignore"):
            model, notes = _restore(data, path)
    except MissingExtraError:
        raise
    except VersionChangedError as error:
        raise InputError(f"Cannot use {path}: {error}. Install that version, or train it again.") from error
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InputError(f"The model file {path} is damaged ({error}). Train it again.") from error
    if model.record_id_:
        model.footprint_ = records.find_record(path, model.record_id_)
    model.files_ = (str(path),)
    announce(notes)
    return model
