"""A probability sample's design: its strata, the stratum of each unit, and the labels that it lacks."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from rsclass.assessment.sample_checks import check_foreign
from rsclass.assessment.sample_records import RecordedSample
from rsclass.assessment.tally import SampleOnMap, Units
from rsclass.base.errors import counted
from rsclass.maps import ClassMap
from rsclass.samples.labels import Labels

NO_STRATUM = -1


@dataclass(frozen=True)
class Stratum:
    """`id` is a class of the map that was sampled, if the stratum is one. `missing` counts its points with no label."""

    name: str
    id: int | None
    pixels: int
    hectares: float | None
    missing: int = 0


@dataclass(frozen=True, eq=False)
class Design:
    """`of_unit` has each unit's position in `strata`, or `NO_STRATUM` for one that is not part of the sample."""

    name: str
    strata: list[Stratum]
    of_unit: np.ndarray
    unlabelled: int = 0
    deleted: int = 0
    in_polygons: bool = False
    in_patches: bool = False
    """Whether units are the pixels of polygons, or of a raster. Nothing shows those to be drawn at random."""
    notes: list[str] = field(default_factory=list)

    @property
    def pixels(self) -> np.ndarray:
        return np.array([stratum.pixels for stratum in self.strata])

    @property
    def hectares(self) -> np.ndarray | None:
        areas = [stratum.hectares for stratum in self.strata]
        return None if None in areas else np.array(areas)

    def is_by_classes_of(self, class_map: ClassMap, units: Units) -> bool:
        """Whether the strata are this map's classes: the same ids and pixel counts, and each unit in its own."""
        codes = class_map.legend.codes
        counts = {id: count for id, count in zip(codes[:-1].tolist(), class_map.counts.tolist()) if count}
        if counts != {stratum.id: stratum.pixels for stratum in self.strata}:
            return False
        sampled = self.of_unit != NO_STRATUM
        ids = np.array([stratum.id for stratum in self.strata])
        return bool(units.inside[sampled].all() and (codes[units.mapped] == ids[self.of_unit])[sampled].all())


def recorded_design(sample: RecordedSample) -> Design:
    """The units are the sample's `points`, even those that are off the map."""
    labelled = sample.points
    labelled_numbers = {record.place.number for record in labelled if record.place}
    unlabelled = sample.unlabelled
    if sample.draw.size:  # an empty copy of a point that is labelled elsewhere lacks nothing
        unlabelled = [
            record for record in set(unlabelled) if record.place and record.place.number not in labelled_numbers
        ]
    labelled_in = Counter(record.stratum for record in labelled)
    unlabelled_in = Counter(record.stratum for record in unlabelled)
    strata = [
        Stratum(
            name=str(stratum.id),
            id=stratum.id if sample.draw.design == "stratified" else None,
            pixels=stratum.pixels,
            hectares=None if stratum.square_metres is None else stratum.square_metres / 1e4,
            missing=max((stratum.points or 0) - labelled_in[stratum], unlabelled_in[stratum]),
        )
        for stratum in sample.strata
    ]
    if sample.lost_pixels:
        strata.append(Stratum("that the file no longer has", None, sample.lost_pixels, None))
    position = {stratum: i for i, stratum in enumerate(sample.strata)}
    notes = []
    if added := len(sample.labelled) - len(labelled):
        notes.append(f"Not in the estimates: {counted(added, 'point')} with no recorded design.")
    return Design(
        sample.draw.design,
        strata,
        np.array([position[record.stratum] for record in labelled], int),
        unlabelled=len(unlabelled),
        deleted=max(0, (sample.draw.size or 0) - len(labelled) - len(unlabelled)),
        notes=notes,
    )


def declared_design(name: str, labels: Labels, view: SampleOnMap) -> Design:
    """A sample that the user says was drawn on this map. Units on its nodata are no part of it."""
    class_map = view.class_map
    units = view.units
    counts = class_map.counts[:-1]
    areas = class_map.areas()
    if name == "random":
        strata = [Stratum("all", None, int(counts.sum()), None if areas is None else float(areas[:-1].sum()))]
        of_class = np.zeros(len(counts), int)
    else:
        strata = [
            Stratum(f"'{entry.name}'", entry.id, int(counts[k]), None if areas is None else float(areas[k]))
            for k, entry in enumerate(class_map.legend.with_unclassified())
            if counts[k]
        ]
        of_class = np.cumsum(counts > 0) - 1
    rois_of_many_units = np.flatnonzero(np.bincount(units.rois) > 1)
    design = Design(
        name,
        strata,
        np.where(units.inside, of_class[units.mapped], NO_STRATUM),
        unlabelled=len(labels.unlabelled),
        in_polygons=bool(labels.is_polygon[rois_of_many_units].any()),
        in_patches=bool(labels.is_patch[rois_of_many_units].any()),
    )
    if design.in_polygons or design.in_patches:
        design.notes.append(
            f"`design=` treats each pixel of {labels.name} as drawn at random. If its shapes were drawn by hand, "
            "the estimates are biased and their intervals far too narrow."
        )
    check_foreign(labels, units.subset(units.inside), design.of_unit[units.inside], design.pixels)
    return design
