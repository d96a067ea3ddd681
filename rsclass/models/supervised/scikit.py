"""Any scikit-learn classifier as an rsclass model, and three ready-made ones."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from rsclass.base.errors import InputError
from rsclass.models.blocks import thinned
from rsclass.models.supervised.base import find_classes, legend_of_labels
from rsclass.models.supervised.estimators import Estimator, as_predictor, sklearn_module, sklearn_version
from rsclass.models.supervised.predictors import Predictor
from rsclass.models.supervised.voting import Voting

_SVM_CLASS_PIXELS = 4000


class Scikit(Voting):
    """Wrap a scikit-learn classifier or pipeline. `seed` fills any `random_state` that is unset.

    The estimator is fitted on the classes' own ids, so a setting such as `class_weight={3: 2}` means class 3.
    `class_weight` also takes class names.
    """

    method = "scikit-learn"
    predictor_: Predictor

    def __init__(self, estimator: Estimator, *, seed: int = 0, reduce: str | None = None) -> None:
        self.estimator = estimator
        self.seed = seed
        self.reduce = reduce

    @classmethod
    def around_fitted(cls, estimator: Estimator) -> Scikit:
        """Use an estimator as the caller fitted it."""
        if not (hasattr(estimator, "predict") and hasattr(estimator, "classes_")):
            raise InputError(f"{type(estimator).__name__} is not a fitted classifier. Call fit() first.")
        model = cls(estimator)
        model.classes_ = np.asarray(estimator.classes_)
        model.legend_ = legend_of_labels(model.classes_)
        model.n_features_in_ = estimator.n_features_in_
        model.notes_ = []
        model.predictor_ = as_predictor(estimator)
        return model

    def _template(self) -> Estimator:
        return self.estimator

    def prepare(self) -> None:
        self._template()

    def _learn(self, features: np.ndarray, index: np.ndarray) -> None:
        template = self._template()
        parts = [template, *template.get_params().values()]
        counts_from_zero = any(type(part).__module__.startswith("xgboost") for part in parts)  # it takes no other ids
        labels = np.arange(len(self.legend_)) if counts_from_zero else self._labels
        self.fit_estimator(features.T, labels[index], self._weights_by_label(labels))

    def class_weights(self) -> dict[str, Mapping[object, float]]:
        """The estimator's settings that give a weight for each class."""
        settings = self._template().get_params()
        return {
            name: weights
            for name, weights in settings.items()
            if name.endswith("class_weight") and isinstance(weights, Mapping)
        }

    def _weights_by_label(self, labels: np.ndarray) -> dict[str, dict[object, float]]:
        """The class weights, with the classes as the estimator will see them. An unknown class is an error."""
        settings = {}
        for name, weights in self.class_weights().items():
            settings[name] = {
                labels[position]: weight
                for key, weight in weights.items()
                for position in find_classes(self.legend_, key, name)
            }
        return settings

    def fit_estimator(self, X: np.ndarray, y: np.ndarray, settings: Mapping[str, object]) -> None:
        """Fit a copy of the estimator, with `settings` changed, to `(pixels, features)` values."""
        estimator = sklearn_module("base").clone(self._template())
        unseeded = [name for name, seed in estimator.get_params().items() if "random_state" in name and seed is None]
        estimator.set_params(**dict.fromkeys(unseeded, self.seed), **settings)
        values = np.array(X, float, order="C")
        try:
            estimator.fit(values, y)
        except ValueError as error:
            raise InputError(f"scikit-learn cannot fit {type(estimator).__name__}: {error}") from error
        self.predictor_ = as_predictor(estimator, values)
        self.sklearn_version_ = sklearn_version()

    def _winners(self, X: np.ndarray) -> np.ndarray:
        return self.predictor_.winners(X)

    def _shares(self, X: np.ndarray) -> np.ndarray:
        return self.predictor_.shares(X)


class _Preset(Scikit):
    def __init__(self, *, seed: int = 0, reduce: str | None = None) -> None:
        self.seed = seed
        self.reduce = reduce


def _standardised(estimator: Estimator) -> Estimator:
    return sklearn_module("pipeline").make_pipeline(sklearn_module("preprocessing").StandardScaler(), estimator)


class RandomForest(_Preset):
    """scikit-learn's random forest of 100 trees."""

    method = "random-forest"

    def _template(self) -> Estimator:
        return sklearn_module("ensemble").RandomForestClassifier(100)


class SupportVectorMachine(_Preset):
    """scikit-learn's RBF support vector machine (C = 10), on standardised bands.

    Its time grows with the square of the pixels, so it is fitted on up to 4,000 of each class.
    """

    method = "svm"

    def _learn(self, features: np.ndarray, index: np.ndarray) -> None:
        members = (np.flatnonzero(index == k)[None] for k in range(len(self.legend_)))
        kept = np.sort(np.concatenate([thinned(own, _SVM_CLASS_PIXELS, self.seed)[0] for own in members]))
        super()._learn(features[:, kept], index[kept])

    def _template(self) -> Estimator:
        return _standardised(sklearn_module("svm").SVC(C=10))


class Perceptron(_Preset):
    """scikit-learn's linear perceptron, on standardised bands."""

    method = "perceptron"

    def _template(self) -> Estimator:
        return _standardised(sklearn_module("linear_model").Perceptron())
