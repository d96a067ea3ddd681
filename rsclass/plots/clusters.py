"""A small map and a spectrum for each cluster. All are drawn on one axes, in inches from the top left, for speed."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle

from rsclass.base.colors import paint
from rsclass.base.legend import LandClass, Legend
from rsclass.plots.figures import INK, as_png, new_figure
from rsclass.plots.lettering import wrapped

_ELSEWHERE = "#eeeeee"
_INSIDE = "#10243e"
_OTHERS = "#cfcfcf"
_GAP = 0.12
_HEADING = 0.22
_SPECTRUM = 0.7
_SWATCH = 0.12
_POINTS = 8
_MOST_COLUMNS = 5
_TALLEST = 1.6
"""A small map is at most this many times as tall as its place is wide."""


def _heading(entry: LandClass) -> str:
    return entry.name if str(entry.id) in entry.name.split() else f"{entry.id}: {entry.name}"


def _draw_spectrum(ax: Axes, heights: np.ndarray, position: int, color: str, place: Rectangle) -> None:
    """One of the `(clusters, layers)` heights from 0 to 1, in front of the others."""
    _, layers = heights.shape
    x = place.get_x() + place.get_width() * (np.arange(layers) + 0.5) / layers
    y = place.get_y() + place.get_height() * (0.92 - 0.84 * heights)
    ax.add_artist(place)
    ax.add_collection(LineCollection([np.column_stack([x, row]) for row in y], colors=_OTHERS, linewidths=0.4))
    ax.plot(x, y[position], color=INK, linewidth=2.4, marker="o" if layers < 20 else None, markersize=3)
    ax.plot(x, y[position], color=color, linewidth=1.4)


def small_multiples(positions: np.ndarray, shape: float, legend: Legend, heights: np.ndarray, width: float) -> bytes:
    """`positions` is a thumbnail of positions in the legend, to be drawn `shape` times as tall as it is wide."""
    rows = math.ceil(len(legend) / _MOST_COLUMNS)
    columns = max(3, math.ceil(len(legend) / rows))
    side = (width - _GAP) / columns - _GAP
    map_height = side * min(shape, _TALLEST)
    map_width = map_height / shape
    pitch = _HEADING + map_height + _SPECTRUM + _GAP
    height = rows * pitch
    figure = new_figure(width, height, lays_itself_out=False)
    ax = figure.add_axes((0, 0, 1, 1))
    ax.set_axis_off()
    for position, entry in enumerate(legend):
        row, column = divmod(position, columns)
        left = _GAP + column * (side + _GAP)
        top = row * pitch + _HEADING
        middle = top - _HEADING / 2
        ax.add_artist(Rectangle((left, middle - _SWATCH / 2), _SWATCH, _SWATCH, fc=entry.color, ec=INK, lw=0.4))
        heading = wrapped(_heading(entry), _POINTS, side - 1.5 * _SWATCH, figure, most_lines=1)
        ax.text(left + 1.5 * _SWATCH, middle, heading, va="center", fontsize=_POINTS, color=INK)
        colors = [_INSIDE if other == position else _ELSEWHERE for other in range(legend.nodata_position)]
        extent = (left, left + map_width, top + map_height, top)
        ax.imshow(paint(positions, colors), extent=extent, origin="upper", aspect="auto", interpolation="antialiased")
        place = Rectangle((left, top + map_height + 0.03), side, _SPECTRUM - 0.03, fill=False, ec=_OTHERS, lw=0.6)
        _draw_spectrum(ax, heights, position, entry.color, place)
    ax.set(xlim=(0, width), ylim=(height, 0))
    return as_png(figure)
