"""The option `add` of a composite: formulas are computed on each date, and rasters are added to the result."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rsclass.base.errors import InputError, listing, require
from rsclass.scenes.added.adding import announce_coverage, with_added
from rsclass.scenes.added.addition import FormulaRequest, Request
from rsclass.scenes.composite.inputs import Input, blamed_on
from rsclass.scenes.scene import Scene


@dataclass
class Plan:
    """What is added to each date, and what to the result. `turns` says of each request whether it is a date's."""

    of_dates: list[FormulaRequest] = field(default_factory=list)
    of_result: list[Request] = field(default_factory=list)
    turns: list[bool] = field(default_factory=list)

    @classmethod
    def of(cls, first: Input, requests: Sequence[Request]) -> Plan:
        """A formula that needs an earlier raster, as a slope does, is the result's."""
        plan = cls()
        scene = first.scene
        for request in requests:
            try:
                with blamed_on(first.name):
                    extended = with_added(scene, [request]) if isinstance(request, FormulaRequest) else None
            except InputError:
                if not plan.of_result:
                    raise
                extended = None
            if extended is None:
                plan.of_result.append(request)
                plan.turns.append(False)
            elif extended is not scene:  # unless the scenes hold that layer already
                id = extended.bands[-1]
                plan.of_dates.append(FormulaRequest(str(id.formula), id.name))  # a texture's scale is now in metres
                plan.turns.append(True)
                scene = extended
        return plan

    def added_to_dates(self, inputs: Sequence[Input], *, keeps_bands: bool) -> list[Input]:
        extended = [self._added_to_date(one, keeps_bands) for one in inputs]
        first, *others = extended
        require(first.scene.layers, "With `bands='none'`, there is no layer. Give an index or expression with `add=`.")
        for other in others:
            require(
                _added_layers(other.scene) == _added_layers(first.scene),
                f"{first.name} and {other.name} have different added layers: {listing(_added_layers(first.scene))}, "
                f"and {listing(_added_layers(other.scene))}. Give `add=` to `composite()` instead.",
            )
        return extended

    def _added_to_date(self, one: Input, keeps_bands: bool) -> Input:
        with blamed_on(one.name):
            scene = with_added(one.scene, self.of_dates)
        if not keeps_bands:
            scene = replace(scene, layers=scene.layers[len(scene.band_layers) :])
        return replace(one, scene=scene)

    def added_to_result(self, scene: Scene, statistics: int) -> Scene:
        """The added layers come in the order given. Each of a date's has become so many `statistics`."""
        extended = with_added(scene, self.of_result)
        announce_coverage(extended, extended.additions)
        ends = range(len(scene.layers) - statistics * len(self.of_dates), len(scene.layers) + 1, statistics)
        of_dates = (scene.bands[start:end] for start, end in itertools.pairwise(ends))
        of_result = (addition.ids for addition in extended.additions)
        added = [id for is_of_dates in self.turns for id in next(of_dates if is_of_dates else of_result, ())]
        by_id = dict(zip(extended.bands, extended.layers))
        return replace(extended, layers=(*scene.layers[: ends[0]], *(by_id[id] for id in added)))


def _added_layers(scene: Scene) -> list[str]:
    return [f"{id.name}={id.formula}" if id.formula else id.name for id in scene.bands if id.is_added]
