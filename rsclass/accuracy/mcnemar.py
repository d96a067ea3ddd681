"""Whether two maps differ in accuracy on one reference: McNemar's test, and its forms for groups and for areas."""

from __future__ import annotations

import math

import numpy as np

from rsclass.accuracy.estimates import Difference
from rsclass.base.frozen import frozen


@frozen(kw_only=True)
class Agreement:
    """The tested pixels, by which of two maps have them right."""

    both_right: int = 0
    only_first: int = 0
    only_second: int = 0
    both_wrong: int = 0

    @classmethod
    def of(cls, first_right: np.ndarray, second_right: np.ndarray) -> Agreement:
        return cls(
            both_right=int(np.count_nonzero(first_right & second_right)),
            only_first=int(np.count_nonzero(first_right & ~second_right)),
            only_second=int(np.count_nonzero(~first_right & second_right)),
            both_wrong=int(np.count_nonzero(~first_right & ~second_right)),
        )

    def __add__(self, other: Agreement) -> Agreement:
        return Agreement(
            both_right=self.both_right + other.both_right,
            only_first=self.only_first + other.only_first,
            only_second=self.only_second + other.only_second,
            both_wrong=self.both_wrong + other.both_wrong,
        )

    @property
    def difference(self) -> float:
        """The first map's accuracy less the second's."""
        tested = self.both_right + self.only_first + self.only_second + self.both_wrong
        return (self.only_first - self.only_second) / tested


def _p_of(chi2: float) -> float:
    return math.erfc(math.sqrt(chi2 / 2))


@frozen(kw_only=True)
class Significance:
    """`p` is the one to quote. Only the test of independent points has a continuity correction."""

    chi2: float
    p_chi2: float
    chi2_corrected: float
    p_chi2_corrected: float
    p: float

    @classmethod
    def of(cls, chi2: float, *, p: float, corrected: float | None = None) -> Significance:
        if corrected is None:
            corrected = chi2
        return cls(chi2=chi2, p_chi2=_p_of(chi2), chi2_corrected=corrected, p_chi2_corrected=_p_of(corrected), p=p)


UNTESTED = Significance.of(math.nan, p=math.nan)
_NO_DIFFERENCE = Significance.of(0.0, p=1.0)


def mcnemar(only_first: int, only_second: int) -> Significance:
    """Test from the independent points that only one map has right. `p` is exact."""
    from scipy.special import bdtr

    differing = only_first + only_second
    if not differing:
        return _NO_DIFFERENCE
    gap = abs(only_first - only_second)
    one_sided = float(bdtr(min(only_first, only_second), differing, 0.5))
    return Significance.of(gap**2 / differing, corrected=max(gap - 1, 0) ** 2 / differing, p=min(1.0, 2 * one_sided))


def durkalski(differences: np.ndarray) -> Significance:
    """Durkalski's test for pixels in groups, from each group's difference between the two maps' accuracies."""
    differing = int(np.count_nonzero(differences))
    if not differing:
        return _NO_DIFFERENCE
    chi2 = float(differences.sum() ** 2 / (differences**2).sum())
    # With few groups, chi-squared can claim less than the chance that all of them favour the same map.
    unanimous = 0.5 ** (differing - 1)
    return Significance.of(chi2, p=max(_p_of(chi2), unanimous))


def weighted(difference: Difference) -> Significance:
    """The test of an area-weighted difference. Its chi-squared is that difference over its standard error, squared."""
    chi2 = (difference.value / difference.se) ** 2 if difference.se else math.nan
    return Significance.of(chi2, p=difference.p)
