"""The scenes of a composite, and how many clear observations its pixels had."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.report.result import Json, Result
from rsclass.report.tables import Section, facts, number, percent, words
from rsclass.scenes.composite.source import Series
from rsclass.scenes.scene import Scene

_FEWEST_TO_REJECT = 3
"""Of two observations, neither can be told to be the odd one."""


@frozen(eq=False)
class CompositeSummary(Result):
    """`pixels` has the number of pixels that had 0, 1, 2 and more clear observations."""

    scene: Scene
    series: Series
    pixels: np.ndarray

    @property
    def _shares(self) -> np.ndarray:
        return self.pixels / max(1, self.pixels.sum())

    @property
    def _mean(self) -> float | None:
        """Among the pixels that had any."""
        seen = self.pixels[1:]
        return float(np.average(np.arange(1, len(self.pixels)), weights=seen)) if seen.any() else None

    def to_json(self) -> Json:
        scenes = [
            {"name": placed.input.name, "date": placed.input.date and str(placed.input.date), "grid": placed.method}
            for placed in self.series.scenes
        ]
        composite = {
            "statistic": self.series.statistic.name,
            "width": self.scene.grid.width,
            "height": self.scene.grid.height,
            "bands": [str(band) for band in self.scene.bands],
            "units": self.scene.product.units,
            "scenes": scenes,
            "days": len(self.series.days),
            "pixels_by_count": self.pixels,
            "mean_count": self._mean,
        }
        return {"composite": composite}

    def answers(self) -> Iterator[str]:
        if self._mean is not None:
            yield f"{1 - self._shares[0]:.1%} of the pixels were seen clear, on average {self._mean:.1f} times."

    def weaknesses(self) -> Iterator[str]:
        if self.pixels[0]:
            yield "Pixels with no clear observation are nodata: they were always cloudy, or lie outside every scene."
        few = self._shares[1:_FEWEST_TO_REJECT].sum()
        if few:
            yield (
                f"{few:.1%} of the pixels have fewer than {_FEWEST_TO_REJECT} observations. There, a cloud that was "
                "not masked stays in the composite."
            )

    def brief(self) -> Iterator[Section]:
        yield self._observations()
        yield self._scenes()

    def sections(self) -> Iterator[Section]:
        grid = self.scene.grid
        rows = facts(
            {
                "Statistic": self.series.statistic.name,
                "Scenes": number(len(self.series.scenes)),
                "Days": number(len(self.series.days)),
                "Size": f"{grid.width} × {grid.height} pixels",
                "Extent": grid.extent,
                "Bands": ", ".join(map(str, self.scene.bands)),
                "Units": self.scene.product.units,
            }
        )
        yield Section(key="composite", title="Composite", rows=rows)
        yield self._scenes()
        yield self._observations()

    def _scenes(self) -> Section:
        scenes = [
            [words(placed.input.date or "not known"), words(placed.method), words(placed.input.name)]
            for placed in self.series.scenes
        ]
        return Section(key="scenes", title="Scenes", columns=["Date", "Grid", "Scene"], rows=scenes)

    def _observations(self) -> Section:
        return Section(
            key="observations",
            title="Clear observations",
            columns=["Observations", "Pixels", "Share"],
            rows=[
                [number(count), number(self.pixels[count]), percent(self._shares[count])]
                for count in np.flatnonzero(self.pixels).tolist()
            ],
        )
