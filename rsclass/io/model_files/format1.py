"""Model files of format 1, which hold their training record, no envelope, and no fitted estimator."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rsclass.base.footprint import Footprint
from rsclass.base.landmarks import Landmarks, checksums
from rsclass.models import Clusterer, Model, Scikit
from rsclass.models.envelope import Envelope
from rsclass.models.supervised.estimators import sklearn_version


def _round(model: Model, means: np.ndarray, variance: float) -> Envelope:
    covariance = variance * np.eye(means.shape[1])
    return Envelope(model.reduction_, means, np.array([covariance] * len(means)))


def _envelope(model: Model, learned: Mapping[str, Any]) -> Envelope:
    """The best outline of the training pixels that the method's own parameters give."""
    if "pixels" in learned:
        return Envelope.around(learned["pixels"].T, learned["index"], model.reduction_)
    if isinstance(model, Clusterer):
        return _round(model, model.leaf_centers_, model.variance_)
    means = learned["means"]
    if "covariances" in learned:
        return Envelope(model.reduction_, means, learned["covariances"])
    if "covariance" in learned:
        return Envelope(model.reduction_, means, np.array([learned["covariance"]] * len(means)))
    # Minimum distance kept a spread only in its own metric, so let each class reach to its neighbours.
    squared_gaps = ((means[:, None] - means) ** 2).sum(axis=2)
    nearest = np.sort(squared_gaps, axis=1)[:, 1]
    return _round(model, means, nearest.mean() / (4 * means.shape[1]))


def _refit(model: Scikit, learned: Mapping[str, Any], source: str) -> list[str]:
    """Fit as that version did, on positions in the legend, which gives the map that it gave."""
    model.fit_estimator(learned["pixels"], learned["index"], {})
    del vars(model)["pixels_"], vars(model)["index_"]
    notes = []
    if sklearn_version() != learned["sklearn_version"]:
        notes.append(
            f"{source} is of format 1, and was trained with scikit-learn {learned['sklearn_version']}. It is refitted "
            f"with {sklearn_version()}, so some pixels may differ. Save it again to fix its result."
        )
    if model.class_weights() and model.legend_.ids != list(range(len(model.legend_))):
        notes.append(f"In {source}, class_weight counts the classes from 0, and not by their ids. Train it again.")
    return notes


def complete(model: Model, data: dict[str, Any], learned: Mapping[str, Any], source: str) -> list[str]:
    """Give a model what later formats store, and return notices about it. `learned` has its decoded parameters."""
    del vars(model)["brightness_"]
    model.envelope_ = _envelope(model, learned)
    if record := data["training_pixels"]:
        model.footprint_ = Footprint.from_json(record)
        probes = np.array(record["probes"], float)
        rows, cols = probes[:, :2].T.astype(int)
        model.origin_ = Landmarks(model.footprint_.grid, rows, cols, checksums(probes[:, 2:].T), on_plots=True)
    return _refit(model, learned, source) if isinstance(model, Scikit) else []
