"""Any scikit-learn classifier as an rsclass model, and three ready-made ones."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from rsclass.classifiers.clustering import thinned
from rsclass.classifiers.supervised import legend_of_labels
from rsclass.classifiers.voting import Voting
from rsclass.errors import InputError, import_extra
from rsclass.kernels.spectral import softmax


def sklearn_module(name: str) -> Any:
    return import_extra(f"sklearn.{name}", "sklearn", "This method")


class Scikit(Voting):
    """Wrap a scikit-learn classifier or pipeline. `seed` fills any `random_state` that is unset.

    The model keeps its training pixels. A model file stores those with the estimator's settings and
    fits again when it is used, so it needs no pickle.
    """

    method = "scikit-learn"

    def __init__(self, estimator: Any, *, seed: int = 0, reduce: str | None = None) -> None:
        self.estimator, self.seed, self.reduce = estimator, seed, reduce

    @classmethod
    def around_fitted(cls, estimator: Any) -> Scikit:
        """Use an estimator as the caller fitted it."""
        if not (hasattr(estimator, "predict") and hasattr(estimator, "classes_")):
            raise InputError(f"{type(estimator).__name__} is not a fitted classifier. Call fit() first.")
        model = cls(estimator)
        model.classes_, model.notes_ = np.asarray(estimator.classes_), []
        model.legend_, model.n_features_in_ = legend_of_labels(model.classes_), estimator.n_features_in_
        model._trained = estimator
        return model

    def _template(self) -> Any:
        return self.estimator

    def prepare(self) -> None:
        self._template()

    def _learn(self, features: np.ndarray, index: np.ndarray) -> None:
        self.pixels_, self.index_ = features.T.copy(), index
        self.sklearn_version_ = import_extra("sklearn", "sklearn", "This method").__version__
        self._trained = self._train()

    def _train(self) -> Any:
        estimator = sklearn_module("base").clone(self._template())
        unset = [k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None]
        estimator.set_params(**dict.fromkeys(unset, self.seed))
        try:
            return estimator.fit(self.pixels_.astype(float), self.index_)
        except ValueError as error:
            raise InputError(f"scikit-learn cannot fit {type(estimator).__name__}: {error}") from error

    _trained = cached_property(_train)

    def _winners(self, X: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._trained.classes_, self._trained.predict(X.astype(float)))

    def _shares(self, X: np.ndarray) -> np.ndarray:
        if hasattr(self._trained, "predict_proba"):
            return self._trained.predict_proba(X.astype(float))
        if not hasattr(self._trained, "decision_function"):
            return np.eye(len(self.classes_))[self._winners(X)]
        scores = self._trained.decision_function(X.astype(float))
        return softmax(-2 * (np.array([-scores / 2, scores / 2]) if scores.ndim == 1 else scores.T)).T


class _Preset(Scikit):
    def __init__(self, *, seed: int = 0, reduce: str | None = None) -> None:
        self.seed, self.reduce = seed, reduce


def _standardised(estimator: Any) -> Any:
    return sklearn_module("pipeline").make_pipeline(sklearn_module("preprocessing").StandardScaler(), estimator)


class RandomForest(_Preset):
    """scikit-learn's random forest of 100 trees."""

    method = "random-forest"

    def _template(self) -> Any:
        return sklearn_module("ensemble").RandomForestClassifier(100)


class SupportVectorMachine(_Preset):
    """scikit-learn's RBF support vector machine (C = 10), on standardised bands.

    Its time grows with the square of the pixels, so it is fitted on up to 4,000 of each class.
    """

    method = "svm"

    def _learn(self, features: np.ndarray, index: np.ndarray) -> None:
        members = (np.flatnonzero(index == k)[None] for k in range(len(self.legend_)))
        kept = np.sort(np.concatenate([thinned(own, 4000, self.seed)[0] for own in members]))
        super()._learn(features[:, kept], index[kept])

    def _template(self) -> Any:
        return _standardised(sklearn_module("svm").SVC(C=10))


class Perceptron(_Preset):
    """scikit-learn's linear perceptron, on standardised bands."""

    method = "perceptron"

    def _template(self) -> Any:
        return _standardised(sklearn_module("linear_model").Perceptron())
