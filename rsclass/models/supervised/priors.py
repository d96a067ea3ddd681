"""The prior probabilities of classes, from any of the forms in which a user gives them."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from rsclass.base.errors import listing, require
from rsclass.base.legend import Legend
from rsclass.models.supervised.classes import find_classes

Priors: TypeAlias = str | Sequence[float] | Mapping[str, float] | Mapping[int, float] | Mapping[str | int, float]


def resolve_priors(priors: Priors, counts: np.ndarray, legend: Legend) -> np.ndarray:
    """Read "equal", "sample", numbers in class order, or pairs as in "water=0.2,forest=0.8". The result sums to 1."""
    weights = _weights(priors, counts, legend)
    try:
        values = np.array(weights, float)
    except (TypeError, ValueError):
        values = np.zeros(0)
    require(
        values.shape == counts.shape and np.isfinite(values).all() and (values > 0).all(),
        f"`priors=` takes equal, sample, or a number above 0 for each of the {len(legend)} classes "
        f"({listing(legend.names)}), as in 0.2,0.8 or water=0.2,forest=0.8; not '{priors}'.",
    )
    return values / values.sum()


def _weights(priors: Priors, counts: np.ndarray, legend: Legend) -> Sequence[object]:
    """What is given for each class, not yet checked."""
    if isinstance(priors, Mapping):
        return _in_class_order(list(priors.items()), legend)
    if not isinstance(priors, str):
        return priors
    word = priors.strip().lower()
    if word == "equal":
        return [1] * len(counts)
    if word == "sample":
        return list(counts)
    items = [item for item in re.split("[,;]", priors) if item.strip()]
    if "=" not in priors:
        return items
    parts = (item.rpartition("=") for item in items)
    return _in_class_order([(name, weight) for name, _, weight in parts], legend)


def _in_class_order(pairs: Sequence[tuple[object, object]], legend: Legend) -> list[object]:
    by_position = {position: weight for name, weight in pairs for position in find_classes(legend, name, "`priors=`")}
    missing = [name for position, name in enumerate(legend.names) if position not in by_position]
    require(not missing, f"`priors=` gives no value for {listing(missing)}. Give one for every class.")
    return [by_position[position] for position in range(len(legend))]
