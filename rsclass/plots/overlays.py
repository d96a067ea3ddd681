"""What is drawn over a map or a scene: boundaries, ROIs and labels. Places are a grid's columns and rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from rsclass.base.colors import rgb
from rsclass.base.grid import Grid
from rsclass.plots.figures import INK
from rsclass.plots.fonts import drawable, keep_as_text, without_glyph_warnings
from rsclass.plots.maps import from_pixels

_LIGHT = 420
"""A colour whose red, green and blue add up to this stands out better on black than on white."""
_MOST_LABELS = 400
_ALARM = "#c4161c"
_SHIFTS = ((0, 0), (0, 1), (0, -1), (1, 0), (-1, 0))
"""Where a label is tried, in its own widths and heights from its place."""
_THIN_FROM = 200
"""With this many boundaries, lines are drawn thinner."""


class Label(NamedTuple):
    """An `urgent` label stands out, and is drawn even where it has no room. One `above` its place leaves that clear."""

    text: str
    col: float
    row: float
    urgent: bool = False
    above: bool = False


def _add_lines(ax: Axes, grid: Grid, lines: Sequence[np.ndarray], color: str, width: float) -> None:
    halo = "white" if sum(rgb(color)) < _LIGHT else "black"
    for shade, points in ((halo, 2 * width), (color, width)):
        drawn = LineCollection(lines, colors=shade, linewidths=points, capstyle="round", joinstyle="round")
        drawn.set_transform(from_pixels(ax, grid))
        ax.add_collection(drawn, autolim=False)


def add_outline(ax: Axes, grid: Grid, segments: np.ndarray, color: str) -> None:
    """`segments` are `(segments, 2 ends, column and row)`."""
    breaks = np.full((len(segments), 1, 2), np.nan)
    _add_lines(ax, grid, [np.concatenate([segments, breaks], axis=1).reshape(-1, 2)], color, width=1.3)


def _single_parts(shapes: np.ndarray) -> np.ndarray:
    while (shapely.get_type_id(shapes) >= shapely.GeometryType.MULTIPOINT).any():
        shapes = shapely.get_parts(shapes)
    return shapes


def add_shapes(ax: Axes, grid: Grid, shapes: np.ndarray) -> None:
    """The edges of polygons, lines as they are, and points as dots."""
    parts = _single_parts(shapes)
    dimensions = shapely.get_dimensions(parts)
    lines = [*shapely.get_rings(parts[dimensions == 2]), *parts[dimensions == 1]]
    width = 0.8 if len(lines) < _THIN_FROM else 0.3
    _add_lines(ax, grid, [shapely.get_coordinates(line) for line in lines], INK, width)
    cols, rows = shapely.get_coordinates(parts[dimensions == 0]).T
    dots = Line2D(cols, rows, linestyle="", marker="o", markersize=4, color=INK, markeredgecolor="white")
    dots.set_transform(from_pixels(ax, grid))
    ax.add_artist(dots)


def _free_shift(box: Bbox, within: Bbox, taken: list[Bbox]) -> tuple[float, float] | None:
    """The move, in dots, that puts a box inside the axes and clear of others."""
    for across, up in _SHIFTS:
        x = min(max(box.x0 + across * box.width, within.x0), within.x1 - box.width)
        y = min(max(box.y0 + up * box.height, within.y0), within.y1 - box.height)
        if not Bbox.from_bounds(x, y, box.width, box.height).count_overlaps(taken):
            return x - box.x0, y - box.y0
    return None


def add_labels(ax: Axes, grid: Grid, labels: Sequence[Label]) -> int:
    """Draw those that have room, and return how many have none.

    Each has a pale box, as a halo would turn its letters into shapes in a PDF or SVG file.
    """
    ax.apply_aspect()
    figure = ax.get_figure()
    assert figure
    points_a_dot = 72 / figure.dpi
    taken: list[Bbox] = []
    for label in sorted(labels, key=lambda label: not label.urgent)[:_MOST_LABELS]:
        x, y = grid.transform @ (label.col, label.row)
        lift = 4 if label.above else 0
        text = ax.annotate(
            drawable(label.text),
            (x, y),
            (0, lift),
            textcoords="offset points",
            ha="center",
            va="bottom" if label.above else "center",
            fontsize=7.5,
            color="white" if label.urgent else INK,
            fontweight="bold" if label.urgent else "normal",
            bbox={"boxstyle": "round,pad=0.18", "fc": _ALARM if label.urgent else "#ffffffd9", "lw": 0},
            in_layout=False,
        )
        keep_as_text(text)
        with without_glyph_warnings():
            box = text.get_window_extent().padded(1.5 / points_a_dot)
        shift = _free_shift(box, ax.bbox, taken)
        if shift is None and not label.urgent:
            text.remove()
            continue
        right, up = shift or (0, 0)
        text.set_position((right * points_a_dot, lift + up * points_a_dot))
        taken.append(box.translated(right, up))
    return len(labels) - len(taken)
