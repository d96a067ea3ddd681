"""What scikit-learn fitted, as plain arrays that give its classes without it, and whatever its version."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from functools import cached_property

import numpy as np

from rsclass.base.errors import require
from rsclass.base.frozen import frozen
from rsclass.kernels.margins import Machines
from rsclass.kernels.spectral import project, softmax, standardise
from rsclass.kernels.trees import Trees
from rsclass.models.blocks import blocks


class Predictor:
    """Assigns classes, which go by position, to `(pixels, features)` arrays."""

    def shares(self, X: np.ndarray) -> np.ndarray:
        """`(pixels, classes)` probabilities."""
        raise NotImplementedError

    def winners(self, X: np.ndarray) -> np.ndarray:
        """The position of each pixel's class."""
        return self.shares(X).argmax(axis=1)


def shares_of_scores(scores: np.ndarray) -> np.ndarray:
    """`(pixels, classes)` probabilities from `(classes, pixels)` scores; a single row scores the second of two."""
    if len(scores) == 1:
        scores = np.vstack([-scores / 2, scores / 2])
    return softmax(-2 * scores).T


@frozen(eq=False)
class Forest(Predictor):
    """Decision trees whose leaves' shares are averaged. The fields are those of `Trees`."""

    roots: np.ndarray
    children: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    leaf_shares: np.ndarray

    @cached_property
    def _trees(self) -> Trees:
        return Trees(
            roots=self.roots,
            children=self.children,
            features=self.features,
            thresholds=self.thresholds,
            leaf_shares=self.leaf_shares,
        )

    def shares(self, X: np.ndarray) -> np.ndarray:
        return self._trees.mean_shares(X.T).T

    def winners(self, X: np.ndarray) -> np.ndarray:
        return self._trees.winners(X.T)


@frozen(eq=False)
class _OnStandardised(Predictor):
    mean: np.ndarray
    scale: np.ndarray

    def __post_init__(self) -> None:
        are_rows = np.ndim(self.mean) == np.ndim(self.scale) == 1
        require(are_rows and np.all(self.scale > 0), "Each band needs a mean, and a scale above 0.")


@frozen(eq=False)
class Planes(_OnStandardised):
    """A linear score for each class, or one that tells the second of two classes from the first."""

    weights: np.ndarray
    intercepts: np.ndarray

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return project(((X - self.mean) / self.scale).T, self.weights, self.intercepts)

    def shares(self, X: np.ndarray) -> np.ndarray:
        return shares_of_scores(self._scores(X))

    def winners(self, X: np.ndarray) -> np.ndarray:
        scores = self._scores(X)
        if len(scores) == 1:
            return (scores.ravel() > 0).astype(int)
        return scores.argmax(axis=0)


@frozen(eq=False)
class SupportVectors(_OnStandardised):
    """A machine with the RBF kernel for each pair of classes, laid out as LIBSVM does.

    Class k owns the next `sizes[k]` of the `vectors`. `weights` has a row for each of its opponents in turn, and
    `intercepts` an entry for each pair. A positive margin is a vote for the first class of the pair.
    """

    vectors: np.ndarray
    sizes: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray
    gamma: float

    @cached_property
    def _machines(self) -> Machines:
        return Machines(self.vectors, self.sizes, self.weights, self.intercepts, self.gamma)

    @property
    def _pairs(self) -> list[tuple[int, int]]:
        return list(itertools.combinations(range(len(self.sizes)), 2))

    def _margins(self, X: np.ndarray) -> np.ndarray:
        """`(pairs, pixels)` values."""
        return self._machines.margins(standardise(X.T, self.mean, self.scale))

    def _votes(self, margins: np.ndarray) -> np.ndarray:
        votes = np.zeros((len(self.sizes), margins.shape[1]), np.uint8)
        for (first, second), wins in zip(self._pairs, margins > 0):
            votes[first] += wins
            votes[second] += ~wins
        return votes

    def _in_blocks(self, X: np.ndarray, decide: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        parts = blocks(len(X), len(self.intercepts) + X.shape[1])
        return np.concatenate([decide(self._margins(X[part])) for part in parts])

    def winners(self, X: np.ndarray) -> np.ndarray:
        return self._in_blocks(X, lambda margins: self._votes(margins).argmax(axis=0))

    def shares(self, X: np.ndarray) -> np.ndarray:
        return self._in_blocks(X, self._shares_of)

    def _shares_of(self, margins: np.ndarray) -> np.ndarray:
        """From the votes, plus each class's summed margins squeezed into less than a third of a vote."""
        if len(self.sizes) == 2:
            return shares_of_scores(-margins)
        summed = np.zeros((len(self.sizes), margins.shape[1]))
        for (first, second), margin in zip(self._pairs, margins):
            summed[first] += margin
            summed[second] -= margin
        squeezed = summed / (3 * (abs(summed) + 1))
        return shares_of_scores(self._votes(margins) + squeezed)
