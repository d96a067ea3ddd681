"""xarray objects as products."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from rsclass.base.bands import identify
from rsclass.base.errors import require
from rsclass.io.raster import files_behind
from rsclass.scenes.products.product import SCENE_TAG, Band, Product, recorded, require_few_bands

if TYPE_CHECKING:
    pass

from rsclass.io.arrays import AXES, ArraySource, grid_of_array


def _names(array: Any, dimension: str) -> list[str | None]:
    count, long_names = array.sizes[dimension], array.attrs.get("long_name")
    labels = array[dimension].values if dimension in array.coords else np.arange(1, count + 1)
    if labels.dtype.kind not in "iu":
        return [str(label) for label in labels]
    if isinstance(long_names, tuple | list) and labels.min() >= 1 and labels.max() <= len(long_names):
        return [long_names[label - 1] for label in labels]
    return [None if labels[0] == 0 else f"B{label}" for label in labels]


def describe_array(data: Any) -> Product:
    """Describe a DataArray with a band dimension, or a Dataset with a variable for each band."""
    arrays = [a for a in data.data_vars.values() if a.ndim > 1] if hasattr(data, "data_vars") else [data]
    require(arrays and all(array.size for array in arrays), "The array is empty.")
    y, x = next((pair for pair in AXES if set(pair) <= set(arrays[0].dims)), ("", ""))
    require(y, f"The array needs dimensions named y and x; it has {', '.join(map(str, arrays[0].dims))}.")
    names, parts = [], []
    for array in arrays:
        array = array.squeeze([d for d in array.dims if d not in (y, x, "band") and array.sizes[d] == 1])
        others = [d for d in array.dims if d not in (y, x)]
        require(
            len(others) < 2 and "time" not in others,
            f"The array has the dimensions {', '.join(map(str, array.dims))}. "
            "Select one time first, as with .isel(time=0).",
        )
        require(array.dtype.kind in "biuf", f"The array holds {array.dtype}, not real numbers.")
        names += _names(array, others[0]) if others else [str(array.name) if len(arrays) > 1 else None]
        variable = array.variable.transpose(*others, y, x)
        source = ArraySource(variable if others else variable.set_dims(("band", y, x)))
        fill = next((array.attrs[key] for key in ("_FillValue", "nodata") if array.attrs.get(key) is not None), None)
        if fill is None and array.encoding.get("_FillValue") is not None:
            fill = np.nan
        dtype = "uint8" if array.dtype == bool else array.dtype.name
        parts += [(source, n + 1, dtype, () if fill is None else (float(fill),)) for n in range(len(source.variable))]
    require_few_bands(len(parts), "The array")
    known, grid = recorded(data.attrs.get(SCENE_TAG)), grid_of_array(arrays[0].assign_attrs(data.attrs), y, x)
    bands = tuple(Band(id, *part) for id, part in zip(identify(names, parts[0][2], known.get("sensor")), parts))
    chunks = parts[0][0].variable.chunks
    blocks = (max(chunks[1]), max(chunks[2])) if chunks else (1, grid.width)
    sources = {part.encoding.get("source") for part in (data, *arrays)} - {None}
    files = tuple(file for source in sorted(sources) for file in files_behind(str(source)))
    return Product("the array", grid, bands, blocks, files, **known)
