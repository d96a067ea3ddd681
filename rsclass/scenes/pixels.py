"""Reading scattered pixels of a scene: an even sample, or given places."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from rsclass.base.errors import require
from rsclass.base.grid import Window
from rsclass.base.landmarks import Landmarks, LiveOrigin, checksums
from rsclass.models.blocks import thinned
from rsclass.scenes.scene import Scene, no_valid_pixel

SAMPLE_PIXELS = 200_000
_LATTICE_SIDE = 64
_LEAST_VALID = 0.25


class PixelValues(NamedTuple):
    """`(bands, pixels)` values, and which of the pixels are valid."""

    values: np.ndarray
    valid: np.ndarray


def _read_rows(scene: Scene, places: tuple[np.ndarray, np.ndarray]) -> PixelValues:
    """Read places that lie in one tile, a row at a time, so that the rows between them cost nothing."""
    rows, cols = places
    values = np.empty((len(scene.bands), len(rows)), scene.dtype)
    valid = np.empty(len(rows), bool)
    members = [np.flatnonzero(rows == row) for row in np.unique(rows)]
    windows = [Window.around(rows[own], cols[own]) for own in members]
    for own, window, (row_values, row_valid) in zip(members, windows, scene.read_each(windows)):
        values[:, own] = row_values[:, 0, cols[own] - window.col]
        valid[own] = row_valid[0, cols[own] - window.col]
    return PixelValues(values, valid)


def read_places(scene: Scene, rows: np.ndarray, cols: np.ndarray) -> PixelValues:
    """The scene's pixels at these rows and columns, which all lie on it."""
    by_tile = [np.flatnonzero(tile.holds(rows, cols)) for tile in scene.tiles()]
    by_tile = [own for own in by_tile if len(own)]
    places = [(rows[own], cols[own]) for own in by_tile]
    parts = scene.runner.quiet().collect(partial(_read_rows, scene), places, "Reading")
    values = np.empty((len(scene.bands), len(rows)), scene.dtype)
    valid = np.empty(len(rows), bool)
    for own, part in zip(by_tile, parts):
        values[:, own] = part.values
        valid[own] = part.valid
    return PixelValues(values, valid)


def read_landmarks(scene: Scene, side: int = _LATTICE_SIDE) -> Landmarks:
    """The valid pixels of a lattice over the scene. A clip or a mask is ignored, as it may outline the plots."""
    if scene.keep:
        scene = replace(scene, keep=(), extent=scene.product.grid.window)
    grid = scene.grid
    middles = (np.arange(side) + 0.5) / side
    lattice_rows = np.unique((middles * grid.height).astype(int))
    lattice_cols = np.unique((middles * grid.width).astype(int))
    rows = np.repeat(lattice_rows, len(lattice_cols))
    cols = np.tile(lattice_cols, len(lattice_rows))
    values, valid = read_places(scene, rows, cols)
    sums = checksums(values[:, valid])
    digest = hashlib.sha256(valid.tobytes() + sums.astype("<u4").tobytes()).hexdigest()[:16]
    if valid.mean() < _LEAST_VALID:
        return Landmarks(grid, rows[:0], cols[:0], sums[:0], digest=digest)
    return Landmarks(grid, rows[valid], cols[valid], sums, digest=digest)


def _file_stamps(files: Iterable[str]) -> list[tuple[int, int]]:
    found = (os.stat(file) for file in files if os.path.exists(file))
    return [(status.st_size, status.st_mtime_ns) for status in found]


def _as_given(landmarks: Landmarks | None) -> Landmarks | None:
    return landmarks


class TrainingScene(LiveOrigin):
    """The scene that a model was just fitted on. A pickled copy is its landmarks."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._stamps = _file_stamps(scene.files)

    @property
    def _unchanged(self) -> bool:
        return _file_stamps(self._scene.files) == self._stamps

    def is_source_of(self, scene: Scene) -> bool:
        """Whether `scene` reads the very same bands, whichever part of them it shows."""
        return scene.stored == self._scene.stored and self._unchanged

    @cached_property
    def _landmarks(self) -> Landmarks | None:
        return read_landmarks(self._scene) if self._unchanged else None

    def landmarks(self) -> Landmarks | None:
        return self._landmarks

    def __reduce__(self) -> tuple[Callable[[Landmarks | None], Landmarks | None], tuple[Landmarks | None]]:
        return _as_given, (self._landmarks,)


@dataclass(frozen=True, eq=False)
class DrawnPixels:
    """Unlabelled `(pixels, bands)` values of a scene, which a clustering method fits like `Samples`."""

    scene: Scene
    X: np.ndarray
    footprint = None

    @property
    def files(self) -> tuple[str, ...]:
        return self.scene.files

    @property
    def workers(self) -> int | None:
        return self.scene.runner.workers

    @property
    def origin(self) -> TrainingScene:
        return TrainingScene(self.scene)


class _Drawn(NamedTuple):
    places: np.ndarray
    values: np.ndarray


def _draw(scene: Scene, step: int, seed: int, tile: Window) -> _Drawn:
    """One pixel from each run of `step` in raster order, chosen by a hash of its place."""
    width = scene.grid.width
    first_run = tile.row * width // step
    last_run = ((tile.row + tile.height) * width - 1) // step
    runs = np.arange(first_run, last_run + 1, dtype=np.uint64)
    mixed = (runs + np.uint64(seed * 0x632BE59BD9B4E019 % 2**64)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    places = (runs * np.uint64(step) + (mixed >> np.uint64(32)) % np.uint64(step)).astype(np.int64)
    rows, cols = np.divmod(places, width)
    inside = tile.holds(rows, cols)
    positions = (rows[inside] - tile.row) * tile.width + cols[inside] - tile.col
    values, valid = scene.read_at(tile, positions)
    return _Drawn(places[inside][valid], values.compress(valid, axis=1))


def spread_pixels(scene: Scene, count: int, seed: int = 0) -> np.ndarray:
    """Up to `count` valid pixels from all over the scene, as `(bands, pixels)`. Tiling cannot change which."""
    step = max(1, 2 * scene.grid.width * scene.grid.height // (3 * count))
    while True:
        parts = scene.runner.collect(partial(_draw, scene, step, seed), scene.tiles(), "Sampling")
        places = np.concatenate([part.places for part in parts])
        if step == 1 or len(places) >= count // 2:
            break
        step = max(1, step * (len(places) + 3) // count)  # it is mostly nodata, so look closer
    values = np.concatenate([part.values for part in parts], axis=1)
    return thinned(values.take(np.argsort(places), axis=1), count, seed)


def draw_pixels(scene: Scene, count: int = SAMPLE_PIXELS, seed: int = 0) -> DrawnPixels:
    """A sample for a clustering method to fit."""
    scene.require_complete()
    pixels = spread_pixels(scene, count, seed)
    require(pixels.size, no_valid_pixel(scene))
    return DrawnPixels(scene, pixels.T)
