"""What every subject of a report provides."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from rsclass.report.tables import Section

Json = dict[str, object]
"""A JSON object that may still hold arrays, NumPy's numbers and NaN."""


class Result(ABC):
    """One subject of a report."""

    @abstractmethod
    def to_json(self) -> Json:
        """The keys that it adds to the report's JSON object."""

    @abstractmethod
    def sections(self) -> Iterator[Section]:
        """What it adds to the report's text, CSV and HTML."""

    def caveats(self) -> Iterator[Section]:
        """Sections to be read before any figure. They open the report."""
        return iter(())


def plain(value: object) -> Any:
    """The value in JSON's own types, with None for NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    return str(value)
