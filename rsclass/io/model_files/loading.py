"""Reading a model file."""

import json

import numpy as np

from rsclass.base.bands import BandId
from rsclass.base.errors import InputError, MissingExtraError, announce, require
from rsclass.base.landmarks import Landmarks
from rsclass.base.legend import Legend
from rsclass.base.sources import PathLike
from rsclass.io import records
from rsclass.io.files import read_bytes
from rsclass.io.model_files import format1, layout
from rsclass.io.model_files.checks import check_whole
from rsclass.io.model_files.fitted import VersionChangedError, decode_predictor
from rsclass.io.model_files.values import Json, decode_each
from rsclass.models import METHODS, Model, Scikit

_SIGNS_OF_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


def load_model(path: PathLike) -> Model:
    """Read a fitted model, with its training record if that lies beside it.

    Parameters
    ----------
    path
        A file that `save_model` or `rsclass train` wrote, in this version or an earlier one.

    Examples
    --------
    >>> rsclass.save_model(rsclass.KMeans(2).fit([[10], [12], [30], [32]]), "kmeans.json")
    >>> model = rsclass.load_model("kmeans.json")
    >>> model, model.predict([[29]]).tolist()
    (KMeans(n_clusters=2), [1])
    """
    data = _parse(path)
    try:
        with np.errstate(all="ignore"):
            model = _common_parts(data)
            notes = _complete(model, data, str(path))
            model.make_ready()
            check_whole(model)
    except MissingExtraError:
        raise
    except VersionChangedError as error:
        raise InputError(f"Cannot use {path}: {error}. Install that version, or train it again.") from error
    except _SIGNS_OF_DAMAGE as error:
        raise InputError(f"The model file {path} is damaged ({error}). Train it again.") from error
    if model.record_id_:
        model.footprint_ = records.find_record(path, model.record_id_)
    model.files_ = (str(path),)
    announce(notes)
    return model


def _parse(path: PathLike) -> Json:
    content = read_bytes(path)
    try:
        data = json.loads(content)
        version = int(data["format_version"]) if data["format"] == layout.FORMAT else None
    except _SIGNS_OF_DAMAGE:
        version = None
    if version is None:
        raise InputError(f"{path} is not an rsclass model file, or it is truncated. Make one with `save_model()`.")
    require(version <= layout.FORMAT_VERSION, f"{path} has format {version}, from a later rsclass. Upgrade rsclass.")
    return data


def _common_parts(data: Json) -> Model:
    """A model with the parts that every format stores alike."""
    kind = Scikit if data["method"] == Scikit.method else METHODS[data["method"]]
    model = kind(**decode_each(data["settings"]))
    layout.set_parameters(model, decode_each(data["parameters"]))
    model.legend_ = Legend.from_json(data["legend"])
    model.units_ = _text_or_none(data["units"])
    model.sensor_ = _text_or_none(data["sensor"])
    if data["bands"] is not None:
        model.bands_ = tuple(_band(band) for band in data["bands"])
    model.reduction_ = layout.decode_reduction(data["reduction"])
    return model


def _complete(model: Model, data: Json, source: str) -> list[str]:
    """Add the parts that differ between formats, and return notices about them."""
    if data["format_version"] == 1:
        return format1.complete(model, data, source)
    model.envelope_ = layout.decode_envelope(data["envelope"])
    model.record_id_ = _text_or_none(data["training_record"])
    if data["landmarks"] is not None:
        model.origin_ = Landmarks.from_json(data["landmarks"])
    if isinstance(model, Scikit):
        model.predictor_ = decode_predictor(data["fitted"], model.sklearn_version_)
    return []


def _band(data: Json) -> BandId:
    return BandId(
        name=str(data["name"]),
        role=_text_or_none(data["role"]),
        by_position=bool(data["by_position"]),
        formula=_text_or_none(data.get("formula")),
        raster=_text_or_none(data.get("raster")),
    )


def _text_or_none(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    raise InputError("a name is not text")
