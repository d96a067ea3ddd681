"""What every subject of a report provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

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
