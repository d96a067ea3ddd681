"""Charts of spectra, clusters and methods."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from matplotlib.patheffects import AbstractPathEffect, withStroke

from rsclass.base.frozen import frozen
from rsclass.base.legend import Legend
from rsclass.models.reduction import standardising
from rsclass.models.statistics import ClassStatistics
from rsclass.plots.figures import as_png, new_figure, short
from rsclass.plots.fonts import drawable
from rsclass.plots.legends import entries_of
from rsclass.plots.page import Margins, Page, new_page

_CHI2_95 = 5.991
"""The squared Mahalanobis distance that holds 95% of a Gaussian in two bands."""
_INK = "#444"
_MIXED = "#999999"
_BAND_TICKS = 16
_DOTS_PER_CLASS = 400
_POINTS = 8
_LABEL_INCHES = 0.62
_CHARACTER_INCHES = 0.07
_MOST_SCALES = 4
_MOST_SHADED = 12
_NO_UNITS = ("", "as stored", "index")
_OUTLINED: list[AbstractPathEffect] = [withStroke(linewidth=2.1, foreground=_INK, alpha=0.6)]
"""Makes a pale line show on white."""


@frozen(eq=False)
class Spectra:
    """`(layers, pixels)` values, with each pixel's position in the legend, and each layer's name and units."""

    pixels: np.ndarray
    class_index: np.ndarray
    legend: Legend
    layers: Sequence[str]
    units: Sequence[str]

    @property
    def runs(self) -> list[list[int]]:
        """The positions of the layers, split wherever their units change."""
        return [list(run) for _, run in itertools.groupby(range(len(self.units)), self.units.__getitem__)]


def _are_telling(units: str) -> bool:
    return units not in _NO_UNITS and not units.startswith("units, of")


def _chart(height: float = 4.2) -> tuple[Figure, Axes]:
    figure = new_figure(7.8, height)
    ax = figure.add_subplot()
    _tidy(ax)
    return figure, ax


def _tidy(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=_POINTS)
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set_fontsize(_POINTS + 1)


def _label_layers(ax: Axes, names: Sequence[str]) -> None:
    """Slanted, if they would touch."""
    step = math.ceil(len(names) / _BAND_TICKS)
    shown = [short(name) for name in names[::step]]
    assert ax.figure
    room = ax.bbox.width / ax.figure.dpi / len(shown)
    ax.set_xticks(range(0, len(names), step), shown)
    ax.set_xlim(-0.5, len(names) - 0.5)
    if max(map(len, shown)) * _CHARACTER_INCHES > room + (_LABEL_INCHES if len(shown) == 1 else 0):
        for label in ax.get_xticklabels():
            label.set(rotation=30, horizontalalignment="right", rotation_mode="anchor", fontsize=_POINTS - 1)


def _draw_run(ax: Axes, statistics: ClassStatistics, legend: Legend, layers: list[int], start: int = 0) -> None:
    """Lines through several layers, shaded while classes are few; for one layer, dots with bars."""
    x = start + np.arange(len(layers))
    shifts = np.linspace(-0.4, 0.4, len(legend) + 2)[1:-1]
    dots: dict[str, Any] = {
        "marker": "o" if len(x) < 20 else None,
        "markersize": 4,
        "markeredgecolor": _INK,
        "markeredgewidth": 0.4,
    }
    for entry, means, covariance, shift in zip(legend, statistics.means, statistics.covariances, shifts):
        mean = means[layers]
        deviation = np.sqrt(np.diag(covariance))[layers]
        if len(layers) == 1:
            ax.errorbar(x + shift, mean, deviation, color=entry.color, linewidth=1.6, **dots)
            continue
        if len(legend) <= _MOST_SHADED:
            ax.fill_between(x, mean - deviation, mean + deviation, color=entry.color, alpha=0.18, linewidth=0)
        ax.plot(x, mean, color=entry.color, linewidth=1.6, path_effects=_OUTLINED, **dots)


def _divided(ax: Axes, weights: Sequence[float]) -> list[Axes]:
    """The axes, narrowed, and new ones that fill the rest of their place."""
    figure = ax.get_figure()
    assert isinstance(figure, Figure)
    left, bottom, width, height = ax.get_position().bounds
    gap = _LABEL_INCHES / figure.get_figwidth()
    widths = max(width - gap * (len(weights) - 1), width / 4) * np.array(weights) / sum(weights)
    lefts = left + np.cumsum(widths + gap) - (widths + gap)
    ax.set_position((left, bottom, widths[0], height))
    return [ax, *(figure.add_axes((x, bottom, own, height)) for x, own in zip(lefts[1:], widths[1:]))]


def draw_signatures(ax: Axes, spectra: Spectra) -> None:
    """Each class's mean in each layer, and one standard deviation either side.

    Layers in other units get a scale of their own. With too many of those, all are standardised.
    """
    runs = spectra.runs
    if len(runs) > _MOST_SCALES:
        statistics = ClassStatistics.of(standardising(spectra.pixels).apply(spectra.pixels), spectra.class_index)
        for run in runs:
            _draw_run(ax, statistics, spectra.legend, run, start=run[0])
        _tidy(ax)
        _label_layers(ax, spectra.layers)
        ax.set_ylabel("Standard deviations from the mean")
        return
    statistics = ClassStatistics.of(spectra.pixels, spectra.class_index)
    for part, run in zip(_divided(ax, [len(run) + 0.5 for run in runs]), runs):
        _draw_run(part, statistics, spectra.legend, run)
        _tidy(part)
        _label_layers(part, [spectra.layers[position] for position in run])
        units = spectra.units[run[0]]
        part.set_ylabel(drawable(units[0].upper() + units[1:]) if _are_telling(units) else "Value")


def _add_ellipse(ax: Axes, mean: np.ndarray, covariance: np.ndarray, color: str) -> None:
    variances, directions = np.linalg.eigh(covariance)
    width, height = 2 * np.sqrt(_CHI2_95 * variances.clip(0))
    width_direction, _ = directions.T
    run, rise = width_direction
    angle = float(np.degrees(np.arctan2(rise, run)))
    x, y = mean
    ax.add_patch(Ellipse((x, y), width, height, angle=angle, fill=False, color=_INK, linewidth=1.7))
    ax.add_patch(Ellipse((x, y), width, height, angle=angle, fill=False, color=color, linewidth=1.2))


def _axis_title(spectra: Spectra, position: int) -> str:
    name = spectra.layers[position]
    units = spectra.units[position]
    title = f"Band {name}" if name[:1].isdigit() else name
    return drawable(f"{title}, {units}" if _are_telling(units) else title)


def draw_scatter(ax: Axes, spectra: Spectra, pair: Sequence[int]) -> None:
    """Some of the pixels in a pair of layers, with an ellipse around each class; without classes, all in grey."""
    x_layer, y_layer = pair
    pixels = spectra.pixels[[x_layer, y_layer]]
    if len(spectra.legend):
        statistics = ClassStatistics.of(pixels, spectra.class_index)
        for position, entry in enumerate(spectra.legend):
            own = np.flatnonzero(spectra.class_index == position)
            x, y = pixels[:, own[:: len(own) // _DOTS_PER_CLASS + 1]]
            ax.scatter(x, y, s=6, color=entry.color, alpha=0.7, edgecolors=_INK, linewidths=0.12)
            _add_ellipse(ax, statistics.means[position], statistics.covariances[position], entry.color)
    else:
        x, y = pixels
        ax.scatter(x, y, s=3, color=_INK, alpha=0.15, linewidths=0)
    _tidy(ax)
    ax.set(xlabel=_axis_title(spectra, x_layer), ylabel=_axis_title(spectra, y_layer))


def chart_page(legend: Legend, *, charts: int = 1, width: float, title: str = "") -> Page:
    """Empty axes for so many charts, with the legend."""
    margins = Margins(_LABEL_INCHES, _LABEL_INCHES)
    entries = entries_of(legend)
    return new_page(width=width, shape=0.62, margins=margins, headings=[""] * charts, entries=entries, title=title)


def dendrogram(linkage: np.ndarray, groups: np.ndarray, legend: Legend) -> bytes:
    """The joins of a SciPy linkage. `groups` has each leaf's position in the legend."""
    from scipy.cluster import hierarchy

    figure, ax = _chart()
    lefts, rights, distances, _ = linkage.T
    node_colors = [legend.colors[group] for group in groups]
    node_groups: list[int | None] = groups.tolist()
    for left, right in zip(lefts.astype(int), rights.astype(int)):
        is_within_group = node_groups[left] == node_groups[right]
        node_groups.append(node_groups[left] if is_within_group else None)
        node_colors.append(node_colors[left] if is_within_group else _MIXED)
    labels = [str(legend.ids[group]) for group in groups]
    hierarchy.dendrogram(
        linkage, ax=ax, labels=labels, link_color_func=lambda node: node_colors[node], leaf_font_size=_POINTS
    )
    if 1 < len(legend) < len(groups):
        joins_made = len(groups) - len(legend)
        cut = (distances[joins_made - 1] + distances[joins_made]) / 2
        ax.axhline(cut, color=_INK, linestyle="--", linewidth=1)
    ax.set(xlabel="Clusters as found, each marked with the cluster that it joins", ylabel="Ward distance")
    return as_png(figure)


def accuracy_by_fold(*, names: Sequence[str], by_fold: np.ndarray, overall: np.ndarray) -> bytes:
    """A row for each method. `by_fold` is `(methods, folds)`, and `overall` is for all folds together."""
    figure, ax = _chart(1.2 + 0.32 * len(names))
    for row, accuracies in enumerate(by_fold):
        ax.scatter(100 * accuracies, np.full(len(accuracies), row), s=18, color="#9aa7b4")
        ax.scatter(100 * overall[row], row, s=60, color="#2b6cb0", marker="D")
    ax.set_yticks(range(len(names)), [short(name) for name in names])
    ax.set(xlabel="Overall accuracy, %", ylim=(len(names) - 0.5, -0.5))
    ax.grid(axis="x", color="#e3e7eb")
    ax.set_axisbelow(True)
    return as_png(figure)
