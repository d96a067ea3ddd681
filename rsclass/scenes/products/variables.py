"""A netCDF file with a variable for each band, as a product."""

from collections import Counter
from dataclasses import replace

from rsclass.base.errors import announce, listing, require
from rsclass.scenes.band_names import identify
from rsclass.scenes.products.product import Product, require_few_bands
from rsclass.scenes.products.scale_tags import units_after

_COORDINATES = ("lat", "lon", "latitude", "longitude")
_BOUNDS = ("_bnds", "_bounds")


def image_variables(parts: list[str]) -> dict[str, str]:
    """The names of the variables that are not coordinates, and the paths that GDAL opens."""
    named = {part.rpartition(":")[2].rpartition("/")[2]: part for part in parts}
    if len(named) < len(parts):  # groups repeat a name
        named = {part.rpartition(":")[2]: part for part in parts}
    require_few_bands(len(named), "The file")
    return {name: part for name, part in named.items() if not (name.lower() in _COORDINATES or name.endswith(_BOUNDS))}


def join_variables(path: str, name: str, variables: dict[str, Product]) -> Product:
    """Those of the commonest size are the bands."""
    require(variables, f"{name} holds only coordinates, and no image.")
    ((shape, _),) = Counter(image.grid.shape for image in variables.values()).most_common(1)
    images = {variable: image for variable, image in variables.items() if image.grid.shape == shape}
    for variable, image in images.items():
        require(
            len(image.bands) == 1,
            f"In {name}, {variable} has {len(image.bands)} dates or bands. Name that variable alone, as "
            f"NETCDF:{path}:{variable}, or open the file with xarray and select one date.",
        )
    others = [variable for variable in variables if variable not in images]
    if others:
        announce([f"Left out of {name}, for lying on another grid: {listing(others)}."])
    first = next(iter(images.values()))
    stored = [image.bands[0] for image in images.values()]
    ids = identify(list(images), stored[0].channel.dtype.name, first.sensor, file_name=name)
    units = units_after((band.scaling for band in stored), first.units)
    bands = tuple(replace(band, id=id, grid=first.grid, units=units) for band, id in zip(stored, ids))
    return replace(first, name=name, bands=bands, files=(path,), units=units)
