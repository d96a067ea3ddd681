"""From what the user names to a list of scenes, each with its name and date."""

from __future__ import annotations

import contextlib
import datetime
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from rsclass.base import limits
from rsclass.base.bands import band_number, role_in
from rsclass.base.errors import InputError, listing, require
from rsclass.base.frozen import frozen
from rsclass.base.sources import SceneSource
from rsclass.io.arrays import is_xarray
from rsclass.io.files import without_secrets
from rsclass.io.legends import read_declared
from rsclass.io.raster_source import RasterFile
from rsclass.scenes.composite.dates import Dates, date_in, date_of, given_dates
from rsclass.scenes.opening import SceneOptions, open_scene
from rsclass.scenes.products.band_files import stem
from rsclass.scenes.scene import Scene

if TYPE_CHECKING:
    import xarray


@frozen(eq=False)
class Input:
    """One of the scenes of a composite."""

    name: str
    date: datetime.date | None
    scene: Scene


class _Named(NamedTuple):
    """A scene that is not yet open. Only an array's `date` is known by now."""

    name: str
    source: SceneSource
    date: datetime.date | None = None


@contextlib.contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Name the scene in an error, as every scene of a series may have a file called B04.tif."""
    try:
        yield
    except InputError as error:
        message = str(error)
        if name in message:
            raise
        rest = message.removeprefix(os.path.basename(name) + " ")
        raise type(error)(f"{name}: {message}" if rest == message else f"{name} {rest}") from error


def _time_dimension(data: xarray.DataArray | xarray.Dataset) -> str | None:
    for dimension in map(str, data.dims):
        if dimension in ("time", "date", "year") or (dimension in data.coords and data[dimension].dtype.kind == "M"):
            return dimension
    return None


def _date_of_array(data: xarray.DataArray | xarray.Dataset, coordinate: str) -> datetime.date | None:
    """None where the times are mere numbers."""
    if coordinate not in data.coords or data[coordinate].size != 1:
        return None
    (time,) = data[coordinate].values.ravel()
    return date_in(str(time))


def _times_of(data: xarray.DataArray | xarray.Dataset, name: str) -> list[_Named]:
    dimension = _time_dimension(data)
    if dimension is None:
        return [_Named(name, data, _date_of_array(data, "time"))]
    _require_few(data.sizes[dimension])
    slices = [data.isel({dimension: position}) for position in range(data.sizes[dimension])]
    return [
        _Named(f"{name} at {dimension} {position}", one, _date_of_array(one, dimension))
        for position, one in enumerate(slices)
    ]


def _named(source: SceneSource, place: str) -> list[_Named]:
    if is_xarray(source):
        return _times_of(source, f"array {place}" if place else "the array")
    if isinstance(source, str | os.PathLike):
        return [_Named(without_secrets(os.fspath(source)), source)]
    return [_Named(source.name if isinstance(source, Scene) else f"scene {place}".strip(), source)]


def _require_few(count: int) -> None:
    require(
        count <= limits.COMPOSITE_SCENES,
        f"There are {count:,} scenes, more than the limit of {limits.COMPOSITE_SCENES:,}. Choose a shorter period.",
    )


def _listed(sources: SceneSource | Iterable[SceneSource]) -> list[_Named]:
    is_one = is_xarray(sources) or isinstance(sources, str | np.ndarray) or not isinstance(sources, Iterable)
    if is_one:
        return _named(cast("SceneSource", sources), "")
    return [
        one
        for place, source in enumerate(cast("Iterable[SceneSource]", sources), 1)
        for one in _named(source, str(place))
    ]


def _refuse_band_files(inputs: Sequence[Input]) -> None:
    """Other commands take a list of files as the bands of one scene, whose median would mean nothing."""
    names = [one.scene.name for one in inputs if len(one.scene.product.bands) == 1]
    bands = {band_number(stem(name)) or role_in(stem(name)) for name in names} - {None}
    if not names:  # a file for each band may have its dates as bands
        names = [one.scene.name for one in inputs if not any(band.role for band in one.scene.bands)]
        bands = {role_in(stem(name)) for name in names} - {None}
    require(
        len(bands) < 2,
        f"{listing(names, 4)} are named as different bands, but each file is taken as a scene. Give a folder "
        "for each scene. If they are dates of one band, name it with `band_names=`.",
    )


def _require_quantity(scene: Scene) -> None:
    """Refuse a file of one band that holds classes, or whose corners have a value that may be fill or the sea."""
    (band,) = scene.product.bands
    source = band.channel.source
    if not isinstance(source, RasterFile):
        return
    declared = read_declared(source.path)
    require(
        not (declared.own or declared.names),
        f"{scene.name} is a map of classes, whose ids have no median. Classify a composite of the scenes.",
    )
    guess = scene.stored_bands[0].fill_guess
    for corner in guess.corners if guess else ():
        (value,), valid = scene.whole().read(corner)
        require(
            valid.all() or value.item() != 0 or not open_scene(scene.whole(), nodata="none").read(corner).valid.all(),
            f"{scene.name} has 0 in its corners, and declares no nodata. If 0 is fill, add `nodata=0`. If it is a "
            "value, as the height of the sea is, add `nodata='none'`.",
        )


def _opened(named: _Named, options: SceneOptions) -> Input:
    with blamed_on(named.name):
        scene = open_scene(named.source, **options)
        if len(scene.product.bands) == 1 and not isinstance(named.source, Scene):
            _require_quantity(scene)
        return Input(named.name, named.date or date_of(scene.product), scene)


def open_inputs(
    sources: SceneSource | Iterable[SceneSource], dates: Dates | None, options: SceneOptions
) -> list[Input]:
    """Each scene in the order given. An array with a time dimension gives one for each time."""
    listed = _listed(sources)
    require(listed, "There are no scenes to make a composite of.")
    _require_few(len(listed))
    try:
        inputs = [_opened(named, options) for named in listed]
    except InputError as error:
        name = listed[0].name
        if len(listed) > 1 or not os.path.isdir(name):
            raise
        raise InputError(
            f"{error} If the folder holds several scenes, list them, as {name}/* does in a shell."
        ) from error
    if options.get("band_names") is None:
        _refuse_band_files(inputs)
    if dates is None:
        return inputs
    return [replace(one, date=date) for one, date in zip(inputs, given_dates(dates, len(inputs)))]
