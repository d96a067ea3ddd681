"""The maps of HTML reports, as PNG files."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib import colormaps
from matplotlib.ticker import MaxNLocator

from rsclass.plots import overlays
from rsclass.plots.figures import as_png
from rsclass.plots.furniture import Furniture
from rsclass.plots.legends import Entry
from rsclass.plots.maps import Panel, from_pixels, map_page
from rsclass.plots.overlays import Label
from rsclass.plots.page import Page

PAGE_INCHES = 8.2

_SINGLE_INCHES = 7
_WRONG = "#d7191c"
_TESTED = "#8fb4d9"
_LARGEST_DOT = 90
_CROWDED_SQUARES = 1000
_COUNT_STEPS = 10


def _page(panels: Sequence[Panel], entries: Sequence[Entry], width: float | None = None) -> Page:
    width = width or (PAGE_INCHES if len(panels) > 1 else _SINGLE_INCHES)
    return map_page(panels, entries, Furniture(graticule=False), width=width)


def side_by_side(panels: Sequence[Panel], entries: Sequence[Entry]) -> bytes:
    return as_png(_page(panels, entries).figure)


def scene_and_counts(scene: Panel, counts: np.ndarray) -> bytes:
    """A composite beside its pixels' numbers of clear observations, which are grouped if they are many."""
    most = int(counts.max())
    ticks = MaxNLocator(_COUNT_STEPS, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1).tick_values(0, most)
    span = max(1, round(ticks[1] - ticks[0]))
    firsts = range(1, most + 1, span)
    palette = colormaps["viridis"](np.linspace(0, 1, len(firsts)), bytes=True)
    colors = palette[(np.maximum(counts, 1) - 1) // span]
    colors[counts == 0] = 0
    entries = [
        Entry(str(first) if span == 1 else f"{first}–{first + span - 1}", "#" + color[:3].tobytes().hex())
        for first, color in zip(firsts, palette)
    ]
    return side_by_side([scene, Panel(colors, scene.step, scene.grid, "Clear observations")], entries)


def with_rois(
    panel: Panel, entries: Sequence[Entry], outlines: Sequence[np.ndarray], numbers: Sequence[Label], width: float
) -> bytes:
    """`outlines` has, for each entry, `(segments, 2, 2)` ends as columns and rows."""
    figure, [ax], _ = _page([panel], entries, width)
    for entry, segments in zip(entries, outlines):
        overlays.add_outline(ax, panel.grid, segments, entry.color)
    overlays.add_labels(ax, panel.grid, numbers)
    return as_png(figure)


def _faded(panel: Panel) -> Panel:
    colors = panel.colors.copy()
    colors[..., :3] = 195 + panel.colors[..., :3].mean(axis=-1, keepdims=True) * (55 / 255)
    return replace(panel, colors=colors, heading="")


def error_places(class_map: Panel, *, right: np.ndarray, wrong: np.ndarray, side: int) -> bytes:
    """`right` and `wrong` count the tested pixels in each square of `side` pixels."""
    entries = [Entry("Errors", _WRONG), Entry("Tested, no error", _TESTED)]
    figure, [ax], _ = _page([_faded(class_map)], entries)
    pixels = from_pixels(ax, class_map.grid)
    ax.apply_aspect()
    square_points = ax.bbox.width * 72 / figure.dpi / wrong.shape[1]
    rows, cols = np.nonzero((right > 0) & (wrong == 0))
    ax.scatter((cols + 0.5) * side, (rows + 0.5) * side, (0.6 * square_points) ** 2, _TESTED, lw=0, transform=pixels)
    rows, cols = np.nonzero(wrong)
    is_crowded = len(rows) > _CROWDED_SQUARES
    largest = (1.2 * square_points) ** 2 if is_crowded else _LARGEST_DOT
    sizes = np.maximum(largest * wrong[rows, cols] / max(1, wrong.max()), 0 if is_crowded else 12)
    edge = 0 if is_crowded else 0.4
    ax.scatter((cols + 0.5) * side, (rows + 0.5) * side, sizes, _WRONG, lw=edge, ec="white", transform=pixels)
    return as_png(figure)
