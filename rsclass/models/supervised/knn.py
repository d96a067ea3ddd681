"""k nearest neighbours."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.errors import require
from rsclass.base.frozen import frozen
from rsclass.kernels.layouts import UNSETTLED, Poll
from rsclass.kernels.neighbours import Neighbours
from rsclass.models.supervised.predictors import Predictor
from rsclass.models.supervised.voting import Voting

if TYPE_CHECKING:
    from scipy.spatial import KDTree

_SPARE_VOTERS = 3
_TIE = 2e-5
"""Distances that differ by less than this share are equal."""


@frozen(eq=False, kw_only=True)
class _Neighbours(Predictor):
    pixels: np.ndarray
    class_index: np.ndarray
    class_count: int
    voters: int

    @property
    def _most_voters(self) -> int:
        return int(self.voters) + _SPARE_VOTERS

    @cached_property
    def _neighbours(self) -> Neighbours:
        poll = Poll(
            voters=int(self.voters),
            most_voters=self._most_voters,
            squared_slack=(1 + _TIE) ** 2,
            classes=self.class_count,
        )
        return Neighbours(self.pixels, self.class_index, poll)

    @cached_property
    def _tie_breaker(self) -> KDTree:
        from scipy.spatial import KDTree

        return KDTree(self.pixels, leafsize=32, balanced_tree=False)

    def _crowded_votes(self, X: np.ndarray) -> np.ndarray:
        """`(classes, pixels)` votes where more points are tied than may vote. Those that SciPy finds first do."""
        _, neighbours = self._tie_breaker.query(X, self._most_voters)
        cells = self.class_index[neighbours].astype(np.intp) * len(X) + np.arange(len(X))[:, None]
        return np.bincount(cells.ravel(), minlength=self.class_count * len(X)).reshape(self.class_count, len(X))

    def winners(self, X: np.ndarray) -> np.ndarray:
        winners = self._neighbours.vote(X.T, with_sums=False).winners
        crowded = np.flatnonzero(winners == UNSETTLED)
        if len(crowded):
            winners[crowded] = self._crowded_votes(X[crowded]).argmax(axis=0)
        return winners

    def shares(self, X: np.ndarray) -> np.ndarray:
        votes = self._neighbours.vote(X.T, with_sums=True).sums
        cast = votes.sum(axis=0)
        crowded = np.flatnonzero((cast > self._most_voters) & (votes.max(axis=0) < cast))
        if len(crowded):
            votes[:, crowded] = self._crowded_votes(X[crowded])
            cast[crowded] = self._most_voters
        votes /= cast
        return votes.T


class NearestNeighbors(Voting):
    """The commonest class among the nearest training pixels, by Euclidean distance.

        P(class | x) = its votes / all votes

    Up to three more pixels vote if they are as near as the last, so that rounding does not choose between them.

    Parameters
    ----------
    n_neighbors
        How many training pixels vote.
    reduce
        "pca:N" or "fisher:N", to project the bands onto N features first.

    Attributes
    ----------
    pixels_ : (pixels, features) array
        The training pixels.
    index_ : (pixels,) array
        The position of each one's class in `classes_`.
    classes_ : (classes,) array
        The ids or labels of the classes.
    legend_ : Legend
        Their ids, names and colours in a map.

    Examples
    --------
    >>> model = rsclass.NearestNeighbors(n_neighbors=4).fit([[1], [2], [4], [8], [16]], [1, 1, 1, 2, 2])
    >>> model.predict_proba([[3]]).round(2).tolist()
    [[0.75, 0.25]]
    """

    method = "knn"
    depends_on_scale = True

    def __init__(self, *, n_neighbors: int = 5, reduce: str | None = None) -> None:
        self.n_neighbors = n_neighbors
        self.reduce = reduce

    def _learn(self, features: np.ndarray, class_index: np.ndarray) -> None:
        require(
            1 <= self.n_neighbors <= len(class_index),
            f"`n_neighbors=` must be from 1 to the number of training pixels, {len(class_index):,}.",
        )
        self.pixels_ = features.T.copy()
        self.index_ = class_index

    def _predictor(self) -> Predictor:
        return _Neighbours(
            pixels=self.pixels_, class_index=self.index_, class_count=len(self.classes_), voters=self.n_neighbors
        )
