"""The methods by name. Listing a class here offers it to every command."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeVar

from rsclass.base.errors import InputError, unknown
from rsclass.base.lazy import LazyTable
from rsclass.models.model import Model

if TYPE_CHECKING:
    from rsclass.base.sources import MethodSource
    from rsclass.models import Clusterer, Supervised

Kind = TypeVar("Kind", bound=Model)

_SUPERVISED = {
    "maxlik": "rsclass.models:MaximumLikelihood",
    "mindist": "rsclass.models:MinimumDistance",
    "mahalanobis": "rsclass.models:Mahalanobis",
    "mixture": "rsclass.models:GaussianMixture",
    "knn": "rsclass.models:NearestNeighbors",
    "random-forest": "rsclass.models:RandomForest",
    "extra-trees": "rsclass.models:ExtraTrees",
    "svm": "rsclass.models:SupportVectorMachine",
    "perceptron": "rsclass.models:Perceptron",
}
_CLUSTERING = {
    "kmeans": "rsclass.models:KMeans",
    "fuzzy-kmeans": "rsclass.models:FuzzyKMeans",
    "isodata": "rsclass.models:Isodata",
}

SUPERVISED: Mapping[str, type[Supervised]] = LazyTable(_SUPERVISED)
CLUSTERING: Mapping[str, type[Clusterer]] = LazyTable(_CLUSTERING)
METHODS: Mapping[str, type[Model]] = LazyTable(_SUPERVISED | _CLUSTERING)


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
    from rsclass.models import Scikit

    return Scikit(method)
