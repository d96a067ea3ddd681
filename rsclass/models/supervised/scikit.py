"""Any scikit-learn classifier as an rsclass model."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from rsclass.base.errors import InputError, require
from rsclass.models.settings import has_params
from rsclass.models.supervised.classes import find_classes, legend_of_labels
from rsclass.models.supervised.estimators import (
    Estimator,
    as_predictor,
    importances_of,
    offers,
    openmp_threads,
    sklearn_module,
    sklearn_version,
)
from rsclass.models.supervised.predictors import Predictor
from rsclass.models.supervised.voting import Voting


class Scikit(Voting):
    """A scikit-learn classifier or pipeline, with all that rsclass knows of a model.

    Probabilities are the estimator's own. If it has only scores s, they are

        P(k | x) = exp(s_k) / Σⱼ exp(s_j)

    Parameters
    ----------
    estimator
        A copy of it is fitted, on the classes' own ids, so `class_weight={3: 2}` weights class 3. Class names work
        there too. `set_params` reaches its settings, as in `estimator__max_depth=4`.
    seed
        Fills any `random_state` of the estimator that is unset.
    reduce
        "pca:N" or "fisher:N", to project the bands onto N features first.

    Attributes
    ----------
    predictor_
        What was fitted: plain arrays for trees, forests and the ready-made methods, or else the estimator.
    importances_ : (features,) array or None
        The estimator's own `feature_importances_`, if it has them, for the features that it saw.
    sklearn_version_ : str
        The version that fitted it.
    classes_ : (classes,) array
        The ids or labels of the classes.
    legend_ : Legend
        Their ids, names and colours in a map.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> samples = rsclass.read_samples("scenes/olinda.tif", "training_rois/olinda_training.geojson")
    >>> model = rsclass.Scikit(DecisionTreeClassifier()).set_params(estimator__max_depth=4).fit(samples)
    >>> model
    Scikit(estimator=DecisionTreeClassifier(max_depth=4))
    >>> model.predict_proba(samples.X[:100]).shape
    (100, 5)
    """

    method = "scikit-learn"

    predictor_: Predictor
    sklearn_version_: str
    importances_: np.ndarray | None = None

    def __init__(self, estimator: Estimator, *, seed: int = 0, reduce: str | None = None) -> None:
        self.estimator = estimator
        self.seed = seed
        self.reduce = reduce

    @classmethod
    def around_fitted(cls, estimator: Estimator) -> Scikit:
        """Use an estimator as the caller fitted it."""
        require(
            offers(estimator, "predict") and offers(estimator, "classes_"),
            f"{type(estimator).__name__} is not a fitted classifier. Call its fit method first.",
        )
        model = cls(estimator)
        model.classes_ = np.asarray(estimator.classes_)
        model.legend_ = legend_of_labels(model.classes_)
        model.n_features_in_ = estimator.n_features_in_
        model.notes_ = []
        model.predictor_ = as_predictor(estimator)
        model.importances_ = importances_of(estimator)
        model.make_ready()
        return model

    @property
    def feature_importances_(self) -> np.ndarray:
        """`importances_` for every band, with 0 for one that was left out."""
        if self.importances_ is None or self.reduction_.matrix is not None:
            raise AttributeError("Only trees that were fitted without `reduce=` have feature_importances_.")
        of_bands = np.zeros(self.n_features_in_)
        of_bands[slice(None) if self.reduction_.kept is None else self.reduction_.kept] = self.importances_
        return of_bands

    def prepare(self) -> None:
        self._template()

    def class_weights(self) -> dict[str, Mapping[object, float]]:
        """The estimator's settings that give a weight for each class."""
        settings = self._template().get_params()
        return {
            name: weights
            for name, weights in settings.items()
            if name.endswith("class_weight") and isinstance(weights, Mapping)
        }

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
        self.importances_ = importances_of(estimator)
        self.sklearn_version_ = sklearn_version()

    def _template(self) -> Estimator:
        """The estimator of which a copy is fitted."""
        require(
            has_params(self.estimator),
            f"{self.estimator!r} is no method. Give a method's name, a model or a scikit-learn classifier.",
        )
        return self.estimator

    @contextmanager
    def _cores(self, workers: int | None) -> Iterator[None]:
        self.prepare()
        with super()._cores(workers), openmp_threads(workers):
            yield

    def _learn(self, features: np.ndarray, class_index: np.ndarray) -> None:
        labels = np.arange(len(self.classes_)) if self._counts_from_zero() else self.classes_
        settings = {name: self._by_label(weights, labels, name) for name, weights in self.class_weights().items()}
        self.fit_estimator(features.T, labels[class_index], settings)

    def _counts_from_zero(self) -> bool:
        """Whether the estimator takes no other ids than 0, 1, 2 and so on."""
        template = self._template()
        parts = [template, *template.get_params().values()]
        return any(type(part).__module__.startswith("xgboost") for part in parts)

    def _by_label(self, weights: Mapping[object, float], labels: np.ndarray, setting: str) -> dict[object, float]:
        """Class weights, with the classes as the estimator will see them. An unknown class is an error."""
        return {
            labels[position]: weight
            for word, weight in weights.items()
            for position in find_classes(self.legend_, word, setting)
        }

    def _predictor(self) -> Predictor:
        return self.predictor_
