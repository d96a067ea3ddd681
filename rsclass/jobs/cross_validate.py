"""Cross-validation that holds out whole ROIs."""

from __future__ import annotations

import os
from functools import partial

from rsclass.accuracy.folds import FOLDS
from rsclass.assessment.held_out import Folds, hold_out
from rsclass.base.errors import announce, require
from rsclass.base.sources import MethodSource
from rsclass.maps.rules import LossSource, decision_for
from rsclass.models import Clusterer, as_model
from rsclass.report import pictures
from rsclass.report.accuracy import Accuracy, ByCrossValidation
from rsclass.report.assessment import Assessment
from rsclass.report.method_names import method_name
from rsclass.report.run import Run
from rsclass.report.training import TrainingPixels
from rsclass.samples.samples import Samples


def cross_validate(
    samples: Samples,
    model: MethodSource = "maxlik",
    *,
    folds: int = FOLDS,
    seed: int = 0,
    context: bool = False,
    loss: LossSource | None = None,
    reject_alpha: float | None = None,
    min_posterior: float | None = None,
    max_distance: float | None = None,
    encoding: str | None = None,
) -> Assessment:
    """Measure a method on ROIs that it has not seen, fitting it again for each fold.

    Parameters
    ----------
    samples
        What `read_samples` returned.
    model
        A method's name, a model or a scikit-learn classifier. A clustering model is named from each fold's training
        ROIs. Unless it is fitted, a copy is first fitted to the scene as `cluster` does it.
    folds
        How many folds the ROIs are dealt into.
    seed
        For dealing them.
    context, loss, reject_alpha, min_posterior, max_distance
        How classes are decided, as in `classify`.
    encoding
        The encoding of a file of losses or centres that declares none, such as "gbk".

    Examples
    --------
    >>> samples = rsclass.read_samples("scenes/olinda.tif", "training_rois/olinda_training.geojson")
    >>> assessment = rsclass.cross_validate(samples, "mindist", folds=3)
    >>> int(assessment.matrix.sum()) == len(samples)
    True
    """
    method = model if isinstance(model, Clusterer) and model.fitted else as_model(model)
    settings = {
        "scene": samples.scene.name,
        "rois": samples.labels.name,
        "method": method.method,
        "settings": method.settings,
        "fold_seed": seed,
    }
    decision = decision_for(
        samples.legend,
        context=context,
        loss=loss,
        reject_alpha=reject_alpha,
        min_posterior=min_posterior,
        max_distance=max_distance,
        encoding=encoding,
    )
    files = list(samples.files)
    if isinstance(loss, str | os.PathLike):
        files.append(os.fspath(loss))
    dealt = Folds.of(samples, folds, seed)
    require(dealt.numbers, "Every class has one pixel, so none can be held out. Add ROIs, or use a separate reference.")
    if isinstance(method, Clusterer) and not method.fitted:
        from rsclass.samples.clustering import centres_file, fit_to_scene

        if file := centres_file(method):
            files.append(file)
        method = fit_to_scene(method, samples.scene, encoding=encoding)

    held_out = hold_out(samples, method, decision, dealt)
    announce(dealt.notes)
    basis = ByCrossValidation(len(dealt.numbers), dealt.split_classes, samples.labels.class_fields)
    accuracy = Accuracy.of(held_out.error_matrix(), samples.legend.with_unclassified(), basis)
    return Assessment(
        title=f"Cross-validation on {samples.scene.name}",
        done=f"Cross-validated {method_name(method.method)} on {TrainingPixels.of(samples)}.",
        results=[accuracy],
        run=Run(settings=settings, notes=dealt.notes),
        painters=[partial(pictures.of_samples, samples)],
        files=files,
        accuracy=accuracy,
        error_places=held_out.error_places(),
    )
