"""Naming clusters after the ROIs that fall in them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from rsclass.base.colors import parse_color, rgb
from rsclass.base.errors import listing
from rsclass.base.legend import LandClass, Legend
from rsclass.models import Clusterer
from rsclass.samples.samples import Samples

_FADING = 0.8
"""Each further cluster of a class keeps this share of the last one's distance from white."""


def name_clusters(model: Clusterer, samples: Samples) -> Clusterer:
    """A copy of the model whose clusters carry the class of most of their training pixels."""
    clusters = _named_clusters(_count_votes(model, samples), samples.legend)
    named = model.snapshot()
    named.legend_ = Legend.of(clusters, named=samples.legend.named)
    named.footprint_ = samples.footprint
    named.files_ = samples.files
    named.notes_ = [*model.notes_, *_notices(clusters, samples.legend)]
    return named


def _count_votes(model: Clusterer, samples: Samples) -> np.ndarray:
    """`(clusters, classes)` counts of training pixels."""
    clusters = len(model.classes_)
    classes = len(samples.legend)
    cells = model.predict(samples) * classes + samples.index
    return np.bincount(cells, minlength=clusters * classes).reshape(clusters, classes)


def _named_clusters(votes: np.ndarray, legend: Legend) -> list[LandClass]:
    clusters = []
    wins: Counter[int] = Counter()
    for number, by_class in enumerate(votes, 1):
        if not by_class.any():
            clusters.append(LandClass(number, f"Cluster {number}"))
            continue
        winner = legend.classes[by_class.argmax()]
        color = _shade(winner.color, wins[winner.id])
        clusters.append(LandClass(number, winner.name, color=color, parent=winner.id))
        wins[winner.id] += 1
    return clusters


def _shade(color: str, turn: int) -> str:
    """The class's colour for its first cluster, and lighter ones for the next."""
    whiteness = 1 - _FADING**turn
    lighter = [part + (255 - part) * whiteness for part in rgb(color)]
    return parse_color(lighter) or color


def _notices(clusters: Sequence[LandClass], legend: Legend) -> Iterator[str]:
    unnamed = [cluster.id for cluster in clusters if cluster.parent is None]
    if unnamed:
        yield f"No ROI pixel falls in cluster {listing(unnamed)}, which stays unnamed and counts as Unclassified."
    parents = {cluster.parent for cluster in clusters}
    missed = [entry.name for entry in legend if entry.id not in parents]
    if missed:
        yield f"No cluster is mostly {listing(missed)}. Ask for more clusters with `n_clusters=`."
