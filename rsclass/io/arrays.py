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

from rsclass.base.control import Control, ControlPoint
from rsclass.base.errors import require
from rsclass.base.grid import Grid, Window

if TYPE_CHECKING:
    import xarray

AXES = (("y", "x"), ("latitude", "longitude"), ("lat", "lon"))


def is_xarray(value: Any) -> bool:
    return type(value).__module__.startswith("xarray.")


@dataclass(frozen=True, eq=False)
class ArraySource:
    """A `(band, y, x)` xarray Variable, in memory or lazy. It is its own handle."""

    variable: Any

    def open(self) -> contextlib.AbstractContextManager[ArraySource]:
        return contextlib.nullcontext(self)

    def read(self, indexes: Sequence[int], window: Window, out: np.ndarray | None = None) -> np.ndarray:
        _, rows, cols = window.slices_in(Window(0, 0, 0, 0))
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


def grid_of_array(array: Any, y: str, x: str) -> Grid:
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
