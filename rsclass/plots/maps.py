"""Pictures of scenes and maps. An image holds every `step`-th pixel, and axes count the grid's own."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rsclass.base.grid import Grid
from rsclass.base.legend import Legend, rgb
from rsclass.plots.figures import add_legend, as_png, new_figure


def _show(ax: Any, image: np.ndarray, step: int, grid: Grid, **style: Any) -> None:
    ax.imshow(image, extent=(0, image.shape[1] * step, image.shape[0] * step, 0), interpolation="nearest", **style)
    ax.set(xlim=(0, grid.width), ylim=(grid.height, 0), xticks=[], yticks=[])


def _scale_bar(ax: Any, grid: Grid) -> None:
    from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

    metres = grid.cell_width()
    if not metres:
        return
    wish = metres * grid.width / 4
    length = max(
        n * 10.0 ** math.floor(math.log10(wish)) for n in (1, 2, 5) if n * 10.0 ** math.floor(math.log10(wish)) <= wish
    )
    label = f"{length / 1000:g} km" if length >= 1000 else f"{length:g} m"
    bar = AnchoredSizeBar(
        ax.transData,
        length / metres,
        label,
        "lower left",
        pad=0.3,
        borderpad=0.5,
        sep=3,
        size_vertical=grid.height / 150,
        fontproperties={"size": 8},
    )
    bar.patch.set(alpha=0.85, linewidth=0)
    ax.add_artist(bar)


def _colored(values: np.ndarray, legend: Legend) -> np.ndarray:
    palette = [(*rgb(entry.color), 255) for entry in legend.with_unclassified()]
    return np.array([*palette, (0, 0, 0, 0)], np.uint8)[legend.positions(values)]


def draw_map(ax: Any, values: np.ndarray, step: int, legend: Legend, grid: Grid) -> None:
    _show(ax, _colored(values, legend), step, grid)
    _scale_bar(ax, grid)
    add_legend(ax, legend.with_unclassified() if (values == legend.unclassified).any() else legend)


def _panels(grid: Grid, count: int, width: float = 10) -> tuple[Any, Sequence[Any]]:
    height = (width - 1.6) / count * grid.height / grid.width
    figure = new_figure(width, min(max(height, 3.2), 0.85 * width) + 0.35)
    figure.set_layout_engine("compressed")
    return figure, figure.subplots(1, count, squeeze=False)[0]


def scene_and_map(
    preview: np.ndarray | None, bands: str, values: np.ndarray, step: int, legend: Legend, grid: Grid
) -> bytes:
    figure, axes = _panels(grid, 1, 7) if preview is None else _panels(grid, 2)
    if preview is not None:
        _show(axes[0], preview, step, grid)
        axes[0].set_title(f"Bands {bands}", fontsize=10)
    draw_map(axes[-1], values, step, legend, grid)
    axes[-1].set_title("Map", fontsize=10)
    return as_png(figure)


def scene_with_rois(
    preview: np.ndarray, step: int, grid: Grid, legend: Legend, edges: list[np.ndarray], width: float = 10
) -> bytes:
    """`edges` has each class's outline segments."""
    from matplotlib.collections import LineCollection

    figure, (ax,) = _panels(grid, 1, width)
    _show(ax, preview, step, grid)
    for entry, lines in zip(legend, edges):
        halo = "white" if sum(rgb(entry.color)) < 420 else "black"
        path = np.concatenate([lines, np.full((len(lines), 1, 2), np.nan)], axis=1).reshape(-1, 2)
        for color, thickness in ((halo, 2.6), (entry.color, 1.4)):
            ax.add_collection(
                LineCollection([path], colors=color, linewidths=thickness, capstyle="projecting"), autolim=False
            )
    _scale_bar(ax, grid)
    add_legend(ax, legend)
    return as_png(figure)


def error_places(values: np.ndarray, step: int, legend: Legend, grid: Grid, tally: np.ndarray, cell: int) -> bytes:
    """`tally` has the right and the wrong reference pixels in each square of `cell` pixels."""
    figure, (ax,) = _panels(grid, 1, 7)
    _show(ax, _colored(values, legend), step, grid, alpha=0.3)
    rows, cols = np.nonzero(tally.sum(axis=0))
    wrong = tally[1, rows, cols] / tally[:, rows, cols].sum(axis=0)
    order = np.argsort(wrong, kind="stable")
    size = np.where(wrong > 0, 16, 7) if len(rows) < 3000 else np.full(len(rows), 6)
    dots = ax.scatter(
        (cols[order] + 0.5) * cell,
        (rows[order] + 0.5) * cell,
        size[order],
        100 * wrong[order],
        marker="s",
        cmap="coolwarm",
        vmin=0,
        vmax=100,
        linewidths=0,
    )
    figure.colorbar(dots, ax=ax, shrink=0.6, label="Wrong, %")
    _scale_bar(ax, grid)
    return as_png(figure)
