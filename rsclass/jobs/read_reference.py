"""Reading and checking a reference ahead of time."""

from __future__ import annotations

from dataclasses import replace

from rsclass.assessment.reference import (
    Labelling,
    labels_on,
    match_classes,
    refuse_idle_options,
    require_untrained_pixel,
)
from rsclass.assessment.training import read_training
from rsclass.base.sources import ClassChoice, ColumnNames, CrsSource, MapSources, RoiSources
from rsclass.io.class_rules import RulesSource
from rsclass.maps import ClassMap
from rsclass.rois.options import RoiOptions
from rsclass.samples.labels import Labels


def read_reference(
    class_map: ClassMap,
    reference: RoiSources | Labels,
    *,
    match: str | None = None,
    training: RoiSources | None = None,
    classes: RulesSource | None = None,
    labels_from: MapSources | None = None,
    class_field: str | None = None,
    coordinates: ColumnNames | None = None,
    exclude_class: ClassChoice | None = None,
    field_optional: bool = False,
    roi_nodata: float | str | None = None,
    encoding: str | None = None,
    roi_crs: CrsSource | None = None,
) -> Labels:
    """Read a reference for `assess` ahead of time, so that a fault in it shows before a long run.

    No pixel of the map is computed.

    Parameters
    ----------
    class_map
        The map that the reference is for.
    reference
        ROIs, points or a raster, or a list of them. "project.gpkg:validation" is one layer of a file.
    match, training
        As in `assess`. Give them there as well.
    classes, labels_from
        As in `assess`. Give them here, and not there.
    class_field
        The field that holds the class.
    field_optional
        Let a file that lacks `class_field` use its own evident field.
    coordinates
        A table's columns of x and y, as in "east,north"; or its one column of WKT or GeoJSON.
    exclude_class
        A class of the reference to leave out, by its name or id, or a list of them.
    roi_nodata
        The value that means "no label", or "none" if every value is a class.
    encoding
        The encoding of text that declares none, such as "gbk".
    roi_crs
        The CRS of shapes that have none, or "pixel" for columns and rows.

    Examples
    --------
    >>> class_map = rsclass.open_map("training_rois/olinda_training_mask.tif")
    >>> reference = rsclass.read_reference(class_map, "training_rois/olinda_training.geojson")
    >>> rsclass.assess(class_map, reference).overall
    1.0
    """
    options = RoiOptions(
        class_field=class_field,
        coordinates=coordinates,
        exclude_class=exclude_class,
        field_optional=field_optional,
        roi_nodata=roi_nodata,
        encoding=encoding,
        roi_crs=roi_crs,
        target="map",
        map_legend=class_map.legend,
    )
    trained = read_training(training, class_map, options)
    labelling = Labelling.of(labels_from, classes, options)
    labels = labels_on(class_map, reference, replace(options, coordinates_used=trained.coordinates_used), labelling)
    match_classes(class_map, labels, match)
    if isinstance(reference, Labels):
        refuse_idle_options(reference, options, trained, read_a_map=False)
    require_untrained_pixel(class_map, labels, trained)
    return labels
