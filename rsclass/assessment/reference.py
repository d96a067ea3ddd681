"""A reference on a map's grid, and its classes matched with the map's."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from rsclass.accuracy.matching import Legends, Matching, class_ids, match
from rsclass.assessment.relabelling import date_splitter, relabelled_for
from rsclass.assessment.sample_records import is_record
from rsclass.assessment.training import Training
from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.legend import Legend, name_key
from rsclass.base.sources import MapSource, MapSources, RoiSources
from rsclass.base.transitions import buffer_name
from rsclass.io.class_rules import ClassRules, RulesSource, read_rules
from rsclass.maps import ClassMap
from rsclass.rois.options import RoiOptions
from rsclass.samples.labels import Labels
from rsclass.samples.reading import read_labels


@frozen
class Labelling:
    """Where a reference's labels come from, if not from its own fields, and the rules that recode them."""

    rasters: Sequence[MapSource]
    rules: ClassRules | None

    @classmethod
    def of(cls, labels_from: MapSources | None, classes: RulesSource | None, options: RoiOptions) -> Labelling:
        rules = None if classes is None else read_rules(classes, options.encoding)
        if labels_from is None:
            return cls((), rules)
        is_several = isinstance(labels_from, Sequence) and not isinstance(labels_from, str)
        rasters = cast("Sequence[MapSource]", labels_from if is_several else [labels_from])
        require(
            len(rasters) in (1, 2), "`labels_from=` takes one raster, or two: the earlier date's, then the later's."
        )
        require(options.class_field is None, "Give `class_field=` or `labels_from=`, not both.")
        return cls(rasters, rules)

    @property
    def raster_names(self) -> list[str]:
        is_path = str | os.PathLike
        return [Path(one).name if isinstance(one, is_path) else str(one.name) for one in self.rasters]


def labels_on(
    class_map: ClassMap,
    reference: RoiSources | Labels,
    options: RoiOptions,
    labelling: Labelling,
    grid: Grid | None = None,
) -> Labels:
    """Read a reference in a map's terms onto `grid`, by default the map's own; or check that it was read onto that."""
    grid = grid or class_map.grid
    if isinstance(reference, Labels):
        require(
            grid.place(reference.grid) == grid.window,
            f"The reference {reference.name} was read for another grid than that of {class_map.name}. Read it again.",
        )
        for name, value in {"labels_from": labelling.rasters, "classes": labelling.rules}.items():
            require(not value, f"The reference {reference.name} is already read. Give `{name}=` to `read_reference()`.")
        return reference
    labels = read_labels(reference, grid, class_map.runner, options, labelling.rasters, date_splitter(class_map))
    if labelling.rules:
        labels = replace(labels, files=[*labels.files, *labelling.rules.files])
    return relabelled_for(class_map, labels, labelling.rules)


def _without_buffers(legend: Legend) -> Legend:
    """Each buffer stratum stands for the class that it was cut from, as a named cluster does for its class."""
    cut_from = {name_key(buffer_name(entry.name)): entry for entry in legend}
    if not any(name_key(name) in cut_from for name in legend.names):
        return legend
    ids = dict(zip(legend, class_ids(legend)))
    meant = [cut_from.get(name_key(entry.name), entry) for entry in legend]
    entries = (replace(whole, id=entry.id, parent=ids[whole]) for entry, whole in zip(legend, meant))
    return replace(legend, classes=tuple(entries))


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
        mapped=_without_buffers(class_map.legend),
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
