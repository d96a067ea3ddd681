"""The error matrix and what follows from it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.errors import require
from rsclass.base.frozen import frozen

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def ratio(top: np.ndarray | float, bottom: np.ndarray | float) -> np.ndarray:
    """The quotient, or NaN where `bottom` is 0."""
    return top / np.where(bottom == 0, np.nan, bottom)


@frozen(eq=False, init=False)
class ErrorMatrix:
    """The plain accuracy figures of an error matrix.

    With p the matrix as shares of its total, and p_i+ and p_+i the sums of row i and column i:

        overall = Σ p_ii        users_i = p_ii / p_i+        producers_i = p_ii / p_+i
        kappa = (overall - chance) / (1 - chance), where chance = Σ p_i+ p_+i

    A figure by class is a `(classes,)` array. An undefined ratio is NaN.

    Parameters
    ----------
    counts
        `(classes, classes)` counts or proportions. Rows are the map and columns the reference, in the same order.

    Examples
    --------
    >>> matrix = rsclass.ErrorMatrix([[40, 10], [0, 50]])
    >>> matrix.overall, round(matrix.kappa, 2)
    (0.9, 0.8)
    >>> matrix.users.tolist()
    [0.8, 1.0]
    """

    counts: np.ndarray

    def __init__(self, counts: ArrayLike) -> None:
        array = np.asarray(counts)
        require(array.ndim == 2 and array.shape == array.T.shape, "An error matrix must be square.")
        require((array >= 0).all() and array.sum() > 0, "An error matrix needs counts, and none may be negative.")
        object.__setattr__(self, "counts", array)

    @property
    def n(self) -> float:
        """The total."""
        return self.counts.sum()

    @property
    def correct(self) -> np.ndarray:
        """The diagonal."""
        return np.diag(self.counts)

    @property
    def mapped(self) -> np.ndarray:
        """The sum of each row."""
        return self.counts.sum(axis=1)

    @property
    def reference(self) -> np.ndarray:
        """The sum of each column."""
        return self.counts.sum(axis=0)

    @property
    def overall(self) -> float:
        """The share that is right."""
        return float(self.correct.sum() / self.n)

    @property
    def producers(self) -> np.ndarray:
        """The share of each true class that is mapped as it."""
        return ratio(self.correct, self.reference)

    @property
    def users(self) -> np.ndarray:
        """The share of each mapped class that is truly it."""
        return ratio(self.correct, self.mapped)

    @property
    def omission(self) -> np.ndarray:
        """1 - `producers`."""
        return ratio(self.reference - self.correct, self.reference)

    @property
    def commission(self) -> np.ndarray:
        """1 - `users`."""
        return ratio(self.mapped - self.correct, self.mapped)

    @property
    def f1(self) -> np.ndarray:
        """The harmonic mean of `producers` and `users`."""
        return ratio(2 * self.correct, self.mapped + self.reference)

    @property
    def average(self) -> float:
        """The mean producer's accuracy of the reference's classes."""
        return float(np.nanmean(self.producers))

    @property
    def _mapped_shares(self) -> np.ndarray:
        return self.mapped / self.n

    @property
    def _reference_shares(self) -> np.ndarray:
        return self.reference / self.n

    @property
    def _chance_by_class(self) -> np.ndarray:
        return self._mapped_shares * self._reference_shares

    @property
    def kappa(self) -> float:
        """Cohen's kappa."""
        chance = self._chance_by_class.sum()
        return float(ratio(self.overall - chance, 1 - chance))

    @property
    def kappa_variance(self) -> float:
        """The large-sample variance of kappa, with θ4 = Σ p_ij (p_j+ + p_+i)²."""
        shares = self.counts / self.n
        theta1 = self.overall
        theta2 = self._chance_by_class.sum()
        theta3 = np.diag(shares) @ (self._mapped_shares + self._reference_shares)
        theta4 = (shares * (self._mapped_shares + self._reference_shares[:, None]) ** 2).sum()
        scale = ratio(1, 1 - theta2)
        variance = (
            theta1 * (1 - theta1) * scale**2
            + 2 * (1 - theta1) * (2 * theta1 * theta2 - theta3) * scale**3
            + (1 - theta1) ** 2 * (theta4 - 4 * theta2**2) * scale**4
        )
        return float(np.maximum(variance / self.n, 0))

    @property
    def kappa_null_se(self) -> float:
        """Kappa's standard error if there is no agreement beyond chance."""
        chance = self._chance_by_class.sum()
        spread = chance + chance**2 - self._chance_by_class @ (self.mapped + self.reference) / self.n
        return float(ratio(np.sqrt(max(spread, 0) / self.n), 1 - chance))

    @property
    def kappa_z(self) -> float:
        """Kappa over `kappa_null_se`."""
        return float(ratio(self.kappa, self.kappa_null_se))

    @property
    def users_kappa(self) -> np.ndarray:
        """The conditional kappa of each row."""
        return ratio(self.users - self._reference_shares, 1 - self._reference_shares)

    @property
    def producers_kappa(self) -> np.ndarray:
        """The conditional kappa of each column."""
        return ratio(self.producers - self._mapped_shares, 1 - self._mapped_shares)

    @property
    def quantity_disagreement(self) -> float:
        """The share that is wrong because the map has too much or too little of a class."""
        return float(abs(self.mapped.astype(float) - self.reference).sum() / 2 / self.n)

    @property
    def allocation_disagreement(self) -> float:
        """The rest of the share that is wrong: the right amounts in the wrong places."""
        return float((np.minimum(self.mapped, self.reference) - self.correct).sum() / self.n)
