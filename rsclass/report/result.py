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

    def answers(self) -> Iterator[str]:
        """A sentence or two with the figures to quote. They open the report."""
        return iter(())

    def weaknesses(self) -> Iterator[str]:
        """What must be known before those figures are trusted."""
        return iter(())

    def brief(self) -> Iterator[Section]:
        """The one or two tables that a terminal shows under the summary. It cuts a long one short."""
        return self.sections()
