"""A probability sample's design: its strata, the stratum of each point, and the labels that it lacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rsclass.assessment.points import Points, SampleOnMap
from rsclass.assessment.sample_checks import check_foreign
from rsclass.assessment.sample_records import Record, RecordedSample, map_identity
from rsclass.assessment.strata import class_strata, whole_map
from rsclass.base.errors import counted
from rsclass.base.frozen import frozen
from rsclass.maps import ClassMap
from rsclass.samples.labels import Labels

NO_STRATUM = -1


@frozen(kw_only=True)
class DesignStratum:
    """`id` is a class of the map that was sampled, if the stratum is one. `missing` counts its points with no label."""

    name: str
    pixels: int
    hectares: float | None
    id: int | None = None
    missing: int = 0


@frozen(eq=False, kw_only=True)
class Design:
    """`of_point` has each point's position in `strata`, or `NO_STRATUM` for one that is not part of the sample."""

    name: str
    strata: list[DesignStratum]
    of_point: np.ndarray
    unlabelled: int = 0
    deleted: int = 0
    in_polygons: bool = False
    in_patches: bool = False
    """Whether points are the pixels of polygons, or of a raster. Nothing shows those to be drawn at random."""
    clipped: str | None = None
    """If only a part of a map was sampled, the `map_identity` of the whole."""
    notes: Sequence[str] = ()

    @property
    def is_sampled(self) -> np.ndarray:
        return self.of_point != NO_STRATUM

    @property
    def pixels(self) -> np.ndarray:
        return np.array([stratum.pixels for stratum in self.strata])

    @property
    def hectares(self) -> np.ndarray | None:
        areas = [stratum.hectares for stratum in self.strata]
        return None if None in areas else np.array(areas)

    def _has_counts_of(self, class_map: ClassMap) -> bool:
        pixels = {stratum.id: stratum.pixels for stratum in self.strata}
        if self.clipped:
            return None not in pixels and map_identity(class_map) == self.clipped
        return class_map.pixels_by_code() == pixels

    def is_by_classes_of(self, class_map: ClassMap, points: Points) -> bool:
        """Whether the strata are this map's classes: the same ids and pixel counts, and each point in its own."""
        if not self._has_counts_of(class_map):
            return False
        sampled = points.subset(self.is_sampled)
        stratum_ids = np.array([stratum.id for stratum in self.strata])[self.of_point[self.is_sampled]]
        in_own_stratum = class_map.legend.codes[sampled.mapped] == stratum_ids
        return bool(sampled.inside.all() and in_own_stratum.all())


def still_unlabelled(sample: RecordedSample) -> list[Record]:
    """Where points are numbered, an empty copy of a point lacks nothing more than that point does."""
    if not sample.draw.size:
        return sample.unlabelled
    labelled_numbers = {record.place.number for record in sample.points if record.place}
    return [record for record in set(sample.unlabelled) if record.place and record.place.number not in labelled_numbers]


def _recorded_strata(sample: RecordedSample, unlabelled: list[Record]) -> list[DesignStratum]:
    labelled_in = Counter(record.stratum for record in sample.points)
    unlabelled_in = Counter(record.stratum for record in unlabelled)
    strata = []
    for stratum in sample.strata:
        id = stratum.id if sample.draw.design == "stratified" else None
        drawn = stratum.points or 0
        missing = max(drawn - labelled_in[stratum], unlabelled_in[stratum])
        strata.append(
            DesignStratum(
                name=str(stratum.id), pixels=stratum.pixels, hectares=stratum.hectares, id=id, missing=missing
            )
        )
    if sample.lost_pixels:
        strata.append(DesignStratum(name="that the file no longer has", pixels=sample.lost_pixels, hectares=None))
    return strata


def recorded_design(sample: RecordedSample) -> Design:
    """The design of the sample's `points`, even those that are off the map."""
    labelled = sample.points
    unlabelled = still_unlabelled(sample)
    positions = {stratum: position for position, stratum in enumerate(sample.strata)}
    drawn = sample.draw.size or 0
    added = len(sample.labelled) - len(labelled)
    notes = []
    if added:
        notes.append(f"Not in the estimates: {counted(added, 'point')} with no recorded design.")
    return Design(
        name=sample.draw.design,
        strata=_recorded_strata(sample, unlabelled),
        of_point=np.array([positions[record.stratum] for record in labelled], int),
        unlabelled=len(unlabelled),
        deleted=max(0, drawn - len(labelled) - len(unlabelled)),
        clipped=sample.draw.clipped,
        notes=notes,
    )


def declared_design(name: str, labels: Labels, view: SampleOnMap) -> Design:
    """A sample that the user says was drawn on this map. Points on its nodata are no part of it."""
    points = view.points
    classes = class_strata(view.class_map)
    of_class = np.zeros(len(view.class_map.legend.mapped_codes), int)
    if name == "random":
        whole = whole_map(classes)
        strata = [DesignStratum(name="all", pixels=whole.pixels, hectares=whole.hectares)]
    else:
        strata = [
            DesignStratum(name=f"'{one.entry.name}'", pixels=one.pixels, hectares=one.hectares, id=one.entry.id)
            for one in classes
        ]
        of_class[[one.position for one in classes]] = np.arange(len(classes))
    rois_of_many_points = np.flatnonzero(np.bincount(points.rois) > 1)
    in_polygons = bool(labels.is_polygon[rois_of_many_points].any())
    in_patches = bool(labels.is_patch[rois_of_many_points].any())
    notes = []
    if in_polygons or in_patches:
        notes.append(
            f"`design=` treats each pixel of {labels.name} as drawn at random. If its shapes were drawn by hand, "
            "the estimates are biased and their intervals far too narrow."
        )
    design = Design(
        name=name,
        strata=strata,
        of_point=np.where(points.inside, of_class[points.mapped], NO_STRATUM),
        unlabelled=len(labels.unlabelled),
        in_polygons=in_polygons,
        in_patches=in_patches,
        notes=notes,
    )
    check_foreign(labels, points.subset(points.inside), design.of_point[points.inside], design.pixels)
    return design
