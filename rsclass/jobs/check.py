"""What is wrong with a set of ROIs."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple, Unpack

import numpy as np

from rsclass.accuracy.separability import separability
from rsclass.assessment.roi_verdicts import Fault, Verdict, judge_rois
from rsclass.base.errors import counted, listing, require
from rsclass.models import MaximumLikelihood
from rsclass.models.statistics import ClassStatistics
from rsclass.report import Report, pictures
from rsclass.report.results import identity, training_data
from rsclass.rois.options import RoiOptions
from rsclass.samples.gathering import empty_classes, gather
from rsclass.samples.reading import read_labels
from rsclass.samples.samples import Samples
from rsclass.scenes.opening import SceneOptions, open_scene

_POOR = 1.7


class Finding(NamedTuple):
    rank: float
    kind: str
    text: str
    roi: str | None = None


def _roi_findings(verdicts: list[Verdict]) -> Iterator[Finding]:
    for verdict in sorted(verdicts, key=lambda verdict: verdict.rank):
        roi = f"{verdict.title} ({verdict.class_name})"
        if verdict.fault is Fault.MISLABELLED:
            text = f"{roi} looks like {verdict.confused_with}: {verdict.confused_share:.0%} of its pixels."
            yield Finding(1, "mislabelled", text, verdict.title)
        elif verdict.fault is Fault.UNLIKE_EVERY_CLASS:
            text = (
                f"{roi} is unlike every class, though nearest to other {verdict.class_name} pixels. "
                f"More {verdict.class_name} ROIs of its kind are needed."
            )
            yield Finding(1, "unlike every class", text, verdict.title)


def _roi_data(verdict: Verdict) -> dict[str, Any]:
    unlike = verdict.fault is Fault.UNLIKE_EVERY_CLASS
    return {
        "roi": verdict.title,
        "class": verdict.class_name,
        "pixels": verdict.pixels,
        "correct": verdict.correct,
        "confused_with": None if unlike else verdict.confused_with,
        "confused_share": 0.0 if unlike else verdict.confused_share,
        "unlike_every_class": unlike,
    }


def _lost_pixels(samples: Samples) -> Iterator[Finding]:
    labels = samples.labels
    yield from (Finding(0, "empty class", text) for text in empty_classes(samples))

    if (off := np.flatnonzero(labels.off_grid)).size:
        yield Finding(2, "off scene", f"Off the scene: {listing(map(labels.title_and_class, off.tolist()), 8)}.")
    for cause, words, lost in (
        ("cloud", "Under cloud", samples.lost.cloud),
        ("overlap", "Overlapping another class", samples.lost.overlap),
        ("nodata", "On nodata or masked", samples.lost.nodata),
    ):
        if (worst := np.argsort(-lost, kind="stable")[: np.count_nonzero(lost)]).size:
            parts = (f"{labels.title_and_class(roi)} with {counted(int(lost[roi]), 'pixel')}" for roi in worst)
            yield Finding(2, cause, f"{words}: {listing(parts, 8)}.")


def check(
    scene: Any,
    rois: Any,
    *,
    class_field: str | None = None,
    roi_nodata: float | str | None = None,
    encoding: str | None = None,
    **options: Unpack[SceneOptions],
) -> Report:
    """Describe each class, pair and ROI, and rank what to fix under the key "findings".

    The options are those of `read_samples`.
    """
    opened = open_scene(scene, **options)
    roi_options = RoiOptions(
        class_field=class_field, roi_nodata=roi_nodata, encoding=encoding, roi_crs=options.get("roi_crs")
    )
    labels = read_labels(rois, opened.grid, opened.runner, roi_options)
    everything = gather(opened, labels)
    findings, training = list(_lost_pixels(everything)), training_data(everything)
    require(len(everything), " ".join(empty_classes(everything)[:3]))
    samples = everything.subset(np.ones(len(everything), bool))
    model, names, bands = MaximumLikelihood().fit_quietly(samples), samples.legend.names, len(opened.bands)
    verdicts = judge_rois(samples)
    findings += _roi_findings(verdicts)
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
        "rois": [_roi_data(verdict) for verdict in verdicts],
        "findings": [{"kind": f.kind, "text": f.text, "roi": f.roi} for f in sorted(findings, key=lambda f: f.rank)],
        "notes": everything.notes,
        "run": {"scene": opened.name, "rois": labels.name},
    }
    return Report(
        f"Check of {labels.name}",
        data,
        [partial(pictures.of_rois, samples), partial(pictures.of_samples, samples)],
        samples.files,
    )
