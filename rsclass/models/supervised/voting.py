"""The base of methods that give shares of a vote, not distances."""

import numpy as np

from rsclass.models.codes import Codes
from rsclass.models.supervised.base import Supervised


class Voting(Supervised):
    """A subclass supplies `_shares` for `(pixels, features)` arrays of valid pixels."""

    measures_distance = False

    @property
    def clear_odds(self) -> float:
        return 20.0

    def _shares(self, X: np.ndarray) -> np.ndarray:
        """`(pixels, classes)` probabilities."""
        raise NotImplementedError

    def _winners(self, X: np.ndarray) -> np.ndarray:
        return self._shares(X).argmax(axis=1)

    def assign(self, features: np.ndarray, valid: np.ndarray | None = None, codes: Codes | None = None) -> np.ndarray:
        index = np.full(features.shape[1], len(self.classes_), np.int32)
        where = slice(None) if valid is None else valid.ravel()
        if (X := features.T[where]).size:
            index[where] = self._winners(X)
        return index if codes is None else codes.as_array()[index]

    def costs(self, features: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        costs = np.zeros((len(self.classes_), features.shape[1]))
        where = slice(None) if valid is None else valid.ravel()
        if (X := features.T[where]).size:
            costs[:, where] = -2 * np.log(self._shares(X).T.astype(float).clip(1e-300))
        return costs
