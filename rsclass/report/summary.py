"""A map, its accuracy and its training pixels in one report. Any of them may be absent."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from rsclass.base.errors import counted
from rsclass.maps import ClassMap
from rsclass.models import CLUSTERING, Clusterer, Model
from rsclass.report import pictures
from rsclass.report.assessment import Assessment
from rsclass.report.document import Painter, Report
from rsclass.report.importance import Importance
from rsclass.report.map_areas import MapAreas
from rsclass.report.method_names import method_name
from rsclass.report.result import Result
from rsclass.report.run import Run
from rsclass.report.training import TrainingPixels
from rsclass.samples.samples import Samples

_SETTINGS_OF_THE_MAP = ("map", "made_with")
"""An assessment's settings that the map's own recipe takes the place of."""


def _subject(class_map: ClassMap | None, samples: Samples | None) -> str:
    if class_map is not None:
        return (class_map.scene or class_map).name
    if samples is not None:
        return samples.scene.name
    return ""


def _done(class_map: ClassMap | None, assessment: Assessment | None, samples: Samples | None) -> str:
    """What the map's recipe says, or else the assessment's settings."""
    recipe = class_map.provenance.recipe if class_map else (assessment and assessment.run.settings) or {}
    training = "" if samples is None else str(TrainingPixels.of(samples))
    if "method" not in recipe:
        return f"Read {training}." if training else ""
    method = method_name(recipe["method"]) + (" with context" if recipe.get("context") else "")
    if class_map is None:
        return f"Trained {method} on {training}." if training else ""
    subject = recipe.get("scene", class_map.name)
    if class_map.scene:
        subject = f"{counted(len(class_map.scene.layers), 'band')} of {subject}"
    if recipe["method"] in CLUSTERING:
        return f"Clustered {subject} by {method}" + (f", and named the clusters from {training}." if training else ".")
    return f"Classified {subject} by {method}" + (f", trained on {training}." if training else ".")


def _results(
    class_map: ClassMap | None, assessment: Assessment | None, samples: Samples | None, model: Model | None
) -> Iterator[Result]:
    if samples is not None:
        yield TrainingPixels.of(samples)
    if class_map is not None:
        if class_map.scene and isinstance(class_map.model, Clusterer):
            from rsclass.report.clustering import Clustering

            yield Clustering.of(class_map, class_map.model, class_map.scene.bands, samples)
            yield replace(MapAreas.of(class_map), is_summarised=False)
        else:
            yield MapAreas.of(class_map)
    if assessment is not None:
        yield from assessment.results
    if model is not None and (importance := Importance.of(model)):
        yield importance


def _painters(class_map: ClassMap | None, assessment: Assessment | None, samples: Samples | None) -> Iterator[Painter]:
    """The spectra that are drawn are those of the clusters, if there are any, and else of the training pixels."""
    if class_map is not None:
        errors = assessment.error_places if assessment else None
        yield partial(pictures.of_map, class_map, class_map.scene, errors)
        if class_map.scene and isinstance(class_map.model, Clusterer):
            yield partial(pictures.of_clusters, class_map.scene, class_map.model)
            return
    if samples is not None:
        yield partial(pictures.of_samples, samples)


def summary_of(
    class_map: ClassMap | None, assessment: Assessment | None, samples: Samples | None, model: Model | None = None
) -> Report:
    model = model or (class_map.model if class_map else None)
    settings: dict[str, object] = {}
    notes: list[str] = []
    files: list[str] = []
    if samples is not None:
        settings["rois"] = samples.labels.name
        notes += samples.notes
        files += samples.files
    if assessment is not None:
        given = assessment.run.settings or {}
        settings |= {name: value for name, value in given.items() if name not in _SETTINGS_OF_THE_MAP}
        notes += assessment.run.notes or ()
        files += assessment.files
    if class_map is not None:
        settings |= class_map.provenance.recipe
        notes += class_map.notes
        files += class_map.files
    return Report(
        title=f"Land cover of {_subject(class_map, samples)}",
        done=_done(class_map, assessment, samples),
        results=list(_results(class_map, assessment, samples, model)),
        run=Run(settings=settings, notes=list(dict.fromkeys(notes))),
        painters=list(_painters(class_map, assessment, samples)),
        files=files,
    )
