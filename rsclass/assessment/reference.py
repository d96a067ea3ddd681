"""A reference on a map's grid, and its classes matched with the map's."""

from __future__ import annotations

from rsclass.accuracy.matching import Legends, Matching, match
from rsclass.assessment.sample_records import is_record
from rsclass.assessment.training import Training
from rsclass.base.errors import InputError, require
from rsclass.base.sources import RoiSources
from rsclass.maps import ClassMap
from rsclass.rois.options import RoiOptions
from rsclass.samples.labels import Labels
from rsclass.samples.reading import read_labels


def labels_on(class_map: ClassMap, reference: RoiSources | Labels, options: RoiOptions) -> Labels:
    """Read a reference onto a map's grid, or check that it was read onto that."""
    grid = class_map.grid
    if not isinstance(reference, Labels):
        return read_labels(reference, grid, class_map.runner, options)
    require(
        grid.place(reference.grid) == grid.window,
        f"The reference {reference.name} was read for another grid than that of {class_map.name}. Read it again.",
    )
    return reference


def refuse_idle_options(labels: Labels, options: RoiOptions, training: Training, *, read_a_map: bool) -> None:
    """With a reference that is already read, refuse each option that served neither the training ROIs nor a map."""
    idle: dict[str, object] = {"class_field": options.class_field, "exclude_class": options.exclude_class}
    if not training.coordinates_used:
        idle["coordinates"] = options.coordinates
    if not training.from_rois:
        idle["roi_crs"] = options.roi_crs
        idle["roi_nodata"] = options.roi_nodata
        if not read_a_map:
            idle["encoding"] = options.encoding
    for name, value in idle.items():
        require(value is None, f"The reference {labels.name} is already read. Give `{name}=` to `read_reference()`.")


def match_classes(class_map: ClassMap, labels: Labels, by: str | None) -> Matching:
    legends = Legends(
        mapped=class_map.legend,
        reference=labels.legend,
        by=by,
        reference_has_ids=labels.ids_given,
        typed_singly=any(map(is_record, labels.designs)),
    )
    return match(legends)


def all_trained(labels: Labels) -> InputError:
    return InputError(
        f"No pixel of {labels.name} can be used: all trained the model. Give a separate reference; without one, "
        "cross-validate. For the same plots on another date, run `assess()` with `training='none'`."
    )


def require_untrained_pixel(class_map: ClassMap, labels: Labels, training: Training) -> None:
    """Refuse a reference that only repeats the training pixels. This reads no pixel of the map."""
    if not training.record_of(class_map).is_known:
        return
    for tile in labels.touching(class_map.tiles()):
        positions = labels.hits(tile, every_point=True).positions
        if not training.covers(class_map, labels.grid, tile, positions).all():
            return
    raise all_trained(labels)
