"""The values of a request, each checked for its type and range as it is taken."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from typing import Any

from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen
from rsclass.base.window import Window

_FARTHEST = 2**31
_MOST_VIEW_PIXELS = 4096 * 2560


@frozen
class Fields:
    """Those of a JSON object, or of an address, where they are all text."""

    values: Mapping[str, Any]

    def __contains__(self, name: str) -> bool:
        return self.values.get(name) is not None

    def _number_in(self, value: object, name: str, low: float, high: float) -> float:
        try:
            number = float(value) if isinstance(value, str | int | float) else math.nan
        except (ValueError, OverflowError):
            number = math.nan
        require(low <= number <= high, f"The request's {name} must be a number from {low:g} to {high:g}.")
        return number

    def number(self, name: str, low: float, high: float) -> float:
        return self._number_in(self.values.get(name), name, low, high)

    def numbers(self, name: str, count: int, low: float, high: float) -> list[float]:
        """So many, with commas between them."""
        words = self.text(name).split(",")
        require(len(words) == count, f"The request's {name} must be {count} numbers.")
        return [self._number_in(word, name, low, high) for word in words]

    def whole(self, name: str, low: int = -_FARTHEST, high: int = _FARTHEST) -> int:
        number = self.number(name, low, high)
        require(number.is_integer(), f"The request's {name} must be a whole number.")
        return int(number)

    def flag(self, name: str) -> bool:
        return self.values.get(name) in (True, "true")

    def text(self, name: str) -> str:
        value = self.values.get(name)
        if not isinstance(value, str):
            raise InputError(f"The request's {name} must be text.")
        return value

    def choice(self, name: str, choices: Collection[str]) -> str:
        value = self.text(name)
        require(value in choices, f"The request's {name} is not one of those on offer.")
        return value

    def window(self) -> Window:
        """A view, of no more pixels than a large screen has."""
        window = Window(self.whole("col"), self.whole("row"), self.whole("width", 1), self.whole("height", 1))
        require(window.size <= _MOST_VIEW_PIXELS, "The request's view is larger than any screen.")
        return window
