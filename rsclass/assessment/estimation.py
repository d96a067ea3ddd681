"""One map's design-based figures."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from rsclass.accuracy.estimates import StratifiedSample
from rsclass.accuracy.matrix import ErrorMatrix
from rsclass.accuracy.missing import overall_range
from rsclass.assessment.design import Design
from rsclass.assessment.points import OUTSIDE, Points, SampleOnMap
from rsclass.base.errors import listing
from rsclass.report.classes import ListedClass, listed
from rsclass.report.estimates import Area, ClassEstimates, Estimates
from rsclass.report.missing_labels import MissingLabels

_AREA_TOLERANCE = 0.02
"""Reprojection and resampling change a map's area by less than this."""


class Estimation:
    """A sample's design, applied to one map."""

    def __init__(self, design: Design, view: SampleOnMap) -> None:
        self.design = design
        self.class_map = view.class_map
        self.matching = view.matching
        self.points = view.points
        self.grid = view.grid

    @cached_property
    def used(self) -> np.ndarray:
        return self.design.is_sampled & ~self.points.trained

    @cached_property
    def right(self) -> np.ndarray:
        return self._mapped == self.matching.of_reference[self.points.reference]

    @cached_property
    def _mapped(self) -> np.ndarray:
        return np.where(self.points.inside, self.matching.of_map[self.points.mapped], OUTSIDE)

    @cached_property
    def _by_own_classes(self) -> bool:
        return self.design.is_by_classes_of(self.class_map, self.points)

    @property
    def _follows_olofsson(self) -> bool:
        if self._by_own_classes:
            return True
        return self.design.name == "random" and bool(self.points.inside[self.used].all())

    def _by_matched_class(self, by_map_class: np.ndarray) -> np.ndarray:
        return np.bincount(self.matching.of_map, by_map_class, len(self.matching.classes))

    def _in_clipped_part(self, by_stratum: np.ndarray) -> np.ndarray:
        """Each map class's size in a clipped sample's area, which only the strata can tell. Otherwise it is NaN."""
        stratum_classes = self._stratum_classes()
        if stratum_classes is None:
            return np.full(len(self.matching.classes), np.nan)
        return np.bincount(stratum_classes, by_stratum, len(self.matching.classes))

    @cached_property
    def _mapped_pixels(self) -> np.ndarray:
        if self.design.clipped:
            return self._in_clipped_part(self.design.pixels)
        return self._by_matched_class(self.class_map.pixels_by_class)

    @cached_property
    def _mapped_hectares(self) -> np.ndarray | None:
        if self.design.clipped and self.design.hectares is not None:
            return self._in_clipped_part(self.design.hectares)
        hectares = self.class_map.hectares_by_class
        return None if hectares is None else self._by_matched_class(hectares)

    @cached_property
    def _sizes(self) -> np.ndarray:
        """The area of each stratum, in hectares if they are known and else in pixels."""
        return self.design.pixels.astype(float) if self.design.hectares is None else self.design.hectares

    @cached_property
    def _mapped_sizes(self) -> np.ndarray:
        """The area of each map class, in the measure of `_sizes`."""
        if self.design.hectares is not None and self._mapped_hectares is not None:
            return self._mapped_hectares
        return self._mapped_pixels * (self._sizes.sum() / self.design.pixels.sum())

    def _stratum_classes(self) -> np.ndarray | None:
        if not self._by_own_classes:
            return None
        ids = np.array([stratum.id for stratum in self.design.strata])
        return self.matching.of_map[self.class_map.legend.positions(ids)]

    def _cell_areas(self, points: Points) -> np.ndarray | None:
        areas = self.grid.cell_area(points.rows, points.cols)
        on_grid = points.rows != OUTSIDE
        if not isinstance(areas, np.ndarray) or not on_grid.any():
            return None
        return np.where(on_grid, areas, areas[on_grid].mean())

    def sample_of(self, chosen: np.ndarray, inside: np.ndarray) -> StratifiedSample:
        """The chosen points, of which those that are not `inside` count as off the map."""
        corrected_for = None if self._follows_olofsson else self.design.pixels
        return StratifiedSample(
            strata=self.design.of_point[chosen],
            mapped=np.where(inside, self._mapped, OUTSIDE)[chosen],
            reference=self.matching.of_reference[self.points.reference[chosen]],
            sizes=self._sizes,
            pixels=corrected_for,
            cell_areas=self._cell_areas(self.points.subset(chosen)),
            stratum_classes=self._stratum_classes(),
            mapped_sizes=None if np.isnan(self._mapped_sizes).any() else self._mapped_sizes,
        )

    @cached_property
    def _sample(self) -> StratifiedSample:
        return self.sample_of(self.used, self.points.inside)

    def strata_with(self, count: int, chosen: np.ndarray) -> list[str]:
        """The names of the strata that have just so many of the chosen points."""
        counts = np.bincount(self.design.of_point[chosen], minlength=len(self.design.strata))
        return [stratum.name for stratum, found in zip(self.design.strata, counts) if found == count]

    @cached_property
    def _obstacle(self) -> str | None:
        empty = self.strata_with(0, self.used)
        if empty:
            return f"no labelled point lies in stratum {listing(empty)}. Label some there."
        if not self.points.inside[self.used].any():
            return f"no point of the sample lies on {self.class_map.name}."
        return None

    @property
    def notes(self) -> list[str]:
        if self._obstacle:
            return [*self.design.notes, f"There are no design-based estimates, as {self._obstacle}"]
        notes = list(self.design.notes)
        single = self.strata_with(1, self.used)
        if single:
            notes.append(f"Stratum {listing(single)} has one labelled point, and a standard error needs two.")
        if self._outgrows_sample:
            notes.append(
                f"The estimates hold only for the part of {self.class_map.name} that was sampled, which is at most "
                f"{self._sizes.sum() / self._mapped_sizes.sum():.0%} of it."
            )
        return notes

    @property
    def _outgrows_sample(self) -> bool:
        return bool(self._mapped_sizes.sum() > self._sizes.sum() * (1 + _AREA_TOLERANCE))

    @cached_property
    def missing_labels(self) -> MissingLabels | None:
        design = self.design
        strata_of_trained = design.of_point[design.is_sampled & self.points.trained]
        if not (design.unlabelled or design.deleted or len(strata_of_trained)):
            return None
        without_label = np.array([stratum.missing for stratum in design.strata])
        unplaced = max(0, design.unlabelled - int(without_label.sum()))
        missing = without_label + np.bincount(strata_of_trained, minlength=len(design.strata))
        return MissingLabels(
            used=int(self.used.sum()),
            unlabelled=design.unlabelled,
            deleted=design.deleted,
            training=len(strata_of_trained),
            overall=overall_range(self._sample, missing, unplaced),
            area_weighted=True,
        )

    def estimates(self) -> Estimates | None:
        if self._obstacle:
            return None
        sample = self._sample
        any_unclassified = bool((sample.mapped == self.matching.unclassified_position).any())
        entries = listed(self.matching.classes, any_unclassified=any_unclassified)
        proportions = sample.proportions(len(self.matching.classes))
        doubtful_points = self.design.in_polygons or self.design.in_patches
        estimator = "Olofsson et al. 2014" if self._follows_olofsson else "Stehman 2014"
        return Estimates(
            design=self.design.name,
            estimator=estimator,
            points=len(sample.strata),
            points_on_map=int(self.points.inside[self.used].sum()),
            publishable=not (self.missing_labels or doubtful_points or self._outgrows_sample),
            is_clipped=bool(self.design.clipped),
            overall=sample.overall,
            matrix=ErrorMatrix(proportions[: len(entries), : len(entries)]),
            classes=[self._class_estimates(entry, position) for position, entry in enumerate(entries)],
        )

    def _class_estimates(self, entry: ListedClass, position: int) -> ClassEstimates:
        users = self._sample.users(position)
        producers = self._sample.producers(position)
        share = self._sample.share(position)
        if entry.is_unclassified:  # it is never a true class, so nothing about it is uncertain
            users = users.without_interval()
            producers = producers.without_interval()
            share = share.without_interval()
        all_hectares = math.nan if self.design.hectares is None else self.design.hectares.sum()
        mapped_hectares = math.nan if self._mapped_hectares is None else self._mapped_hectares[position]
        return ClassEstimates(
            entry=entry,
            users=users,
            producers=producers,
            proportion=share,
            hectares=Area(share.scaled(all_hectares), mapped_hectares),
            pixels=Area(share.scaled(self.design.pixels.sum()), self._mapped_pixels[position]),
        )
