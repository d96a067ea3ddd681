"""Whether one of two maps is right more often: McNemar's test, in the form that fits the reference."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import asdict
from typing import ClassVar

from rsclass.accuracy.mcnemar import Agreement, Significance
from rsclass.base.frozen import frozen
from rsclass.report.result import Json, Result
from rsclass.report.tables import Cell, Section, fact, facts, number, percent

_LEVEL = 0.05


@frozen
class DifferenceTest(ABC):
    """`difference` is the first map's accuracy less the second's."""

    name: ClassVar[str]
    explanation: ClassVar[str]

    difference: float
    significance: Significance

    def to_json(self) -> Json:
        return {"test": self.name, "clustered": False, "difference": self.difference, **asdict(self.significance)}

    @abstractmethod
    def figures(self) -> dict[str, Cell]:
        """What to show, by label."""

    @property
    def _p_cell(self) -> Cell:
        return number(self.significance.p, ".3g")


@frozen
class ExactTest(DifferenceTest):
    name = "exact"
    explanation = "Each unit counts once."

    def figures(self) -> dict[str, Cell]:
        return {
            "Chi-squared, with continuity correction": number(self.significance.chi2_corrected, ".3f"),
            "p, exact and two-sided": self._p_cell,
        }


@frozen
class GroupedTest(DifferenceTest):
    name = "clustered"
    explanation = "Each polygon, or each square of a raster, counts once, as its pixels err together."

    groups: int

    def to_json(self) -> Json:
        return super().to_json() | {"clustered": True, "groups": self.groups}

    def figures(self) -> dict[str, Cell]:
        return {
            "Groups of pixels": number(self.groups),
            "First less second, mean of the groups": percent(self.difference),
            "Chi-squared (Durkalski)": number(self.significance.chi2, ".3f"),
            "p, two-sided": self._p_cell,
        }


@frozen
class AreaWeightedTest(DifferenceTest):
    name = "area-weighted"
    explanation = "Each point counts for the area that it stands for, where both maps have a class."

    standard_error: float

    def to_json(self) -> Json:
        return super().to_json() | {"difference_se": self.standard_error}

    def figures(self) -> dict[str, Cell]:
        return {
            "First less second, by area": percent(self.difference),
            "Its standard error": percent(self.standard_error),
            "p, two-sided": self._p_cell,
        }


@frozen
class MapComparison(Result):
    """`first` and `second` are what the maps are called."""

    first: str
    second: str
    agreement: Agreement
    test: DifferenceTest

    def to_json(self) -> Json:
        return {"mcnemar": {"maps": [self.first, self.second], **asdict(self.agreement), **self.test.to_json()}}

    def answers(self) -> Iterator[str]:
        p = self.test.significance.p
        yield self._verdict if math.isnan(p) else f"{self._verdict} McNemar's p is {p:.3g}."

    def sections(self) -> Iterator[Section]:
        rows = [
            fact("Both right", number(self.agreement.both_right)),
            fact(f"Only {self.first} right", number(self.agreement.only_first)),
            fact(f"Only {self.second} right", number(self.agreement.only_second)),
            fact("Both wrong", number(self.agreement.both_wrong)),
            *facts(self.test.figures()),
        ]
        yield Section(key="mcnemar", title="McNemar's test", text=[self._verdict, self.test.explanation], rows=rows)

    @property
    def _verdict(self) -> str:
        p = self.test.significance.p
        if math.isnan(p):
            return "There is no test, as a stratum has no labelled point."
        if p >= _LEVEL:
            return f"The test finds no difference between the maps at the {_LEVEL:.0%} level."
        better = self.first if self.test.difference > 0 else self.second
        return f"{better} is right more often, at the {_LEVEL:.0%} level."
