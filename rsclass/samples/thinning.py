"""Choosing at random among more labelled pixels than can be kept, by nothing but their places."""

from __future__ import annotations

import numpy as np

from rsclass.base.errors import InputError
from rsclass.base.frozen import frozen

_USUAL_PIXELS = 1_000_000
_USUAL_VALUES = 12_000_000
_FEWEST_PIXELS = 1000
_RESERVED_SHARE = 0.1
"""This much of a draw is divided equally among the classes, so that none is too small to learn from."""
_LAST_TICKET = np.iinfo(np.uint64).max


@frozen
class PixelLimit:
    """How many labelled pixels are kept. One that the user `chose` sets aside the lower limits of slow methods."""

    most: float
    chosen: bool = False

    @classmethod
    def of(cls, setting: int | str | None, layer_count: int) -> PixelLimit:
        if setting is None:
            return cls(min(_USUAL_PIXELS, _USUAL_VALUES // layer_count))
        text = str(setting).strip().lower()
        if text == "all":
            return cls(np.inf, chosen=True)
        if not text.isdecimal() or int(text) < _FEWEST_PIXELS:
            raise InputError(f"`max_roi_pixels=` takes 'all' or a number from {_FEWEST_PIXELS}, not '{setting}'.")
        return cls(int(text), chosen=True)


def tickets_of(rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """A well-mixed number for each place, which no other place has. The lowest tickets are drawn first."""
    mixed = rows.astype(np.uint64)
    mixed <<= np.uint64(32)
    mixed += cols.astype(np.uint32)
    mixed += np.uint64(0x632BE59BD9B4E019)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        mixed *= np.uint64(multiplier)
        mixed ^= mixed >> np.uint64(31)
    mixed *= np.uint64(0x94D049BB133111EB)
    return mixed


def last_of(tickets: np.ndarray, count: int) -> np.uint64:
    """The highest of the `count` lowest tickets."""
    return np.uint64(_LAST_TICKET) if len(tickets) < count else np.partition(tickets, count - 1)[count - 1]


@frozen(eq=False)
class Draw:
    """Every ticket up to `common` is drawn, and in a small class those up to its entry in `by_class` too.

    More pixels can only lower these, so a pixel that is not drawn from a part of a scene is not drawn from the whole.
    """

    common: np.uint64
    by_class: np.ndarray

    @classmethod
    def of(cls, tickets: np.ndarray, index: np.ndarray, class_count: int, most: int) -> Draw:
        """The draw that takes `most` of these pixels, whose classes are `index`."""
        reserved = max(2, int(most * _RESERVED_SHARE / class_count))
        own = np.array([last_of(tickets.compress(index == position), reserved) for position in range(class_count)])
        others = tickets[tickets > own.take(index)]
        common = last_of(others, most - (len(tickets) - len(others)))
        return cls(common, np.maximum(own, common))

    def takes(self, tickets: np.ndarray, index: np.ndarray) -> np.ndarray:
        return tickets <= self.by_class.take(index)
