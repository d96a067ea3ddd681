"""One map's design-based figures, as the data of a report."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from rsclass.accuracy.estimates import Estimate, StratifiedSample
from rsclass.accuracy.matrix import ErrorMatrix
from rsclass.accuracy.missing import overall_range
from rsclass.assessment.design import NO_STRATUM, Design
from rsclass.assessment.tally import OUTSIDE, SampleOnMap, Units
from rsclass.base.errors import listing
from rsclass.report.results import Data, missing_labels_data, shown_classes

_AREA_TOLERANCE = 0.02
"""Reprojection and resampling change a map's area by less than this."""


class Estimation:
    """A sample's design, applied to one map."""

    def __init__(self, design: Design, view: SampleOnMap) -> None:
        self.design = design
        self.class_map = view.class_map
        self.matching = view.matching
        self.units = view.units
        self.grid = view.grid

    @cached_property
    def used(self) -> np.ndarray:
        return (self.design.of_unit != NO_STRATUM) & ~self.units.trained

    @cached_property
    def right(self) -> np.ndarray:
        return self._mapped == self.matching.of_reference[self.units.reference]

    @cached_property
    def _mapped(self) -> np.ndarray:
        return np.where(self.units.inside, self.matching.of_map[self.units.mapped], OUTSIDE)

    @cached_property
    def _by_own_classes(self) -> bool:
        return self.design.is_by_classes_of(self.class_map, self.units)

    @property
    def _follows_olofsson(self) -> bool:
        return self._by_own_classes or (self.design.name == "random" and bool(self.units.inside[self.used].all()))

    def _by_class(self, by_code: np.ndarray) -> np.ndarray:
        return np.bincount(self.matching.of_map, by_code[:-1], len(self.matching.classes))

    @cached_property
    def _mapped_hectares(self) -> np.ndarray | None:
        areas = self.class_map.areas()
        return None if areas is None else self._by_class(areas)

    @cached_property
    def _sizes(self) -> np.ndarray:
        return self.design.pixels.astype(float) if self.design.hectares is None else self.design.hectares

    @cached_property
    def _mapped_sizes(self) -> np.ndarray:
        """The area of each map class, in the unit of `_sizes`."""
        if self.design.hectares is not None and self._mapped_hectares is not None:
            return self._mapped_hectares
        return self._by_class(self.class_map.counts) * (self._sizes.sum() / self.design.pixels.sum())

    def _stratum_classes(self) -> np.ndarray | None:
        return self.matching.of_map[np.flatnonzero(self.class_map.counts[:-1])] if self._by_own_classes else None

    def _cell_areas(self, units: Units) -> np.ndarray | None:
        areas = self.grid.cell_area(units.rows, units.cols)
        on_grid = units.rows != OUTSIDE
        if not isinstance(areas, np.ndarray) or not on_grid.any():
            return None
        return np.where(on_grid, areas, areas[on_grid].mean())

    def sample_of(self, chosen: np.ndarray, inside: np.ndarray) -> StratifiedSample:
        """The chosen units, of which those that are not `inside` count as off the map."""
        return StratifiedSample(
            strata=self.design.of_unit[chosen],
            mapped=np.where(inside, self._mapped, OUTSIDE)[chosen],
            reference=self.matching.of_reference[self.units.reference[chosen]],
            sizes=self._sizes,
            pixels=None if self._follows_olofsson else self.design.pixels,
            cell_areas=self._cell_areas(self.units.subset(chosen)),
            stratum_classes=self._stratum_classes(),
            mapped_sizes=self._mapped_sizes,
        )

    @cached_property
    def _sample(self) -> StratifiedSample:
        return self.sample_of(self.used, self.units.inside)

    def strata_with(self, count: int, chosen: np.ndarray) -> list[str]:
        """The names of the strata that have just so many of the chosen units."""
        counts = np.bincount(self.design.of_unit[chosen], minlength=len(self.design.strata))
        return [stratum.name for stratum, found in zip(self.design.strata, counts) if found == count]

    @cached_property
    def _obstacle(self) -> str | None:
        if empty := self.strata_with(0, self.used):
            return f"no labelled point lies in stratum {listing(empty)}. Label some there."
        if not self.units.inside[self.used].any():
            return f"no point of the sample lies on {self.class_map.name}."
        return None

    @property
    def notes(self) -> list[str]:
        if self._obstacle:
            return [*self.design.notes, f"There are no design-based estimates, as {self._obstacle}"]
        notes = list(self.design.notes)
        if single := self.strata_with(1, self.used):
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
    def missing_labels(self) -> Data | None:
        design = self.design
        trained = design.of_unit[(design.of_unit != NO_STRATUM) & self.units.trained]
        if not (design.unlabelled or design.deleted or len(trained)):
            return None
        without_label = np.array([stratum.missing for stratum in design.strata])
        unplaced = max(0, design.unlabelled - int(without_label.sum()))
        missing = without_label + np.bincount(trained, minlength=len(design.strata))
        return missing_labels_data(
            used=int(self.used.sum()),
            unlabelled=design.unlabelled,
            deleted=design.deleted,
            training=len(trained),
            limits=overall_range(self._sample, missing, unplaced),
            weighted=True,
        )

    def estimates(self) -> Data | None:
        if self._obstacle:
            return None
        sample = self._sample
        count = len(self.matching.classes)
        entries = shown_classes(self.matching.classes, bool((sample.mapped == count - 1).any()))
        matrix = ErrorMatrix(sample.proportions(count)[: len(entries), : len(entries)])
        doubtful_units = self.design.in_polygons or self.design.in_patches
        return {
            "design": self.design.name,
            "estimator": "Olofsson et al. 2014" if self._follows_olofsson else "Stehman 2014",
            "n": len(sample.strata),
            "publishable": not (self.missing_labels or doubtful_units or self._outgrows_sample),
            "overall": _figure(sample.overall),
            "quantity_disagreement": matrix.quantity_disagreement,
            "allocation_disagreement": matrix.allocation_disagreement,
            "matrix": matrix.counts,
            "classes": [entry | self._class_figures(k) for k, entry in enumerate(entries)],
        }

    def _class_figures(self, k: int) -> Data:
        share = self._sample.share(k)
        hectares = math.nan if self.design.hectares is None else self.design.hectares.sum()
        figures = {
            "users": _figure(self._sample.users(k)),
            "producers": _figure(self._sample.producers(k)),
            "proportion": _figure(share),
            "area_ha": _figure(share.scaled(hectares)),
            "area_pixels": _figure(share.scaled(self.design.pixels.sum())),
        }
        figures["area_ha"]["mapped"] = None if self._mapped_hectares is None else self._mapped_hectares[k]
        figures["area_pixels"]["mapped"] = self._by_class(self.class_map.counts)[k]
        if k == len(self.matching.classes) - 1:  # Unclassified is never a true class, so nothing about it is uncertain
            for figure in figures.values():
                figure["interval"] = [None, None]
        return figures


def _figure(estimate: Estimate) -> Data:
    return {"value": estimate.value, "se": estimate.se, "interval": [estimate.low, estimate.high]}
