"""Pictures of scenes and maps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import MaxNLocator

from rsclass.base.colors import rgb
from rsclass.base.grid import Grid
from rsclass.base.legend import Legend
from rsclass.plots.figures import add_legend, as_png, new_figure

_OPAQUE = 255
_CLEAR = (0, 0, 0, 0)
_LIGHT = 420
"""A colour whose red, green and blue add up to this stands out better on black than on white."""
_LEGEND_INCHES = 1.6
_TITLE_INCHES = 0.35
_CROWDED_SQUARES = 3000


@dataclass(frozen=True, eq=False)
class Overview:
    """Every `step`-th row and column of a grid: a map's `(rows, columns)` codes, or `(rows, columns, 4)` colours."""

    values: np.ndarray
    step: int
    grid: Grid


def _show(ax: Axes, image: Overview, opacity: float | None = None) -> None:
    """Draw colours on axes that count the grid's own pixels."""
    rows, cols, _ = image.values.shape
    ax.imshow(image.values, extent=(0, cols * image.step, rows * image.step, 0), interpolation="nearest", alpha=opacity)
    ax.set(xlim=(0, image.grid.width), ylim=(image.grid.height, 0), xticks=[], yticks=[])


def _round_length(longest: float) -> float:
    """The greatest length that is 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(longest))
    return max(digit * power for digit in (1, 2, 5) if digit * power <= longest)


def _add_scale_bar(ax: Axes, grid: Grid) -> None:
    from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

    pixel_metres = grid.cell_width()
    if not pixel_metres:
        return
    metres = _round_length(pixel_metres * grid.width / 4)
    label = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
    bar = AnchoredSizeBar(
        ax.transData,
        size=metres / pixel_metres,
        label=label,
        loc="lower left",
        pad=0.3,
        borderpad=0.5,
        sep=3,
        size_vertical=grid.height / 150,
        fontproperties=FontProperties(size=8),
    )
    bar.patch.set(alpha=0.85, linewidth=0)
    ax.add_artist(bar)


def _colored(class_map: Overview, legend: Legend) -> Overview:
    colors = [(*rgb(entry.color), _OPAQUE) for entry in legend.with_unclassified()]
    palette = np.array([*colors, _CLEAR], np.uint8)
    return replace(class_map, values=palette[legend.positions(class_map.values)])


def draw_map(ax: Axes, class_map: Overview, legend: Legend) -> None:
    _show(ax, _colored(class_map, legend))
    _add_scale_bar(ax, class_map.grid)
    any_unclassified = (class_map.values == legend.unclassified).any()
    classes = legend.with_unclassified() if any_unclassified else legend
    add_legend(ax, classes)


def _panels(grid: Grid, *, count: int, width: float) -> tuple[Figure, list[Axes]]:
    """A figure `width` inches wide, with a row of axes in the shape of the grid."""
    fitting_height = (width - _LEGEND_INCHES) / count * grid.height / grid.width
    height = min(max(fitting_height, 3.2), 0.85 * width)
    figure = new_figure(width, height + _TITLE_INCHES)
    figure.set_layout_engine("compressed")
    return figure, list(figure.subplots(1, count, squeeze=False).flat)


def map_alone(class_map: Overview, legend: Legend) -> bytes:
    figure, [ax] = _panels(class_map.grid, count=1, width=7)
    draw_map(ax, class_map, legend)
    ax.set_title("Map", fontsize=10)
    return as_png(figure)


def scene_and_map(scene: Overview, bands: str, class_map: Overview, legend: Legend) -> bytes:
    figure, [scene_ax, map_ax] = _panels(class_map.grid, count=2, width=10)
    _show(scene_ax, scene)
    scene_ax.set_title(f"Bands {bands}", fontsize=10)
    draw_map(map_ax, class_map, legend)
    map_ax.set_title("Map", fontsize=10)
    return as_png(figure)


def scene_and_counts(scene: Overview, bands: str, counts: Overview) -> bytes:
    """A composite beside its pixels' numbers of clear observations."""
    figure, [scene_ax, counts_ax] = _panels(scene.grid, count=2, width=10)
    _show(scene_ax, scene)
    scene_ax.set_title(f"Bands {bands}", fontsize=10)
    _add_scale_bar(scene_ax, scene.grid)
    most = int(counts.values.max())
    scale = ScalarMappable(Normalize(0.5, most + 0.5), colormaps["viridis"].resampled(most))
    _show(counts_ax, replace(counts, values=scale.to_rgba(np.ma.masked_equal(counts.values, 0))))
    counts_ax.set_title("Clear observations", fontsize=10)
    figure.colorbar(scale, ax=counts_ax, shrink=0.8, ticks=MaxNLocator(integer=True, min_n_ticks=1))
    return as_png(figure)


def _add_outline(ax: Axes, segments: np.ndarray, color: str) -> None:
    breaks = np.full((len(segments), 1, 2), np.nan)
    path = np.concatenate([segments, breaks], axis=1).reshape(-1, 2)
    halo = "white" if sum(rgb(color)) < _LIGHT else "black"
    ax.add_collection(LineCollection([path], colors=halo, linewidths=2.6, capstyle="projecting"), autolim=False)
    ax.add_collection(LineCollection([path], colors=color, linewidths=1.4, capstyle="projecting"), autolim=False)


def scene_with_rois(scene: Overview, legend: Legend, outlines: Sequence[np.ndarray], width: float = 10) -> bytes:
    """`outlines` has, for each class, `(segments, 2, 2)` ends as columns and rows."""
    figure, [ax] = _panels(scene.grid, count=1, width=width)
    _show(ax, scene)
    for entry, segments in zip(legend, outlines):
        _add_outline(ax, segments, entry.color)
    _add_scale_bar(ax, scene.grid)
    add_legend(ax, legend)
    return as_png(figure)


def error_places(class_map: Overview, legend: Legend, *, right: np.ndarray, wrong: np.ndarray, side: int) -> bytes:
    """`right` and `wrong` count the tested pixels in each square of `side` pixels."""
    figure, [ax] = _panels(class_map.grid, count=1, width=7)
    _show(ax, _colored(class_map, legend), opacity=0.3)
    tested = right + wrong
    rows, cols = np.nonzero(tested)
    shares = wrong[rows, cols] / tested[rows, cols]
    worst_on_top = np.argsort(shares, kind="stable")
    sizes = np.where(shares > 0, 16, 7) if len(shares) < _CROWDED_SQUARES else np.full(len(shares), 6)
    dots = ax.scatter(
        x=(cols[worst_on_top] + 0.5) * side,
        y=(rows[worst_on_top] + 0.5) * side,
        s=sizes[worst_on_top],
        c=100 * shares[worst_on_top],
        marker="s",
        cmap="coolwarm",
        vmin=0,
        vmax=100,
        linewidths=0,
    )
    figure.colorbar(dots, ax=ax, shrink=0.6, label="Wrong, %")
    _add_scale_bar(ax, class_map.grid)
    return as_png(figure)
