"""Charts of spectra, clusters and methods."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from rsclass.base.legend import Legend
from rsclass.models.statistics import ClassStatistics
from rsclass.plots.figures import add_legend, as_png, new_figure, short

_CHI2_95 = 5.991
"""The squared Mahalanobis distance that holds 95% of a Gaussian in two bands."""
_INK = "#444"
_MIXED = "#999999"
_BAND_TICKS = 12
_DOTS_PER_CLASS = 400


@dataclass(frozen=True, eq=False)
class Spectra:
    """The statistics of a legend's classes, in bands of these names."""

    statistics: ClassStatistics
    legend: Legend
    bands: Sequence[str]


def _chart(height: float = 4.2) -> tuple[Figure, Axes]:
    figure = new_figure(8.5, height)
    ax = figure.add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return figure, ax


def signatures(spectra: Spectra, units: str) -> bytes:
    """Each class's mean in each band, shaded one standard deviation either side."""
    figure, ax = _chart()
    x = np.arange(len(spectra.bands))
    opacity = 0.2 if len(spectra.legend) < 9 else 0.06
    marker = "o" if len(x) < 20 else None
    for entry, mean, covariance in zip(spectra.legend, spectra.statistics.means, spectra.statistics.covariances):
        deviation = np.sqrt(np.diag(covariance))
        ax.fill_between(x, mean - deviation, mean + deviation, color=entry.color, alpha=opacity, linewidth=0)
        ax.plot(
            x,
            mean,
            color=entry.color,
            linewidth=2,
            marker=marker,
            markersize=5,
            markeredgecolor=_INK,
            markeredgewidth=0.4,
        )
    step = math.ceil(len(x) / _BAND_TICKS)
    ax.set_xticks(x[::step], [short(band) for band in spectra.bands[::step]], fontsize=9)
    ax.set(xlabel="Band", ylabel=f"Value ({units})")
    add_legend(ax, spectra.legend)
    return as_png(figure)


def _add_ellipse(ax: Axes, mean: np.ndarray, covariance: np.ndarray, color: str) -> None:
    variances, directions = np.linalg.eigh(covariance)
    width, height = 2 * np.sqrt(_CHI2_95 * variances.clip(0))
    width_direction, _ = directions.T
    run, rise = width_direction
    angle = float(np.degrees(np.arctan2(rise, run)))
    x, y = mean
    ax.add_patch(Ellipse((x, y), width, height, angle=angle, fill=False, color=_INK, linewidth=2.2))
    ax.add_patch(Ellipse((x, y), width, height, angle=angle, fill=False, color=color, linewidth=1.5))


def feature_space(spectra: Spectra, pixels: np.ndarray, class_index: np.ndarray, *, pair: list[int]) -> bytes:
    """Some of the `(bands, pixels)` values in a pair of bands, with an ellipse around each class."""
    figure, ax = _chart(5)
    statistics = spectra.statistics
    x_band, y_band = pair
    for position, entry in enumerate(spectra.legend):
        own = np.flatnonzero(class_index == position)
        shown = own[:: len(own) // _DOTS_PER_CLASS + 1]
        ax.scatter(pixels[x_band, shown], pixels[y_band, shown], s=6, color=entry.color, alpha=0.55, linewidths=0)
        covariance = statistics.covariances[position][np.ix_(pair, pair)]
        _add_ellipse(ax, statistics.means[position][pair], covariance, entry.color)
    ax.set(xlabel=f"Band {short(spectra.bands[x_band])}", ylabel=f"Band {short(spectra.bands[y_band])}")
    add_legend(ax, spectra.legend)
    return as_png(figure)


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
        linkage, ax=ax, labels=labels, link_color_func=lambda node: node_colors[node], leaf_font_size=9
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
