"""All that a reference says about a map, or about two."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from rsclass.report.accuracy import Accuracy
from rsclass.report.cross_table import CrossTable
from rsclass.report.estimates import Estimates
from rsclass.report.map_comparison import MapComparison
from rsclass.report.missing_labels import MissingLabels
from rsclass.report.result import Json, Result
from rsclass.report.tables import Section

MISSING_LABELS = "missing_labels"


@dataclass(frozen=True)
class AssessedMap:
    """A map of unnamed clusters has a cross-table, and nothing else."""

    name: str
    counts: Accuracy | CrossTable
    estimates: Estimates | None = None
    missing_labels: MissingLabels | None = None

    @property
    def accuracy(self) -> Accuracy | None:
        return self.counts if isinstance(self.counts, Accuracy) else None

    def to_json(self) -> Json:
        entries = self.counts.to_json()
        if self.estimates:
            entries |= self.estimates.to_json()
        if self.missing_labels:
            entries[MISSING_LABELS] = self.missing_labels.to_json()
        return entries

    def sections(self) -> Iterator[Section]:
        if self.estimates:
            yield from self.estimates.sections()
        yield from self.counts.sections()


@dataclass(frozen=True)
class AssessedMaps(Result):
    """Two maps have a `comparison` if both have an accuracy."""

    first: AssessedMap
    second: AssessedMap | None = None
    comparison: MapComparison | None = None

    @property
    def any_accuracy(self) -> bool:
        return any(one and one.accuracy for one in (self.first, self.second))

    @property
    def missing_label_notes(self) -> list[str]:
        notes = []
        if self.first.missing_labels:
            notes.append(self.first.missing_labels.sentence)
        if self.second and self.second.missing_labels:
            notes.append(f"Second map, {self.second.name}: {self.second.missing_labels.sentence}")
        return notes

    def to_json(self) -> Json:
        entries = self.first.to_json()
        if self.second:
            entries["second"] = {"name": self.second.name, **self.second.to_json()}
        if self.comparison:
            entries |= self.comparison.to_json()
        return entries

    def caveats(self) -> Iterator[Section]:
        if self.missing_label_notes:
            assumption = "The figures below, and their intervals, hold only if these points are like the others."
            yield Section(key=MISSING_LABELS, title="Missing labels", text=[*self.missing_label_notes, assumption])

    def sections(self) -> Iterator[Section]:
        yield from self.first.sections()
        if self.second:
            for section in self.second.sections():
                title = f"Second map, {self.second.name}. {section.title}"
                yield replace(section, key=f"second {section.key}", title=title)
        if self.comparison:
            yield from self.comparison.sections()
