"""Whether a model fits a scene: the same bands, the same declared units, and pixels like those that trained it."""

from __future__ import annotations

from dataclasses import replace
from enum import Enum, auto
from functools import partial

import numpy as np

from rsclass.base import bands as naming
from rsclass.base.errors import InputError, listing, require
from rsclass.base.grid import Window
from rsclass.base.landmarks import KnownSpectra, Landmarks, checksums, landmarks_of
from rsclass.models import Model
from rsclass.models.envelope import Envelope
from rsclass.scenes.pixels import TrainingScene, read_landmarks, read_places, spread_pixels
from rsclass.scenes.scene import Scene

_MOSTLY = 0.5
"""A scene is refused when more than this share of it is unlike every class."""

_GLANCE_SIDE = 4
_GLANCE_MARGIN = 8
_PLAINLY_FITS = 0.2
"""A glance at a few patches settles the matter if no more than this share of them is unlike every class."""

_JUDGED_PIXELS = 20_000
_LANDMARKS_COMPARED = 256


class _Kinship(Enum):
    """How a scene relates to the one that trained the model."""

    SAME = auto()
    OTHER = auto()
    UNKNOWN = auto()


def with_model_bands(scene: Scene, model: Model) -> Scene:
    """The scene with the model's bands, in the model's order."""
    count = model.n_features_in_
    if model.bands_ is None:
        require(
            len(scene.bands) == count,
            f"The model takes {count} bands, but {scene.name} gives {len(scene.bands)}. Choose them with `bands=`.",
        )
        scene.require_complete()
        return scene
    scene.require_cloud_mask()
    offered = scene.chosen if scene.bands_were_named else range(len(scene.product.bands))
    found = [next((i for i in offered if band.same_as(scene.product.bands[i].id)), None) for band in model.bands_]
    nameless = any(band.by_position for band in (*model.bands_, *scene.bands))
    if None in found:
        if nameless and scene.bands_were_named and len(scene.bands) == count:
            return scene  # the user has said which bands stand for the model's
        have = listing(scene.product.bands[i].id for i in offered)
        remedy = "Use a scene with those, or train again."
        if nameless:
            remedy = "Name the matching bands, in that order, with `bands=`."
        raise InputError(f"The model needs bands {listing(model.bands_)}, but {scene.name} gives {have}. {remedy}")
    require(
        not nameless or scene.bands_were_named or len(offered) == model.scene_bands_,
        f"The model knows its bands only by position in a file of {model.scene_bands_} bands, and {scene.name} has "
        f"{len(offered)}. Name the matching bands with `bands=`.",
    )
    require(
        not scene.bands_were_named or len(offered) == count,
        f"The model uses bands {listing(model.bands_)}, not the {len(offered)} named. "
        "Leave out `bands=`, or train again.",
    )
    return scene.with_bands(found)


def check_declared_units(scene: Scene, model: Model) -> list[str]:
    """Refuse units that are declared to differ. Two kinds of reflectance give only a notice."""
    trained = model.units_
    offered = scene.product.units
    reflectance = (naming.TOA, naming.SURFACE)
    mismatch = f"The model was trained on {trained}, but {scene.name} is in {offered}."
    if trained in reflectance and offered == naming.DIGITAL_NUMBERS:
        raise InputError(f"{mismatch} Add `reflectance=True`.")
    if trained == naming.DIGITAL_NUMBERS and offered in reflectance:
        raise InputError(f"{mismatch} Train it with `reflectance=True`, or on a Level-2 product.")
    if trained in reflectance and offered in reflectance and trained != offered:
        return [f"{mismatch} The atmosphere will shift the classes."]
    sensors = {"TM" if sensor == "ETM+" else sensor for sensor in (model.sensor_, scene.product.sensor)}
    if trained == offered == naming.DIGITAL_NUMBERS and len(sensors) > 1:
        raise InputError(
            f"The model was trained on {model.sensor_} DN, which mean something else in {scene.product.sensor}. "
            "Train and classify with `reflectance=True`."
        )
    return []


def _plainly_fits(scene: Scene, envelope: Envelope) -> bool:
    """Glance at a few patches, which spares a pass over the scene in the usual case."""
    grid = scene.grid
    middles = (np.arange(_GLANCE_SIDE) + 0.5) / _GLANCE_SIDE
    centres = [Window(int(x * grid.width), int(y * grid.height), 0, 0) for y in middles for x in middles]
    patches = [centre.grown(_GLANCE_MARGIN).overlap(grid.window) for centre in centres]
    found = [values[:, valid] for values, valid in scene.read_each(patches) if valid.any()]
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
    if home is not None and home.overlap(whole.grid.window) == home:
        digest = read_landmarks(replace(whole, extent=home)).digest
        return _Kinship.SAME if digest == landmarks.digest else _Kinship.OTHER
    lies_between_them = home is not None and home.overlap(whole.grid.window) == whole.grid.window
    return _Kinship.UNKNOWN if lies_between_them else _Kinship.OTHER


def _spectra_in_tile(whole: Scene, known: KnownSpectra, tile: Window) -> np.ndarray:
    values, valid = whole.read(tile)
    return np.isin(known.checksums, checksums(values[:, valid]))


def _by_spectra(whole: Scene, known: KnownSpectra) -> _Kinship:
    """Look for the training pixels anywhere in the scene."""
    found = whole.runner.collect(partial(_spectra_in_tile, whole, known), whole.tiles(24), "Comparing")
    return _Kinship.SAME if np.any(found, axis=0).all() else _Kinship.OTHER


def _kinship(scene: Scene, model: Model) -> _Kinship:
    whole = replace(scene, extent=scene.product.grid.window, keep=())
    if isinstance(model.origin_, KnownSpectra):
        return _by_spectra(whole, model.origin_)
    landmarks = landmarks_of(model.origin_)
    return _Kinship.OTHER if landmarks is None else _by_landmarks(whole, landmarks)


def _could_be_stored_as(pixels: np.ndarray, dtype: str) -> bool:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.array_equal(pixels.astype(dtype), pixels)


def check_fit(scene: Scene, model: Model) -> list[str]:
    """Refuse a scene that is mostly unlike the training pixels, unless it is or may be the one that they are from."""
    envelope = model.envelope_
    if envelope is None:  # an estimator that was fitted elsewhere
        return []
    if isinstance(model.origin_, TrainingScene) and model.origin_.is_source_of(scene):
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
