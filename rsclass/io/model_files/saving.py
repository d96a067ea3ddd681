"""Writing a model file."""

import hashlib
import json
from collections.abc import Iterable

from rsclass._version import __version__
from rsclass.base.bands import BandId
from rsclass.base.errors import InputError, announce
from rsclass.base.landmarks import landmarks_of
from rsclass.base.sources import PathLike
from rsclass.io import records
from rsclass.io.model_files import layout
from rsclass.io.model_files.fitted import encode_predictor, holds_spectra
from rsclass.io.model_files.values import Json, encode_each
from rsclass.io.outputs import as_bytes, check_outputs, staged
from rsclass.models import Model, NearestNeighbors, Scikit


def _band(band: BandId) -> Json:
    data = {"name": band.name, "role": band.role, "by_position": band.by_position}
    return data | {"formula": band.formula, "raster": band.raster} if band.is_added else data


def save_model(model: Model, path: PathLike, *, overwrite: bool = False, inputs: Iterable[PathLike] = ()) -> None:
    """Write a fitted model as JSON, and beside it the record of where its training pixels lie.

    Parameters
    ----------
    model
        A fitted rsclass model.
    path
        The file to write. The record's name adds ".training.json" to it.
    overwrite
        Replace an existing file.
    inputs
        Files that must not be replaced even so. Those that trained the model never are.

    Examples
    --------
    >>> samples = rsclass.read_samples("scenes/olinda.tif", "training_rois/olinda_training.geojson")
    >>> rsclass.save_model(rsclass.MaximumLikelihood().fit(samples), "maxlik.json")
    >>> rsclass.classify("scenes/olinda.tif", "maxlik.json").legend == samples.legend
    True
    """
    description = _description(model)
    check_outputs([path], overwrite, [*inputs, *model.files_])
    landmarks = landmarks_of(model.origin_)
    data = {
        "format": layout.FORMAT,
        "format_version": layout.FORMAT_VERSION,
        "rsclass_version": __version__,
        **description,
        "landmarks": None if landmarks is None else landmarks.to_json(),
        "fitted": encode_predictor(model.predictor_) if isinstance(model, Scikit) else None,
    }
    with staged(path, overwrite) as draft:
        draft.write_bytes(as_bytes(_a_line_a_key(data)))
        if model.footprint_:
            records.write_record(draft, model.footprint_)
    if _holds_spectra(model):
        notice = (
            f"This model holds training spectra, so someone who has both {path} and the scene "
            "could search out the plots. Its maps give nothing away."
        )
        announce([notice])


def fingerprint(model: Model) -> str:
    """A short text that differs between models of other settings or training pixels."""
    text = json.dumps(_description(model), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _description(model: Model) -> dict[str, Json]:
    """All that a model holds but a fitted estimator and the scene's landmarks, which take time to encode."""
    model.require_fitted()
    if model.envelope_ is None:
        raise InputError(
            "An estimator that was fitted elsewhere cannot be saved. "
            "Fit it with rsclass.Scikit(estimator).fit(samples)."
        )
    return {
        "method": model.method,
        "settings": encode_each(model.settings),
        "legend": model.legend_.to_json(),
        "bands": None if model.bands_ is None else [_band(band) for band in model.bands_],
        "units": model.units_,
        "sensor": model.sensor_,
        "reduction": layout.encode_reduction(model.reduction_),
        "parameters": layout.encode_parameters(model),
        "envelope": layout.encode_envelope(model.envelope_),
        "training_record": records.record_id(model.footprint_) if model.footprint_ else model.record_id_,
    }


def _a_line_a_key(data: dict[str, Json]) -> str:
    lines = [f" {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in data.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _holds_spectra(model: Model) -> bool:
    if isinstance(model, Scikit):
        return holds_spectra(model.predictor_)
    return isinstance(model, NearestNeighbors)
