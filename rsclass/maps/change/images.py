"""Where two scenes differ by more than the rest of their pixels do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from rsclass.base.errors import counted, listing, require
from rsclass.base.frozen import frozen
from rsclass.base.legend import LandClass, Legend
from rsclass.base.window import View, Window
from rsclass.maps.base import ClassMap
from rsclass.maps.change.mapped import Mapped
from rsclass.maps.provenance import Provenance
from rsclass.models.alteration import Alteration, fit_alteration, otsu_threshold
from rsclass.scenes.added.rasters import coverage_notes
from rsclass.scenes.added.warp import Warp, Warped
from rsclass.scenes.opening import open_scene
from rsclass.scenes.scattered import spread_pixels
from rsclass.scenes.scene import Scene
from rsclass.tiling.runner import Runner

if TYPE_CHECKING:
    from dask.delayed import Delayed

NO_CHANGE = 1
CHANGE = 2
LEGEND = Legend((LandClass(NO_CHANGE, "no change", "#dcdcd4"), LandClass(CHANGE, "change", "#d2302f")))

_FITTED_PIXELS = 200_000
_FITTED_VALUES = 4_000_000
_PIXELS_A_BAND = 20
_STRIP_PIXELS = 2**14
"""So many pixels' variates stay in the processor's cache."""
_THRESHOLD_DECIMALS = 4
_MOST_THRESHOLD = 10.0
"""A pixel so many times as far off as the median one has changed, even if others have changed far more."""


@frozen(eq=False, kw_only=True)
class Detection:
    """A fitted test for change. `both` has the earlier scene's layers, and then the later one's on the same grid."""

    before: Scene
    after: Scene
    both: Scene
    alteration: Alteration
    fitted_pixels: int
    threshold: float
    threshold_from: str
    """"otsu", "noise", "cap" or "given"."""
    notes: list[str]

    @property
    def settings(self) -> dict[str, object]:
        return {"scenes": [self.before.name, self.after.name], "threshold": self.threshold}


def _grid_notes(warp: Warp, before: Scene) -> list[str]:
    if warp.place:
        return []
    return [f"{warp.other.name} is {warp.method}, that of {before.name}. Sharp edges may show as change."]


def _constant_notes(scene: Scene, varies: np.ndarray) -> list[str]:
    require(varies.any(), f"Every band of {scene.name} is constant, so no change can be measured. Check `bands=`.")
    constant = [band for band, is_used in zip(scene.bands, varies) if not is_used]
    return [f"Band {listing(constant)} of {scene.name} is constant, and is not used."] if constant else []


def _found_threshold(alteration: Alteration, pixels: np.ndarray) -> tuple[str, float]:
    """Where it comes from, and its value."""
    otsu = otsu_threshold(alteration.distances(pixels))
    offered = {
        "noise": alteration.noise_threshold,
        "otsu" if otsu <= _MOST_THRESHOLD else "cap": min(otsu, _MOST_THRESHOLD),
    }
    source = max(offered, key=offered.__getitem__)
    return source, round(offered[source], _THRESHOLD_DECIMALS)


def detect(
    before: Scene, after: Scene, *, threshold: float | None, seed: int, maps: Sequence[ClassMap] = ()
) -> Detection:
    """Fit IR-MAD to a sample of the pixels that are clear at both dates, and that the `maps` have data for."""
    before.require_complete()
    both = open_scene(before, add={"later_date": after})
    warp = both.additions[-1].warp
    assert warp is not None
    kept = (replace(layer, keeps_type=True) if isinstance(layer, Warped) else layer for layer in both.layers)
    both = replace(both, layers=tuple(kept))
    layers = len(both.layers)
    fewest = _PIXELS_A_BAND * layers
    grid = both.product.grid
    placed = [one for one in maps if one.grid.georeferenced == grid.georeferenced and not grid.reach(one.grid).is_empty]
    mapped = replace(both, areas=(*both.areas, *(Mapped(class_map, grid) for class_map in placed)))
    pixels = spread_pixels(mapped, max(min(_FITTED_PIXELS, _FITTED_VALUES // layers), 2 * fewest), seed)
    require(
        pixels.shape[1] >= fewest,
        f"{before.name} and {after.name} have {counted(pixels.shape[1], 'pixel')} clear at both dates, and their bands "
        f"need {fewest:,}. Check `window=`, `mask=`, `nodata=` and `keep_clouds=`, or choose fewer `bands=`.",
    )
    varies = pixels.min(axis=1) < pixels.max(axis=1)
    varies_before, varies_after = np.split(varies, [len(before.layers)])
    notes = [
        *coverage_notes(warp, before),
        *_grid_notes(warp, before),
        *_constant_notes(before, varies_before),
        *_constant_notes(after, varies_after),
    ]
    pixels = pixels[varies]
    alteration = fit_alteration(pixels, int(varies_before.sum()))
    if threshold is None:
        threshold_from, threshold = _found_threshold(alteration, pixels)
    else:
        threshold_from = "given"
    return Detection(
        before=before,
        after=after,
        both=replace(both, layers=tuple(layer for layer, is_used in zip(both.layers, varies) if is_used)),
        alteration=alteration,
        fitted_pixels=pixels.shape[1],
        threshold=threshold,
        threshold_from=threshold_from,
        notes=notes,
    )


class ImageChange(ClassMap):
    """No change or change, on the earlier scene's grid. A pixel that either scene lacks is nodata."""

    def __init__(self, detection: Detection, seed: int) -> None:
        both = detection.both
        provenance = Provenance(
            legend=LEGEND,
            recipe={"change": {**detection.settings, "seed": seed}},
            notes=tuple(detection.notes),
            files=both.files,
        )
        name = f"the change from {detection.before.name} to {detection.after.name}"
        super().__init__(name=name, grid=both.grid, blocks=both.blocks, runner=both.runner, provenance=provenance)
        self.detection = detection

    def lazy_inputs(self, window: Window) -> list[Delayed]:
        return self.detection.both.lazy_inputs(window)

    def run_by(self, runner: Runner) -> Self:
        changed = super().run_by(runner)
        changed.detection = replace(self.detection, both=replace(self.detection.both, runner=runner))
        return changed

    def tiles(self, extra_bytes: int = 0) -> list[Window]:
        return self.detection.both.tiles(extra_bytes + self.legend.code_dtype.itemsize)

    def _read(self, view: View) -> np.ndarray:
        detection = self.detection
        values, valid = detection.both.read(view.window, step=view.step)
        pixels = values.reshape(len(values), -1)
        codes = np.full(valid.size, NO_CHANGE, self.legend.code_dtype)
        for first in range(0, valid.size, _STRIP_PIXELS):
            strip = slice(first, first + _STRIP_PIXELS)
            with np.errstate(invalid="ignore", over="ignore"):  # invalid pixels may hold anything
                codes[strip][detection.alteration.distances(pixels[:, strip]) > detection.threshold] = CHANGE
        codes[~valid.ravel()] = self.legend.nodata
        return codes.reshape(valid.shape)
