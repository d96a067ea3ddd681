"""The option `nodata`, which takes a number or "none"."""

from rsclass.base.errors import InputError
from rsclass.scenes.scene import Scene


def means_none(option: object) -> bool:
    return isinstance(option, str) and option.strip().lower() == "none"


def with_nodata(scene: Scene, nodata: float | str) -> Scene:
    """The scene with this value as nodata too."""
    try:
        value = float(nodata)
    except ValueError:
        raise InputError(f"`nodata=` takes a number or none, not '{nodata}'.") from None
    return scene.with_bands_changed(lambda band: band.with_nodata(value))
