"""xarray in and out, by the conventions that rioxarray and odc-geo share."""

from __future__ import annotations

import contextlib
import json
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from affine import Affine
from rasterio.crs import CRS

from rsclass.bands import identify
from rsclass.control import Control, ControlPoint
from rsclass.errors import require
from rsclass.grid import Grid, Window
from rsclass.io.product import SCENE_TAG, Band, Product, recorded, require_few_bands
from rsclass.io.raster import files_behind

if TYPE_CHECKING:
    import xarray

_AXES = (("y", "x"), ("latitude", "longitude"), ("lat", "lon"))


def is_xarray(value: Any) -> bool:
    return type(value).__module__.startswith("xarray.")


@dataclass(frozen=True, eq=False)
class ArraySource:
    """A `(band, y, x)` xarray Variable, in memory or lazy. It is its own handle."""

    variable: Any

    def open(self) -> contextlib.AbstractContextManager[ArraySource]:
        return contextlib.nullcontext(self)

    def read(self, indexes: Sequence[int], window: Window, out: np.ndarray | None = None) -> np.ndarray:
        _, rows, cols = window.inside(Window(0, 0, 0, 0))
        whole = list(indexes) == list(range(1, len(self.variable) + 1))
        part = self.variable[slice(None) if whole else np.array(indexes) - 1, rows, cols]
        values = part.compute(scheduler="synchronous").values
        out = np.empty(values.shape, values.dtype) if out is None else out
        out[:] = values
        return out

    def unmasked(self, index: int, window: Window) -> np.ndarray:
        return np.ones(window.shape, bool)


def _control_points(geojson: str) -> tuple[ControlPoint, ...]:
    """Read control points as rioxarray keeps them."""
    return tuple(
        ControlPoint(feature["properties"]["row"], feature["properties"]["col"], *feature["geometry"]["coordinates"])
        for feature in json.loads(geojson)["features"]
    )


def _control_geojson(points: Sequence[ControlPoint]) -> str:
    features = [
        {
            "type": "Feature",
            "properties": {"id": point.id or str(number), "info": "", "row": point.row, "col": point.col},
            "geometry": {"type": "Point", "coordinates": [point.x, point.y, point.z or 0]},
        }
        for number, point in enumerate(points, 1)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


def _grid(array: Any, y: str, x: str) -> Grid:
    mapping: Any = next((c.attrs for c in array.coords.values() if {"crs_wkt", "spatial_ref"} & set(c.attrs)), {})
    mapping = mapping or getattr(array.coords.get("spatial_ref"), "attrs", {})
    crs = mapping.get("crs_wkt") or mapping.get("spatial_ref") or array.attrs.get("crs")
    stored = None
    if "GeoTransform" in mapping:
        stored = Affine.from_gdal(*map(float, mapping["GeoTransform"].split()))
    elif "transform" in array.attrs:
        stored = Affine(*tuple(array.attrs["transform"])[:6])
    transform = stored or Affine.identity()
    if x in array.coords and y in array.coords and not (transform.b or transform.d):
        # Slicing leaves the stored transform stale, so the coordinates decide.
        axes = []
        for name, size, origin in ((x, transform.a, transform.c), (y, transform.e, transform.f)):
            values = np.asarray(array[name], float)
            step = (values[-1] - values[0]) / (len(values) - 1) if len(values) > 1 else size
            require(
                np.allclose(np.diff(values), step, rtol=0.05), f"The array's {name} coordinates are not evenly spaced."
            )
            cells = (values[0] - origin) / size
            if stored and np.isclose(step, size, rtol=1e-6) and abs(2 * cells - round(2 * cells)) < 1e-3:
                axes.append((size, origin + size * (round(2 * cells) // 2)))  # centres, or stackstac's corners
            else:
                axes.append((step, values[0] - step / 2))
        transform = Affine(axes[0][0], 0, axes[0][1], 0, axes[1][0], axes[1][1])
    grid = Grid(array.sizes[x], array.sizes[y], transform, CRS.from_user_input(str(crs)) if crs else None)
    if "gcps" in mapping:  # the CRS is then the points', and the transform only says where a slice begins
        control = Control(_control_points(mapping["gcps"]), grid.crs)
        grid = replace(grid, crs=None, control=control.cut_at(round(transform.c), round(transform.f)))
    given = tuple(np.asarray(array[name]) for name in (y, x))
    centred = all(np.allclose(own, centres, 0, abs(transform.a) / 100) for own, centres in zip(given, grid.centres))
    return replace(grid, axes=given) if centred else grid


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
    y, x = next((pair for pair in _AXES if set(pair) <= set(arrays[0].dims)), ("", ""))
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
    known, grid = recorded(data.attrs.get(SCENE_TAG)), _grid(arrays[0].assign_attrs(data.attrs), y, x)
    bands = tuple(Band(id, *part) for id, part in zip(identify(names, parts[0][2], known.get("sensor")), parts))
    chunks = parts[0][0].variable.chunks
    blocks = (max(chunks[1]), max(chunks[2])) if chunks else (1, grid.width)
    sources = {part.encoding.get("source") for part in (data, *arrays)} - {None}
    files = tuple(file for source in sorted(sources) for file in files_behind(str(source)))
    return Product("the array", grid, bands, blocks, files, **known)


def _read_block(read: Callable[[Window], np.ndarray], block_info: Any = None) -> np.ndarray:
    *_, (top, bottom), (left, right) = block_info[None]["array-location"]
    return read(Window(left, top, right - left, bottom - top))


def lazy_array(
    read: Callable[[Window], np.ndarray],
    tiles: Sequence[Window],
    grid: Grid,
    dtype: Any,
    bands: Sequence[str] | None,
    attrs: dict[str, Any],
) -> xarray.DataArray:
    """A dask-backed DataArray, `(band, y, x)` or without `bands` `(y, x)`, whose chunks are the tiles."""
    import dask.array
    import xarray

    chunks = [tuple(t.height for t in tiles if t.col == 0), tuple(t.width for t in tiles if t.row == 0)]
    t, coords = grid.transform, dict[str, Any]()
    if bands is not None:
        chunks.insert(0, (len(bands),))
        coords["band"] = list(bands)
    if not (t.b or t.d):
        coords |= dict(zip("yx", grid.centres))
    mapping = {"GeoTransform": " ".join(repr(float(value)) for value in t.to_gdal())}
    crs = grid.crs
    if grid.control.points and not grid.georeferenced:
        crs = grid.control.crs
        mapping["gcps"] = _control_geojson(grid.control.cut_at(-round(t.c), -round(t.f)).points)
    if crs:
        mapping |= dict.fromkeys(("crs_wkt", "spatial_ref"), crs.to_wkt())
    coords["spatial_ref"] = xarray.DataArray(0, attrs=mapping)
    meta = np.empty((0,) * len(chunks), dtype)
    data = dask.array.map_blocks(
        partial(_read_block, read), chunks=tuple(chunks), dtype=dtype, meta=meta, name=f"rsclass-{uuid.uuid4().hex}"
    )
    array = xarray.DataArray(data, coords, ("band", "y", "x")[-len(chunks) :], "rsclass", attrs)
    array.encoding["grid_mapping"] = "spatial_ref"
    return array
