"""A map, or two, against a reference."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Unpack

from rsclass.assessment.measuring import Measurement, measure
from rsclass.assessment.reference import Labelling, refuse_idle_options
from rsclass.assessment.strata import require_design
from rsclass.assessment.training import read_training
from rsclass.base.errors import announce, require
from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import ClassChoice, ColumnNames, CrsSource, MapSource, MapSources, RoiSources, SceneSource
from rsclass.io.class_rules import RulesSource
from rsclass.maps import ClassMap, open_map
from rsclass.maps.opening import MapOptions
from rsclass.report import pictures
from rsclass.report.assessed_maps import MISSING_LABELS
from rsclass.report.assessment import Assessment
from rsclass.report.forms import AT_TOP
from rsclass.report.run import Run
from rsclass.rois.options import RoiOptions
from rsclass.samples.labels import Labels
from rsclass.scenes.opening import open_scene
from rsclass.scenes.scene import Scene


@takes_options_of(open_map)
def assess(
    class_map: MapSource,
    reference: RoiSources | Labels,
    *,
    second: MapSource | None = None,
    design: str | None = None,
    match: str | None = None,
    training: RoiSources | None = None,
    scene: SceneSource | None = None,
    classes: RulesSource | None = None,
    labels_from: MapSources | None = None,
    class_field: str | None = None,
    coordinates: ColumnNames | None = None,
    exclude_class: ClassChoice | None = None,
    roi_nodata: float | str | None = None,
    roi_crs: CrsSource | None = None,
    **reading: Unpack[MapOptions],
) -> Assessment:
    """Measure a map's accuracy, and from a probability sample its class areas.

    Pixels that trained the map's model are left out. A map of unnamed clusters gets a cross-table, and no accuracy.

    Parameters
    ----------
    class_map
        A `ClassMap`, a file or a DataArray.
    reference
        ROIs, points or a raster, or a list of them; or what `read_reference` returned. "project.gpkg:validation"
        is one layer of a file.
    second
        Another map, to compare with the first by McNemar's test.
    design
        "stratified" (by the first map's classes) or "random", for a probability sample that does not record its
        design, as points from `sample` do.
    match
        "name" or "id", to say how the map's classes pair with the reference's. By default, by name if both have names.
    training
        The training ROIs or record file of a map that has none beside it; or "none", to leave nothing out.
    scene
        A scene to show beside the map in the HTML report.
    classes
        Rules that recode the reference's classes, as `recode` takes them. For a change map that was recoded into
        strata, give the same rules.
    labels_from
        A raster that gives each point of the reference its class; or a list of two, for the two dates of a change map.
    class_field
        The reference's field that holds the class; or two, as in "y2000,y2020", for the dates of a change map.
    coordinates
        A table's columns of x and y, as in "east,north"; or its one column of WKT or GeoJSON.
    exclude_class
        A class of the reference to leave out, by its name or id, or a list of them.
    roi_nodata
        The reference's value that means "no label", or "none" if every value is a class.
    roi_crs
        The CRS of shapes that have none, or "pixel" for columns and rows.
    **reading
        The options of `open_map`. Its `encoding` is also that of the reference.

    Examples
    --------
    >>> samples = rsclass.read_samples("scenes/olinda.tif", "training_rois/olinda_training.geojson")
    >>> class_map = rsclass.classify("scenes/olinda.tif", rsclass.MaximumLikelihood().fit(samples))
    >>> assessment = rsclass.assess(class_map, "training_rois/olinda_validation.geojson")
    >>> assessment.matrix.shape
    (5, 5)
    >>> assessment.overall > 0.8
    True
    """
    if design is not None:
        require_design(design)
    sources = [class_map] if second is None else [class_map, second]
    maps = [open_map(source, **reading) for source in sources]
    first = maps[0]
    options = RoiOptions(
        class_field=class_field,
        coordinates=coordinates,
        exclude_class=exclude_class,
        roi_nodata=roi_nodata,
        encoding=reading.get("encoding"),
        roi_crs=roi_crs,
        target="map",
        map_legend=first.legend,
    )
    trained = read_training(training, first, options)
    options = replace(options, coordinates_used=trained.coordinates_used)
    for one in maps:
        trained.check_belongs_to(one)
    if isinstance(reference, Labels):
        read_a_map = not all(isinstance(source, ClassMap) for source in sources)
        refuse_idle_options(reference, options, trained, read_a_map=read_a_map)

    labelling = Labelling.of(labels_from, classes, options)
    measured = measure(
        maps, reference, options=options, labelling=labelling, training=trained, design=design, match=match
    )
    announce(measured.notes)
    require(
        design is None or measured.results.any_accuracy,
        f"{first.name} holds unnamed clusters, which have no accuracy to estimate. Leave out `design=` for a "
        "cross-table, or add `match='id'` if its values are the reference's ids.",
    )
    settings = {
        "map": first.name,
        "reference": measured.labels.name,
        "labels_from": labelling.raster_names or None,
        "classes": labelling.rules and labelling.rules.text,
        "design": design,
        "match": match,
        "training": trained.as_setting,
        "made_with": first.provenance.recipe or None,
    }
    shown = first.scene if scene is None else open_scene(scene)
    return _report(maps, measured, shown, settings=settings, training_files=trained.files)


def _report(
    maps: list[ClassMap],
    measured: Measurement,
    scene: Scene | None,
    *,
    settings: Mapping[str, object],
    training_files: Sequence[str],
) -> Assessment:
    first = maps[0]
    accuracy = measured.results.first.accuracy
    title = f"Accuracy of {first.name}" if accuracy else f"Clusters of {first.name} against {measured.labels.name}"
    notes = list(measured.notes)
    files = [*measured.labels.files, *training_files]
    for one in maps:
        notes += one.notes
        files += one.files
    if scene:
        files += scene.files
    picture_after = MISSING_LABELS if measured.results.missing_label_notes else AT_TOP
    return Assessment(
        title=title,
        results=[measured.results],
        run=Run(settings=settings, notes=list(dict.fromkeys(notes))),
        painters=[partial(pictures.of_map, first, scene, measured.error_places, after=picture_after)],
        files=files,
        accuracy=accuracy,
        error_places=measured.error_places,
    )
