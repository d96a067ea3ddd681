"""k nearest neighbours."""

from functools import cached_property
from typing import Any

import numpy as np

from rsclass.base.errors import require
from rsclass.models.supervised.voting import Voting

_SPARE = 3


class NearestNeighbors(Voting):
    """The commonest class among the `n_neighbors` nearest training pixels, by Euclidean distance.

    Up to three more vote if they are as near as the last, so that rounding does not choose between them.
    """

    method = "knn"

    def __init__(self, *, n_neighbors: int = 5, reduce: str | None = None) -> None:
        self.n_neighbors, self.reduce = n_neighbors, reduce

    def _learn(self, features: np.ndarray, index: np.ndarray) -> None:
        require(
            1 <= self.n_neighbors <= len(index),
            f"`n_neighbors=` must be from 1 to the number of training pixels, {len(index):,}.",
        )
        self.pixels_, self.index_ = features.T.copy(), index

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.pixels_, leafsize=32, balanced_tree=False)

    def _shares(self, X: np.ndarray) -> np.ndarray:
        asked = min(self.n_neighbors + _SPARE, len(self.index_))
        distances, neighbours = self._tree.query(X, range(1, asked + 1))
        votes = distances <= distances[:, self.n_neighbors - 1, None] * (1 + 2e-5)
        classes = len(self.classes_)
        cells = self.index_[neighbours] + np.arange(len(X))[:, None] * classes
        counts = np.bincount(cells[votes], minlength=len(X) * classes).reshape(-1, classes)
        return counts / counts.sum(axis=1, keepdims=True)
