"""Signatures and a scatter plot as a figure to print. Importing this imports matplotlib."""

from collections.abc import Sequence

import numpy as np

from rsclass.base.errors import require
from rsclass.base.legend import Legend
from rsclass.plots import charts
from rsclass.plots.fonts import keep_as_text
from rsclass.report.figure import Plot
from rsclass.report.pictures import spectra_of
from rsclass.samples.gathering import gather_again
from rsclass.samples.samples import Samples
from rsclass.scenes.pixels import draw_pixels
from rsclass.scenes.scene import Scene

_UNLABELLED_PIXELS = 20_000


def _of_samples(samples: Samples) -> charts.Spectra:
    return spectra_of(samples.scene, samples.X.T, samples.index, samples.legend)


def _of_pair(scene: Scene, samples: Samples | None, names: str | Sequence[str | int]) -> charts.Spectra:
    """Any two of the product's bands or the added layers, whether the scene uses them or not."""
    pair = scene.with_layers_named(names)
    require(len(pair.layers) == 2, f"`scatter=` takes two bands or layers, such as red,nir, not {len(pair.layers)}.")
    if samples is not None:
        return _of_samples(gather_again(pair, samples))
    X = draw_pixels(pair, _UNLABELLED_PIXELS).X
    return spectra_of(pair, X.T, np.zeros(len(X), int), Legend(()))


def chart_figure(
    scene: Scene,
    samples: Samples | None,
    *,
    signatures: bool,
    scatter: str | Sequence[str | int] | None,
    title: str,
    inches: float,
) -> Plot:
    require(samples is not None or not signatures, "`signatures=True` draws the spectra of classes. Give `rois=`.")
    pair = None if scatter is None else _of_pair(scene, samples, scatter)
    legend = Legend(()) if samples is None else samples.legend
    figure, axes, _ = charts.chart_page(legend, charts=signatures + bool(pair), width=inches, title=title)
    if samples is not None and signatures:
        charts.draw_signatures(axes[0], _of_samples(samples))
    if pair:
        charts.draw_scatter(axes[-1], pair, (0, 1))
    keep_as_text(figure)
    return Plot(figure, axes, scene.files if samples is None else samples.files)
