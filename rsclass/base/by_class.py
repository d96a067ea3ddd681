"""An array with a labelled entry for each class of a map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rsclass.base.errors import unknown


class ByClass(np.ndarray):
    """A number for each class, then for Unclassified, then for nodata.

    It is an ordinary array that also takes a name as an index, and prints with its names. Slices and results of
    arithmetic are plain arrays. Clusters that share a name are added up under it.

    Examples
    --------
    >>> counts = rsclass.open_map("training_rois/olinda_training_mask.tif").counts
    >>> counts
    water           658
    ...
    Unclassified      0
    nodata      119,591
    >>> int(counts["water"]), int(counts[0]), dict(counts)["water"]
    (658, 658, 658)
    """

    names: Sequence[str] = ()

    @classmethod
    def of(cls, values: np.ndarray, names: Sequence[str]) -> ByClass:
        labelled = values.copy().view(cls)
        labelled.names = names
        return labelled

    def keys(self) -> list[str]:
        return list(dict.fromkeys(self.names))

    def items(self) -> list[tuple[str, float]]:
        return [(name, self[name]) for name in dict.fromkeys(self.names)]

    def __getitem__(self, key: Any) -> Any:
        values = np.asarray(self)
        if not isinstance(key, str):
            return values[key]
        if key not in self.names:
            raise unknown("class", key, self.keys(), "The map")
        return values[np.equal(self.names, key)].sum().item()

    def __array_wrap__(self, array: np.ndarray, context: object = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __reduce__(self) -> tuple[Any, ...]:
        return ByClass.of, (np.asarray(self), self.names)

    def __repr__(self) -> str:
        if not self.names:  # a copy, which may have been reordered
            return repr(np.asarray(self))
        form = ",.2f" if self.dtype.kind == "f" else ","
        numbers = [format(value, form) for value in self.tolist()]
        width = max(map(len, self.names)) + 2 + max(map(len, numbers))
        return "\n".join(name + number.rjust(width - len(name)) for name, number in zip(self.names, numbers))

    __str__ = __repr__
