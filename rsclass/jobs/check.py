"""What is wrong with a set of ROIs."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple, Unpack

import numpy as np

from rsclass.accuracy.separability import separability
from rsclass.classifiers import MaximumLikelihood
from rsclass.classifiers.statistics import ClassStatistics
from rsclass.errors import counted, listing, require
from rsclass.jobs import pictures
from rsclass.jobs.results import identity, training_data
from rsclass.jobs.validate import Folds
from rsclass.labels import read_labels
from rsclass.opening import SceneOptions, open_scene
from rsclass.report import Report
from rsclass.samples import Samples, empty_classes, gather

_WORK = 3e6
"""Pixels fitted in one round. Within it each ROI is held out alone, and beyond it in groups."""
_ROUNDS = 6
_SUSPECT, _POOR = 0.5, 1.7


class Finding(NamedTuple):
    rank: float
    kind: str
    text: str
    roi: str | None = None


class _Verdicts(NamedTuple):
    """For each ROI, its pixels by the class that they get, and how strongly they prefer it to their own."""

    votes: np.ndarray
    doubt: np.ndarray


def _hold_out(samples: Samples, groups: np.ndarray, folds: np.ndarray, trusted: np.ndarray) -> _Verdicts:
    classes, y = len(samples.legend), samples.y
    predicted, excess = np.full(len(samples), -1), np.zeros(len(samples))
    for fold in np.unique(folds[folds >= 0]):
        held = folds == fold
        training = samples.subset(~held & trusted)
        if len(training.legend) < 2:
            continue
        model = MaximumLikelihood().fit_quietly(training.X, training.y)
        held &= np.isin(y, model.classes_)
        costs = model.costs(model.features(samples.X.T.compress(held, axis=1)))
        predicted[held] = np.searchsorted(samples.legend.ids, model.classes_)[costs.argmin(axis=0)]
        own = np.take_along_axis(costs, np.searchsorted(model.classes_, y[held])[None], 0)[0]
        excess[held] = np.log1p(own - costs.min(axis=0))
    count, tested = groups.max() + 1, predicted >= 0
    votes = np.bincount(groups[tested] * classes + predicted[tested], minlength=count * classes).reshape(count, classes)
    return _Verdicts(votes, np.bincount(groups, excess) / np.bincount(groups))


def _judge_rois(samples: Samples) -> tuple[list[dict[str, Any]], list[Finding]]:
    """Classify each ROI without it. The worst is then set aside, so that it cannot make good ones look bad."""
    rois, first, groups, sizes = np.unique(samples.roi, return_index=True, return_inverse=True, return_counts=True)
    own, names = samples.index[first], samples.legend.names
    budget = int(_WORK / len(samples) / max(1, samples.X.shape[1] / 8))
    folds = Folds.of(samples, min(max(5, budget), 60, max(5, len(rois)))).of_pixel
    if len(rois) <= min(budget, 150):
        alone = np.bincount(own)[samples.index] == 1
        folds = np.where(alone, np.where(folds < 0, -1, folds + len(rois)), groups)
    suspects: dict[int, np.ndarray] = {}
    for turn in range(_ROUNDS):
        votes, doubt = _hold_out(samples, groups, folds, ~np.isin(groups, list(suspects)))
        wrong = 1 - votes[np.arange(len(rois)), own] / votes.sum(axis=1).clip(1)
        score = np.where((wrong > _SUSPECT) & votes.any(axis=1), wrong * doubt * sizes / (sizes + 3), 0)
        score[list(suspects)] = 0
        ranked = np.argsort(-score, kind="stable")[: np.count_nonzero(score)]
        last = turn == _ROUNDS - 1 or len(rois) > 150 or budget < 5
        suspects |= {int(i): votes[i] for i in (ranked if last else ranked[:1])}
        if last or not len(ranked):
            break
    for i, row in suspects.items():
        votes[i] = row
    table = []
    for pixel, k, size, row in zip(first, own, sizes, votes):
        others = np.where(np.arange(len(row)) == k, 0, row)
        table.append(
            {
                "roi": samples.roi_title(pixel),
                "class": names[k],
                "pixels": size,
                "correct": row[k] / row.sum() if row.any() else None,
                "confused_with": names[others.argmax()] if others.any() else None,
                "confused_share": others.max() / max(1, row.sum()),
            }
        )
    findings = [
        Finding(
            1 + rank / len(suspects),
            "mislabelled",
            "{roi} ({class}) looks like {confused_with}: {confused_share:.0%} of its pixels.".format(**table[i]),
            table[i]["roi"],
        )
        for rank, i in enumerate(suspects)
    ]
    return table, findings


def _lost_pixels(samples: Samples) -> Iterator[Finding]:
    labels = samples.labels
    yield from (Finding(0, "empty class", text) for text in empty_classes(samples))

    if (off := np.flatnonzero(labels.off_grid)).size:
        yield Finding(2, "off scene", f"Off the scene: {listing(map(labels.title_and_class, off.tolist()), 8)}.")
    for cause, words in {
        "cloud": "Under cloud",
        "overlap": "Overlapping another class",
        "nodata": "On nodata or masked",
    }.items():
        lost = samples.lost[cause]
        if (worst := np.argsort(-lost, kind="stable")[: np.count_nonzero(lost)]).size:
            parts = (f"{labels.title_and_class(roi)} with {counted(int(lost[roi]), 'pixel')}" for roi in worst)
            yield Finding(2, cause, f"{words}: {listing(parts, 8)}.")


def check(
    scene: Any,
    rois: Any,
    *,
    class_field: str | None = None,
    encoding: str | None = None,
    **options: Unpack[SceneOptions],
) -> Report:
    """Describe each class, pair and ROI, and rank what to fix under the key "findings".

    The options are those of `read_samples`.
    """
    opened = open_scene(scene, **options)
    labels = read_labels(
        rois, opened.grid, opened.runner, class_field=class_field, encoding=encoding, roi_crs=options.get("roi_crs")
    )
    everything = gather(opened, labels)
    findings, training = list(_lost_pixels(everything)), training_data(everything)
    require(len(everything), " ".join(empty_classes(everything)[:3]))
    samples = everything.subset(np.ones(len(everything), bool))
    model, names, bands = MaximumLikelihood().fit_quietly(samples), samples.legend.names, len(opened.bands)
    table, suspects = _judge_rois(samples)
    pairs: list[dict[str, Any]] = [
        {
            "classes": [names[a], names[b]],
            **separability(model.means_[a], model.covariances_[a], model.means_[b], model.covariances_[b]),
        }
        for a, b in itertools.combinations(range(len(names)), 2)
    ]
    pairs.sort(key=lambda pair: pair["jeffries_matusita"])
    for pair in (pair for pair in pairs if pair["jeffries_matusita"] < _POOR):
        text = "{} and {} are hard to tell apart (Jeffries-Matusita {:.2f} of 2). Merge them, or draw purer ROIs."
        findings.append(Finding(3, "separability", text.format(*pair["classes"], pair["jeffries_matusita"])))
    findings += [Finding(4, "statistics", note) for note in model.notes_]
    for entry in training["classes"]:
        if bands < entry["pixels"] < 10 * bands:
            findings.append(
                Finding(
                    5,
                    "few pixels",
                    f"{entry['name']} has only {entry['pixels']} pixels; "
                    f"{10 * bands} or more give a stable covariance.",
                )
            )
        if entry["rois"] == 1:
            findings.append(
                Finding(
                    6,
                    "single ROI",
                    f"{entry['name']} has a single ROI, so its accuracy is flattered. Draw more, far apart.",
                )
            )
    stats = ClassStatistics.of(samples.X.T, samples.index)
    signatures = [
        identity(e) | {"mean": m, "sd": np.sqrt(np.diag(c))}
        for e, m, c in zip(samples.legend, stats.means, stats.covariances)
    ]
    data = {
        "training": training,
        "signatures": {"bands": [str(band) for band in opened.bands], "classes": signatures},
        "separability": pairs,
        "rois": table,
        "findings": [
            {"kind": f.kind, "text": f.text, "roi": f.roi} for f in sorted(findings + suspects, key=lambda f: f.rank)
        ],
        "notes": everything.notes,
        "run": {"scene": opened.name, "rois": labels.name},
    }
    return Report(
        f"Check of {labels.name}",
        data,
        [partial(pictures.of_rois, samples), partial(pictures.of_samples, samples)],
        samples.files,
    )
