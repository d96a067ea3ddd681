"""What saving and loading agree on: the format's name, and how each part of a model is written."""

from collections.abc import Mapping
from dataclasses import asdict

from rsclass.io.model_files.values import Json, decode, decode_each, encode, encode_each
from rsclass.models import Model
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


def encode_parameters(model: Model) -> Json:
    """The method's own learned values, without their underscores."""
    learned = model.learned.items()
    return {name.removesuffix("_"): encode(value) for name, value in learned if name not in _NOT_PARAMETERS}


def set_parameters(model: Model, parameters: Mapping[str, object]) -> None:
    """Give a model its decoded parameters. Nothing but learned values can be set in this way."""
    for key, value in parameters.items():
        name = f"{key}_"
        if not name.startswith("_") and name not in _NOT_PARAMETERS:
            vars(model)[name] = value


def encode_reduction(reduction: Reduction) -> Json:
    return encode_each(asdict(reduction))


def decode_reduction(data: Json) -> Reduction:
    return Reduction(**decode_each(data))


def encode_envelope(envelope: Envelope) -> Json:
    return {
        "reduction": encode_reduction(envelope.reduction),
        "means": encode(envelope.means),
        "covariances": encode(envelope.covariances),
    }


def decode_envelope(data: Json) -> Envelope:
    return Envelope(
        reduction=decode_reduction(data["reduction"]),
        means=decode(data["means"]),
        covariances=decode(data["covariances"]),
    )
