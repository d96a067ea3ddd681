"""Drawing a probability sample of a map's pixels."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

import numpy as np

from rsclass.accuracy.allocation import allocate, sample_size
from rsclass.assessment.ranked_pixels import find_pixels
from rsclass.assessment.sample_records import Draw, Place, RecordedStratum, map_identity, record_text
from rsclass.assessment.strata import MapStratum, class_strata, require_design, whole_map
from rsclass.base import limits
from rsclass.base.crs import LONLAT
from rsclass.base.errors import listing, require
from rsclass.base.frozen import frozen
from rsclass.base.transitions import DateClasses
from rsclass.maps import ClassMap
from rsclass.maps.clipped import ClippedMap
from rsclass.report.run import Run
from rsclass.report.sample import ReferenceSample, SampledStratum, SamplePlan, crs_code, is_on_globe

_DEFAULT_SIZE = 500
_DEFAULT_ACCURACY = 0.8
_IDENTITY_DIGITS = 8


@frozen(kw_only=True)
class SampleRequest:
    """The options of `sample`, which are refused if they do not go together."""

    n: int | None
    design: str
    allocation: str | None
    min_per_class: int | None
    target_se: float | None
    expected_accuracy: float | Sequence[float] | None
    seed: int

    def __post_init__(self) -> None:
        require_design(self.design)
        require(self.n is None or self.target_se is None, "Give `n=` or `target_se=`, not both.")
        require(self.seed >= 0, "`seed=` cannot be negative.")
        require(
            self.expected_accuracy is None or self.target_se is not None,
            "`expected_accuracy=` only sizes a sample for `target_se=`. Add that, or leave it out.",
        )
        require(
            self.is_stratified or (self.allocation is None and self.min_per_class is None),
            "A random sample has no strata to share its points. Leave out `allocation=` and `min_per_class=`.",
        )
        require(
            self.min_per_class is None or self.rule == "minimum",
            f"`min_per_class=` belongs to `allocation='minimum'`, not {self.rule}. Leave out one of them.",
        )

    @property
    def is_stratified(self) -> bool:
        return self.design == "stratified"

    @property
    def rule(self) -> str:
        return "minimum" if self.allocation is None else self.allocation

    def size_for(self, classes: Sequence[MapStratum]) -> int:
        if self.target_se is not None:
            size = self._size_for_target(self.target_se, classes)
        elif self.n is not None:
            size = self.n
        else:
            size = min(_DEFAULT_SIZE, sum(stratum.pixels for stratum in classes))
        require(
            2 <= size <= limits.SAMPLE_POINTS, f"A sample has from 2 to {limits.SAMPLE_POINTS:,} points, not {size:,}."
        )
        return size

    def _size_for_target(self, target_se: float, classes: Sequence[MapStratum]) -> int:
        expected = _DEFAULT_ACCURACY if self.expected_accuracy is None else self.expected_accuracy
        accuracies = np.atleast_1d(np.asarray(expected, float))
        require(
            len(accuracies) in (1, len(classes)),
            f"Give one expected accuracy, or one for each of: {listing(stratum.entry.name for stratum in classes)}.",
        )
        accuracies = np.broadcast_to(accuracies, len(classes))
        sizes = np.array([stratum.size for stratum in classes])
        shares = sizes / sizes.sum()
        if self.is_stratified:
            return sample_size(shares, accuracies, target_se)
        return sample_size(np.ones(1), np.array([shares @ accuracies]), target_se)


def _records(
    class_map: ClassMap, plan: SamplePlan, *, rows: np.ndarray, cols: np.ndarray, strata: np.ndarray
) -> list[str]:
    """Each point's record. A CRS with no code is too long to record, so longitude and latitude stand in."""
    grid = class_map.grid
    code = crs_code(grid)
    stand_in = LONLAT if code is None and is_on_globe(grid) else None
    xs, ys = grid.to_map(cols + 0.5, rows + 0.5, stand_in)
    digest = hashlib.sha256(np.array([rows, cols], "<i8").tobytes()).hexdigest()
    draw = Draw(
        design=plan.design,
        all_pixels=sum(stratum.pixels for stratum in plan.strata),
        size=plan.points,
        identity=digest[:_IDENTITY_DIGITS],
        crs=code or stand_in,
        clipped=map_identity(class_map.source) if isinstance(class_map, ClippedMap) else None,
    )
    recorded = [RecordedStratum.of(stratum) for stratum in plan.strata]
    return [
        record_text(draw, recorded[stratum], Place(number, x, y))
        for number, (stratum, x, y) in enumerate(zip(strata, xs, ys), 1)
    ]


def draw_sample(class_map: ClassMap, request: SampleRequest, clip: str | None = None) -> ReferenceSample:
    """`clip` names the area that the map was clipped to."""
    subject = f"{class_map.name} inside {clip}" if clip else class_map.name
    classes = class_strata(class_map)
    require(classes, f"{subject} has no pixel to sample: all are nodata.")
    strata = classes if request.is_stratified else [whole_map(classes)]
    pixels = np.array([stratum.pixels for stratum in strata])
    sizes = allocate(request.size_for(classes), pixels, request.rule, request.min_per_class)
    sampled = [
        SampledStratum(entry=stratum.entry, pixels=stratum.pixels, hectares=stratum.hectares, points=size)
        for stratum, size in zip(strata, sizes.tolist())
    ]
    has_dates = DateClasses.in_recipe(class_map.provenance.recipe, class_map.name) is not None
    plan = SamplePlan(request.design, sampled, has_dates)

    random = np.random.default_rng(request.seed)
    ranks = np.concatenate([random.choice(total, size, replace=False) for total, size in zip(pixels, sizes)])
    shuffled = random.permutation(plan.points)
    of_point = np.repeat(np.arange(len(strata)), sizes)[shuffled]
    class_index = np.array([stratum.position for stratum in strata])[of_point]
    rows, cols = find_pixels(class_map, class_index, ranks[shuffled])

    allocation = request.rule if request.is_stratified else None
    settings = {"map": class_map.name, "clip": clip, "allocation": allocation, "seed": request.seed}
    return ReferenceSample(
        title=f"Sample of {subject}",
        done=f"Drew a {request.design} sample of {plan.points:,} points from {subject}.",
        results=[plan],
        run=Run(settings=settings, notes=list(class_map.notes)),
        files=class_map.files,
        grid=class_map.grid,
        rows=rows,
        cols=cols,
        records=_records(class_map, plan, rows=rows, cols=cols, strata=of_point),
        has_dates=has_dates,
    )
