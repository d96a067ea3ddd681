"""Scenes and maps, drawn in map coordinates: on given axes, or side by side on a page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from matplotlib.transforms import Affine2D, Transform

from rsclass.base.colors import is_pale
from rsclass.base.crs import is_on_globe
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.plots import furniture
from rsclass.plots.figures import INK
from rsclass.plots.fonts import keep_as_text
from rsclass.plots.frame import Frame
from rsclass.plots.furniture import Furniture
from rsclass.plots.legends import BLANK, HATCHED, Entry, add_legend
from rsclass.plots.page import Margins, Page, new_page


@frozen(eq=False)
class Panel:
    """Every `step`-th row and column of a grid, as `(rows, columns, 4)` bytes of colour. Nodata is transparent.

    `framed_as` is a grid in the same CRS, whose extent is shown in place of the panel's own.
    """

    colors: np.ndarray
    step: int
    grid: Grid
    heading: str = ""
    is_scene: bool = False
    framed_as: Grid | None = None

    @property
    def frame(self) -> Frame:
        return Frame.around(self.framed_as or self.grid)

    def is_framed_like(self, other: Panel) -> bool:
        """Whether both show the same place in the same way, however their CRSs are spelled."""
        if self.frame == other.frame:
            return True
        return is_on_globe(self.grid.crs) and is_on_globe(other.grid.crs) and self.grid.coincides_with(other.grid)

    @cached_property
    def has_nodata(self) -> bool:
        return not self.colors[..., 3].all()


def from_pixels(ax: Axes, grid: Grid) -> Transform:
    """The transform for what is drawn in a grid's columns and rows."""
    return Affine2D(np.array(grid.transform).reshape(3, 3)) + ax.transData


def _nodata_entry(panels: Sequence[Panel], entries: Sequence[Entry]) -> Entry | None:
    if not any(panel.has_nodata for panel in panels):
        return None
    could_be_cloud = any(panel.is_scene and panel.has_nodata for panel in panels)
    return HATCHED if could_be_cloud or any(is_pale(entry.color) for entry in entries) else BLANK


def _draw(ax: Axes, panel: Panel, nodata: Entry | None, parts: Furniture) -> None:
    grid = panel.grid
    pixels = from_pixels(ax, grid)
    if nodata and panel.has_nodata:
        corners = [(0, 0), (grid.width, 0), (grid.width, grid.height), (0, grid.height)]
        ax.add_artist(Polygon(corners, transform=pixels, linewidth=0, zorder=-1, **nodata.style))
    rows, cols, _ = panel.colors.shape
    extent = (0, cols * panel.step, rows * panel.step, 0)
    ax.imshow(panel.colors, extent=extent, origin="upper", transform=pixels, interpolation="none")
    frame = panel.frame
    left, bottom, right, top = frame.bounds
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect=frame.aspect)
    ax.grid(False)
    ax.spines[:].set(linewidth=0.6, color=INK)
    parts.add_to(ax, frame)


def draw_on(ax: Axes, panel: Panel, entries: Sequence[Entry], parts: Furniture, legend_title: str = "") -> None:
    """One panel with its legend, on axes of the user's."""
    nodata = _nodata_entry([panel], entries)
    _draw(ax, panel, nodata, replace(parts))
    add_legend(ax, [*entries, nodata] if nodata else entries, legend_title)


def map_page(
    panels: Sequence[Panel],
    entries: Sequence[Entry],
    parts: Furniture,
    *,
    width: float,
    title: str = "",
    legend_title: str = "",
) -> Page:
    """Panels with one legend, on a page `width` inches wide. Those of one extent share a scale bar and an arrow."""
    frames = [panel.frame for panel in panels]
    are_alike = all(panels[0].is_framed_like(panel) for panel in panels)
    has_foot = any(
        (parts.scale_bar and frame.metres_a_unit) or (parts.north_arrow and frame.is_on_globe) for frame in frames
    )
    labels = furniture.LABEL_INCHES if parts.graticule else 0
    foot = furniture.FOOT_INCHES if has_foot else 0
    nodata = _nodata_entry(panels, entries)
    page = new_page(
        width=width,
        shape=max(frame.shape for frame in frames),
        margins=Margins(labels, labels, foot) if are_alike else Margins(labels, labels + foot),
        headings=[panel.heading for panel in panels],
        entries=[*entries, nodata] if nodata else entries,
        title=title,
        legend_title=legend_title,
    )
    last = len(panels) - 1
    first_of_last_row = last - last % page.columns
    for position, (ax, panel) in enumerate(zip(page.axes, panels)):
        scale_bar = parts.scale_bar and (position == first_of_last_row or not are_alike)
        north_arrow = parts.north_arrow and (position == last or not are_alike)
        _draw(ax, panel, nodata, replace(parts, scale_bar=scale_bar, north_arrow=north_arrow))
    keep_as_text(page.figure)
    return page
