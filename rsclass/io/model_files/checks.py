"""Whether a loaded model is whole, so that an edited file fails on loading and not in a map or a report."""

import math

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import require
from rsclass.models import Clusterer, Isodata, Model, Scikit
from rsclass.models.clustering.isodata.account import Changes, HistoryStep

_TRIAL_PIXELS = 3


def _are_numbers(*values: object) -> bool:
    return all(isinstance(value, int | float) and math.isfinite(value) for value in values)


def _are_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _is_table(value: object, *shape: int) -> bool:
    return isinstance(value, np.ndarray) and value.shape == shape and bool(np.isfinite(value).all())


def _check_prediction(model: Model) -> None:
    pixels = np.ones((model.n_features_in_, _TRIAL_PIXELS))
    features = model.features(pixels)
    costs = model.costs(features)
    classes = len(model.legend_)
    require(len(model.classes_) == classes, "its classes are not those of its legend")
    require(_is_table(costs, classes, _TRIAL_PIXELS), "its parts do not fit together")
    require(model.assign(features).max() < classes, "it assigns a class that it lacks")
    assert model.envelope_ is not None
    model.envelope_.unlike(pixels)


def _check_clusters(model: Clusterer) -> None:
    count = len(model.legend_)
    require(_is_table(model.sizes_, count) and model.sizes_.sum() > 0, "its clusters have no sizes")
    require(_is_table(model.cluster_centers_, count, model.n_features_in_), "its clusters have no centres")
    require(_are_numbers(model.inertia_, model.n_iter_, model.converged_, model.seed), "its run is not described")
    if model.merge_to is not None:
        require(_is_table(model.linkage_, len(model.groups_) - 1, 4), "its joins are not described")


def _check_isodata(model: Isodata) -> None:
    numbers: list[object] = [model.min_size_, model.max_std_, model.min_distance_, model.change_threshold]
    for step in model.history_:
        require(step.keys() == HistoryStep.__required_keys__, "its iterations are not described")
        numbers += step.values()
    if model.changes_ is not None:
        require(model.changes_.keys() == Changes.__required_keys__, "its changes are not described")
        numbers += model.changes_.values()
    optional = [model.n_start_, model.min_clusters_, model.max_clusters_, *(model.changed_shares_ or ())]
    numbers += [number for number in optional if number is not None]
    are_lists = isinstance(model.history_, list) and isinstance(model.changed_shares_, list | None)
    require(are_lists and _are_numbers(*numbers), "its iterations are not described")


def check_whole(model: Model) -> None:
    """Raise `InputError`, or whatever the damage causes, unless the model predicts and can be reported on."""
    bands = model.n_features_in_
    require(0 < bands <= limits.BANDS, "it has no bands, or too many")
    require(model.bands_ is None or len(model.bands_) == bands, "it lacks a band")
    require(
        model.bands_ is None or sum(not band.is_added for band in model.bands_) <= model.scene_bands_, "it lacks a band"
    )
    require(_are_texts(model.notes_), "its notes are not text")
    require(model.layer_units_ is None or _are_texts(model.layer_units_), "its units are not text")
    require(np.dtype(model.dtype_).kind in "biuf", "its data type is not a number's")
    _check_prediction(model)
    if isinstance(model, Scikit) and model.importances_ is not None:
        require(_is_table(model.importances_, model.reduction_.dimensions(bands)), "it lacks an importance")
    if isinstance(model, Clusterer):
        _check_clusters(model)
    if isinstance(model, Isodata):
        _check_isodata(model)
