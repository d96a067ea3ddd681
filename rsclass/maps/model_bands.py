"""Finding a model's bands in a scene, and refusing units that are declared to differ."""

from rsclass.base.bands import BandId
from rsclass.base.errors import InputError, listing, require
from rsclass.base.units import DIGITAL_NUMBERS, SURFACE, TOA
from rsclass.models import Model
from rsclass.scenes.scene import Scene
from rsclass.scenes.stored_band import StoredBand

_REFLECTANCE = (TOA, SURFACE)


def _matching(wanted: BandId, offered: list[StoredBand]) -> StoredBand | None:
    return next((band for band in offered if wanted.same_as(band.id)), None)


def _require_same_count(scene: Scene, count: int) -> None:
    require(
        len(scene.layers) == count,
        f"The model takes {count} bands, but {scene.name} gives {len(scene.layers)}. Choose them with `bands=`.",
    )


def with_model_bands(scene: Scene, model: Model) -> Scene:
    """The scene with the model's bands, in the model's order."""
    wanted = model.bands_
    if wanted is None:
        _require_same_count(scene, model.n_features_in_)
        scene.require_complete()
        return scene
    scene.product.require_cloud_mask()
    if scene.bands == wanted and not any(band.by_position for band in wanted):
        return scene
    offered = scene.stored_bands if scene.bands_were_named else list(scene.product.bands)
    found = [band for id in wanted if (band := _matching(id, offered))]
    by_position = any(band.by_position for band in (*wanted, *scene.bands))
    if len(found) < len(wanted):
        if by_position and scene.bands_were_named and len(offered) == len(wanted):
            return scene  # the user has said which bands stand for the model's
        remedy = "Use a scene with those, or train again."
        if by_position:
            remedy = "Name the matching bands, in that order, with `bands=`."
        have = listing(band.id for band in offered)
        raise InputError(f"The model needs bands {listing(wanted)}, but {scene.name} gives {have}. {remedy}")
    if scene.bands_were_named:
        require(
            len(offered) == len(wanted),
            f"The model uses bands {listing(wanted)}, not the {len(offered)} named. "
            "Leave out `bands=`, or train again.",
        )
    elif by_position:
        require(
            len(offered) == model.scene_bands_,
            f"The model knows its bands only by position in a file of {model.scene_bands_} bands, and {scene.name} has "
            f"{len(offered)}. Name the matching bands with `bands=`.",
        )
    return scene.with_bands(found)


def _calibration_family(sensor: str | None) -> str | None:
    return "TM" if sensor == "ETM+" else sensor


def check_declared_units(scene: Scene, model: Model) -> list[str]:
    """Refuse units that are declared to differ. Two kinds of reflectance give only a notice."""
    trained = model.units_
    offered = scene.product.units
    mismatch = f"The model was trained on {trained}, but {scene.name} is in {offered}."
    if trained in _REFLECTANCE and offered == DIGITAL_NUMBERS:
        raise InputError(f"{mismatch} Add `reflectance=True`.")
    if trained == DIGITAL_NUMBERS and offered in _REFLECTANCE:
        raise InputError(f"{mismatch} Train it with `reflectance=True`, or on a Level-2 product.")
    if trained in _REFLECTANCE and offered in _REFLECTANCE and trained != offered:
        return [f"{mismatch} The atmosphere will shift the classes."]
    other_sensor = _calibration_family(model.sensor_) != _calibration_family(scene.product.sensor)
    if trained == offered == DIGITAL_NUMBERS and other_sensor:
        raise InputError(
            f"The model was trained on {model.sensor_} DN, which mean something else in {scene.product.sensor}. "
            "Train and classify with `reflectance=True`."
        )
    return []
