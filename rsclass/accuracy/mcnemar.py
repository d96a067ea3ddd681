"""Whether two maps differ in accuracy on one reference: McNemar's test, and its forms for other units."""

import math
from typing import TypedDict

import numpy as np

from rsclass.accuracy.estimates import Difference


class Significance(TypedDict):
    """`p` is the one to quote. Only the test of independent units has a continuity correction."""

    chi2: float
    p_chi2: float
    chi2_corrected: float
    p_chi2_corrected: float
    p: float


UNTESTED = Significance(chi2=math.nan, p_chi2=math.nan, chi2_corrected=math.nan, p_chi2_corrected=math.nan, p=math.nan)


def _p_of(chi2: float) -> float:
    return math.erfc(math.sqrt(chi2 / 2))


def _significance(chi2: float, corrected: float, p: float) -> Significance:
    return Significance(chi2=chi2, p_chi2=_p_of(chi2), chi2_corrected=corrected, p_chi2_corrected=_p_of(corrected), p=p)


def mcnemar(only_first: int, only_second: int) -> Significance:
    """Test from the independent units that only one map has right. `p` is exact."""
    from scipy.special import bdtr

    differing = only_first + only_second
    if not differing:
        return _significance(0.0, 0.0, 1.0)
    gap = abs(only_first - only_second)
    exact = min(1.0, 2 * float(bdtr(min(only_first, only_second), differing, 0.5)))
    return _significance(gap**2 / differing, max(gap - 1, 0) ** 2 / differing, exact)


def durkalski(differences: np.ndarray) -> Significance:
    """Durkalski's test for units in groups, from each group's difference between the two maps' accuracies."""
    differing = int(np.count_nonzero(differences))
    if not differing:
        return _significance(0.0, 0.0, 1.0)
    chi2 = float(differences.sum() ** 2 / (differences**2).sum())
    # With few groups, chi-squared can claim less than the chance that all of them favour the same map.
    unanimous = 0.5 ** (differing - 1)
    return _significance(chi2, chi2, max(_p_of(chi2), unanimous))


def weighted(difference: Difference) -> Significance:
    """The test of an area-weighted difference. Its chi-squared is that difference over its standard error, squared."""
    chi2 = (difference.value / difference.se) ** 2 if difference.se else math.nan
    return _significance(chi2, chi2, difference.p)
