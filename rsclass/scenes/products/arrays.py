"""xarray objects as products."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rsclass.base.bands import BandId
from rsclass.base.errors import InputError, announce, listing, require
from rsclass.base.frozen import frozen
from rsclass.base.window import Shape
from rsclass.io.array_origins import origin_of
from rsclass.io.array_source import ArrayBands, array_source
from rsclass.io.arrays import grid_of_array
from rsclass.io.raster import files_behind, open_dataset
from rsclass.io.sources import Channel
from rsclass.scenes.band_names import identify
from rsclass.scenes.products.band_tags import TaggedBand, descriptions_of, micrometres, tagged_bands
from rsclass.scenes.products.product import SCENE_TAG, Product, SceneTag, require_few_bands
from rsclass.scenes.products.scale_tags import declared_scaling, units_after
from rsclass.scenes.stored_band import UNSCALED, Scaling, StoredBand

if TYPE_CHECKING:
    import xarray
    from numpy.typing import ArrayLike


class _Dimensions(NamedTuple):
    y: str
    x: str


_DIMENSIONS = (_Dimensions("y", "x"), _Dimensions("latitude", "longitude"), _Dimensions("lat", "lon"))


@frozen
class _Plane:
    """One band of an array, before the bands are identified together."""

    description: str | None
    channel: Channel
    blocks: Shape
    nodata: tuple[float, ...]
    scaling: Scaling
    wavelength: float | None
    in_file: TaggedBand | None


def _images_in(data: xarray.DataArray | xarray.Dataset) -> list[xarray.DataArray]:
    import xarray

    if isinstance(data, xarray.DataArray):
        return [data]
    return [array for array in data.data_vars.values() if array.ndim > 1]


def _dimensions_of(array: xarray.DataArray) -> _Dimensions:
    for dimensions in _DIMENSIONS:
        if set(dimensions) <= set(array.dims):
            return dimensions
    raise InputError(f"The array needs dimensions named y and x; it has {listing(array.dims)}.")


def _descriptions(array: xarray.DataArray, dimension: str) -> list[str | None]:
    """From the band coordinate, or from the long names that rioxarray numbers by it."""
    coordinate = array[dimension].values if dimension in array.coords else np.arange(1, array.sizes[dimension] + 1)
    if coordinate.dtype.kind not in "iu":
        return [str(name) for name in coordinate]
    long_names = array.attrs.get("long_name")
    if isinstance(long_names, tuple | list) and coordinate.min() >= 1 and coordinate.max() <= len(long_names):
        return [long_names[number - 1] for number in coordinate]
    counts_from_zero = coordinate[0] == 0
    return [None if counts_from_zero else f"B{number}" for number in coordinate]


def _nodata(array: xarray.DataArray) -> tuple[float, ...]:
    for key in ("_FillValue", "nodata"):
        if array.attrs.get(key) is not None:
            return (float(array.attrs[key]),)
    is_masked = array.encoding.get("_FillValue") is not None
    return (np.nan,) if is_masked else ()


def _band_numbers(array: xarray.DataArray, count: int) -> list[int] | None:
    """The places, from 1, that the array's bands have in the file of `count` bands that rioxarray opened."""
    if "band" not in array.coords or array["band"].dtype.kind not in "iu":
        return None
    numbers: list[int] = np.atleast_1d(array["band"].values).tolist()
    return numbers if min(numbers) >= 1 and max(numbers) <= count else None


def _numbered_variable(array: xarray.DataArray) -> int | None:
    """The place in its file of a variable that rioxarray's band_as_variable made."""
    found = re.fullmatch(r"band_([1-9]\d*)", str(array.name))
    return int(found[1]) if found else None


def _single_description(array: xarray.DataArray, name: str | None) -> str | None:
    long_name = array.attrs.get("long_name")
    if isinstance(long_name, str) and _numbered_variable(array):
        return long_name
    if name is None and "band" in array.coords:  # one band was selected
        return _descriptions(array.expand_dims("band"), "band")[0] if array["band"].ndim == 0 else None
    return name


def _bands_in_file(array: xarray.DataArray, count: int) -> Sequence[TaggedBand | None]:
    """The bands as their file declares them, if rioxarray opened it and the user has at most selected some."""
    unknown = [None] * count
    path = str(array.encoding.get("source"))
    if "rasterio_dtype" not in array.encoding or not os.path.isfile(path):
        return unknown
    try:
        with open_dataset(path) as dataset:
            variable = _numbered_variable(array)
            numbers = [variable] if variable else _band_numbers(array, dataset.count)
            if not numbers or len(set(numbers)) != count or max(numbers) > dataset.count:
                return unknown
            long_names = np.atleast_1d(array.attrs.get("long_name", ())).tolist()
            if not set(long_names) <= set(descriptions_of(dataset)):
                return unknown
            tagged = tagged_bands(dataset, dataset.count, SceneTag.parse(dataset.tags().get(SCENE_TAG)).sensor)
    except InputError:
        return unknown
    return [tagged[number - 1] for number in numbers]


def _wavelengths(array: xarray.DataArray, count: int) -> list[float | None]:
    """From the coordinate that rioxarray or stackstac gives them."""
    for key in ("wavelength", "center_wavelength"):
        if key in array.coords and array[key].size == count:
            return [micrometres(value) for value in array[key].values.ravel()]
    return [None] * count


def _identities(planes: Sequence[_Plane], sensor: str | None) -> list[BandId]:
    in_file = [plane.in_file.id for plane in planes if plane.in_file]
    if len(set(in_file)) == len(planes):
        return in_file
    descriptions = [plane.description for plane in planes]
    return identify(descriptions, planes[0].channel.dtype.name, sensor, [plane.wavelength for plane in planes])


def _for_each_band(array: xarray.DataArray, value: ArrayLike, count: int) -> list[float]:
    """An attribute that has one number, or one for each band of the array's file."""
    try:
        values: list[float] = np.asarray(value, float).ravel().tolist()
    except (TypeError, ValueError):
        raise InputError(f"The array's scale or offset is {value!r}, not a number. Correct that attribute.") from None
    if len(values) == 1:
        return values * count
    numbers = _band_numbers(array, len(values))
    if numbers and len(numbers) == count:
        return [values[number - 1] for number in numbers]
    require(len(values) == count, f"The array has {count} bands but {len(values)} scales or offsets. Give one a band.")
    return values


def _scalings(array: xarray.DataArray, count: int) -> list[Scaling]:
    """What is still to be applied. Decoding moves these attributes away, but arithmetic may leave them behind."""
    attrs = array.attrs
    scales = _for_each_band(array, attrs.get("scales", attrs.get("scale_factor", 1)), count)
    offsets = _for_each_band(array, attrs.get("offsets", attrs.get("add_offset", 0)), count)
    scalings = list(map(declared_scaling, scales, offsets))
    is_as_opened = "source" in array.encoding or "rasterio_dtype" in array.encoding
    is_decoded = "scale_factor" in array.encoding or "scales" in array.encoding
    if is_decoded:
        return [UNSCALED] * count
    if array.dtype.kind != "f" or is_as_opened or set(scalings) == {UNSCALED}:
        return scalings
    announce(
        [
            "The array has a scale or offset among its attributes, but was computed, so they are taken as applied. "
            "If they are not, open its file with mask_and_scale=True."
        ]
    )
    return [UNSCALED] * count


def _source_of(variable: xarray.Variable, others: list[str], plane: _Dimensions) -> ArrayBands:
    if variable.dims == (*others, *plane) and (in_file := origin_of(variable)):
        return in_file
    variable = variable.transpose(*others, *plane)
    source = array_source(variable if others else variable.set_dims(("band", *plane)))
    return ArrayBands(source, range(1, len(source.variable) + 1), source.blocks)


def _planes(array: xarray.DataArray, plane: _Dimensions, name: str | None) -> list[_Plane]:
    """An array's bands. `name` describes it if it is a single one."""
    array = array.squeeze([dim for dim in array.dims if dim not in (*plane, "band") and array.sizes[dim] == 1])
    others = [str(dim) for dim in array.dims if dim not in plane]
    require(
        len(others) < 2 and "time" not in others,
        f"The array has the dimensions {listing(array.dims)}. Select one time first, as with .isel(time=0), or reduce "
        "a dimension called time with `composite()`.",
    )
    require(array.dtype.kind in "biuf", f"The array holds {array.dtype}, not real numbers.")
    source, indexes, blocks = _source_of(array.variable, others, plane)
    descriptions = _descriptions(array, others[0]) if others else [_single_description(array, name)]
    dtype = np.dtype("uint8" if array.dtype == bool else array.dtype.name)
    count = len(descriptions)
    facts = zip(
        indexes, descriptions, _scalings(array, count), _wavelengths(array, count), _bands_in_file(array, count)
    )
    return [
        _Plane(description, Channel(source, index, dtype), blocks, _nodata(array), scaling, wavelength, in_file)
        for index, description, scaling, wavelength, in_file in facts
    ]


def _files(data: xarray.DataArray | xarray.Dataset, images: list[xarray.DataArray]) -> tuple[str, ...]:
    sources = {str(part.encoding["source"]) for part in (data, *images) if part.encoding.get("source")}
    return tuple(file for source in sorted(sources) for file in files_behind(source))


def describe_array(data: xarray.DataArray | xarray.Dataset) -> Product:
    """Describe a DataArray with a band dimension, or a Dataset with a variable for each band."""
    images = _images_in(data)
    require(images and all(image.size for image in images), "The array is empty.")
    dimensions = _dimensions_of(images[0])
    planes = []
    for image in images:
        planes += _planes(image, dimensions, name=str(image.name) if len(images) > 1 else None)
    require_few_bands(len(planes), "The array")
    tag = SceneTag.parse(data.attrs.get(SCENE_TAG))
    grid = grid_of_array(images[0].assign_attrs(data.attrs), dimensions.y, dimensions.x)
    ids = _identities(planes, tag.sensor)
    units = units_after((plane.scaling for plane in planes), tag.units)
    bands = tuple(
        StoredBand(
            id=id,
            grid=grid,
            channel=plane.channel,
            stored_blocks=plane.blocks,
            units=units,
            scaling=plane.scaling,
            nodata=plane.nodata,
            is_bad=plane.in_file is not None and plane.in_file.is_bad,
            may_guess_fill=not (plane.nodata and SCENE_TAG in data.attrs),
        )
        for id, plane in zip(ids, planes)
    )
    return Product(
        name="the array",
        grid=grid,
        bands=bands,
        files=_files(data, images),
        sensor=tag.sensor,
        units=units,
        layer_tags=tag.layers,
    )
