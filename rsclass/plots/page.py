"""Laying out a title, equal panels and one legend on a page of a given width. Lengths are in inches.

matplotlib's own layouts fit axes into a fixed figure, so a long legend squeezes the map. Here the page grows instead.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rsclass.base.frozen import frozen
from rsclass.plots import legends
from rsclass.plots.figures import INK, SCREEN_DPI, new_figure
from rsclass.plots.legends import Entry
from rsclass.plots.lettering import Size, size_of, text_size, wrapped

_MEASURING_DPI = 720
"""At a screen's resolution, letters are fitted to pixels, and so are not as wide as they are in print."""
_EDGE = 0.1
_GAP = 0.14
_TITLE_POINTS = 12
_HEADING_POINTS = 9
_NARROWEST_LABEL = 1.8
_WIDEST_LABEL = 3.0
_TALLEST = 1.35
"""A page is at most this many times as tall as it is wide, so as to fit A4, unless its legend needs more."""
_SHAPE_AIMED_AT = 0.8
_LEAST_BESIDE = 0.7
"""A legend goes beside the panels if they keep this share of their width."""
_SMALLEST_PANEL = 0.3
_EM = legends.POINTS / 72


class Margins(NamedTuple):
    """The room that each panel's labels need, and the `foot` that the last row needs beyond that."""

    left: float
    bottom: float
    foot: float = 0


class Page(NamedTuple):
    figure: Figure
    axes: list[Axes]
    columns: int


@frozen
class _Panels:
    """`shape` is a panel's height over its width, and `heading` the room above each."""

    count: int
    columns: int
    shape: float
    margins: Margins
    heading: float

    @property
    def rows(self) -> int:
        return math.ceil(self.count / self.columns)

    def pitch(self, width: float) -> Size:
        """From one panel of this width to the next."""
        return Size(width + self.margins.left + _GAP, width * self.shape + self.margins.bottom + self.heading + _GAP)

    def block(self, width: float) -> Size:
        pitch = self.pitch(width)
        return Size(self.columns * pitch.width - _GAP, self.rows * pitch.height - _GAP + self.margins.foot)

    def width_within(self, room: Size) -> float:
        labels = self.block(0)
        across = (room.width - labels.width) / self.columns
        down = (room.height - labels.height) / self.rows / self.shape
        return max(min(across, down), _SMALLEST_PANEL * min(1, 1 / self.shape))

    def merit(self, room: Size) -> float:
        """Large panels are good, and empty places bad."""
        return self.width_within(room) * (self.count / (self.rows * self.columns)) ** 2


def _legend_size(labels: Sequence[Size], columns: int) -> Size:
    """Nearly what matplotlib will make of labels of these sizes."""
    parts = np.array_split(np.array(labels), columns)
    widths = [part[:, 0].max() + legends.SWATCH_EMS * _EM for part in parts]
    heights = [(part[:, 1] + legends.ROW_GAP_EMS * _EM).sum() for part in parts]
    return Size(sum(widths) + (columns - 1) * legends.COLUMN_GAP_EMS * _EM, max(heights))


def _room_left(room: Size, legend: Size, is_beside: bool) -> Size:
    if is_beside:
        return Size(room.width - legend.width - _GAP, room.height)
    return Size(room.width, max(room.height - legend.height - _GAP, 0.6 * room.height))


def _place_legend(labels: Sequence[Size], title: Size, panels: _Panels, room: Size) -> tuple[bool, int]:
    """Whether the legend goes beside the panels, and its columns."""
    sizes = {}
    for columns in range(1, min(len(labels), 8) + 1):
        entries = _legend_size(labels, columns)
        sizes[columns] = Size(max(entries.width, title.width), entries.height + title.height)
    most_columns = max((columns for columns, size in sizes.items() if size.width <= room.width), default=1)
    width_above = panels.width_within(_room_left(room, sizes[most_columns], is_beside=False))
    for columns, size in sizes.items():
        width = panels.width_within(_room_left(room, size, is_beside=True))
        block = panels.block(width)
        fits = size.height <= block.height - panels.heading and block.width + size.width <= room.width
        if fits and width >= _LEAST_BESIDE * width_above and panels.columns == 1:
            return True, columns
    rows = math.ceil(len(labels) / most_columns)
    return False, math.ceil(len(labels) / rows)


def new_page(
    *,
    width: float,
    shape: float,
    margins: Margins,
    headings: Sequence[str],
    entries: Sequence[Entry] = (),
    title: str = "",
    legend_title: str = "",
) -> Page:
    """A figure with empty axes for each heading, which may be "". `shape` is their height over their width."""
    figure = new_figure(1, 1, lays_itself_out=False)
    figure.set_dpi(_MEASURING_DPI)
    inner = width - 2 * _EDGE
    title = wrapped(title, _TITLE_POINTS, inner, figure)
    title_height = text_size(title, _TITLE_POINTS, figure).height + _GAP if title else 0
    room = Size(inner, _TALLEST * width - 2 * _EDGE - title_height)

    count = len(headings)
    choices = [_Panels(count, columns, shape, margins, heading=0) for columns in range(1, count + 1)]
    columns = max(choices, key=lambda choice: choice.merit(Size(inner, _SHAPE_AIMED_AT * inner))).columns
    heading_width = max(inner / columns - margins.left - _GAP, _SMALLEST_PANEL)
    headings = [wrapped(heading, _HEADING_POINTS, heading_width, figure) for heading in headings]
    heading_heights = [text_size(heading, _HEADING_POINTS, figure).height + 0.06 for heading in headings if heading]
    panels = _Panels(count, columns, shape, margins, heading=max(heading_heights, default=0))

    legend = None
    legend_size = Size(0, 0)
    is_beside = False
    if entries:
        in_two_columns = inner / 2 - (legends.SWATCH_EMS + legends.COLUMN_GAP_EMS) * _EM
        widest = min(max(in_two_columns, _NARROWEST_LABEL), _WIDEST_LABEL)
        entries = [entry._replace(label=wrapped(entry.label, legends.POINTS, widest, figure)) for entry in entries]
        labels = [text_size(entry.label, legends.POINTS, figure) for entry in entries]
        legend_title = wrapped(legend_title, legends.POINTS, inner, figure)
        legend_title_size = text_size(legend_title, legends.POINTS, figure)
        is_beside, legend_columns = _place_legend(labels, legend_title_size, panels, room)
        legend = legends.draw_legend(figure, entries, columns=legend_columns, title=legend_title)
        legend_size = size_of(legend, figure)

    panel_width = panels.width_within(_room_left(room, legend_size, is_beside))
    block = panels.block(panel_width)
    if is_beside:
        body = Size(block.width + _GAP + legend_size.width, max(block.height, panels.heading + legend_size.height))
    else:
        body = Size(block.width, block.height + (_GAP + legend_size.height if legend else 0))
    height = body.height + title_height + 2 * _EDGE
    figure.set_dpi(SCREEN_DPI)
    figure.set_size_inches(width, height)
    left = (width - body.width) / 2
    top = height - _EDGE - title_height

    if title:
        figure.suptitle(title, y=1 - _EDGE / height, va="top", fontsize=_TITLE_POINTS, color=INK)
    if legend and is_beside:
        legend.set_bbox_to_anchor(((left + block.width + _GAP) / width, (top - panels.heading) / height))
    elif legend:
        legend_left = min(left + margins.left, (width - legend_size.width) / 2)
        legend.set_bbox_to_anchor((legend_left / width, (top - block.height - _GAP) / height))

    pitch = panels.pitch(panel_width)
    panel_height = panel_width * shape
    axes = []
    for position, heading in enumerate(headings):
        row, column = divmod(position, columns)
        x = left + margins.left + column * pitch.width
        y = top - panels.heading - panel_height - row * pitch.height
        ax = figure.add_axes((x / width, y / height, panel_width / width, panel_height / height), anchor="N")
        ax.set_title(heading, fontsize=_HEADING_POINTS, color=INK, pad=4, parse_math=False)
        axes.append(ax)
    return Page(figure, axes, columns)
