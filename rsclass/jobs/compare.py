"""Every method on the same held-out folds."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from rsclass.accuracy.folds import FOLDS
from rsclass.accuracy.matrix import ErrorMatrix
from rsclass.assessment.held_out import Folds, count_pairs, held_out
from rsclass.base.errors import InputError, MissingExtraError, announce, listing, require
from rsclass.jobs.read_samples import read_samples
from rsclass.models import METHODS, Clusterer, Model, as_model
from rsclass.models.decision import Decision
from rsclass.report import Report, pictures
from rsclass.report.results import training_data
from rsclass.scenes.pixels import draw_pixels


def _candidate(given: Any, classes: int, n_clusters: int | None, reduce: str | None, seed: int) -> Model:
    """The model to try. One that is given as an object keeps the settings that the comparison leaves open."""
    model = as_model(given)
    settings: dict[str, object] = {}
    if isinstance(given, str):
        settings = {"seed": seed, "n_clusters": max(8, 2 * classes)}
    if n_clusters is not None:
        settings["n_clusters"] = n_clusters
    if reduce is not None:
        require(model.reduce in (None, reduce), f"{given!r} has a reduction of its own. Leave out one of the two.")
        settings["reduce"] = reduce
    return model.set_params(**{name: value for name, value in settings.items() if name in model.setting_names()})


def compare(
    scene: Any,
    rois: Any,
    methods: Sequence[Any] | None = None,
    *,
    n_clusters: int | None = None,
    context: bool = False,
    reduce: str | None = None,
    folds: int = FOLDS,
    seed: int = 0,
    **options: Any,
) -> Report:
    """Cross-validate methods, given as names, models or scikit-learn classifiers; by default, all.

    Clustering methods get `n_clusters`, by default twice the number of classes and at least 8, and are named
    from the training folds. `context` and `reduce` apply to all. The other options are those of `read_samples`.
    """
    samples = read_samples(scene, rois, **options)
    split, pixels = Folds.of(samples, folds, seed), None
    rows, notes, missing = list[dict[str, Any]](), list[str](), list[str]()
    tested = split.of_pixel >= 0
    require(tested.any(), "Every class has one pixel, so none can be held out. Add ROIs.")
    choices = list(METHODS if methods is None else methods)
    require(
        n_clusters is None or any(isinstance(as_model(choice), Clusterer) for choice in choices),
        "`n_clusters=` is for clustering methods, and none is among those named.",
    )
    for given in choices:
        model = _candidate(given, len(samples.legend), n_clusters, reduce, seed)
        name = model.method if isinstance(given, str) else repr(given)
        try:
            if isinstance(model, Clusterer):
                pixels = pixels or draw_pixels(samples.scene, seed=seed)
            model.prepare()
            start = time.perf_counter()
            if isinstance(model, Clusterer):
                model.fit_quietly(pixels)
            predicted = held_out(samples, model, Decision(context), split)
        except (MissingExtraError, InputError) as error:
            if methods is not None:
                raise
            missing += [name] * isinstance(error, MissingExtraError)
            notes += [f"{name} is left out: {error}"] * isinstance(error, InputError)
            continue
        seconds, matrix = time.perf_counter() - start, ErrorMatrix(count_pairs(samples, predicted, tested))
        by_fold = [float(np.mean((predicted == samples.index)[split.of_pixel == fold])) for fold in split.numbers]
        spread = float(np.std(by_fold, ddof=1)) if len(by_fold) > 1 else None
        rows.append(
            {
                "method": name,
                "overall": matrix.overall,
                "spread": spread,
                "average": matrix.average,
                "kappa": matrix.kappa,
                "seconds": seconds,
                "folds": by_fold,
            }
        )
    require(rows, notes[0] if notes else "Name a method to compare.")
    if missing:
        notes.append(
            f"{listing(missing)} need the 'sklearn' extra, and are left out. "
            "Install it with: pip install scikit-learn skops"
        )
    if split.cut:
        notes.append(
            f"Classes with a single ROI were split into spatial blocks, which flatters them: {listing(split.cut)}."
        )
    announce(split.notes + notes)
    rows.sort(key=lambda row: -row["overall"])
    run = {
        "scene": samples.scene.name,
        "rois": samples.labels.name,
        "folds": folds,
        "seed": seed,
        "context": context,
        "reduce": reduce,
    }
    data = {
        "training": training_data(samples),
        "methods": rows,
        "notes": [*samples.notes, *split.notes, *notes],
        "run": run,
    }
    drawn = [
        partial(pictures.of_rois, samples),
        partial(pictures.of_methods, rows),
        partial(pictures.of_samples, samples),
    ]
    return Report(f"Methods compared on {samples.scene.name}", data, drawn, samples.files)
