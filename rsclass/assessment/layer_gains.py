"""What each layer adds to telling the classes apart."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rsclass.accuracy.separability import Gaussian, separability
from rsclass.assessment.held_out import Folds
from rsclass.base.errors import InputError
from rsclass.models import MaximumLikelihood
from rsclass.models.statistics import ClassStatistics
from rsclass.report.layer_gains import LayerGain, LayerGains, PairGain
from rsclass.samples.samples import Samples
from rsclass.scenes.scene import Scene

_MOST_VALUES = 200_000
"""Every class is thinned so that about this many values are fitted for each trial."""
_LEAST_CLASS_PIXELS = 200
_MOST_SINGLE_BANDS = 16
_HARDEST_PAIRS = 30


class _Group(NamedTuple):
    """Layers that are left out together."""

    name: str
    positions: list[int]
    is_added: bool


def _groups(scene: Scene) -> list[_Group]:
    """Each layer alone, but for the bands of an added raster, and those of a scene that has very many."""
    extra = {band.id for band in scene.product.bands if band.is_extra}
    are_many = len(scene.layers) - sum(band.raster is not None for band in scene.bands) > _MOST_SINGLE_BANDS
    groups: dict[str, _Group] = {}
    for position, band in enumerate(scene.bands):
        is_added = band.is_added or band in extra
        name = band.raster or ("the bands" if are_many and not is_added else str(band))
        groups.setdefault(name, _Group(name, [], is_added)).positions.append(position)
    return list(groups.values())


def _thinned(samples: Samples) -> Samples:
    most = max(_LEAST_CLASS_PIXELS, _MOST_VALUES // samples.X.shape[1] // len(samples.legend))
    chosen = np.zeros(len(samples), bool)
    for position, count in enumerate(samples.counts):
        chosen[np.flatnonzero(samples.index == position)[:: count // most + 1]] = True
    return samples.subset(chosen)


class _Trials:
    """Maximum likelihood on some of the layers, always with the same ROIs held out."""

    def __init__(self, samples: Samples) -> None:
        self._samples = _thinned(samples)
        self._folds = Folds.of(self._samples)
        self._weights = (samples.labelled_counts / self._samples.counts)[self._samples.index]
        statistics = ClassStatistics.of(samples.X.T, samples.index)
        self._classes = [
            Gaussian(mean, shrunk.covariance) for mean, shrunk in zip(statistics.means, statistics.invertible())
        ]

    def accuracy(self, layers: Sequence[int]) -> float | None:
        """None if these layers, or the ROIs, are too few to fit on."""
        X = self._samples.X[:, layers]
        y = self._samples.y
        is_right = np.zeros(len(y), bool)
        for fold in self._folds.numbers:
            held = self._folds.of_pixel == fold
            try:
                is_right[held] = MaximumLikelihood().fit_quietly(X[~held], y[~held]).predict(X[held]) == y[held]
            except InputError:
                return None
        tested = np.isin(self._folds.of_pixel, self._folds.numbers)
        return float(np.average(is_right[tested], weights=self._weights[tested])) if tested.any() else None

    def separation(self, pair: tuple[int, int], layers: Sequence[int]) -> float:
        both = [self._classes[position] for position in pair]
        cut = [Gaussian(one.mean[layers], one.covariance[np.ix_(layers, layers)]) for one in both]
        return separability(*cut).jeffries_matusita


def layer_gains(samples: Samples) -> LayerGains | None:
    """Leave out one layer at a time. None if the scene has nothing to compare."""
    groups = _groups(samples.scene)
    if len(groups) < 2:
        return None
    trials = _Trials(samples)
    names = samples.legend.names
    everything = list(range(len(samples.scene.layers)))
    with_all = {pair: trials.separation(pair, everything) for pair in itertools.combinations(range(len(names)), 2)}
    hardest = sorted(with_all, key=with_all.__getitem__)[:_HARDEST_PAIRS]

    def gain_of(group: _Group) -> LayerGain:
        others = [position for position in everything if position not in group.positions]
        pairs = [
            PairGain(names[pair[0]], names[pair[1]], without=trials.separation(pair, others), with_all=with_all[pair])
            for pair in hardest
        ]
        return LayerGain(group.name, group.is_added, trials.accuracy(others), max(pairs, key=lambda pair: pair.gain))

    bands = [position for group in groups if not group.is_added for position in group.positions]
    has_both = 0 < len(bands) < len(everything)
    return LayerGains(
        accuracy=trials.accuracy(everything),
        bands_alone=trials.accuracy(bands) if has_both else None,
        layers=[gain_of(group) for group in groups],
    )
