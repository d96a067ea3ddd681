"""The error matrix and what follows from it. An undefined ratio is NaN."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rsclass.base.errors import require


def ratio(top: Any, bottom: Any) -> Any:
    return top / np.where(bottom == 0, np.nan, bottom)


@dataclass(frozen=True, eq=False, init=False)
class ErrorMatrix:
    """Counts or proportions. Rows are the map and columns the reference, with the classes in one order."""

    counts: np.ndarray

    def __init__(self, counts: Any) -> None:
        counts = np.asarray(counts)
        require(counts.ndim == 2 and counts.shape[0] == counts.shape[1], "An error matrix must be square.")
        require((counts >= 0).all() and counts.sum() > 0, "An error matrix needs counts, and none may be negative.")
        object.__setattr__(self, "counts", counts)

    @property
    def n(self) -> Any:
        return self.counts.sum()

    @property
    def correct(self) -> np.ndarray:
        return np.diag(self.counts)

    @property
    def mapped(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    @property
    def reference(self) -> np.ndarray:
        return self.counts.sum(axis=0)

    @property
    def overall(self) -> float:
        return float(self.correct.sum() / self.n)

    @property
    def producers(self) -> np.ndarray:
        return ratio(self.correct, self.reference)

    @property
    def users(self) -> np.ndarray:
        return ratio(self.correct, self.mapped)

    @property
    def omission(self) -> np.ndarray:
        return ratio(self.reference - self.correct, self.reference)

    @property
    def commission(self) -> np.ndarray:
        return ratio(self.mapped - self.correct, self.mapped)

    @property
    def f1(self) -> np.ndarray:
        return ratio(2 * self.correct, self.mapped + self.reference)

    @property
    def average(self) -> float:
        """The mean producer's accuracy of the reference's classes."""
        return float(np.nanmean(self.producers))

    @property
    def _chance(self) -> np.ndarray:
        return self.mapped / self.n * (self.reference / self.n)

    @property
    def kappa(self) -> float:
        return float(ratio(self.overall - self._chance.sum(), 1 - self._chance.sum()))

    @property
    def kappa_variance(self) -> float:
        """The large-sample variance, with θ4 = Σ p_ij (p_j+ + p_+i)²."""
        p, rows, columns = self.counts / self.n, self.mapped / self.n, self.reference / self.n
        wrong, theta2 = 1 - self.overall, self._chance.sum()
        theta3, theta4 = np.diag(p) @ (rows + columns), (p * (rows + columns[:, None]) ** 2).sum()
        scale = ratio(1, 1 - theta2)
        variance = (
            self.overall * wrong * scale**2
            + 2 * wrong * (2 * self.overall * theta2 - theta3) * scale**3
            + wrong**2 * (theta4 - 4 * theta2**2) * scale**4
        )
        return float(np.maximum(variance / self.n, 0))

    @property
    def kappa_z(self) -> float:
        """Kappa over its standard error under no agreement beyond chance."""
        return float(ratio(self.kappa, self.kappa_null_se))

    @property
    def kappa_null_se(self) -> float:
        chance = self._chance.sum()
        spread = chance + chance**2 - self._chance @ (self.mapped + self.reference) / self.n
        return float(ratio(np.sqrt(max(spread, 0) / self.n), 1 - chance))

    @property
    def users_kappa(self) -> np.ndarray:
        return ratio(self.users - self.reference / self.n, 1 - self.reference / self.n)

    @property
    def producers_kappa(self) -> np.ndarray:
        return ratio(self.producers - self.mapped / self.n, 1 - self.mapped / self.n)

    @property
    def quantity_disagreement(self) -> float:
        return float(abs(self.mapped.astype(float) - self.reference).sum() / 2 / self.n)

    @property
    def allocation_disagreement(self) -> float:
        return float((np.minimum(self.mapped, self.reference) - self.correct).sum() / self.n)
