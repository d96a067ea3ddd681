"""The methods: arrays in, arrays out. Listing a class here offers it to every command."""

from typing import Any

from rsclass.classifiers.base import Model
from rsclass.classifiers.clustering import Clusterer
from rsclass.classifiers.fuzzy import FuzzyKMeans
from rsclass.classifiers.isodata import Isodata
from rsclass.classifiers.kmeans import KMeans
from rsclass.classifiers.knn import NearestNeighbors
from rsclass.classifiers.mahalanobis import Mahalanobis
from rsclass.classifiers.maxlik import MaximumLikelihood
from rsclass.classifiers.mindist import MinimumDistance
from rsclass.classifiers.mixture import GaussianMixture
from rsclass.classifiers.scikit import Perceptron, RandomForest, Scikit, SupportVectorMachine
from rsclass.classifiers.supervised import Supervised
from rsclass.errors import InputError, unknown

SUPERVISED: dict[str, type[Supervised]] = {
    kind.method: kind
    for kind in (
        MaximumLikelihood, MinimumDistance, Mahalanobis, GaussianMixture, NearestNeighbors,
        RandomForest, SupportVectorMachine, Perceptron,
    )
}  # fmt: skip
CLUSTERING: dict[str, type[Clusterer]] = {kind.method: kind for kind in (KMeans, FuzzyKMeans, Isodata)}
METHODS: dict[str, type[Model]] = {**SUPERVISED, **CLUSTERING}


def find_method(name: str, family: dict[str, Any] = METHODS) -> Any:
    """The class of the method called `name`."""
    word = name.strip().lower().replace("_", "-").replace("k-means", "kmeans")
    if word in METHODS and word not in family:
        raise InputError(f"{word} belongs to '{'cluster' if word in CLUSTERING else 'classify'}'. Use that command.")
    if word not in family:
        raise unknown("method", name, family)
    return family[word]


def as_model(method: Any, family: dict[str, Any] = METHODS) -> Any:
    """An unfitted model from a method's name, an rsclass model or a scikit-learn classifier."""
    if isinstance(method, str):
        return find_method(method, family)()
    return method.clone() if isinstance(method, Model) else Scikit(method)
