"""All that a reference says about a map, or about two."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from rsclass.base.frozen import frozen
from rsclass.report.accuracy import Accuracy
from rsclass.report.cross_table import CrossTable
from rsclass.report.estimates import Estimates
from rsclass.report.map_comparison import MapComparison
from rsclass.report.missing_labels import MissingLabels
from rsclass.report.result import Json, Result
from rsclass.report.tables import Section

MISSING_LABELS = "missing_labels"


@frozen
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

    @property
    def leading(self) -> Result:
        """The figures to quote."""
        return self.estimates or self.counts

    def answers(self) -> Iterator[str]:
        if self.accuracy and self.accuracy.basis.is_stratified and not self.estimates:
            yield "There is no accuracy to quote, as the stratified sample cannot be weighted. See the notices."
        else:
            yield from self.leading.answers()

    def weaknesses(self) -> Iterator[str]:
        if self.missing_labels:
            yield f"{self.missing_labels.sentence} The figures hold only if these points are like the others."
        elif self.estimates:
            yield from self.estimates.weaknesses()
        if self.estimates and self.accuracy:  # the intervals show which classes have few points
            yield from self.accuracy.basis.weaknesses()
        else:
            yield from self.counts.weaknesses()

    def sections(self) -> Iterator[Section]:
        if self.estimates:
            yield from self.estimates.sections()
        yield from self.counts.sections()


@frozen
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

    def answers(self) -> Iterator[str]:
        if self.second is None:
            yield from self.first.answers()
            return
        for one in (self.first, self.second):
            yield from (f"{one.name}: {sentence}" for sentence in itertools.islice(one.answers(), 1))
        if self.comparison:
            yield from self.comparison.answers()

    def weaknesses(self) -> Iterator[str]:
        of_first = list(self.first.weaknesses())
        yield from of_first
        if self.second:
            own = (sentence for sentence in self.second.weaknesses() if sentence not in of_first)
            yield from (f"Second map, {self.second.name}: {sentence}" for sentence in own)

    def brief(self) -> Iterator[Section]:
        return (self.comparison or self.first.leading).brief()

    def sections(self) -> Iterator[Section]:
        yield from self.first.sections()
        if self.second:
            for section in self.second.sections():
                title = f"Second map, {self.second.name}. {section.title}"
                yield replace(section, key=f"second {section.key}", title=title)
        if self.comparison:
            yield from self.comparison.sections()
