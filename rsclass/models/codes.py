"""The values that a model writes when it assigns classes."""

from __future__ import annotations

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.legend import Legend


@frozen(eq=False)
class Codes:
    """A value for each class, and one for invalid pixels. Results have the data type of `of_classes`."""

    of_classes: np.ndarray
    invalid: int

    @classmethod
    def of_legend(cls, legend: Legend) -> Codes:
        """The values of a map."""
        return cls(np.array(legend.ids, legend.code_dtype), legend.nodata)

    @classmethod
    def positions(cls, class_count: int) -> Codes:
        """Each class's position, and the next number for invalid pixels."""
        return cls(np.arange(class_count, dtype=np.int32), class_count)

    def as_array(self) -> np.ndarray:
        """The form that the kernels take: the classes' values, and then that of invalid pixels."""
        return np.append(self.of_classes, self.invalid).astype(self.of_classes.dtype)
