"""What the supervised methods share: labels, useless bands, priors."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from rsclass.base.errors import InputError, listing, require, unknown
from rsclass.base.legend import LandClass, Legend, name_key
from rsclass.models.envelope import Envelope
from rsclass.models.model import Model
from rsclass.models.reduction import Reduction, fit_reduction, useful_bands

Priors = str | Sequence[float] | Mapping[Any, float]


def legend_of_labels(labels: np.ndarray) -> Legend:
    """Whole numbers are ids; other labels are names, numbered from 1."""
    if labels.dtype.kind in "iuf" and np.all(labels == np.round(labels)):
        return Legend.of((LandClass(int(label), str(int(label))) for label in labels), False, "y")
    return Legend.of((LandClass(n, str(label)) for n, label in enumerate(labels, 1)), True, "y")


def find_classes(legend: Legend, word: Any, where: str) -> list[int]:
    """The positions of the classes that a user means by a name or an id."""
    found = [i for i, entry in enumerate(legend) if name_key(entry.name) == name_key(str(word))]
    found = found or [i for i, entry in enumerate(legend) if str(entry.id) == str(word).strip()]
    if not found:
        raise InputError(f"{where}: {unknown('class', str(word).strip(), legend.names, 'the model')}")
    return found


def resolve_priors(priors: Priors, counts: np.ndarray, legend: Legend) -> np.ndarray:
    """Read "equal", "sample", numbers in class order, or pairs as in "water=0.2,forest=0.8"."""
    given: Any = priors
    if isinstance(priors, str):
        word, items = priors.strip().lower(), [item for item in re.split("[,;]", priors) if item.strip()]
        if word in ("equal", "sample"):
            given = counts if word == "sample" else np.ones(len(counts))
        else:
            given = dict(item.rpartition("=")[::2] for item in items) if "=" in priors else items
    if isinstance(given, Mapping):
        by_position = {i: value for key, value in given.items() for i in find_classes(legend, key, "`priors=`")}
        missing = [name for i, name in enumerate(legend.names) if i not in by_position]
        require(not missing, f"`priors=` gives no value for {listing(missing)}. Give one for every class.")
        given = [by_position[i] for i in range(len(legend))]
    try:
        values = np.array(given, float)
    except ValueError:
        values = np.zeros(0)
    require(
        values.shape == counts.shape and np.isfinite(values).all() and (values > 0).all(),
        f"`priors=` takes equal, sample, or a number above 0 for each of the {len(legend)} classes "
        f"({listing(legend.names)}), as in 0.2,0.8 or water=0.2,forest=0.8; not '{priors}'.",
    )
    return values / values.sum()


class Supervised(Model):
    """A method that learns from labelled pixels. A subclass supplies `_learn`."""

    counts_: np.ndarray

    def _learn(self, features: np.ndarray, index: np.ndarray) -> None:
        """Set the learned values from `(features, pixels)` and each pixel's position in `classes_`."""
        raise NotImplementedError

    def fit_quietly(self, X: Any, y: Any = None) -> Self:
        pixels = self._begin(X)
        if hasattr(X, "legend"):
            self.legend_, classes, index = X.legend, np.array(X.legend.ids), X.index
        else:
            labels = np.asarray(y)
            require(labels.shape == pixels.shape[1:], f"y needs one label for each of the {pixels.shape[1]} pixels.")
            require(np.all(labels == labels), "y holds NaN. Leave unlabelled pixels out.")
            classes, index = np.unique(labels, return_inverse=True)
            self.legend_ = legend_of_labels(classes)
        require(
            len(classes) > 1,
            f"Training needs two classes or more, but there is only '{self.legend_.names[0]}'. "
            "Add ROIs of another class, or check `class_field=`.",
        )
        self.counts_ = np.bincount(index)
        kept, notes = useful_bands(pixels, [str(band) for band in self.bands_ or range(1, len(pixels) + 1)])
        self.notes_ += notes
        self.reduction_ = fit_reduction(self.reduce, pixels, index, kept)
        useful = Reduction(kept)
        self.envelope_ = Envelope.around(useful.apply(pixels), index, useful)
        self._labels = classes
        self._learn(self.features(pixels), index)
        self.classes_ = classes
        return self

    def score(self, X: Any, y: Any) -> float:
        """The share of pixels whose predicted class is `y`."""
        return float(np.mean(self.predict(X) == np.asarray(y)))
