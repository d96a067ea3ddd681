"""How much a model of trees relies on each layer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rsclass.base.errors import listing
from rsclass.base.frozen import frozen
from rsclass.models import Model
from rsclass.report.result import Json, Result
from rsclass.report.tables import Section, percent, words

_NAMED_IN_SUMMARY = 3


class Share(NamedTuple):
    layer: str
    importance: float


@frozen
class Importance(Result):
    """The shares, from the largest down. With `reduce`, the trees see components and no layers."""

    shares: list[Share]
    of_components: bool

    @classmethod
    def of(cls, model: Model) -> Importance | None:
        if model.measures_distance:  # which spares importing the other methods
            return None
        from rsclass.models import Scikit

        if not isinstance(model, Scikit) or model.importances_ is None:
            return None
        of_components = model.reduction_.matrix is not None
        if of_components:
            shares = model.importances_
            names = [f"component {number}" for number in range(1, len(shares) + 1)]
        else:
            shares = model.feature_importances_
            names = model.band_names()
        return cls([Share(names[at], float(shares[at])) for at in np.argsort(-shares, kind="stable")], of_components)

    def to_json(self) -> Json:
        return {"importance": [share._asdict() for share in self.shares]}

    def answers(self) -> Iterator[str]:
        leading = listing(f"{share.layer} at {share.importance:.0%}" for share in self.shares[:_NAMED_IN_SUMMARY])
        yield f"The trees rely most on {leading}."

    def brief(self) -> Iterator[Section]:
        return iter(())

    def sections(self) -> Iterator[Section]:
        subject = "component" if self.of_components else "layer"
        yield Section(
            key="importance",
            title=f"Importance of each {subject}",
            text=[
                "It is the share of the trees' work in parting the training classes. Layers that are alike divide "
                "theirs, and noise gets some, so 'check' is the better test of whether a layer is needed."
            ],
            columns=[subject.capitalize(), "Importance"],
            rows=[[words(share.layer), percent(share.importance)] for share in self.shares],
        )
