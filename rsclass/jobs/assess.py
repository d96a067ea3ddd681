"""A map, or two, against a reference."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

from rsclass.accuracy import matching as legends
from rsclass.accuracy.intervals import Limits
from rsclass.accuracy.matching import Matching
from rsclass.assessment.design import declared_design, recorded_design
from rsclass.assessment.difference import difference_data
from rsclass.assessment.estimation import Estimation
from rsclass.assessment.sample_checks import check_recorded
from rsclass.assessment.sample_records import DESIGNS, RecordedSample, is_record, recorded_sample
from rsclass.assessment.tally import Counting, SampleOnMap, Tally
from rsclass.assessment.training import KNOWN, read_training
from rsclass.base.errors import announce, require
from rsclass.maps import ClassMap, open_map
from rsclass.report import Picture, pictures
from rsclass.report.accuracy_sections import TRAINING_SENTENCES, missing_labels_notes
from rsclass.report.results import Assessment, Data, ErrorPlaces, accuracy_data, cross_table_data, missing_labels_data
from rsclass.rois.options import RoiOptions
from rsclass.samples.labels import Labels
from rsclass.samples.reading import read_labels
from rsclass.scenes.opening import open_scene
from rsclass.scenes.scene import Scene
from rsclass.tiling.runner import RunOptions


def read_reference(
    class_map: ClassMap,
    reference: Any,
    *,
    match: str | None = None,
    training: Any = None,
    roi_nodata: float | str | None = None,
    **options: Any,
) -> Labels:
    """Read a reference for `assess` ahead of time, so that a fault in it shows before a long run.

    The options are `class_field`, `encoding` and `roi_crs`; with `field_optional`, the reference may lack that field.
    Give `match` and `training` here as well as to `assess`.
    """
    labels = _read(class_map, reference, class_map, {**options, "roi_nodata": roi_nodata})
    _provisional_matching(class_map, labels, match)
    shapes = RoiOptions(encoding=options.get("encoding"), roi_crs=options.get("roi_crs"), labelled=False)
    known = read_training(training, class_map, shapes, roi_nodata)
    if known.status(class_map) in KNOWN:
        tiles = labels.touching(class_map.tiles())
        trained = (known.covers(class_map, labels.grid, tile, labels.hits(tile, True).positions) for tile in tiles)
        require(not all(covered.all() for covered in trained), _all_trained(labels))
    return labels


def _read(class_map: ClassMap, reference: Any, first_map: ClassMap, options: dict[str, Any]) -> Labels:
    grid = class_map.grid
    if not isinstance(reference, Labels):
        return read_labels(
            reference, grid, class_map.runner, RoiOptions(target="map", map_legend=first_map.legend, **options)
        )
    for name, value in options.items():
        require(value is None, f"The reference {reference.name} is already read. Give {name} to read_reference.")
    require(
        grid.place(reference.grid) == grid.window,
        f"The reference {reference.name} was read for another grid than that of {class_map.name}. Read it again.",
    )
    return reference


def _matching(class_map: ClassMap, labels: Labels, by: str | None) -> Matching:
    from_sample_file = any(map(is_record, labels.designs))
    return legends.match(class_map.legend, labels.legend, labels.ids_given, by, typed=from_sample_file)


def _provisional_matching(class_map: ClassMap, labels: Labels, by: str | None) -> Matching:
    """Only the counts tell some maps of clusters from maps of classes, so such a map is not refused before them."""
    if by is None and legends.may_be_clusters(class_map.legend, labels.legend):
        return legends.pair_ids(class_map.legend, labels.legend)
    return _matching(class_map, labels, by)


def _all_trained(labels: Labels) -> str:
    return (
        f"No pixel of {labels.name} can be used: all trained the model. Give a separate reference; without one, "
        "cross-validate. For the same plots on another date, run `assess()` with `training='none'`."
    )


def _require_tested(tally: Tally, labels: Labels) -> None:
    if tally.tested:
        return
    require(not tally.trained, _all_trained(labels))
    require(
        tally.tested,
        f"No pixel of {labels.name} can be used: all lie on nodata or are claimed by two classes. "
        "Give a reference on valid pixels.",
    )


def _recorded_views(
    counting: Counting, tally: Tally, read_on: Callable[[ClassMap], Labels] | None
) -> list[SampleOnMap]:
    """A recorded sample owes nothing to the first map, so a second map on another grid is read at the points alone."""
    views = counting.views(tally)
    last = counting.maps[-1]
    if read_on and counting.grid.place(last.grid) != counting.grid.window:
        alone = replace(counting, maps=[last], matchings=counting.matchings[-1:], labels=read_on(last))
        views[-1:] = alone.views(alone.run())
    return views


def _recorded_estimations(sample: RecordedSample, labels: Labels, views: list[SampleOnMap]) -> list[Estimation]:
    points = [replace(view, units=view.units.subset(sample.is_recorded[view.units.rois])) for view in views]
    check_recorded(sample, labels, points)
    design = recorded_design(sample)
    return [Estimation(design, view) for view in points]


def _declared_estimations(design_name: str, labels: Labels, views: list[SampleOnMap]) -> list[Estimation]:
    design = declared_design(design_name, labels, views[0])
    return [Estimation(design, view) for view in views]


def _plain_missing_labels(accuracy: Data, labels: Labels, tally: Tally) -> Data | None:
    """Only points can be counted in: the pixels of an unlabelled polygon are not known."""
    missing = len(labels.unlabelled) + tally.trained
    if not missing or not labels.is_point.all():
        return None
    points = tally.tested + missing
    return missing_labels_data(
        used=tally.tested,
        unlabelled=len(labels.unlabelled),
        deleted=0,
        training=tally.trained,
        limits=Limits(accuracy["correct"] / points, (accuracy["correct"] + missing) / points),
        weighted=False,
    )


@dataclass(frozen=True, eq=False)
class _Part:
    """One map's part of the report."""

    data: Data
    notes: list[str]


def _part(counting: Counting, tally: Tally, position: int, estimation: Estimation | None, by: str | None) -> _Part:
    class_map = counting.maps[position]
    table = tally.tables[position]
    labels = counting.labels
    excluded = {
        "nodata": tally.on_nodata,
        "training": tally.trained,
        "overlap": tally.disputed,
        "off_map": int(labels.off_grid.sum()),
        "unlabelled": len(labels.unlabelled),
    }
    source = {"reference": labels.name, "class_fields": labels.class_fields}
    if by is None and legends.are_clusters(class_map.legend, labels.legend, table):
        return _Part({"cross_table": cross_table_data(table, class_map.legend, labels.legend, excluded) | source}, [])
    matching = _matching(class_map, labels, by)
    notes = list(matching.notes)
    status = counting.training.status(class_map)
    if status == "missing":
        notes.append(f"{class_map.name}: {TRAINING_SENTENCES[status]}")
    accuracy = accuracy_data(matching.error_matrix(table), matching.classes, "reference", excluded, **source)
    accuracy["training_record"] = status
    accuracy["training_left_out"] = status in KNOWN
    data: dict[str, Data | None] = {"accuracy": accuracy}
    if estimation:
        accuracy["design"] = estimation.design.name
        data["estimates"] = estimation.estimates()
        data["missing_labels"] = estimation.missing_labels
        notes += estimation.notes
    else:
        data["missing_labels"] = _plain_missing_labels(accuracy, labels, tally)
    return _Part({key: value for key, value in data.items() if value}, notes)


def _report_data(counting: Counting, tally: Tally, estimations: list[Estimation], by: str | None) -> Data:
    maps = counting.maps
    parts = [
        _part(counting, tally, position, estimations[position] if estimations else None, by)
        for position in range(len(maps))
    ]
    data = dict(parts[0].data)
    if len(maps) == 2:
        data["second"] = {"name": maps[1].name, **parts[1].data}
        if all("accuracy" in part.data for part in parts):
            data["mcnemar"] = difference_data(maps, tally, estimations)
    notes = [
        *missing_labels_notes(data),
        *counting.labels.notes,
        *counting.training.notes,
        *(note for part in parts for note in part.notes),
    ]
    announce(dict.fromkeys(notes))
    announced_on_opening = [note for class_map in maps for note in class_map.notes]
    data["notes"] = list(dict.fromkeys([*notes, *announced_on_opening]))
    return data


def _pictures(class_map: ClassMap, scene: Scene | None, places: ErrorPlaces | None, after: str) -> Iterator[Picture]:
    """The map's pictures, with those that would open the page put `after` a section."""
    for picture in pictures.of_map(class_map, scene, places):
        yield picture._replace(after=picture.after or after)


def assess(
    class_map: Any,
    reference: Any,
    *,
    second: Any = None,
    design: str | None = None,
    match: str | None = None,
    training: Any = None,
    scene: Any = None,
    class_field: str | None = None,
    encoding: str | None = None,
    roi_crs: Any = None,
    roi_nodata: float | str | None = None,
    nodata: float | str | None = None,
    **run: Unpack[RunOptions],
) -> Assessment:
    """Measure a map, given as a `ClassMap`, file or DataArray, against reference ROIs, points or a raster.

    second: another map, to compare with the first.
    design: "stratified" (by the first map's classes) or "random", for a probability sample that does not
        record its design, as points from `sample` do.
    match: "name" or "id", to say how the map's classes pair with the reference's.
    training: the training ROIs or record file of a map that has none beside it; or "none", to leave nothing out.
    scene: a scene to show in the HTML report.

    The other options are those of `read_samples`. A map of unnamed clusters gets a cross-table, and no accuracy.
    """
    require(design in (None, *DESIGNS), f"`design=` is stratified or random, not '{design}'.")
    sources = [class_map] if second is None else [class_map, second]
    maps = [open_map(source, nodata=nodata, encoding=encoding, **run) for source in sources]
    first = maps[0]
    known = read_training(training, first, RoiOptions(encoding=encoding, roi_crs=roi_crs, labelled=False), roi_nodata)
    for one in maps:
        known.check_belongs_to(one)
    options = {"class_field": class_field, "encoding": encoding, "roi_crs": roi_crs, "roi_nodata": roi_nodata}
    already_read = isinstance(reference, Labels)
    if already_read and known.from_rois:
        options = {"class_field": class_field}  # the others applied to the training ROIs
    elif already_read and not all(isinstance(source, ClassMap) for source in sources):
        del options["encoding"]  # it applied to the map's class names
    read_on = partial(_read, reference=reference, first_map=first, options=options)
    labels = read_on(first)
    matchings = [_provisional_matching(one, labels, match) for one in maps]
    recorded = recorded_sample(labels, design)

    counting = Counting(maps, matchings, labels, known, keep_units=bool(recorded or design))
    tally = counting.run()
    _require_tested(tally, labels)
    estimations = []
    if recorded:
        views = _recorded_views(counting, tally, None if already_read else read_on)
        estimations = _recorded_estimations(recorded, labels, views)
    elif design:
        estimations = _declared_estimations(design, labels, counting.views(tally))
    data = _report_data(counting, tally, estimations, match)
    require(
        not design or "accuracy" in data or "accuracy" in data.get("second", {}),
        f"{first.name} holds unnamed clusters, which have no accuracy to estimate. Leave out `design=` for a "
        "cross-table, or add `match='id'` if its values are the reference's ids.",
    )

    data["run"] = {
        "map": first.name,
        "reference": labels.name,
        "design": design,
        "match": match,
        "training": "none" if known.ignored else known.names,
        "made_with": first.recipe,
    }
    shown = first.scene if scene is None else open_scene(scene)
    files = [
        *(file for one in maps for file in one.files),
        *labels.files,
        *known.files,
        *(shown.files if shown else ()),
    ]
    places = tally.places if "accuracy" in data else None
    draw = partial(_pictures, first, shown, places, "missing_labels" if missing_labels_notes(data) else "")
    title = f"Accuracy of {first.name}" if "accuracy" in data else f"Clusters of {first.name} against {labels.name}"
    return Assessment(title, data, [draw], files, places)
