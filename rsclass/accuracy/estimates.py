"""Design-based estimates from a stratified random sample (Olofsson et al. 2014; Stehman 2014).

Every figure is a ratio of two stratified totals, so one estimator serves all. Where the strata are the
map's classes it equals Olofsson's formulas, and a simple random sample is the case of one stratum.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rsclass.accuracy.intervals import HIT, MISS, NEITHER, OUTCOMES, Evidence, limits, p_of_even_odds
from rsclass.accuracy.matrix import ratio
from rsclass.base.frozen import frozen

_ONE_SIDED_Z95 = 1.645


class Estimate(NamedTuple):
    """A figure, its standard error, and the limits of its 95% interval."""

    value: float
    se: float
    low: float
    high: float

    def scaled(self, factor: float) -> Estimate:
        return Estimate(value=self.value * factor, se=self.se * factor, low=self.low * factor, high=self.high * factor)

    def without_interval(self) -> Estimate:
        return self._replace(low=math.nan, high=math.nan)


class Difference(NamedTuple):
    """One map's overall accuracy less another's, its standard error, and the two-sided p of no difference."""

    value: float
    se: float
    p: float


@frozen(eq=False)
class StratifiedSample:
    """One entry a point: its stratum, map class and reference class, all numbered from 0.

    A map class of -1 marks a point outside the map. `sizes` are the strata's areas, in any measure. `pixels`,
    their pixel counts, turns on the finite-population correction. `cell_areas` weights points within a
    stratum where pixels differ in area.

    Two more fields narrow the intervals, and change no estimate or standard error. `stratum_classes` gives each
    stratum's map class, where each is known to hold only one. `mapped_sizes` gives the area of each map class, in the
    measure of `sizes`. Its last entry is that of Unclassified, which is never a reference class, and may be 0.
    """

    strata: np.ndarray
    mapped: np.ndarray
    reference: np.ndarray
    sizes: np.ndarray
    pixels: np.ndarray | None = None
    cell_areas: np.ndarray | None = None
    stratum_classes: np.ndarray | None = None
    mapped_sizes: np.ndarray | None = None

    @property
    def overall(self) -> Estimate:
        room = self._room(neither=0)
        if self.stratum_classes is not None and self.mapped_sizes is not None:
            unclassified = len(self.mapped_sizes) - 1
            room[self.stratum_classes == unclassified, HIT] = 0
        return self._estimate(self.mapped == self.reference, self.inside, room)

    def users(self, k: int) -> Estimate:
        mapped_as = np.minimum(self._room_for_class(k), self._room_left_by_sample(k))
        room = self._room(hit=mapped_as, miss=mapped_as, neither=self._room_for_others(k))
        return self._estimate(self.reference == k, self.mapped == k, room)

    def producers(self, k: int) -> Estimate:
        room = self._room(hit=self._room_for_class(k), miss=self._room_for_others(k))
        return self._estimate(self.mapped == k, (self.reference == k) & self.inside, room)

    def share(self, k: int) -> Estimate:
        """The part of all strata that is truly class k, and on the map."""
        everywhere = np.ones(len(self.strata), bool)
        return self._estimate((self.reference == k) & self.inside, everywhere, self._room(neither=0))

    def proportions(self, classes: int) -> np.ndarray:
        """The error matrix in shares of the mapped area."""
        areas = self._weights * self.sizes[self.strata]
        cells = self.mapped * classes + self.reference
        matrix = np.bincount(cells[self.inside], areas[self.inside], classes**2).reshape(classes, classes)
        return matrix / matrix.sum()

    def difference(self, other_right: np.ndarray) -> Difference:
        """Compare with another map, given which points it has right. It must cover the same points."""
        right = self.mapped == self.reference
        gains = (right.astype(int) - other_right) * self.inside
        area = self._total(self.inside)
        value = float(ratio(self._total(gains), area))
        se = float(ratio(self._se_of_total(gains - value * self.inside), area))
        if not gains.any():
            return Difference(value, se, 1.0)
        outcomes = np.select([gains > 0, gains < 0], [HIT, MISS], NEITHER)
        return Difference(value, se, p_of_even_odds(self._evidence(outcomes, self._room())))

    def areas_by_stratum(self, chosen: np.ndarray) -> np.ndarray:
        """The area that the chosen points stand for in each stratum."""
        return self.sizes * self._sums(self._weights * chosen)

    def _sums(self, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(self.strata, values, len(self.sizes))

    @cached_property
    def inside(self) -> np.ndarray:
        """Which points are on the map."""
        return self.mapped >= 0

    @cached_property
    def _point_counts(self) -> np.ndarray:
        return self._sums()

    @cached_property
    def _weights(self) -> np.ndarray:
        """Each point's share of its stratum."""
        areas = np.ones(len(self.strata)) if self.cell_areas is None else self.cell_areas
        return areas / self._sums(areas)[self.strata]

    @cached_property
    def _sampled(self) -> np.ndarray:
        """Each stratum's sampling fraction, or 0 without the finite-population correction."""
        if self.pixels is None:
            return np.zeros(len(self.sizes))
        return np.minimum(self._point_counts / self.pixels, 1)

    @cached_property
    def _variance_factors(self) -> np.ndarray:
        """What turns a stratum's sum of squared deviations into a variance. NaN for a stratum with one point."""
        factors = (
            self.sizes.astype(float) ** 2 * (1 - self._sampled) * ratio(self._point_counts, self._point_counts - 1)
        )
        return np.where(self._sampled < 1, factors, 0)  # a stratum that was labelled whole has no sampling error

    def _total(self, values: np.ndarray) -> float:
        return float(self.sizes @ self._sums(self._weights * values))

    def _se_of_total(self, values: np.ndarray) -> float:
        means = self._sums(self._weights * values)
        deviations = self._weights * (values - means[self.strata])
        return float(np.sqrt(self._variance_factors @ self._sums(deviations**2)))

    def _estimate(self, holds: np.ndarray, counted: np.ndarray, room: np.ndarray) -> Estimate:
        """The part of the `counted` area where `holds` is true."""
        hits = holds & counted
        area = self._total(counted)
        value = float(ratio(self._total(hits), area))
        se = float(ratio(self._se_of_total(hits - value * counted), area))
        outcomes = np.where(hits, HIT, np.where(counted, MISS, NEITHER))
        interval = limits(self._evidence(outcomes, room), value)
        return Estimate(value, se, low=interval.low, high=interval.high)

    def _evidence(self, outcomes: np.ndarray, room: np.ndarray) -> Evidence:
        cells = self.strata.astype(np.intp) * OUTCOMES + outcomes
        weights = np.bincount(cells, self._weights, room.size).reshape(room.shape)
        squares = np.bincount(cells, self._weights**2, room.size).reshape(room.shape)
        room = np.where(weights > 0, np.inf, room)
        # A figure that the legend fixes, such as the producer's accuracy of a class that is never mapped, still gets
        # the interval that the sample alone supports.
        for outcome in (HIT, MISS):
            if not room[:, outcome].any():
                room[:, outcome] = np.inf
        # Where pixels differ in area, the sampling fraction does not tell how much of a stratum's area was labelled.
        settled = self._sampled if self.cell_areas is None else np.floor(self._sampled)
        return Evidence(
            sizes=self.sizes.astype(float),
            points=self._point_counts,
            sampled=self._sampled,
            settled=settled,
            weights=weights,
            squares=squares,
            room=room,
        )

    def _room(
        self, hit: np.ndarray | float = np.inf, miss: np.ndarray | float = np.inf, neither: np.ndarray | float = np.inf
    ) -> np.ndarray:
        """The most area that each outcome can take in each stratum where the sample shows none of it."""
        room = np.empty((len(self.sizes), OUTCOMES))
        room[:, HIT] = hit
        room[:, MISS] = miss
        room[:, NEITHER] = neither
        return room

    def _room_for_others(self, k: int) -> np.ndarray | float:
        """The most area that each stratum can have in map classes other than k."""
        if self.stratum_classes is None:
            return np.inf
        return np.where(self.stratum_classes == k, 0, np.inf)

    def _room_for_class(self, k: int) -> np.ndarray | float:
        """The most area that each stratum can have in map class k."""
        if self.stratum_classes is None:
            return np.inf
        return np.where(self.stratum_classes == k, np.inf, 0)

    def _room_left_by_sample(self, k: int) -> np.ndarray | float:
        """How much of map class k's known area can lie in each stratum where the sample did not meet it."""
        if self.mapped_sizes is None:
            return np.inf
        mapped_as = self.mapped == k
        met = self._sums(mapped_as) > 0
        # The strata where the sample met the class hold at least this much of it, and the others share the rest.
        accounted = np.fmax(self._total(mapped_as) - _ONE_SIDED_Z95 * self._se_of_total(mapped_as), 0)
        return np.where(met, np.inf, max(self.mapped_sizes[k] - accounted, 0))
