"""Cross-validation that holds out whole ROIs."""

from __future__ import annotations

from functools import partial
from typing import Any, Unpack

from rsclass.accuracy.folds import FOLDS
from rsclass.assessment.held_out import Folds, count_pairs, held_out
from rsclass.base.errors import announce, require
from rsclass.jobs.classify import DecisionOptions, take_decision
from rsclass.models import Clusterer, as_model
from rsclass.report import pictures
from rsclass.report.results import Assessment, ErrorPlaces, accuracy_data
from rsclass.samples.samples import Samples


def cross_validate(
    samples: Samples,
    model: Any = "maxlik",
    *,
    folds: int = FOLDS,
    seed: int = 0,
    encoding: str | None = None,
    **rule: Unpack[DecisionOptions],
) -> Assessment:
    """Measure a method on ROIs that it has not seen, refitting it for each fold.

    `model` is a method's name, a model or a scikit-learn classifier. `rule` takes the options of `classify`
    that change labels, such as `context`.
    """
    method = model if isinstance(model, Clusterer) else as_model(model)
    options: dict[str, Any] = {**rule, "encoding": encoding}
    decision = take_decision(options, samples.legend)
    for name in options:
        raise TypeError(f"There is no option '{name}'.")
    split = Folds.of(samples, folds, seed)
    require(split.numbers, "Every class has one pixel, so none can be held out. Add ROIs, or give `reference=`.")
    predicted, tested = held_out(samples, method, decision, split), split.of_pixel >= 0
    places = ErrorPlaces.on(samples.scene.grid)
    places.add(samples.rows[tested], samples.cols[tested], (predicted == samples.index)[tested])
    classes = samples.legend.with_unclassified()
    accuracy = accuracy_data(
        count_pairs(samples, predicted, tested),
        classes,
        "cross-validation",
        {},
        folds=len(split.numbers),
        split_into_blocks=split.cut,
        class_fields=samples.labels.class_fields,
    )
    announce(split.notes)
    run = {
        "scene": samples.scene.name,
        "rois": samples.labels.name,
        "method": method.method,
        "settings": method.settings,
        "fold_seed": seed,
    }
    data = {"accuracy": accuracy, "notes": split.notes, "run": run}
    return Assessment(
        f"Cross-validation on {samples.scene.name}",
        data,
        [partial(pictures.of_samples, samples)],
        samples.files,
        places,
    )
