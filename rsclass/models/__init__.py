"""The methods: arrays in, arrays out. Listing a class here offers it to every command."""

from typing import Any

from rsclass.base.errors import InputError, unknown
from rsclass.models.clustering.base import Clusterer
from rsclass.models.clustering.fuzzy import FuzzyKMeans
from rsclass.models.clustering.isodata.method import Isodata
from rsclass.models.clustering.kmeans import KMeans
from rsclass.models.model import Model
from rsclass.models.supervised.base import Supervised
from rsclass.models.supervised.knn import NearestNeighbors
from rsclass.models.supervised.mahalanobis import Mahalanobis
from rsclass.models.supervised.maxlik import MaximumLikelihood
from rsclass.models.supervised.mindist import MinimumDistance
from rsclass.models.supervised.mixture import GaussianMixture
from rsclass.models.supervised.scikit import Perceptron, RandomForest, Scikit, SupportVectorMachine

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
        raise InputError(f"{word} belongs to `{'cluster' if word in CLUSTERING else 'classify'}()`. Use that.")
    if word not in family:
        raise unknown("method", name, family)
    return family[word]


def as_model(method: Any, family: dict[str, Any] = METHODS) -> Any:
    """An unfitted model from a method's name, an rsclass model or a scikit-learn classifier."""
    if isinstance(method, str):
        return find_method(method, family)()
    return method.clone() if isinstance(method, Model) else Scikit(method)
