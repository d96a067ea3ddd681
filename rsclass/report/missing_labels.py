"""The points of a reference that cannot be used, and how far they could move overall accuracy."""

from rsclass.accuracy.intervals import Limits
from rsclass.base.frozen import frozen
from rsclass.report.result import Json


@frozen(kw_only=True)
class MissingLabels:
    """Counts of points. `overall` runs from every missing label showing an error to none doing so."""

    used: int
    unlabelled: int
    deleted: int
    training: int
    overall: Limits
    area_weighted: bool

    @property
    def missing(self) -> int:
        return self.unlabelled + self.deleted + self.training

    @property
    def points(self) -> int:
        return self.used + self.missing

    def to_json(self) -> Json:
        return {
            "points": self.points,
            "missing": self.missing,
            "unlabelled": self.unlabelled,
            "deleted": self.deleted,
            "training": self.training,
            "overall_range": [self.overall.low, self.overall.high],
            "area_weighted": self.area_weighted,
        }

    @property
    def sentence(self) -> str:
        counts = {
            "with no label": self.unlabelled,
            "deleted from the file": self.deleted,
            "on training pixels": self.training,
        }
        causes = ", ".join(f"{count:,} {cause}" for cause, count in counts.items() if count)
        figure = "the estimate of overall accuracy" if self.area_weighted else "overall accuracy"
        return (
            f"{self.missing:,} of {self.points:,} points ({self.missing / self.points:.1%}) cannot be used: {causes}. "
            f"Depending on what they would show, {figure} lies anywhere from {self.overall.low:.2%} "
            f"to {self.overall.high:.2%}."
        )
