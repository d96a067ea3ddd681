"""A scene's unlabelled pixels, as a clustering method takes them: a sample in memory, and passes over them all."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from rsclass.base.errors import require
from rsclass.base.frozen import frozen
from rsclass.base.landmarks import KnownSpectra
from rsclass.base.window import Window
from rsclass.scenes.kept_tiles import KeptTiles
from rsclass.scenes.origin import TrainingScene
from rsclass.scenes.scattered import spread_pixels
from rsclass.scenes.scene import Scene

SAMPLE_PIXELS = 200_000

_SWEEP_HEIGHT = 256
_SWEEP_ROW_VALUES = 2**16
_STRIP_HEIGHT = 32

Step = Callable[[np.ndarray], np.ndarray]


@frozen(eq=False)
class DrawnPixels:
    """Unlabelled `(pixels, bands)` values of a scene, which a clustering method fits like `Samples`."""

    scene: Scene
    X: np.ndarray

    @property
    def footprint(self) -> None:
        """They have no labels, so there is nothing for an assessment to leave out."""

    @property
    def files(self) -> tuple[str, ...]:
        return self.scene.files

    @property
    def workers(self) -> int | None:
        return self.scene.runner.workers

    @property
    def origin(self) -> TrainingScene:
        return TrainingScene(self.scene, KnownSpectra.of(self.X.T))


def draw_pixels(scene: Scene, count: int = SAMPLE_PIXELS, seed: int = 0, kept: KeptTiles | None = None) -> DrawnPixels:
    scene.require_complete()
    pixels = spread_pixels(scene, count, seed, kept)
    require(pixels.size, scene.no_valid_pixel)
    return DrawnPixels(scene, pixels.T)


def _step_on_tile(source: Scene | KeptTiles, step: Step, tile: Window) -> np.ndarray:
    """Strip by strip, so that the valid pixels stay in the processor's cache."""
    values, valid = source.read(tile)
    sums = []
    for top in range(0, tile.height, _STRIP_HEIGHT):
        rows = slice(top, top + _STRIP_HEIGHT)
        sums.append(step(np.array([layer[rows][valid[rows]] for layer in values])))
    return np.sum(sums, axis=0)


def sweep_scene(scene: Scene, step: Step, kept: KeptTiles | None = None) -> np.ndarray:
    """Sum a step over every valid pixel. The tiles are fixed, so sums round alike however the work is run."""
    width = max(1, _SWEEP_ROW_VALUES // len(scene.layers) // _SWEEP_HEIGHT) * _SWEEP_HEIGHT
    tiles = list(scene.grid.window.split(_SWEEP_HEIGHT, width))
    return np.sum(scene.collect(partial(_step_on_tile, kept or scene, step), tiles, "Clustering"), axis=0)
