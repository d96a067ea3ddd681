"""Whether a scene's pixels are like those that trained a model."""

from __future__ import annotations

import uuid
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rsclass.base.errors import InputError, announce
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.landmarks import KnownSpectra, Landmarks, checksums, landmarks_of
from rsclass.base.window import View, Window
from rsclass.io.chunks import task_after
from rsclass.models import Model
from rsclass.models.envelope import Envelope
from rsclass.scenes.origin import TrainingScene, read_landmarks
from rsclass.scenes.scattered import read_places, spread_pixels
from rsclass.scenes.scene import Scene

if TYPE_CHECKING:
    from dask.delayed import Delayed

_MOSTLY = 0.5
"""A scene is refused when more than this share of it is unlike every class."""

_GLANCE_SIDE = 4
_GLANCE_MARGIN = 8
_PATCHES_AT_ONCE = 2
"""Each may lie in a block of a million pixels, which stays in memory while its file is open."""
_PLAINLY_FITS = 0.2
"""A glance at a few patches settles the matter if no more than this share of them is unlike every class."""

_JUDGED_PIXELS = 20_000
_LANDMARKS_COMPARED = 256


class _Kinship(Enum):
    """How a scene relates to the one that trained the model."""

    SAME = auto()
    OTHER = auto()
    UNKNOWN = auto()


def _glance_patches(grid: Grid) -> list[Window]:
    middles = (np.arange(_GLANCE_SIDE) + 0.5) / _GLANCE_SIDE
    centres = [Window(int(x * grid.width), int(y * grid.height), 0, 0) for y in middles for x in middles]
    return [centre.grown(_GLANCE_MARGIN).overlap(grid.window) for centre in centres]


def _plainly_fits(scene: Scene, envelope: Envelope) -> bool:
    """Glance at a few patches, which spares a pass over the scene in the usual case."""
    views = [View(patch) for patch in _glance_patches(scene.grid)]
    patches = []
    for start in range(0, len(views), _PATCHES_AT_ONCE):
        patches += scene.read_views(views[start : start + _PATCHES_AT_ONCE])
    found = [values[:, valid] for values, valid in patches if valid.any()]
    if len(found) < len(patches) / 2:
        return False
    return bool(envelope.unlike(np.hstack(found)).mean() <= _PLAINLY_FITS)


def _by_landmarks(whole: Scene, landmarks: Landmarks) -> _Kinship:
    """Compare the scene with the training scene at the same places."""
    ground = landmarks.grid.to_map(landmarks.cols + 0.5, landmarks.rows + 0.5)
    places = whole.grid.pixels_at(*ground, landmarks.grid.crs)
    shared = np.flatnonzero(places.inside)
    shared = shared[:: len(shared) // _LANDMARKS_COMPARED + 1]
    values, valid = read_places(whole, places.rows[shared], places.cols[shared])
    if valid.any():
        equal = checksums(values[:, valid]) == landmarks.checksums[shared][valid]
        return _Kinship.SAME if equal.mean() >= 0.5 else _Kinship.OTHER
    home = whole.grid.place(landmarks.grid)
    if home is not None and whole.grid.window.contains(home):
        digest = read_landmarks(whole.part(home)).digest
        return _Kinship.SAME if digest == landmarks.digest else _Kinship.OTHER
    lies_between_them = home is not None and home.contains(whole.grid.window)
    return _Kinship.UNKNOWN if lies_between_them else _Kinship.OTHER


def _spectra_in_tile(whole: Scene, known: KnownSpectra, tile: Window) -> np.ndarray:
    values, valid = whole.read(tile)
    return np.isin(known.checksums, checksums(values[:, valid]))


def _by_spectra(whole: Scene, known: KnownSpectra) -> _Kinship:
    """Look for the training pixels anywhere in the scene."""
    found = whole.collect(partial(_spectra_in_tile, whole, known), whole.tiles(24), "Comparing")
    return _Kinship.SAME if np.any(found, axis=0).all() else _Kinship.OTHER


def _kinship(scene: Scene, model: Model) -> _Kinship:
    whole = scene.whole()
    if isinstance(model.origin_, KnownSpectra):
        return _by_spectra(whole, model.origin_)
    landmarks = landmarks_of(model.origin_)
    return _Kinship.OTHER if landmarks is None else _by_landmarks(whole, landmarks)


def _could_be_stored_as(pixels: np.ndarray, dtype: str) -> bool:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.array_equal(pixels.astype(dtype), pixels)


def _envelope_to_check(scene: Scene, model: Model) -> Envelope | None:
    """None for an estimator that was fitted elsewhere, and for the very scene that a model was just fitted on."""
    if isinstance(model.origin_, TrainingScene) and model.origin_.is_source_of(scene):
        return None
    return model.envelope_


def check_fit(scene: Scene, model: Model) -> list[str]:
    """Refuse a scene that is mostly unlike the training pixels, unless it is or may be the one that they are from."""
    envelope = _envelope_to_check(scene, model)
    if envelope is None:
        return []
    if _plainly_fits(scene, envelope):
        return []
    pixels = spread_pixels(scene, _JUDGED_PIXELS)
    if not pixels.size:
        return []
    share = envelope.unlike(pixels).mean()
    if share <= _MOSTLY:
        return []
    finding = f"{share:.0%} of {scene.name} is unlike every class that the model was trained on"
    kinship = _kinship(scene, model)
    if kinship is _Kinship.SAME:
        return []
    if kinship is _Kinship.UNKNOWN and _could_be_stored_as(pixels, model.dtype_):
        return [f"{finding}. It is mapped, as it may be a small part of the training scene."]
    raise InputError(
        f"{finding}, so its map would be mostly wrong. That happens with other units or another band order, "
        "another season or atmosphere, unmasked cloud, or land cover that has no class. "
        "Train on this scene, or add `same_units=True` to go on."
    )


class _Verdict:
    """The notices of a check that has passed in this process."""

    def __init__(self) -> None:
        self.notes: list[str] | None = None

    def reach(self, scene: Scene, model: Model) -> None:
        if self.notes is None:
            self.notes = check_fit(scene, model)
            announce(self.notes)


@frozen
class DeferredCheck:
    """`check_fit` as a task of a scene's dask graph, where it shares its chunks with the map's."""

    task: Delayed
    verdict: _Verdict

    @property
    def pending(self) -> list[Delayed]:
        return [self.task] if self.verdict.notes is None else []

    @property
    def notes(self) -> list[str]:
        return self.verdict.notes or []


def deferred_check(scene: Scene, model: Model) -> DeferredCheck | None:
    """None if the scene can be checked at once."""
    inputs = [chunk for patch in _glance_patches(scene.grid) for chunk in scene.lazy_inputs(patch)]
    if not inputs or _envelope_to_check(scene, model) is None:
        return None
    verdict = _Verdict()
    task = task_after(inputs, partial(verdict.reach, scene, model), key=f"check-fit-{uuid.uuid4().hex}")
    return DeferredCheck(task, verdict)
