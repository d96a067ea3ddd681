"""Refusing a sample whose rows were repeated, mixed up or moved since it was drawn."""

from __future__ import annotations

import math
from collections import Counter

import numpy as np

from rsclass.assessment.points import OUTSIDE, Points, SampleOnMap
from rsclass.assessment.sample_records import RecordedSample
from rsclass.base.errors import InputError, counted, listing
from rsclass.base.grid import Grid
from rsclass.maps import ClassMap
from rsclass.rois.features import parse_crs
from rsclass.samples.labels import Labels

_LEEWAY = 0.45
"""In sampled pixels. The next pixel begins half a pixel from a point."""
_UNLIKELY = 1e-4


def check_recorded(sample: RecordedSample, labels: Labels, views: list[SampleOnMap]) -> None:
    """Check a sample against its records. Afterwards, each view is known to have one point for each record."""
    for view in views:
        _refuse_enlarged(sample, labels, view)
    if sample.draw.identity:
        _refuse_repeated_numbers(sample, labels)
        for view in views:
            _refuse_moved(sample, labels, view)
    else:
        _refuse_shared_pixels(sample, labels, views[0])
        _refuse_wrong_strata(sample, labels, views)


def _refuse_enlarged(sample: RecordedSample, labels: Labels, view: SampleOnMap) -> None:
    pixels_of_roi = np.bincount(view.points.rois, minlength=len(sample.labelled))
    enlarged = np.flatnonzero(sample.is_recorded & (pixels_of_roi != 1)).tolist()
    if enlarged:
        raise InputError(
            f"{labels.name} records a sample of points, but some are now larger shapes: "
            f"{sample.name_points(enlarged, labels)}. Restore them."
        )


def _refuse_repeated_numbers(sample: RecordedSample, labels: Labels) -> None:
    copies = Counter(record.place.number for record in sample.points if record.place)
    repeated = sorted(number for number, count in copies.items() if count > 1)
    if repeated:
        raise InputError(
            f"{labels.name} has {counted(len(repeated), 'point')} more than once: point {listing(repeated)}. "
            "Delete the repeated rows, or restore the field 'design' if it was copied from row to row."
        )


def _sampled_pixel_area(sample: RecordedSample, grid: Grid) -> float:
    """The area of a pixel of the map that was sampled, in pixels of `grid`."""
    stratum = max(sample.strata, key=lambda stratum: stratum.pixels)
    cell = grid.cell_area(np.array([grid.height // 2]), np.array([grid.width // 2]))
    if not stratum.square_metres or cell is None:
        return 1.0
    return stratum.square_metres / stratum.pixels / float(np.mean(cell))


def _refuse_moved(sample: RecordedSample, labels: Labels, view: SampleOnMap) -> None:
    grid = view.grid
    points = view.points
    places = [record.place for record in sample.points if record.place]
    crs = parse_crs(sample.draw.crs, labels.name) if sample.draw.crs else None
    cols, rows = grid.to_pixels([place.x for place in places], [place.y for place in places], crs)
    leeway = _LEEWAY
    area = _sampled_pixel_area(sample, grid)
    if area > 1 and not _same_pixels(cols, rows):
        leeway *= math.sqrt(area)
    from_centre = np.maximum(abs(cols - points.cols - 0.5), abs(rows - points.rows - 0.5))
    from_edge = np.min([cols, rows, grid.width - cols, grid.height - rows], axis=0)
    moved = np.where(points.rows == OUTSIDE, from_edge > leeway, ~(from_centre <= 0.5 + leeway))
    if moved.any():
        raise InputError(
            f"{labels.name} has {counted(int(moved.sum()), 'point')} away from the place that the field 'design' "
            f"records: {sample.name_points(points.rois[moved].tolist(), labels)}. They were moved or coarsely rounded, "
            "or a column was sorted alone. Restore the coordinates, and sort only whole rows."
        )


def _same_pixels(cols: np.ndarray, rows: np.ndarray) -> bool:
    """Whether the recorded places are centres of this grid's pixels, as on the grid that was sampled."""
    with np.errstate(invalid="ignore"):
        return bool(np.allclose(np.array([cols, rows]) % 1, 0.5, atol=0.01))


def _stratum_ids(sample: RecordedSample) -> np.ndarray:
    return np.array([record.stratum.id for record in sample.points], int)


def _repeats(points: Points, strata: np.ndarray) -> np.ndarray:
    """Which points lie in the same pixel and stratum as an earlier one."""
    _, firsts = np.unique(np.array([points.rows, points.cols, strata]), axis=1, return_index=True)
    repeated = points.rows != OUTSIDE
    repeated[firsts] = False
    return repeated


def _beyond_chance(repeats: int, points: np.ndarray, pixels: np.ndarray) -> bool:
    """Whether too many points share a pixel for strata with these points and pixels, even if drawn with replacement."""
    from scipy.special import pdtrc

    pixels = np.maximum(pixels, 1)
    expected = (points - pixels * (1 - (1 - 1 / pixels) ** points)).sum()
    return repeats > 1 and bool(pdtrc(repeats - 1, max(expected, 0)) < _UNLIKELY)


def _refuse_shared_pixels(sample: RecordedSample, labels: Labels, view: SampleOnMap) -> None:
    points = view.points
    ids = _stratum_ids(sample)
    repeated = _repeats(points, ids)
    if view.class_map.pixels_by_class.sum() == sample.draw.all_pixels:  # on the sampled grid, no pixel was drawn twice
        pasted = bool(repeated.any())
    else:
        counts = np.array([np.count_nonzero(ids == stratum.id) for stratum in sample.strata])
        pixels = np.array([stratum.pixels for stratum in sample.strata]) * _sampled_pixel_area(sample, view.grid)
        pasted = _beyond_chance(int(repeated.sum()), counts, pixels)
    if pasted:
        raise InputError(
            f"{labels.name} has {counted(int(repeated.sum()), 'point')} in the pixel of an earlier one: "
            f"{sample.name_points(points.rois[repeated].tolist(), labels)}. Delete the repeated rows."
        )


def _has_the_strata(class_map: ClassMap, sample: RecordedSample) -> bool:
    counts = class_map.pixels_by_code()
    same_total = sum(counts.values()) == sample.draw.all_pixels
    return same_total and all(counts.get(stratum.id) == stratum.pixels for stratum in sample.strata)


def _outside_own_stratum(sample: RecordedSample, view: SampleOnMap) -> list[int]:
    ids = view.class_map.legend.codes[view.points.mapped]
    return view.points.rois[~view.points.inside | (ids != _stratum_ids(sample))].tolist()


def _refuse_wrong_strata(sample: RecordedSample, labels: Labels, views: list[SampleOnMap]) -> None:
    """A map with just the recorded classes and pixel counts is the one that was sampled."""
    sampled = [view for view in views if _has_the_strata(view.class_map, sample)]
    if sample.draw.design != "stratified" or not sampled:
        return
    astray = min((_outside_own_stratum(sample, view) for view in sampled), key=len)
    if astray:
        raise InputError(
            f"{labels.name} has {counted(len(astray), 'point')} outside the map class that the field 'design' "
            f"records: {sample.name_points(astray, labels)}. They were moved, or a column was sorted alone. "
            "Restore the coordinates, and sort only whole rows."
        )


def check_foreign(labels: Labels, points: Points, strata: np.ndarray, pixels: np.ndarray) -> None:
    """Check a sample that records nothing, given each point's stratum and each stratum's pixels."""
    repeated = _repeats(points, strata)
    if _beyond_chance(int(repeated.sum()), np.bincount(strata, minlength=len(pixels)), pixels):
        titles = listing(labels.title(roi) for roi in points.rois[repeated].tolist())
        raise InputError(
            f"{labels.name} has {counted(int(repeated.sum()), 'point')} in the pixel of an earlier one, too many for a "
            f"random sample: {titles}. Delete the repeated rows, or leave out `design=`."
        )
