"""Design-based accuracy and areas, from a probability sample."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rsclass.accuracy.estimates import Estimate
from rsclass.accuracy.matrix import ErrorMatrix
from rsclass.base.frozen import frozen
from rsclass.report.classes import ListedClass
from rsclass.report.matrices import as_proportion, matrix_section
from rsclass.report.result import Json, Result
from rsclass.report.tables import Cell, Row, Section, number, words

_ESTIMATE_COLUMNS = ("Estimate", "Standard error", "95% interval: from", "to")
_AREAS_QUOTED = 4
"""More classes than this are left to the table."""


def _estimate_json(estimate: Estimate) -> Json:
    return {"value": estimate.value, "se": estimate.se, "interval": [estimate.low, estimate.high]}


def _estimate_cells(estimate: Estimate, form: str) -> Row:
    return [number(value, form) for value in (estimate.value, estimate.se, estimate.low, estimate.high)]


def _with_interval(estimate: Estimate) -> Cell:
    cell = number(estimate.value, ".1%")
    if not math.isfinite(estimate.low):
        return cell
    return cell._replace(text=f"{cell.text} ({estimate.low:.1%} to {estimate.high:.1%})")


@frozen
class Area:
    """A class's true area as estimated, and its area on the map. Either is NaN where it is not known."""

    estimated: Estimate
    mapped: float

    def to_json(self) -> Json:
        return _estimate_json(self.estimated) | {"mapped": self.mapped}

    def cells(self) -> Row:
        return [number(self.mapped, ",.1f"), *_estimate_cells(self.estimated, ",.1f")]


@frozen(kw_only=True)
class ClassEstimates:
    entry: ListedClass
    users: Estimate
    producers: Estimate
    proportion: Estimate
    hectares: Area
    pixels: Area

    def to_json(self) -> Json:
        return self.entry.to_json() | {
            "users": _estimate_json(self.users),
            "producers": _estimate_json(self.producers),
            "proportion": _estimate_json(self.proportion),
            "area_ha": self.hectares.to_json(),
            "area_pixels": self.pixels.to_json(),
        }


@frozen(eq=False, kw_only=True)
class Estimates(Result):
    """`matrix` is in shares of the mapped area, with a row and a column for each of `classes`."""

    design: str
    estimator: str
    points: int
    points_on_map: int
    publishable: bool
    is_clipped: bool
    overall: Estimate
    matrix: ErrorMatrix
    classes: Sequence[ClassEstimates]

    def to_json(self) -> Json:
        estimates = {
            "design": self.design,
            "estimator": self.estimator,
            "n": self.points,
            "publishable": self.publishable,
            "clipped": self.is_clipped,
            "overall": _estimate_json(self.overall),
            "quantity_disagreement": self.matrix.quantity_disagreement,
            "allocation_disagreement": self.matrix.allocation_disagreement,
            "matrix": self.matrix.counts,
            "classes": [one.to_json() for one in self.classes],
        }
        return {"estimates": estimates}

    def answers(self) -> Iterator[str]:
        overall = self.overall
        interval = f" (95% interval {overall.low:.1%} to {overall.high:.1%})" if math.isfinite(overall.low) else ""
        on_map = f", of which {self.points_on_map:,} lie on the map" if self.points_on_map < self.points else ""
        yield (
            f"The map's overall accuracy is {overall.value:.1%}{interval}, estimated from a {self.design} sample of "
            f"{self.points:,} points{on_map}."
        )
        if self.is_clipped:
            yield "All these areas and accuracies are those of the part that the sample was clipped to."
        areas = {one.entry.name: one.hectares.estimated for one in self._true_classes}
        if len(areas) <= _AREAS_QUOTED and all(math.isfinite(area.low) for area in areas.values()):
            quoted = (
                f"{name} {area.value:,.0f} ha ({area.low:,.0f} to {area.high:,.0f})" for name, area in areas.items()
            )
            yield f"The estimated areas, with 95% intervals, are: {'; '.join(quoted)}."
        if self.publishable:
            yield "Quote the design-based areas and accuracies with their intervals, and not the mapped areas."

    def weaknesses(self) -> Iterator[str]:
        if not self.publishable:
            yield "The sample is not one of single points over the whole map. Read the notices before you publish."

    def brief(self) -> Iterator[Section]:
        yield self._areas()
        yield Section(
            key="estimates",
            title="Design-based accuracy of the map, with 95% intervals",
            columns=["Class", "User's", "Producer's"],
            rows=[
                [one.entry.name_cell, _with_interval(one.users), _with_interval(one.producers)]
                for one in self._true_classes
            ],
        )

    def sections(self) -> Iterator[Section]:
        yield self._accuracies()
        yield self._areas()
        yield self._proportions()

    @property
    def _true_classes(self) -> list[ClassEstimates]:
        return [one for one in self.classes if not one.entry.is_unclassified]

    def _accuracies(self) -> Section:
        rows = [[words("Overall accuracy"), words("all"), *_estimate_cells(self.overall, ".2%")]]
        for one in self._true_classes:
            rows.append([words("User's accuracy"), one.entry.name_cell, *_estimate_cells(one.users, ".2%")])
        for one in self._true_classes:
            rows.append([words("Producer's accuracy"), one.entry.name_cell, *_estimate_cells(one.producers, ".2%")])
        text = [f"Weighted by area, from a {self.design} sample of {self.points:,} units ({self.estimator})."]
        if self.publishable:
            text.append("Publish these figures, with both limits.")
        columns = ["Measure", "Class", *_ESTIMATE_COLUMNS]
        return Section(key="estimates", title="Design-based accuracy of the map", text=text, columns=columns, rows=rows)

    def _areas(self) -> Section:
        if all(math.isfinite(one.hectares.estimated.value) for one in self._true_classes):
            title = "Design-based area, in hectares"
            rows = [[one.entry.name_cell, *one.hectares.cells()] for one in self._true_classes]
        else:
            title = "Design-based area, in pixels"
            rows = [[one.entry.name_cell, *one.pixels.cells()] for one in self._true_classes]
        return Section(key="areas", title=title, columns=["Class", "Mapped", *_ESTIMATE_COLUMNS], rows=rows)

    def _proportions(self) -> Section:
        matrix = self.matrix
        classes = [one.entry for one in self.classes]
        section = matrix_section(
            matrix.counts,
            classes,
            key="proportions",
            title="Design-based error matrix, in shares of the area",
            form=as_proportion,
        )
        disagreement = (
            f"Quantity disagreement {matrix.quantity_disagreement:.2%}, "
            f"allocation {matrix.allocation_disagreement:.2%}."
        )
        return replace(section, text=[disagreement])
