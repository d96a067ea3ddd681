"""Model files of format 1, which hold their training record, no envelope, and no fitted estimator."""

import numpy as np

from rsclass.base.footprint import Footprint
from rsclass.base.grid import Grid
from rsclass.base.landmarks import Landmarks, checksums
from rsclass.io.model_files.values import Json
from rsclass.models import (
    Clusterer,
    GaussianMixture,
    Mahalanobis,
    MaximumLikelihood,
    MinimumDistance,
    Model,
    Scikit,
)
from rsclass.models.envelope import Envelope
from rsclass.models.supervised.estimators import sklearn_version


def complete(model: Model, data: Json, source: str) -> list[str]:
    """Give a model, which has its parameters, what later formats store. Return notices about it."""
    del vars(model)["brightness_"]
    model.envelope_ = _envelope(model)
    record = data["training_pixels"]
    if record:
        model.footprint_ = Footprint.from_json(record)
        model.origin_ = _landmarks(model.footprint_.grid, record["probes"])
    if isinstance(model, Scikit):
        return _refit(model, source)
    return []


def _envelope(model: Model) -> Envelope:
    """The best outline of the training pixels that the method's own parameters give."""
    if isinstance(model, MaximumLikelihood | GaussianMixture):
        return Envelope(model.reduction_, model.means_, model.covariances_)
    if isinstance(model, Mahalanobis):
        return _of_one_shape(model, model.means_, model.covariance_)
    if isinstance(model, Clusterer):
        return _round(model, model.leaf_centers_, model.variance_)
    if isinstance(model, MinimumDistance):  # it kept a spread only in its own metric
        return _round(model, model.means_, _variance_to_reach_neighbours(model.means_))
    stored = vars(model)  # the methods that vote kept their training pixels
    return Envelope.around(stored["pixels_"].T, stored["index_"], model.reduction_)


def _of_one_shape(model: Model, means: np.ndarray, covariance: np.ndarray) -> Envelope:
    return Envelope(model.reduction_, means, np.array([covariance] * len(means)))


def _round(model: Model, means: np.ndarray, variance: float) -> Envelope:
    _, dimensions = means.shape
    return _of_one_shape(model, means, variance * np.eye(dimensions))


def _variance_to_reach_neighbours(means: np.ndarray) -> float:
    _, dimensions = means.shape
    squared_gaps = ((means[:, None] - means) ** 2).sum(axis=2)
    np.fill_diagonal(squared_gaps, np.inf)
    return squared_gaps.min(axis=1).mean() / (4 * dimensions)


def _landmarks(grid: Grid, probes: Json) -> Landmarks:
    """A probe is a training pixel's row, its column, and its value in each band."""
    rows, cols, *bands = np.array(probes, float).T
    return Landmarks(grid, rows.astype(int), cols.astype(int), checksums(np.array(bands)), on_plots=True)


def _refit(model: Scikit, source: str) -> list[str]:
    """Fit as that version did, on positions in the legend, which gives the map that it gave."""
    trained_with = model.sklearn_version_
    pixels = vars(model).pop("pixels_")
    class_index = vars(model).pop("index_")
    model.fit_estimator(pixels, class_index, settings={})
    notes = []
    if sklearn_version() != trained_with:
        notes.append(
            f"{source} is of format 1, and was trained with scikit-learn {trained_with}. It is refitted "
            f"with {sklearn_version()}, so some pixels may differ. Save it again to fix its result."
        )
    if model.class_weights() and model.legend_.ids != list(range(len(model.legend_))):
        notes.append(f"In {source}, class_weight counts the classes from 0, and not by their ids. Train it again.")
    return notes
