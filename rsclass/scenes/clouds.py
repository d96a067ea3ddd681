"""What a scene's QA bands say about cloud."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rsclass.base.resample import resample
from rsclass.base.window import View, Window
from rsclass.io.sources import Handles
from rsclass.scenes.quality import Clouds, QualityBand

if TYPE_CHECKING:
    from rsclass.scenes.added.warp import Warp
    from rsclass.scenes.scene import Scene


class _CloudCount(NamedTuple):
    cloudy: int
    with_data: int


def _quality_bands(scene: Scene) -> list[QualityBand]:
    """Each once, on the scene's grid."""
    grid = scene.product.grid
    return list(dict.fromkeys(band.quality.on(grid) for band in scene.stored_bands if band.quality))


def _cloudy_dates(scene: Scene) -> list[Warp]:
    """The added rasters that have QA bands."""
    warps = [addition.warp for addition in scene.additions if addition.warp]
    return [warp for warp in warps if _has_quality(warp.other)]


def _has_quality(scene: Scene) -> bool:
    return bool(_quality_bands(scene) or _cloudy_dates(scene))


def masks_clouds(scene: Scene) -> bool:
    of_others = any(masks_clouds(warp.other) for warp in _cloudy_dates(scene))
    return of_others or any(quality.masks_clouds for quality in _quality_bands(scene))


def _cloudy(scene: Scene, window: Window) -> np.ndarray:
    return read_clouds(scene, window).cloudy


def read_clouds(scene: Scene, window: Window) -> Clouds:
    """Where any QA band shows cloud, and where all show data, within the scene's clips and masks."""
    cloudy = np.zeros(window.shape, bool)
    has_data = np.ones(window.shape, bool)
    with Handles() as handles:
        reading = scene.reading(View(window), handles)
        for quality in _quality_bands(scene):
            own = quality.clouds(reading)
            cloudy |= own.cloudy
            has_data &= own.has_data
        for area in scene.areas:
            has_data &= reading.mask(area)
    for warp in _cloudy_dates(scene):
        cloudy |= resample(partial(_cloudy, warp.other), warp.source, warp.target, reading.view.window, False, bool)
    return Clouds(cloudy & has_data, has_data)


def _count_tile(scene: Scene, tile: Window) -> _CloudCount:
    clouds = read_clouds(scene, tile)
    return _CloudCount(int(np.count_nonzero(clouds.cloudy)), int(np.count_nonzero(clouds.has_data)))


def cloud_share(scene: Scene) -> float | None:
    if not _has_quality(scene):
        return None
    counts = scene.collect(partial(_count_tile, scene), scene.tiles(), "Clouds")
    with_data = sum(count.with_data for count in counts)
    return sum(count.cloudy for count in counts) / with_data if with_data else 0.0
