"""From maps and their reference to all that an assessment says about them."""

from __future__ import annotations

from dataclasses import replace

from rsclass.accuracy.intervals import Limits
from rsclass.assessment.counting import Counting
from rsclass.assessment.design import declared_design, recorded_design
from rsclass.assessment.difference import compare_maps
from rsclass.assessment.estimation import Estimation
from rsclass.assessment.points import SampleOnMap
from rsclass.assessment.reference import Labelling, all_trained, labels_on, match_classes
from rsclass.assessment.sample_checks import check_recorded
from rsclass.assessment.sample_records import Record, RecordedSample, recorded_sample
from rsclass.assessment.tally import Tally
from rsclass.assessment.training import Training
from rsclass.assessment.unmapped import unmapped_records, with_unmapped
from rsclass.base.errors import InputError
from rsclass.base.frozen import frozen
from rsclass.base.sources import RoiSources
from rsclass.maps import ClassMap
from rsclass.report.accuracy import Accuracy, AgainstReference
from rsclass.report.assessed_maps import AssessedMap, AssessedMaps
from rsclass.report.cross_table import CrossTable
from rsclass.report.error_places import ErrorPlaces
from rsclass.report.missing_labels import MissingLabels
from rsclass.report.reference import LeftOut, Reference, TrainingRecord
from rsclass.rois.options import RoiOptions
from rsclass.samples.labels import Labels


@frozen(eq=False, kw_only=True)
class Measurement:
    """`error_places` are those of the first map, if it has an accuracy."""

    labels: Labels
    results: AssessedMaps
    error_places: ErrorPlaces | None
    notes: list[str]


def measure(
    maps: list[ClassMap],
    reference: RoiSources | Labels,
    *,
    options: RoiOptions,
    labelling: Labelling,
    training: Training,
    design: str | None,
    match: str | None,
) -> Measurement:
    """Count one or two maps against a reference, and estimate from it if it is a probability sample."""
    labels = labels_on(maps[0], reference, options, labelling)
    matchings = [match_classes(class_map, labels, match) for class_map in maps]
    recorded = recorded_sample(labels, design)
    is_sample = bool(recorded or design)
    counting = Counting(maps=maps, matchings=matchings, labels=labels, training=training, keep_points=is_sample)
    tally = counting.run()
    _require_tested(tally, labels)
    unmapped = unmapped_records(recorded, maps) if recorded else []
    estimations = []
    if recorded:
        views = _recorded_views(counting, tally, reference, options, labelling)
        estimations = _recorded_estimations(recorded, labels, views, unmapped)
    elif design:
        estimations = _declared_estimations(design, labels, counting.views(tally))
    return _Counted(counting, tally, estimations, len(unmapped)).measurement()


def _require_tested(tally: Tally, labels: Labels) -> None:
    if tally.tested:
        return
    if tally.trained:
        raise all_trained(labels)
    raise InputError(
        f"No pixel of {labels.name} can be used: all lie on nodata or are claimed by two classes. "
        "Give a reference on valid pixels."
    )


def _recorded_views(
    counting: Counting, tally: Tally, reference: RoiSources | Labels, options: RoiOptions, labelling: Labelling
) -> list[SampleOnMap]:
    """A recorded sample owes nothing to the first map, so a second map on another grid is read at the points alone."""
    views = counting.views(tally)
    if len(views) == 1 or isinstance(reference, Labels):
        return views
    first, second = views
    if counting.grid.place(second.class_map.grid) == counting.grid.window:
        return views
    labels = labels_on(first.class_map, reference, options, labelling, second.class_map.grid)
    alone = replace(counting, maps=[second.class_map], matchings=[second.matching], labels=labels)
    return [first, *alone.views(alone.run())]


def _recorded_estimations(
    sample: RecordedSample, labels: Labels, views: list[SampleOnMap], unmapped: list[Record]
) -> list[Estimation]:
    is_recorded = sample.is_recorded
    recorded_views = [replace(view, points=view.points.subset(is_recorded[view.points.rois])) for view in views]
    check_recorded(sample, labels, recorded_views)
    design = recorded_design(replace(sample, labelled=[*sample.labelled, *unmapped]))
    return [Estimation(design, with_unmapped(view, len(unmapped), labels.roi_count)) for view in recorded_views]


def _declared_estimations(design_name: str, labels: Labels, views: list[SampleOnMap]) -> list[Estimation]:
    design = declared_design(design_name, labels, views[0])
    return [Estimation(design, view) for view in views]


@frozen
class _MapPart:
    results: AssessedMap
    notes: list[str]


@frozen(eq=False)
class _Counted:
    """`estimations` has one for each map if the reference is a probability sample, and is empty otherwise."""

    counting: Counting
    tally: Tally
    estimations: list[Estimation]
    unmapped: int
    """The points that have no label and need none."""

    def measurement(self) -> Measurement:
        parts = [self._part(number) for number in range(len(self.counting.maps))]
        results = self._together([part.results for part in parts])
        notes = [
            *results.missing_label_notes,
            *self.counting.labels.notes,
            *self.counting.training.notes,
            *(note for part in parts for note in part.notes),
        ]
        return Measurement(
            labels=self.counting.labels,
            results=results,
            error_places=self.tally.error_places if results.first.accuracy else None,
            notes=list(dict.fromkeys(notes)),
        )

    def _together(self, assessed: list[AssessedMap]) -> AssessedMaps:
        if len(assessed) == 1:
            return AssessedMaps(assessed[0])
        first, second = assessed
        if not (first.accuracy and second.accuracy):
            return AssessedMaps(first, second)
        return AssessedMaps(first, second, compare_maps(self.counting.maps, self.tally, self.estimations))

    @property
    def _reference(self) -> Reference:
        labels = self.counting.labels
        left_out = LeftOut(
            nodata=self.tally.on_nodata + self.unmapped,
            training=self.tally.trained,
            overlap=self.tally.disputed,
            off_map=int(labels.off_grid.sum()),
            unlabelled=len(labels.unlabelled) - self.unmapped,
        )
        return Reference(labels.name, labels.class_fields, left_out)

    def _part(self, number: int) -> _MapPart:
        class_map = self.counting.maps[number]
        table = self.tally.maps[number].table
        matching = self.counting.matchings[number].confirmed_by(table)
        if matching is None:
            classes = self.counting.labels.legend
            cross_table = CrossTable.of(table, clusters=class_map.legend, classes=classes, reference=self._reference)
            return _MapPart(AssessedMap(class_map.name, cross_table), notes=[])

        estimation = self.estimations[number] if self.estimations else None
        design = estimation.design.name if estimation else None
        record = self.counting.training.record_of(class_map)
        basis = AgainstReference(self._reference, record, design)
        accuracy = Accuracy.of(matching.error_matrix(table), matching.classes, basis)
        notes = list(matching.notes)
        if record is TrainingRecord.MISSING:
            notes.append(f"{class_map.name}: {record.warning}")
        if estimation is None:
            return _MapPart(AssessedMap(class_map.name, accuracy, missing_labels=self._missing_labels(accuracy)), notes)
        results = AssessedMap(class_map.name, accuracy, estimation.estimates(), estimation.missing_labels)
        return _MapPart(results, notes + estimation.notes)

    def _missing_labels(self, accuracy: Accuracy) -> MissingLabels | None:
        """Without a design. Only points can be counted in: the pixels of an unlabelled polygon are not known."""
        labels = self.counting.labels
        missing = len(labels.unlabelled) + self.tally.trained
        if not missing or not labels.is_point.all():
            return None
        points = self.tally.tested + missing
        return MissingLabels(
            used=self.tally.tested,
            unlabelled=len(labels.unlabelled),
            deleted=0,
            training=self.tally.trained,
            overall=Limits(low=accuracy.correct / points, high=(accuracy.correct + missing) / points),
            area_weighted=False,
        )
