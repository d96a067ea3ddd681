"""The option `statistic`: what is made of a pixel's clear observations."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from rsclass.base.bands import BandId
from rsclass.base.errors import InputError, require, suggestion
from rsclass.base.frozen import frozen
from rsclass.kernels import series

_PERCENTILE = re.compile(r"p(?P<level>[0-9]{1,3}(\.[0-9]{1,3})?)")
_MIDDLE = 50.0


@frozen
class Median:
    name = "median"

    def ids_of(self, band: BandId) -> list[BandId]:
        return [band]

    def reduce(self, values: np.ndarray, clear: np.ndarray) -> np.ndarray:
        return series.percentiles(values, clear, [_MIDDLE])[:, 0]


@frozen
class Medoid:
    """Distances are those in the layers at the `measured` positions."""

    measured: tuple[int, ...]
    name = "medoid"

    def ids_of(self, band: BandId) -> list[BandId]:
        return [band]

    def reduce(self, values: np.ndarray, clear: np.ndarray) -> np.ndarray:
        return series.medoids(values, clear, self.measured)


@frozen
class Percentiles:
    levels: tuple[float, ...]

    @property
    def name(self) -> str:
        return ",".join(f"p{level:g}" for level in self.levels)

    def ids_of(self, band: BandId) -> list[BandId]:
        """They have no role, so that none is taken for the band itself."""
        names = [f"{band.role or band.description} p{level:g}" for level in self.levels]
        return [BandId(name, text=name) for name in names]

    def reduce(self, values: np.ndarray, clear: np.ndarray) -> np.ndarray:
        return series.percentiles(values, clear, self.levels).reshape(-1, values.shape[-1])


Statistic = Median | Medoid | Percentiles
"""`reduce` takes `(dates, layers, pixels)` values, and gives a row for each of the `ids_of` each layer."""


def _level(word: str) -> float:
    if word == Median.name:
        return _MIDDLE
    found = _PERCENTILE.fullmatch(word)
    if found is None or float(found["level"]) > 100:
        raise InputError(
            f"`statistic=` takes median, medoid, or percentiles from p0 to p100 such as p10,p50,p90; not '{word}'."
            + suggestion(word, {Median.name, Medoid.name} - {word})
        )
    return float(found["level"])


def parse_statistic(statistic: str | Sequence[str], units: Sequence[str]) -> Statistic:
    """The statistic that a user names, for layers in these `units`. Only those like the first choose a medoid."""
    text = ",".join(map(str, statistic)) if isinstance(statistic, list | tuple) else str(statistic)
    words = re.findall(r"[^,;\s]+", text.lower()) or [""]
    if words == [Median.name]:
        return Median()
    if words == [Medoid.name]:
        return Medoid(tuple(position for position, own in enumerate(units) if own == units[0]))
    require(Medoid.name not in words, "The medoid cannot be listed with others in `statistic=`. Make two composites.")
    levels = tuple(map(_level, words))
    require(len(set(levels)) == len(levels), "`statistic=` has the same percentile twice. Name each once.")
    return Percentiles(levels)
