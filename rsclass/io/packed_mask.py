"""A mask that is held in memory, as a source of one band."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.window import View, Window

if TYPE_CHECKING:
    from dask.delayed import Delayed


@frozen
class PackedMask:
    """Rows of bits, each of whole bytes. It is its own handle."""

    bits: bytes
    height: int

    @classmethod
    def of(cls, mask: np.ndarray) -> PackedMask:
        return cls(np.packbits(mask, axis=1).tobytes(), len(mask))

    def open(self) -> contextlib.AbstractContextManager[PackedMask]:
        return contextlib.nullcontext(self)

    def lazy_inputs(self, indexes: Sequence[int], window: Window) -> list[Delayed]:
        return []

    def read(self, indexes: Sequence[int], view: View, out: np.ndarray) -> None:
        rows = np.frombuffer(self.bits, np.uint8).reshape(self.height, -1)[view.rows]
        out[...] = np.unpackbits(rows, axis=1)[:, view.cols]

    def unmasked(self, index: int, view: View) -> np.ndarray:
        return np.ones(view.shape, bool)
