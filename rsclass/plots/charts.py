"""Charts of spectra, clusters and methods."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.patches import Ellipse

from rsclass.base.legend import Legend
from rsclass.models.statistics import ClassStatistics
from rsclass.plots.figures import add_legend, as_png, new_figure, short

_CHI2_95 = 5.991


def _chart(height: float = 4.2) -> tuple[Any, Any]:
    figure = new_figure(8.5, height)
    ax = figure.subplots()
    ax.spines[["top", "right"]].set_visible(False)
    return figure, ax


def signatures(stats: ClassStatistics, legend: Legend, bands: Sequence[str], units: str) -> bytes:
    figure, ax = _chart()
    x = np.arange(len(bands))
    for entry, mean, covariance in zip(legend, stats.means, stats.covariances):
        sd = np.sqrt(np.diag(covariance))
        ax.fill_between(x, mean - sd, mean + sd, color=entry.color, alpha=0.2 if len(legend) < 9 else 0.06, linewidth=0)
        ax.plot(
            x,
            mean,
            color=entry.color,
            marker="o" if len(x) < 20 else None,
            markersize=5,
            markeredgecolor="#444",
            markeredgewidth=0.4,
            linewidth=2,
        )
    every = -(-len(x) // 12)
    ax.set_xticks(x[::every], [short(band) for band in bands[::every]], fontsize=9)
    ax.set(xlabel="Band", ylabel=f"Value ({units})")
    add_legend(ax, legend)
    return as_png(figure)


def feature_space(
    pixels: np.ndarray, index: np.ndarray, stats: ClassStatistics, legend: Legend, pair: list[int], bands: Sequence[str]
) -> bytes:
    figure, ax = _chart(5)
    for k, entry in enumerate(legend):
        own = pixels[pair][:, index == k]
        ax.scatter(*own[:, :: own.shape[1] // 400 + 1], s=6, color=entry.color, alpha=0.55, linewidths=0)
        variances, axes = np.linalg.eigh(stats.covariances[k][np.ix_(pair, pair)])
        width, height = 2 * np.sqrt(_CHI2_95 * variances.clip(0))
        angle = float(np.degrees(np.arctan2(axes[1, 0], axes[0, 0])))
        for color, thickness in (("#444", 2.2), (entry.color, 1.5)):
            ax.add_patch(
                Ellipse(
                    tuple(stats.means[k][pair]),
                    width,
                    height,
                    angle=angle,
                    fill=False,
                    color=color,
                    linewidth=thickness,
                )
            )
    ax.set(xlabel=f"Band {short(bands[pair[0]])}", ylabel=f"Band {short(bands[pair[1]])}")
    add_legend(ax, legend)
    return as_png(figure)


def dendrogram(linkage: np.ndarray, groups: np.ndarray, legend: Legend) -> bytes:
    from scipy.cluster.hierarchy import dendrogram as draw

    figure, ax = _chart()
    owner = groups.tolist()
    for left, right in linkage[:, :2].astype(int):
        owner.append(owner[left] if owner[left] == owner[right] else -1)
    colors = [*legend.colors, "#999999"]
    draw(
        linkage,
        ax=ax,
        labels=[str(legend.ids[group]) for group in groups],
        link_color_func=lambda node: colors[owner[node]],
        leaf_font_size=9,
    )
    if 1 < len(legend) < len(groups):
        joined = len(groups) - len(legend)
        ax.axhline(linkage[joined - 1 : joined + 1, 2].mean(), color="#444", linestyle="--", linewidth=1)
    ax.set(xlabel="Clusters as found, each marked with the cluster that it joins", ylabel="Ward distance")
    return as_png(figure)


def methods(results: Sequence[dict[str, Any]]) -> bytes:
    figure, ax = _chart(1.2 + 0.32 * len(results))
    for row, result in enumerate(results):
        ax.scatter(100 * np.array(result["folds"]), [row] * len(result["folds"]), s=18, color="#9aa7b4")
        ax.scatter(100 * result["overall"], row, s=60, color="#2b6cb0", marker="D")
    ax.set_yticks(range(len(results)), [short(result["method"]) for result in results])
    ax.set(xlabel="Overall accuracy, %", ylim=(len(results) - 0.5, -0.5))
    ax.grid(axis="x", color="#e3e7eb")
    ax.set_axisbelow(True)
    return as_png(figure)
