"""The methods: arrays in, arrays out. Listing a class here offers it to every command."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeVar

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
from rsclass.models.supervised.presets import ExtraTrees, Perceptron, RandomForest, SupportVectorMachine
from rsclass.models.supervised.scikit import Scikit

if TYPE_CHECKING:
    from rsclass.base.sources import MethodSource

Kind = TypeVar("Kind", bound=Model)

SUPERVISED: dict[str, type[Supervised]] = {
    kind.method: kind
    for kind in (
        MaximumLikelihood,
        MinimumDistance,
        Mahalanobis,
        GaussianMixture,
        NearestNeighbors,
        RandomForest,
        ExtraTrees,
        SupportVectorMachine,
        Perceptron,
    )
}
CLUSTERING: dict[str, type[Clusterer]] = {kind.method: kind for kind in (KMeans, FuzzyKMeans, Isodata)}
METHODS: dict[str, type[Model]] = {**SUPERVISED, **CLUSTERING}


def find_method(name: str, family: Mapping[str, type[Kind]]) -> type[Kind]:
    """The class of the method called `name`, which must be one of `family`."""
    word = name.strip().lower().replace("_", "-").replace("k-means", "kmeans")
    if word in family:
        return family[word]
    if word in CLUSTERING:
        raise InputError(f"{word} belongs to `cluster()`. Use that.")
    if word in SUPERVISED:
        raise InputError(f"{word} belongs to `classify()`. Use that.")
    raise unknown("method", name, family)


def as_model(method: MethodSource, family: Mapping[str, type[Model]] = METHODS) -> Model:
    """An unfitted model from an rsclass model, a scikit-learn classifier or the name of one of `family`."""
    if isinstance(method, str):
        return find_method(method, family)()
    if isinstance(method, Model):
        return method.clone()
    return Scikit(method)
