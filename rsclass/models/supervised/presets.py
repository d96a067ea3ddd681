"""Some of scikit-learn's classifiers, ready-made. They need the `sklearn` extra to fit, but not to predict."""

from numbers import Integral
from typing import ClassVar

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import counted, require
from rsclass.base.threads import allowed_threads
from rsclass.models.blocks import thinned
from rsclass.models.supervised.estimators import Estimator, sklearn_module
from rsclass.models.supervised.scikit import Scikit

_LEAST_PIXELS_FOR_THREADS = 2000
_SVM_CLASS_PIXELS = 4000


class _Preset(Scikit):
    def __init__(self, *, seed: int = 0, reduce: str | None = None) -> None:
        self.seed = seed
        self.reduce = reduce


def _on_standardised_bands(estimator: Estimator) -> Estimator:
    scaler = sklearn_module("preprocessing").StandardScaler()
    return sklearn_module("pipeline").make_pipeline(scaler, estimator)


class _Forest(_Preset):
    most_pixels = 100_000
    most_of_a_draw = 30_000
    most_compared = 8000
    _estimator_name: ClassVar[str]

    def __init__(
        self, *, n_estimators: int = 100, min_samples_leaf: int = 1, seed: int = 0, reduce: str | None = None
    ) -> None:
        super().__init__(seed=seed, reduce=reduce)
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf

    def _template(self) -> Estimator:
        require(
            isinstance(self.n_estimators, Integral) and 1 <= self.n_estimators <= limits.TREES,
            f"`n_estimators=` must be a whole number from 1 to {limits.TREES:,}.",
        )
        require(
            isinstance(self.min_samples_leaf, Integral) and self.min_samples_leaf >= 1,
            "`min_samples_leaf=` must be a whole number of pixels, from 1 up.",
        )
        kind = getattr(sklearn_module("ensemble"), self._estimator_name)
        return kind(n_estimators=self.n_estimators, min_samples_leaf=self.min_samples_leaf)

    def _learn(self, features: np.ndarray, class_index: np.ndarray) -> None:
        """Each tree has its own seed, so threads change none. On few pixels they only wait for each other."""
        threads = allowed_threads() if len(class_index) >= _LEAST_PIXELS_FOR_THREADS else 1
        self.fit_estimator(features.T, self.classes_[class_index], {"n_jobs": threads})
        for name, count in zip(self.legend_.names, self.counts_):
            if count < self.min_samples_leaf:
                self.notes_.append(
                    f"Class '{name}' has {counted(count, 'training pixel')}, too few to fill a leaf of "
                    f"{self.min_samples_leaf:,}, so the map may lack it. Lower `min_samples_leaf=`."
                )


class RandomForest(_Forest):
    """scikit-learn's random forest. For other settings, use `Scikit`.

        P(class | x) = the mean, over the trees, of the class's share of the leaf that x reaches

    Parameters
    ----------
    n_estimators
        How many trees.
    min_samples_leaf
        The fewest training pixels in a leaf. More give smaller trees, which heed wrong labels less.
    seed
        Picks each tree's pixels and bands.
    reduce
        "pca:N" or "fisher:N", to project the bands onto N features first.

    Attributes
    ----------
    predictor_ : Forest
        The trees as arrays, with `(leaves, classes)` shares.
    feature_importances_ : (bands,) array
        Each band's share of the fall in Gini impurity. With `reduce`, `importances_` has those of the components.
    classes_ : (classes,) array
        The ids or labels of the classes.
    legend_ : Legend
        Their ids, names and colours in a map.

    Examples
    --------
    >>> model = rsclass.RandomForest(n_estimators=50).fit([[10], [11], [12], [30], [31], [32]], [1, 1, 1, 2, 2, 2])
    >>> model.predict([[9], [40]]).tolist()
    [1, 2]
    """

    method = "random-forest"
    _estimator_name = "RandomForestClassifier"


class ExtraTrees(_Forest):
    """scikit-learn's extremely randomised trees: a forest whose trees see every pixel, and try random thresholds.

        P(class | x) = the mean, over the trees, of the class's share of the leaf that x reaches

    Parameters
    ----------
    n_estimators, min_samples_leaf, seed, reduce
        As for `RandomForest`.

    Attributes
    ----------
    predictor_, feature_importances_, classes_, legend_
        As for `RandomForest`.

    Examples
    --------
    >>> model = rsclass.ExtraTrees().fit([[10, 5], [11, 5], [30, 5], [31, 5]], [1, 1, 2, 2])
    >>> model.feature_importances_.tolist()
    [1.0, 0.0]
    """

    method = "extra-trees"
    _estimator_name = "ExtraTreesClassifier"


class SupportVectorMachine(_Preset):
    """scikit-learn's support vector machine, with the RBF kernel and C = 10. For other settings, use `Scikit`.

    For standardised bands z, each pair of classes votes by the sign of a sum over its support vectors v:

        margin = Σ w exp(-γ |z - v|²) + b

    Probabilities are a softmax of the votes, and are not calibrated.

    Parameters
    ----------
    seed
        Picks the 4,000 pixels that a larger class is fitted on, as the time grows with the square of their number.
    reduce
        "pca:N" or "fisher:N", to project the bands onto N features first.

    Attributes
    ----------
    predictor_ : SupportVectors
        The `(vectors, features)` support vectors, and their `(classes - 1, vectors)` weights.
    classes_ : (classes,) array
        The ids or labels of the classes.
    legend_ : Legend
        Their ids, names and colours in a map.

    Examples
    --------
    >>> model = rsclass.SupportVectorMachine().fit([[10], [11], [20], [21], [30], [31]], [1, 1, 2, 2, 1, 1])
    >>> model.predict([[9], [19], [32]]).tolist()
    [1, 2, 1]
    """

    method = "svm"
    most_compared = 6000

    def _learn(self, features: np.ndarray, class_index: np.ndarray) -> None:
        members = (np.flatnonzero(class_index == position) for position in range(len(self.classes_)))
        chosen = [thinned(own, _SVM_CLASS_PIXELS, self.seed) for own in members]
        kept = np.sort(np.concatenate(chosen))
        super()._learn(features[:, kept], class_index[kept])

    def _template(self) -> Estimator:
        return _on_standardised_bands(sklearn_module("svm").SVC(C=10))


class Perceptron(_Preset):
    """scikit-learn's linear perceptron. For other settings, use `Scikit`.

    For standardised bands z, a pixel gets the class with the highest

        score = w·z + b

    Probabilities are a softmax of the scores, and are not calibrated.

    Parameters
    ----------
    seed
        Sets the order in which the pixels are shown.
    reduce
        "pca:N" or "fisher:N", to project the bands onto N features first.

    Attributes
    ----------
    predictor_ : Planes
        The `(classes, features)` weights and `(classes,)` intercepts. Two classes share one row.
    classes_ : (classes,) array
        The ids or labels of the classes.
    legend_ : Legend
        Their ids, names and colours in a map.

    Examples
    --------
    >>> model = rsclass.Perceptron().fit([[10], [11], [30], [31]], [1, 1, 2, 2])
    >>> model.predict([[9], [40]]).tolist()
    [1, 2]
    """

    method = "perceptron"
    most_pixels = 100_000

    def _template(self) -> Estimator:
        return _on_standardised_bands(sklearn_module("linear_model").Perceptron())
