"""Three of scikit-learn's classifiers, ready-made. They need the `sklearn` extra to fit, but not to predict."""

import numpy as np

from rsclass.models.blocks import thinned
from rsclass.models.supervised.estimators import Estimator, sklearn_module
from rsclass.models.supervised.scikit import Scikit

_SVM_CLASS_PIXELS = 4000


class _Preset(Scikit):
    def __init__(self, *, seed: int = 0, reduce: str | None = None) -> None:
        self.seed = seed
        self.reduce = reduce


def _on_standardised_bands(estimator: Estimator) -> Estimator:
    scaler = sklearn_module("preprocessing").StandardScaler()
    return sklearn_module("pipeline").make_pipeline(scaler, estimator)


class RandomForest(_Preset):
    """scikit-learn's random forest of 100 trees. For other settings, use `Scikit`.

        P(class | x) = the mean, over the trees, of the class's share of the leaf that x reaches

    Parameters
    ----------
    seed
        Picks each tree's pixels and bands.
    reduce
        "pca:N" or "fisher:N", to project the bands onto N features first.

    Attributes
    ----------
    predictor_ : Forest
        The trees as arrays, with `(leaves, classes)` shares.
    classes_ : (classes,) array
        The ids or labels of the classes.
    legend_ : Legend
        Their ids, names and colours in a map.

    Examples
    --------
    >>> model = rsclass.RandomForest().fit([[10], [11], [12], [30], [31], [32]], [1, 1, 1, 2, 2, 2])
    >>> model.predict([[9], [40]]).tolist()
    [1, 2]
    """

    method = "random-forest"
    most_pixels = 100_000

    def _template(self) -> Estimator:
        return sklearn_module("ensemble").RandomForestClassifier(n_estimators=100)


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
