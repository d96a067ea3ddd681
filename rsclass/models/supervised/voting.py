"""The base of methods that give shares of a vote, not distances."""

import numpy as np

from rsclass.base.errors import InputError
from rsclass.models.codes import Codes
from rsclass.models.supervised.base import Supervised
from rsclass.models.supervised.predictors import Predictor

_LEAST_SHARE = 1e-300


class Voting(Supervised):
    """A subclass supplies `_predictor`, which sees only the valid pixels."""

    measures_distance = False

    @property
    def clear_odds(self) -> float:
        return 20.0

    def assign(self, features: np.ndarray, valid: np.ndarray | None = None, codes: Codes | None = None) -> np.ndarray:
        codes = codes or Codes.positions(len(self.classes_))
        assigned = np.full(features.shape[1], codes.invalid, codes.of_classes.dtype)
        where = _selection(valid)
        X = _valid_pixels(features, where)
        if X.size:
            assigned[where] = codes.of_classes.take(self._voter.winners(X))
        return assigned

    def costs(self, features: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        costs = np.zeros((len(self.classes_), features.shape[1]))
        where = _selection(valid)
        X = _valid_pixels(features, where)
        if X.size:
            shares = self._voter.shares(X).T.astype(float)
            costs[:, where] = -2 * np.log(shares.clip(_LEAST_SHARE, out=shares))
        return costs

    def distances(self, features: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        raise InputError(f"The method {self.method} measures no distance to a class.")

    def _predictor(self) -> Predictor:
        """What the learned values predict with."""
        raise NotImplementedError

    def _build(self) -> None:
        self._voter = self._predictor()


def _selection(valid: np.ndarray | None) -> slice | np.ndarray:
    return slice(None) if valid is None or valid.all() else np.flatnonzero(valid)


def _valid_pixels(features: np.ndarray, where: slice | np.ndarray) -> np.ndarray:
    """`(pixels, features)` values. `take` is several times as quick as an index."""
    return (features if isinstance(where, slice) else features.take(where, axis=1)).T
