"""How methods fare on the same held-out folds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rsclass.accuracy.matrix import ErrorMatrix
from rsclass.report.result import Json, Result
from rsclass.report.tables import Row, Section, number, percent, words


@dataclass(frozen=True, eq=False, kw_only=True)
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

    def to_json(self) -> Json:
        return {
            "method": self.name,
            "overall": self.matrix.overall,
            "spread": self.spread,
            "average": self.matrix.average,
            "kappa": self.matrix.kappa,
            "seconds": self.seconds,
            "folds": self.by_fold,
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


@dataclass(frozen=True)
class MethodRanking(Result):
    """The best comes first."""

    scores: Sequence[MethodScore]

    def to_json(self) -> Json:
        return {"methods": [score.to_json() for score in self.scores]}

    def sections(self) -> Iterator[Section]:
        explanation = (
            "All on the same folds, holding out whole ROIs. Spread is the standard deviation of the folds' accuracies; "
            "the time is for all folds."
        )
        yield Section(
            key="methods",
            title="Methods, best first",
            text=[explanation],
            columns=["Method", "Overall", "Spread", "Mean producer's", "Kappa", "Seconds"],
            rows=[score.row() for score in self.scores],
        )
