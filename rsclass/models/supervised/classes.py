"""The classes of training pixels, and finding the ones that a user names."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.errors import InputError, require, unknown
from rsclass.base.frozen import frozen
from rsclass.base.legend import LandClass, Legend, name_key
from rsclass.models.inputs import LabelledPixels, PixelSource, as_labels

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@frozen(eq=False)
class TrainingClasses:
    """Which classes there are, and which of them each pixel has."""

    legend: Legend
    values: np.ndarray
    """What the caller calls each class: its id, or its label in `y`."""
    class_index: np.ndarray
    counts: np.ndarray
    """With any labelled pixels that were not drawn."""

    @classmethod
    def of(cls, X: PixelSource, y: ArrayLike | None, count: int) -> TrainingClasses:
        """Those that `Samples` carry, or else those that `y` gives to `count` pixels."""
        if isinstance(X, LabelledPixels):
            ids = np.array(X.legend.ids)
            require(
                y is None or np.array_equal(y, ids[X.index]),
                "Samples carry their own classes. To fit other labels, give samples.X with them.",
            )
            return cls(X.legend, ids, X.index, X.labelled_counts)
        labels = as_labels(y, count)
        try:
            values, class_index = np.unique(labels, return_inverse=True)
        except TypeError:
            raise InputError("Unknown label type: y must be all whole numbers or all names.") from None
        return cls(legend_of_labels(values), values, class_index, np.bincount(class_index))


def legend_of_labels(labels: np.ndarray) -> Legend:
    """Whole numbers are ids; other labels are names, numbered from 1."""
    are_ids = labels.dtype.kind in "iuf" and np.all(labels == np.round(labels))
    if are_ids:
        classes = [LandClass(int(label), str(int(label))) for label in labels]
    else:
        classes = [LandClass(number, str(label)) for number, label in enumerate(labels, 1)]
    return Legend.of(classes, named=not are_ids, source="y")


def find_classes(legend: Legend, word: object, where: str) -> list[int]:
    """The positions of the classes that a user means by a name or an id. `where` is the setting or file with it."""
    text = str(word).strip()
    by_name = [position for position, entry in enumerate(legend) if name_key(entry.name) == name_key(text)]
    by_id = [position for position, entry in enumerate(legend) if str(entry.id) == text]
    if not by_name and not by_id:
        raise InputError(f"{where}: {unknown('class', text, legend.names, 'the model')}")
    return by_name or by_id
