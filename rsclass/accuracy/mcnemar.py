"""McNemar's test of two maps on one reference."""

import math


def mcnemar(only_first: int, only_second: int) -> dict[str, float]:
    """Test from the units that only one map has right. `p` is exact; the others use chi-squared."""
    from scipy.special import bdtr

    differing, gap = only_first + only_second, abs(only_first - only_second)
    plain, corrected = (max(gap - c, 0) ** 2 / differing if differing else 0.0 for c in (0, 1))
    return {
        "chi2": plain,
        "p_chi2": math.erfc(math.sqrt(plain / 2)),
        "chi2_corrected": corrected,
        "p_chi2_corrected": math.erfc(math.sqrt(corrected / 2)),
        "p": min(1.0, 2 * float(bdtr(min(only_first, only_second), differing, 0.5))) if differing else 1.0,
    }
