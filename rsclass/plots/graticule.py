"""Meridians and parallels at round angles, with their labels along the bottom and the left."""

import math
from collections.abc import Callable
from typing import NamedTuple

import contourpy
import numpy as np

from rsclass.plots.frame import Frame, turn

_DEGREE = 36_000
"""Angles are counted in tenths of a second, so that round ones are whole numbers."""
_MINUTE = 600
_SECOND = 10
_STEPS = [
    *(1, 2, 5),
    *(count * unit for unit in (_SECOND, _MINUTE) for count in (1, 2, 5, 10, 15, 20, 30)),
    *(count * _DEGREE for count in (1, 2, 5, 10, 15, 30, 60, 90)),
]
_LINE_INCHES = 0.85
"""The least distance between lines, unless a small map would then have too few."""
_LEAST_LINES = 3.4
_CHARACTER_INCHES = 0.062
_OVERHANG_INCHES = 0.13


class Ticks(NamedTuple):
    places: list[float]
    labels: list[str]


class Graticule(NamedTuple):
    """Each line is `(points, 2)` map coordinates."""

    lines: list[np.ndarray]
    bottom: Ticks
    left: Ticks


def _label(angle: int, step: int, hemispheres: str) -> str:
    """As in 34°52′W. `hemispheres` has the letters for positive and negative angles."""
    angle = (angle + 180 * _DEGREE) % (360 * _DEGREE) - 180 * _DEGREE
    degrees, rest = divmod(abs(angle), _DEGREE)
    minutes, rest = divmod(rest, _MINUTE)
    text = f"{degrees}°"
    if step < _DEGREE:
        text += f"{minutes:02}′"
    if step < _SECOND:
        text += f"{rest / _SECOND:04.1f}″"
    elif step < _MINUTE:
        text += f"{rest // _SECOND:02}″"
    return text if abs(angle) in (0, 180 * _DEGREE) else text + hemispheres[angle < 0]


class _Line(NamedTuple):
    points: np.ndarray
    label: str


def _lines(
    frame: Frame, degrees: np.ndarray, inches: float, hemispheres: str, offsets: Callable[[float], np.ndarray]
) -> list[_Line]:
    """`degrees` is the angle at each knot, and `offsets` gives each knot's distance from some angle."""
    known = degrees[np.isfinite(degrees)] * _DEGREE
    least_step = np.ptp(known) / max(inches / _LINE_INCHES, _LEAST_LINES)
    step = next((step for step in _STEPS if step >= least_step), _STEPS[-1])
    lines = []
    for multiple in range(math.ceil(known.min() / step), math.floor(known.max() / step) + 1):
        angle = multiple * step
        contours = contourpy.contour_generator(*frame.knots, np.ma.masked_invalid(offsets(angle / _DEGREE)))
        lines += [_Line(np.asarray(points), _label(angle, step, hemispheres)) for points in contours.lines(0)]
    return lines


def _ticks(lines: list[_Line], *, along: int, edge: float, limits: tuple[float, float], inches: float) -> Ticks:
    """Where lines meet an edge that runs `along` x (0) or y (1), between `limits`.

    A label is left out if it would touch the last, or jut out past a corner.
    """
    across = 1 - along
    low, high = sorted(limits)
    units_an_inch = (high - low) / inches
    ends = [(end, line.label) for line in lines for end in line.points[[0, -1]]]
    on_edge = [(float(end[along]), label) for end, label in ends if abs(end[across] - edge) < 1e-6 * units_an_inch]
    ticks = Ticks([], [])
    for place, label in sorted(on_edge):
        length = (len(label) + 1) * _CHARACTER_INCHES * units_an_inch
        juts_out = length / 2 - min(place - low, high - place) > _OVERHANG_INCHES * units_an_inch
        if not juts_out and (not ticks.places or place - ticks.places[-1] >= length):
            ticks.places.append(place)
            ticks.labels.append(label)
    return ticks


def graticule(frame: Frame, inches: float) -> Graticule:
    """For a frame on the globe that is drawn so many inches wide."""
    lon, lat = frame.lonlat
    height_inches = inches * frame.shape
    unwrapped = frame.centre_longitude + turn(lon - frame.centre_longitude)

    def east_of(meridian: float) -> np.ndarray:
        east = turn(lon - meridian)
        return np.where(abs(east) < 90, east, np.nan)  # or the opposite meridian would be drawn too

    meridians = _lines(frame, unwrapped, inches, "EW", east_of)
    parallels = _lines(frame, np.where(abs(lat) <= 90, lat, np.nan), height_inches, "NS", lambda angle: lat - angle)
    is_sideways = abs(math.sin(math.radians(frame.north or 0))) > math.sin(math.radians(45))
    upright, level = (parallels, meridians) if is_sideways else (meridians, parallels)
    if not np.isfinite(lon[0]).all():  # on a map of the world, meridians crowd together before they reach the edge
        upright = []
    left, bottom, right, top = frame.bounds
    return Graticule(
        [line.points for line in meridians + parallels],
        bottom=_ticks(upright, along=0, edge=bottom, limits=(left, right), inches=inches),
        left=_ticks(level, along=1, edge=left, limits=(bottom, top), inches=height_inches),
    )
