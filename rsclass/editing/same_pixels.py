"""Moving shapes into a file's coordinates so that they take the same pixels when they are read back.

Rounding moves a shape by a hair, which matters only where its outline runs right through a pixel's centre.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import shapely

from rsclass.base.grid import Grid
from rsclass.base.runs import Runs, ranges
from rsclass.editing.frames import Frame
from rsclass.rois.burning import burn
from rsclass.rois.features import geometry_array

_LEAST_DOUBT = 1e-8
"""In pixels, as are the nudges."""
_SAFETY = 10
_NUDGE = 1e-4
_SLIGHT_NUDGE = 1e-6


def outlines(runs: Runs, groups: np.ndarray) -> dict[int, shapely.Geometry]:
    """Each group of runs as one shape along the pixels' edges."""
    boxes = shapely.box(runs.starts, runs.rows, runs.stops, runs.rows + 1)
    members = defaultdict(list)
    for group, box in zip(groups.tolist(), boxes):
        members[group].append(box)
    return {group: shapely.union_all(parts).simplify(0) for group, parts in members.items()}


def _rounding_error(shapes: np.ndarray, frame: Frame) -> float:
    probes = shapely.points(np.maximum(shapely.bounds(shapes)[:, :2], 1))
    return float(shapely.distance(probes, frame.to_pixels(frame.to_file(probes))).max())


def _off_centre(values: np.ndarray) -> np.ndarray:
    return abs(values % 1 - 0.5)


def _in_doubt(shapes: np.ndarray, doubt: float, grid: Grid) -> np.ndarray:
    """Which shapes might take other pixels if they were moved by `doubt`."""
    xy, owners = shapely.get_coordinates(shapes, return_index=True)
    x, y = xy.T
    dimensions = shapely.get_dimensions(shapes)
    doubtful = (dimensions > 0) & (shapely.area(shapes) < 1)
    is_point = dimensions[owners] == 0
    doubtful[owners[is_point & (_off_centre(xy + 0.5).min(axis=1) < doubt)]] = True
    doubtful[owners[~is_point & (_off_centre(y) < doubt)]] = True
    first_rows = np.ceil(y.clip(0, grid.height) - 0.5).astype(np.int64)
    counts = abs(np.diff(first_rows)) * (np.diff(owners) == 0)
    edges = np.repeat(np.arange(len(counts)), counts)
    centre_rows = ranges(np.minimum(first_rows[:-1], first_rows[1:]), counts) + 0.5
    slopes = np.diff(x)[edges] / np.diff(y)[edges]
    crossings = x[edges] + (centre_rows - y[edges]) * slopes
    doubtful[owners[edges[_off_centre(crossings) < doubt * (1 + abs(slopes))]]] = True
    return doubtful


def _runs(shapes: np.ndarray, grid: Grid) -> Runs:
    return burn(shapes, np.zeros(1, int), "centre", grid)


def _are_equal(first: Runs, second: Runs) -> bool:
    return all(np.array_equal(getattr(first, part), getattr(second, part)) for part in ("rows", "starts", "stops"))


def _stand_ins(shape: shapely.Geometry, runs: Runs) -> Iterator[shapely.Geometry]:
    """GDAL gives a polygon the centres on its right and upper sides, and those on a level lower side."""
    yield shape
    yield shapely.transform(shape, lambda xy: xy + np.array([_NUDGE, -_SLIGHT_NUDGE]))
    grown = shape.buffer(_SLIGHT_NUDGE, join_style="mitre")
    if shape.area:
        yield shapely.transform(grown, lambda xy: xy + np.array([_NUDGE, 0]))
    yield shapely.transform(shape, lambda xy: xy + _SLIGHT_NUDGE)
    yield from outlines(runs, runs.owners).values()


def in_file_coordinates(shapes: np.ndarray, frame: Frame) -> np.ndarray:
    grid = frame.grid
    moved = frame.to_file(shapes)
    doubt = _LEAST_DOUBT + _SAFETY * _rounding_error(shapes, frame)
    doubtful = np.flatnonzero(_in_doubt(shapes, doubt, grid))
    for position, back in zip(doubtful, frame.to_pixels(moved[doubtful])):
        if back == shapes[position]:
            continue
        wanted = _runs(shapes[[position]], grid)
        for stand_in in _stand_ins(shapes[position], wanted):
            written = frame.to_file(geometry_array([stand_in]))
            if _are_equal(_runs(frame.to_pixels(written), grid), wanted):
                moved[position] = written[0]
                break
    return moved
