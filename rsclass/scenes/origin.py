"""How a model knows the scene that trained it."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rsclass.base.landmarks import KnownSpectra, Landmarks, LiveOrigin, Origin, checksums
from rsclass.scenes.scattered import read_places
from rsclass.scenes.scene import Scene
from rsclass.tiling.runner import Runner

_LATTICE_SIDE = 64
_LEAST_VALID = 0.25
"""Where a smaller share of the lattice is valid, its valid pixels may outline the plots."""


def _evenly_spread(count: int, size: int) -> np.ndarray:
    middles = (np.arange(count) + 0.5) / count
    return np.unique((middles * size).astype(int))


def read_landmarks(scene: Scene, side: int = _LATTICE_SIDE) -> Landmarks:
    """The valid pixels of a lattice over the scene. A clip or a mask is ignored, as it may outline the plots."""
    if scene.areas:
        scene = scene.whole()
    grid = scene.grid
    lattice = np.meshgrid(_evenly_spread(side, grid.height), _evenly_spread(side, grid.width), indexing="ij")
    rows, cols = (axis.ravel() for axis in lattice)
    values, valid = read_places(scene, rows, cols)
    sums = checksums(values[:, valid])
    digest = hashlib.sha256(valid.tobytes() + sums.astype("<u4").tobytes()).hexdigest()[:16]
    if valid.mean() < _LEAST_VALID:
        return Landmarks(grid, rows[:0], cols[:0], sums[:0], digest=digest)
    return Landmarks(grid, rows[valid], cols[valid], sums, digest=digest)


class _FileState(NamedTuple):
    size: int
    changed_at: int


def _states(files: Iterable[str]) -> list[_FileState]:
    found = (os.stat(file) for file in files if os.path.exists(file))
    return [_FileState(status.st_size, status.st_mtime_ns) for status in found]


def _as_given(origin: Origin | None) -> Origin | None:
    return origin


class TrainingScene(LiveOrigin):
    """The scene that a model was just fitted on, with the spectra of a few of the training pixels."""

    def __init__(self, scene: Scene, spectra: KnownSpectra) -> None:
        self._scene = scene
        self._spectra = spectra
        self._landmarks: Landmarks | None = None
        self._states = _states(scene.files)

    @property
    def _is_unchanged(self) -> bool:
        return _states(self._scene.files) == self._states

    def is_source_of(self, scene: Scene) -> bool:
        """Whether `scene` has the very same layers, whichever part of them it shows."""
        return scene.layers == self._scene.layers and self._is_unchanged

    def _read_once(self, runner: Runner) -> Landmarks | None:
        if self._landmarks is None and self._is_unchanged:
            self._landmarks = read_landmarks(replace(self._scene, runner=runner))
        return self._landmarks

    def landmarks(self) -> Landmarks | None:
        return self._read_once(self._scene.runner)

    def __reduce__(self) -> tuple[Callable[[Origin | None], Origin | None], tuple[Origin | None]]:
        """A copy is the landmarks. dask holds its locks while it pickles, so no work can be handed to it here."""
        is_lazy = bool(self._scene.lazy_inputs(self._scene.grid.window))
        if is_lazy:
            return _as_given, (self._landmarks or self._spectra,)
        return _as_given, (self._read_once(Runner(workers=self._scene.runner.threads)),)
