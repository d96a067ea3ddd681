"""Naming clusters after the ROIs that fall in them."""

from __future__ import annotations

import numpy as np

from rsclass.base.errors import listing
from rsclass.base.legend import LandClass, Legend, parse_color, rgb
from rsclass.models import Clusterer
from rsclass.samples.samples import Samples


def _shade(color: str, turn: int) -> str:
    """The class's colour for its first cluster, and lighter ones for the next."""
    return parse_color([part + (255 - part) * (1 - 0.8**turn) for part in rgb(color)]) or color


def name_clusters(model: Clusterer, samples: Samples) -> Clusterer:
    """A copy of the model whose clusters carry the class of most of their training pixels."""
    count, classes = len(model.classes_), len(samples.legend)
    votes = np.bincount(model.predict(samples.X) * classes + samples.index, minlength=count * classes).reshape(
        count, classes
    )
    entries, winners = [], list[LandClass]()
    for number, row in enumerate(votes, 1):
        if not row.any():
            entries.append(LandClass(number, f"Cluster {number}"))
            continue
        winner = samples.legend.classes[row.argmax()]
        entries.append(LandClass(number, winner.name, _shade(winner.color, winners.count(winner)), winner.id))
        winners.append(winner)
    named = model.snapshot()
    named.legend_, named.footprint_, named.files_ = (
        Legend.of(entries, samples.legend.named),
        samples.footprint,
        samples.files,
    )
    named.notes_ = list(model.notes_)
    if unnamed := [entry.id for entry in entries if entry.parent is None]:
        named.notes_.append(
            f"No ROI pixel falls in cluster {listing(unnamed)}, which stays unnamed and counts as Unclassified."
        )
    if missed := [entry.name for entry in samples.legend if entry not in winners]:
        named.notes_.append(f"No cluster is mostly {listing(missed)}. Ask for more clusters with `n_clusters=`.")
    return named
