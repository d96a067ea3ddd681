"""How methods fare on the same held-out folds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rsclass.accuracy.matrix import ErrorMatrix
from rsclass.base.errors import listing
from rsclass.base.frozen import frozen
from rsclass.report.accuracy import DRAWN_ROIS, ClassFigures, split_classes_sentence
from rsclass.report.classes import ListedClass
from rsclass.report.result import Json, Result
from rsclass.report.tables import Row, Section, number, percent, words


@frozen(eq=False, kw_only=True)
class MethodScore:
    """`matrix` counts all folds together, and `by_fold` has the overall accuracy of each."""

    name: str
    matrix: ErrorMatrix
    by_fold: Sequence[float]
    seconds: float

    @property
    def spread(self) -> float | None:
        if len(self.by_fold) < 2:
            return None
        return float(np.std(self.by_fold, ddof=1))

    def is_clearly_above(self, other: MethodScore) -> bool:
        """Whether its mean lead, fold by fold, is more than twice that lead's standard error."""
        leads = np.subtract(self.by_fold, other.by_fold)
        return len(leads) > 1 and bool(leads.mean() > 2 * leads.std(ddof=1) / np.sqrt(len(leads)))

    def to_json(self, classes: Sequence[ListedClass]) -> Json:
        by_class = [
            entry.to_json() | {"producers": figures.producers, "users": figures.users, "f1": figures.f1}
            for entry, figures in zip(classes, ClassFigures.each_of(self.matrix))
        ]
        return {
            "method": self.name,
            "overall": self.matrix.overall,
            "spread": self.spread,
            "average": self.matrix.average,
            "kappa": self.matrix.kappa,
            "seconds": self.seconds,
            "folds": self.by_fold,
            "classes": by_class,
        }

    def row(self) -> Row:
        return [
            words(self.name),
            percent(self.matrix.overall),
            percent(self.spread),
            percent(self.matrix.average),
            number(self.matrix.kappa, ".4f"),
            number(self.seconds, ".2f"),
        ]


@frozen
class MethodRanking(Result):
    """The best comes first. `split_classes` names those whose single ROI was split into blocks."""

    scores: Sequence[MethodScore]
    classes: Sequence[ListedClass]
    split_classes: Sequence[str]

    def to_json(self) -> Json:
        return {"methods": [score.to_json(self.classes) for score in self.scores]}

    def answers(self) -> Iterator[str]:
        best, *others = self.scores
        yield f"{best.name} is right most often, on {best.matrix.overall:.2%} of the held-out pixels."
        if close := [other.name for other in others if not best.is_clearly_above(other)]:
            yield f"Its lead over {listing(close)} is within the variation between folds."

    def weaknesses(self) -> Iterator[str]:
        yield DRAWN_ROIS
        if self.split_classes:
            yield split_classes_sentence(listing(self.split_classes))

    def brief(self) -> Iterator[Section]:
        yield replace(self._ranking(), text=())

    def sections(self) -> Iterator[Section]:
        yield self._ranking()
        yield self._by_class("producers", "Producer's", [score.matrix.producers for score in self.scores])
        yield self._by_class("users", "User's", [score.matrix.users for score in self.scores])

    def _by_class(self, key: str, measure: str, by_method: Sequence[np.ndarray]) -> Section:
        rows = [
            [entry.name_cell, *(number(shares[position], ".1%") for shares in by_method)]
            for position, entry in enumerate(self.classes)
        ]
        columns = ["Class", *(score.name for score in self.scores)]
        return Section(key=key, title=f"{measure} accuracy, by class and method", columns=columns, rows=rows)

    def _ranking(self) -> Section:
        explanation = (
            "All on the same folds, holding out whole ROIs. Spread is the standard deviation of the folds' accuracies; "
            "the time is for all folds."
        )
        return Section(
            key="methods",
            title="Methods, best first",
            text=[explanation],
            columns=["Method", "Overall", "Spread", "Mean producer's", "Kappa", "Seconds"],
            rows=[score.row() for score in self.scores],
        )
