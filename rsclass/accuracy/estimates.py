"""Design-based estimates from a stratified random sample (Olofsson et al. 2014; Stehman 2014).

Every figure is a ratio of two stratified totals, so one estimator serves all. Where the strata are the
map's classes it equals Olofsson's formulas, and a simple random sample is the case of one stratum.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rsclass.accuracy.matrix import ratio

Z95 = 1.96


class Estimate(NamedTuple):
    value: float
    se: float

    def scaled(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.se * factor)


@dataclass(frozen=True, eq=False)
class StratifiedSample:
    """One entry a unit: its stratum, map class and reference class, all numbered from 0.

    A map class of -1 marks a unit outside the map. `sizes` are the strata's areas, in any unit. `pixels`,
    their pixel counts, turns on the finite-population correction. `cell_areas` weights units within a
    stratum where pixels differ in area.
    """

    strata: np.ndarray
    mapped: np.ndarray
    reference: np.ndarray
    sizes: np.ndarray
    pixels: np.ndarray | None = None
    cell_areas: np.ndarray | None = None

    def _sums(self, values: Any = None) -> np.ndarray:
        return np.bincount(self.strata, values, len(self.sizes))

    @property
    def _weights(self) -> np.ndarray:
        """Each unit's share of its stratum."""
        areas = np.ones(len(self.strata)) if self.cell_areas is None else self.cell_areas
        return areas / self._sums(areas)[self.strata]

    def ratio(self, top: np.ndarray, bottom: np.ndarray) -> Estimate:
        """The area where `top` holds, over the area where `bottom` does."""
        weights, n = self._weights, self._sums()
        below = self.sizes @ self._sums(weights * bottom)
        value = float(ratio(self.sizes @ self._sums(weights * top), below))
        residuals = top - value * bottom
        deviations = weights * (residuals - self._sums(weights * residuals)[self.strata])
        correction = 1 if self.pixels is None else 1 - n / self.pixels
        terms = self.sizes**2 * correction * ratio(n, n - 1) * self._sums(deviations**2)
        if self.pixels is not None:
            terms[n >= self.pixels] = 0  # a stratum that was labelled whole has no sampling error
        return Estimate(value, float(ratio(np.sqrt(terms.sum()), below)))

    @property
    def _inside(self) -> np.ndarray:
        return self.mapped >= 0

    @property
    def overall(self) -> Estimate:
        return self.ratio(self.mapped == self.reference, self._inside)

    def users(self, k: int) -> Estimate:
        return self.ratio((self.mapped == k) & (self.reference == k), self.mapped == k)

    def producers(self, k: int) -> Estimate:
        return self.ratio((self.mapped == k) & (self.reference == k), (self.reference == k) & self._inside)

    def share(self, k: int) -> Estimate:
        """The part of all strata that is truly class k, and on the map."""
        return self.ratio((self.reference == k) & self._inside, np.ones(len(self.strata)))

    def proportions(self, classes: int) -> np.ndarray:
        """The error matrix in shares of the mapped area."""
        areas, cells = self._weights * self.sizes[self.strata], self.mapped * classes + self.reference
        matrix = np.bincount(cells[self._inside], areas[self._inside], classes**2).reshape(classes, classes)
        return matrix / matrix.sum()
