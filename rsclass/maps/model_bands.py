"""Finding a model's bands in a scene, and refusing units that are declared to differ."""

from collections.abc import Iterable, Sequence

from rsclass.base.bands import BandId
from rsclass.base.errors import InputError, listing, require
from rsclass.base.sensors import SENSORS, SENTINEL_2, role_of
from rsclass.base.units import DIGITAL_NUMBERS, STORED, SURFACE, TOA
from rsclass.models import Model
from rsclass.scenes.reflectance import UNKNOWN_OFFSET
from rsclass.scenes.scene import Scene
from rsclass.scenes.stored_band import StoredBand

_REFLECTANCE = (TOA, SURFACE)


def _matching(wanted: BandId, offered: list[StoredBand], *, other_sensor: bool) -> StoredBand | None:
    """The band with the same role. Failing that, the one with the same name, unless another sensor gave the name."""
    by_role = [band for band in offered if wanted.role and band.id.role == wanted.role]
    by_name = [] if other_sensor else [band for band in offered if wanted.same_as(band.id)]
    return next(iter(by_role or by_name), None)


def numbers_differ(trained: str | None, offered: str | None) -> bool:
    """Whether both sensors are known, and give the same role different numbers."""
    if trained not in SENSORS or offered not in SENSORS:
        return False
    return any(role_of(number, trained) != role_of(number, offered) for number in ("4", "5"))


def require_same_count(scene: Scene, count: int) -> None:
    require(
        len(scene.layers) == count,
        f"The model takes {count} bands, but {scene.name} gives {len(scene.layers)}. Choose them with `bands=`.",
    )


def _own_count(bands: Iterable[StoredBand]) -> int:
    return sum(not band.id.is_added for band in bands)


def _remedy(missing: BandId, *, by_position: bool) -> str:
    if by_position:
        return "Name the matching bands, in that order, with `bands=`."
    if missing.role is None and missing.name.isidentifier():
        return f"Add it with `add=`, as in `add='{missing.name}=FILE'`, or train again."
    return "Use a scene with those, or train again."


def with_model_bands(scene: Scene, wanted: Sequence[BandId], model: Model) -> Scene:
    """A scene without additions, with those of the model's bands that its product must have, in their order."""
    scene.product.require_cloud_mask()
    if list(scene.bands) == list(wanted) and not any(band.by_position for band in wanted):
        return scene
    offered = scene.stored_bands if scene.bands_were_named else list(scene.product.bands)
    other_sensor = numbers_differ(model.sensor_, scene.product.sensor)
    matches = [_matching(id, offered, other_sensor=other_sensor) for id in wanted]
    found = [band for band in matches if band]
    by_position = any(band.by_position for band in (*wanted, *scene.bands))
    if len(found) < len(wanted):
        if by_position and scene.bands_were_named and len(offered) == len(wanted):
            return scene  # the user has said which bands stand for the model's
        missing = [id for id, band in zip(wanted, matches) if band is None]
        remedy = _remedy(missing[0], by_position=by_position)
        have = listing(band.id for band in offered)
        raise InputError(
            f"The model needs bands {listing(wanted)}, but {scene.name} gives {have}, without {listing(missing)}. "
            f"{remedy}"
        )
    if scene.bands_were_named:
        require(
            len(offered) == len(wanted),
            f"The model uses bands {listing(wanted)}, not the {len(offered)} named. "
            "Leave out `bands=`, or train again.",
        )
    elif by_position:
        require(
            _own_count(offered) == model.scene_bands_,
            f"The model knows its bands only by position in a file of {model.scene_bands_} bands, and {scene.name} has "
            f"{_own_count(offered)}. Name the matching bands with `bands=`.",
        )
    return scene.regridded(found)


def _calibration_family(sensor: str | None) -> str | None:
    return "TM" if sensor == "ETM+" else sensor


def _stores_counts(scene: Scene) -> bool:
    return all(band.channel.dtype.kind != "f" for band in scene.stored_bands if not band.is_extra)


def check_declared_units(scene: Scene, model: Model) -> list[str]:
    """Refuse units that are declared to differ. Two kinds of reflectance give only a notice."""
    trained = model.units_
    offered = scene.product.units
    mismatch = f"The model was trained on {trained}, but {scene.name} is in {offered}."
    if trained in _REFLECTANCE and offered == DIGITAL_NUMBERS:
        raise InputError(f"{mismatch} Add `reflectance=True`.")
    if trained in _REFLECTANCE and offered == STORED and scene.product.sensor == SENTINEL_2 and _stores_counts(scene):
        raise InputError(
            f"The model was trained on {trained}, but {scene.name} does not declare its scale. {UNKNOWN_OFFSET}"
        )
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
