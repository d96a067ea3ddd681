"""NumPy's .npy files and MATLAB's .mat files, which hold an image with no georeferencing."""

import math
from pathlib import Path

import numpy as np

from rsclass.base import limits
from rsclass.base.errors import InputError, UnreadableError, listing, require

ARRAY_SUFFIXES = (".npy", ".mat")

_MATLAB_NUMBERS = ("double", "single", "logical", "int", "uint")


def _bands_first(cube: np.ndarray, name: str) -> np.ndarray:
    """NumPy has no convention. The bands are the end that is much the shortest, or else the odd one beside a square."""
    first, middle, last = cube.shape
    if 2 * first <= min(middle, last):
        return cube
    if 2 * last <= min(first, middle) or first == middle != last:
        return np.moveaxis(cube, -1, 0)
    require(
        first != middle == last,
        f"{name} is {first} × {middle} × {last}, so it may have {first} bands or {last}. Save it with "
        "scipy.io.savemat, as rows × columns × bands, or give a DataArray with the dimensions band, y and x.",
    )
    return cube


def _read_npy(path: Path) -> np.ndarray:
    values = np.lib.format.open_memmap(path, mode="r")
    require(values.ndim in (2, 3), f"{path.name} has {values.ndim} dimensions, but an image has 2 or 3.")
    return _bands_first(values, path.name) if values.ndim == 3 else values[None]


def _read_mat(path: Path, dimensions: int) -> np.ndarray:
    import scipy.io

    shapes = {
        name: shape
        for name, shape, kind in scipy.io.whosmat(path)
        if kind.startswith(_MATLAB_NUMBERS) and len(shape) in (2, 3) and min(shape[:2]) > 1
    }
    names = [name for name, shape in shapes.items() if len(shape) == dimensions] or list(shapes)
    require(names, f"{path.name} holds no array of rows × columns, or of rows × columns × bands.")
    require(len(names) == 1, f"{path.name} holds several images: {listing(names)}. Save one in a file of its own.")
    (name,) = names
    require(
        math.prod(shapes[name]) <= limits.MATLAB_VALUES,
        f"{path.name} has more than the limit of {limits.MATLAB_VALUES:,} values. Save it as .npy or GeoTIFF.",
    )
    values = scipy.io.loadmat(path, variable_names=names)[name]
    return np.moveaxis(np.atleast_3d(values), -1, 0)


def read_array_file(path: Path, *, dimensions: int) -> np.ndarray:
    """`(bands, rows, columns)` values. Of several arrays in a file, it is the one with so many `dimensions`."""
    try:
        return _read_npy(path) if path.suffix.lower() == ".npy" else _read_mat(path, dimensions)
    except InputError:
        raise
    except NotImplementedError:
        raise InputError(f"{path.name} is in MATLAB's format 7.3. Save it again with save -v7.") from None
    except Exception as error:  # on a damaged file, both readers raise errors of a dozen kinds
        raise UnreadableError(
            f"Cannot read {path.name}: it is damaged, or not an array of numbers ({error}). Save it again."
        ) from error
