"""What the layers that are worked out from one other layer share."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rsclass.base.bands import BandId
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.scenes.layer import Layer


@frozen
class Derived(Layer):
    """Values in float32 that come from those of `original`."""

    id: BandId
    units: str
    grid: Grid
    original: Layer

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.float32)

    @property
    def inputs(self) -> Sequence[Layer]:
        return (self.original,)
