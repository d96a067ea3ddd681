"""A sample's design: how it is recorded with each point, and the estimates that follow from it."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np

from rsclass.accuracy.estimates import Z95, Estimate, StratifiedSample
from rsclass.accuracy.matching import Matching
from rsclass.accuracy.matrix import ErrorMatrix
from rsclass.errors import InputError, counted, listing, require
from rsclass.grid import Grid
from rsclass.jobs.results import shown_classes
from rsclass.labels import Labels
from rsclass.maps import ClassMap

DESIGNS = ("stratified", "random")
FORMAT_VERSION = 1
_RECORD = re.compile(
    r"rsclass-1 (stratified|random) stratum=(-?\d{1,10}) pixels=(\d{1,15}) m2=(\d{1,20}|none) of=(\d{1,15})", re.I
)


class Stratum(NamedTuple):
    """What a point records. It is one piece of text, so no spreadsheet rounds or reformats it."""

    design: str
    id: int
    pixels: int
    square_metres: int | None
    all_pixels: int

    def __str__(self) -> str:
        area = "none" if self.square_metres is None else self.square_metres
        return (
            f"rsclass-{FORMAT_VERSION} {self.design} stratum={self.id} pixels={self.pixels} m2={area} "
            f"of={self.all_pixels}"
        )


Recorded = dict[str, Stratum]


def recorded_design(labels: Labels, asked: str | None) -> Recorded:
    """The strata that the reference's points name, by their text. Empty if it records no design."""
    strata = {}
    for text in dict.fromkeys(labels.designs + labels.unlabelled):
        if text and text.lower().startswith("rsclass"):
            found = _RECORD.fullmatch(text)
            if not found:
                raise InputError(
                    f"The field 'design' of {labels.name} was edited, or is from a later rsclass: '{text[:80]}'. "
                    "Restore it, or upgrade."
                )
            area = int(found[4]) if found[4].isdigit() else None
            strata[text] = Stratum(found[1].lower(), int(found[2]), int(found[3]), area, int(found[5]))
    samples = {(stratum.design, stratum.all_pixels) for stratum in strata.values()}
    require(
        len(samples) < 2 and len({stratum.id for stratum in strata.values()}) == len(strata),
        f"{labels.name} mixes points of different samples, or its field 'design' was edited. "
        "Assess one sample at a time.",
    )
    for design, _ in samples:
        require(
            asked in (None, design), f"{labels.name} records a {design} design, not a {asked} one. Leave out --design."
        )
    return strata


class _Strata(NamedTuple):
    names: list[str]
    pixels: np.ndarray
    hectares: np.ndarray | None
    of_unit: np.ndarray


def _from_record(
    recorded: Recorded, labels: Labels, units: np.ndarray, trained: np.ndarray
) -> tuple[_Strata, np.ndarray, list[str]]:
    """Every recorded point is a unit. One that is off the map or on nodata gets the map class -1."""
    strata = sorted(recorded.values(), key=lambda stratum: stratum.id)
    number = {text: strata.index(stratum) for text, stratum in recorded.items()}
    of_point = np.array([number.get(text or "", -1) for text in labels.designs])
    require(
        len(np.unique(units[0])) == units.shape[1],
        f"{labels.name} records a sample of points, but some are now larger shapes. Restore them.",
    )
    points = np.zeros((5, len(of_point)), int)
    points[3], points[4] = labels.classes, -1
    points[:, units[0]] = units
    notes = [
        f"Not in the estimates: {counted(int(added), 'point')} with no recorded design."
        for added in [(of_point < 0).sum()]
        if added
    ]
    if labels.unlabelled:
        notes.append("The estimates assume that the points with no label are like the others of their stratum.")
    of_point[trained] = -1
    areas = [stratum.square_metres for stratum in strata]
    hectares = None if None in areas else np.array(areas, float) / 1e4
    names, pixels = [str(stratum.id) for stratum in strata], [stratum.pixels for stratum in strata]
    if rest := strata[0].all_pixels - sum(pixels):  # all points of a stratum were deleted
        names, pixels, hectares = [*names, "that the file no longer has"], [*pixels, rest], None
    return (_Strata(names, np.array(pixels), hectares, of_point[of_point >= 0]), points[:, of_point >= 0], notes)


def _from_map(design: str, class_map: ClassMap, units: np.ndarray) -> _Strata:
    counts, areas = class_map.counts[:-1], class_map.areas()
    if design == "random":
        return _Strata(
            ["all"], counts.sum(keepdims=True), None if areas is None else areas[:-1].sum(keepdims=True), units[4] * 0
        )
    present = np.flatnonzero(counts)
    names = [f"'{class_map.legend.with_unclassified()[k].name}'" for k in present]
    return _Strata(
        names, counts[present], None if areas is None else areas[present], np.searchsorted(present, units[4])
    )


def _figure(estimate: Estimate, factor: float | None = 1.0, **more: Any) -> dict[str, Any]:
    value, se = estimate.scaled(np.nan if factor is None else factor)
    return {"value": value, "se": se, "interval": [value - Z95 * se, value + Z95 * se], **more}


def estimate(
    class_map: ClassMap,
    grid: Grid,
    labels: Labels,
    matching: Matching,
    units: np.ndarray,
    trained: np.ndarray,
    design: Recorded | str,
) -> tuple[dict[str, Any] | None, list[str]]:
    """Design-based figures from units given as ROI, row, column, reference class and map class; and notices."""
    if isinstance(design, str):
        strata, name = _from_map(design, class_map, units), design
        notes = [
            f"--design treats each pixel of {labels.name} as drawn at random. If its shapes were drawn by hand, "
            "the estimates are biased and their intervals far too narrow."
        ] * bool(len(np.unique(units[0])) < units.shape[1])
    else:
        strata, units, notes = _from_record(design, labels, units, trained)
        name = next(iter(design.values())).design
    sizes = np.bincount(strata.of_unit, minlength=len(strata.names))
    if empty := [stratum for stratum, size in zip(strata.names, sizes) if not size]:
        return None, [
            f"There are no design-based estimates, as no labelled point lies in stratum {listing(empty)}. "
            "Label some there."
        ]
    if single := [stratum for stratum, size in zip(strata.names, sizes) if size == 1]:
        notes.append(f"Stratum {listing(single)} has one labelled point, and a standard error needs two.")
    _, rows, cols, truth, index = units
    inside = index >= 0
    own_strata = inside.all() and (
        name == "random" or np.array_equal(class_map.counts[index], strata.pixels[strata.of_unit])
    )
    cells = grid.cell_area(rows, cols)
    sample = StratifiedSample(
        strata.of_unit,
        np.where(inside, matching.of_map[index], -1),
        matching.of_reference[truth],
        strata.pixels.astype(float) if strata.hectares is None else strata.hectares,
        None if own_strata else strata.pixels,
        np.where(inside, cells, cells[inside].mean()) if isinstance(cells, np.ndarray) else None,
    )
    count, areas = len(matching.classes), class_map.areas()
    mapped_pixels = np.bincount(matching.of_map, class_map.counts[:-1], count)
    mapped_area = np.bincount(matching.of_map, areas[:-1], count) if areas is not None else [None] * count
    entries = shown_classes(matching.classes, bool((sample.mapped == count - 1).any()))
    for k, entry in enumerate(entries):
        share = sample.share(k)
        entry |= {
            "users": _figure(sample.users(k)),
            "producers": _figure(sample.producers(k)),
            "proportion": _figure(share),
            "area_ha": _figure(
                share, None if strata.hectares is None else strata.hectares.sum(), mapped=mapped_area[k]
            ),
            "area_pixels": _figure(share, strata.pixels.sum(), mapped=mapped_pixels[k]),
        }
    matrix = ErrorMatrix(sample.proportions(count)[: len(entries), : len(entries)])
    return {
        "design": name,
        "estimator": "Olofsson et al. 2014" if own_strata else "Stehman 2014",
        "n": len(index),
        "overall": _figure(sample.overall),
        "quantity_disagreement": matrix.quantity_disagreement,
        "allocation_disagreement": matrix.allocation_disagreement,
        "matrix": matrix.counts,
        "classes": entries,
    }, notes
