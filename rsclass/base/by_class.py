"""An array with a labelled entry for each class of a map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from rsclass.base.errors import require, unknown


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
    >>> int(counts["water"]), int(counts[0]), counts.to_dict()["water"]
    (658, 658, 658)
    """

    names: Sequence[str] = ()

    @classmethod
    def of(cls, values: np.ndarray, names: Sequence[str]) -> ByClass:
        labelled = values.copy().view(cls)
        labelled.names = names
        return labelled

    def to_dict(self) -> dict[str, float]:
        """There is no `keys`, as pandas would then take the array for a dict, and move its values."""
        return {name: self[name] for name in self.names}

    def __contains__(self, key: object) -> bool:
        return key in self.names if isinstance(key, str) else key in np.asarray(self)

    def __copy__(self) -> ByClass:
        return ByClass.of(np.asarray(self), self.names)

    def __deepcopy__(self, memo: object) -> ByClass:
        return self.__copy__()

    def sort(self, *arguments: Any, **options: Any) -> None:
        self.names = ()
        super().sort(*arguments, **options)

    def __getitem__(self, key: Any) -> Any:
        values = np.asarray(self)
        if not isinstance(key, str):
            return values[key]
        if key not in self.names:
            require(self.names, "This array is derived from a map's figures, and has no names. Index those instead.")
            raise unknown("class", key, dict.fromkeys(self.names), "The map")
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
