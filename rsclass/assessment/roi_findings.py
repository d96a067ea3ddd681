"""What is wrong with a set of ROIs, worst first."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from rsclass.accuracy.separability import Gaussian, separability
from rsclass.assessment.roi_verdicts import Fault, Verdict, judge_rois
from rsclass.base.errors import counted, listing
from rsclass.models import MaximumLikelihood
from rsclass.report.roi_check import ClassPair, Finding, HeldOutRoi, RoiCheck
from rsclass.report.training import TrainingClass
from rsclass.samples.gathering import empty_classes
from rsclass.samples.labels import Labels
from rsclass.samples.samples import Samples

_POOR_SEPARABILITY = 1.7
_STABLE_PIXELS_PER_BAND = 10
_ROIS_NAMED = 8


def check_rois(gathered: Samples, usable: Samples, classes: Sequence[TrainingClass]) -> RoiCheck:
    """`gathered` and `classes` have every class, and `usable` only those that have pixels."""
    model = MaximumLikelihood().fit_quietly(usable)
    pairs = _class_pairs(model)
    verdicts = judge_rois(usable)
    findings = [
        *(Finding("empty class", reason) for reason in empty_classes(gathered)),
        *_faulty_rois(verdicts),
        *_lost_pixels(gathered),
        *_similar_classes(pairs),
        *(Finding("statistics", note) for note in model.notes_),
        *_small_classes(classes, len(usable.scene.bands)),
        *_single_rois(classes),
    ]
    return RoiCheck(pairs, [_as_reported(verdict) for verdict in verdicts], findings)


def _class_pairs(model: MaximumLikelihood) -> list[ClassPair]:
    names = model.legend_.names
    gaussians = [Gaussian(mean, covariance) for mean, covariance in zip(model.means_, model.covariances_)]
    pairs = [
        ClassPair(names[first], names[second], separability(gaussians[first], gaussians[second]))
        for first, second in itertools.combinations(range(len(names)), 2)
    ]
    return sorted(pairs, key=lambda pair: pair.separability.jeffries_matusita)


def _as_reported(verdict: Verdict) -> HeldOutRoi:
    """An ROI that is unlike every class is not said to be confused with the one that it happens to fall to."""
    is_unlike = verdict.fault is Fault.UNLIKE_EVERY_CLASS
    return HeldOutRoi(
        title=verdict.title,
        class_name=verdict.class_name,
        pixels=verdict.pixels,
        correct=verdict.correct,
        confused_with=None if is_unlike else verdict.confused_with,
        confused_share=0.0 if is_unlike else verdict.confused_share,
        unlike_every_class=is_unlike,
    )


def _faulty_rois(verdicts: Sequence[Verdict]) -> Iterator[Finding]:
    for verdict in sorted(verdicts, key=lambda verdict: verdict.rank):
        roi = f"{verdict.title} ({verdict.class_name})"
        if verdict.fault is Fault.MISLABELLED:
            text = f"{roi} looks like {verdict.confused_with}: {verdict.confused_share:.0%} of its pixels."
            yield Finding("mislabelled", text, verdict.title)
        elif verdict.fault is Fault.UNLIKE_EVERY_CLASS:
            text = (
                f"{roi} is unlike every class, though nearest to other {verdict.class_name} pixels. "
                f"More {verdict.class_name} ROIs of its kind are needed."
            )
            yield Finding("unlike every class", text, verdict.title)


def _greatest_losses(labels: Labels, lost: np.ndarray) -> str:
    worst_first = np.argsort(-lost, kind="stable")[: np.count_nonzero(lost)]
    losses = (f"{labels.title_and_class(roi)} with {counted(int(lost[roi]), 'pixel')}" for roi in worst_first)
    return listing(losses, _ROIS_NAMED)


def _lost_pixels(samples: Samples) -> Iterator[Finding]:
    labels = samples.labels
    lost = samples.lost
    if labels.off_grid.any():
        titles = map(labels.title_and_class, np.flatnonzero(labels.off_grid).tolist())
        yield Finding("off scene", f"Off the scene: {listing(titles, _ROIS_NAMED)}.")
    if lost.cloud.any():
        yield Finding("cloud", f"Under cloud: {_greatest_losses(labels, lost.cloud)}.")
    if lost.overlap.any():
        yield Finding("overlap", f"Overlapping another class: {_greatest_losses(labels, lost.overlap)}.")
    if lost.nodata.any():
        yield Finding("nodata", f"On nodata or masked: {_greatest_losses(labels, lost.nodata)}.")


def _similar_classes(pairs: Sequence[ClassPair]) -> Iterator[Finding]:
    for pair in pairs:
        distance = pair.separability.jeffries_matusita
        if distance < _POOR_SEPARABILITY:
            text = (
                f"{pair.first} and {pair.second} are hard to tell apart (Jeffries-Matusita {distance:.2f} of 2). "
                "Merge them, or draw purer ROIs."
            )
            yield Finding("separability", text)


def _small_classes(classes: Sequence[TrainingClass], band_count: int) -> Iterator[Finding]:
    """A class with no more pixels than bands already has the model's notice."""
    enough = _STABLE_PIXELS_PER_BAND * band_count
    for one in classes:
        if band_count < one.pixels < enough:
            text = f"{one.entry.name} has only {one.pixels} pixels; {enough} or more give a stable covariance."
            yield Finding("few pixels", text)


def _single_rois(classes: Sequence[TrainingClass]) -> Iterator[Finding]:
    for one in classes:
        if one.rois == 1:
            text = f"{one.entry.name} has a single ROI, so its accuracy is flattered. Draw more, far apart."
            yield Finding("single ROI", text)
