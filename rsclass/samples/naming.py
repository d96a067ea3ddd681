"""Naming clusters after the ROIs that fall in them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from rsclass.base.colors import shade_of
from rsclass.base.errors import listing
from rsclass.base.legend import LandClass, Legend
from rsclass.models import Clusterer
from rsclass.samples.samples import Samples


def name_clusters(model: Clusterer, samples: Samples) -> Clusterer:
    """A copy of the model whose clusters carry the class of most of their training pixels."""
    clusters = _named_clusters(count_votes(model, samples), samples.legend)
    named = model.snapshot()
    named.legend_ = Legend.of(clusters, named=samples.legend.named)
    named.footprint_ = samples.footprint
    named.files_ = samples.files
    named.notes_ = [*model.notes_, *_notices(clusters, samples.legend)]
    return named


def count_votes(model: Clusterer, samples: Samples) -> np.ndarray:
    """`(clusters, classes)` counts of training pixels; estimates, if the samples were drawn from more."""
    clusters = len(model.classes_)
    classes = len(samples.legend)
    cells = model.predict(samples) * classes + samples.index
    votes = np.bincount(cells, minlength=clusters * classes).reshape(clusters, classes)
    return np.rint(votes * samples.weights).astype(np.int64)


def _named_clusters(votes: np.ndarray, legend: Legend) -> list[LandClass]:
    """A class's first cluster has its colour, and each further one a shade of that."""
    clusters: list[LandClass] = []
    used = legend.colors
    for number, by_class in enumerate(votes, 1):
        if not by_class.any():
            clusters.append(LandClass(number, f"Cluster {number}"))
            continue
        winner = legend.classes[by_class.argmax()]
        color = winner.color
        if any(cluster.parent == winner.id for cluster in clusters):
            color = shade_of(color, used)
            used.append(color)
        clusters.append(LandClass(number, winner.name, color=color, parent=winner.id))
    return clusters


def _notices(clusters: Sequence[LandClass], legend: Legend) -> Iterator[str]:
    unnamed = [cluster.id for cluster in clusters if cluster.parent is None]
    if unnamed:
        yield f"No ROI pixel falls in cluster {listing(unnamed)}, which stays unnamed and counts as Unclassified."
    parents = {cluster.parent for cluster in clusters}
    missed = [entry.name for entry in legend if entry.id not in parents]
    if missed:
        yield f"No cluster is mostly {listing(missed)}. Ask for more clusters with `n_clusters=`."
