"""Grids and xarray objects, by the conventions that rioxarray and odc-geo share."""

from __future__ import annotations

import json
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np
from affine import Affine
from rasterio.crs import CRS

from rsclass.base.control import Control, ControlPoint
from rsclass.base.errors import require
from rsclass.base.frozen import frozen
from rsclass.base.grid import Axes, Grid
from rsclass.base.window import Window
from rsclass.io.chunks import task_after

if TYPE_CHECKING:
    import dask.array
    import xarray
    from dask.delayed import Delayed

_CRS_KEYS = ("crs_wkt", "spatial_ref")


def is_xarray(value: object) -> TypeGuard[xarray.DataArray | xarray.Dataset]:
    """Tell without importing xarray, which takes longer than a small job."""
    return type(value).__module__.startswith("xarray.")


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


def _grid_mapping(array: xarray.DataArray) -> Mapping[str, Any]:
    """The attributes of the coordinate that holds the georeferencing."""
    for coordinate in array.coords.values():
        if any(key in coordinate.attrs for key in _CRS_KEYS):
            return coordinate.attrs
    return array.coords["spatial_ref"].attrs if "spatial_ref" in array.coords else {}


def _stored_transform(array: xarray.DataArray, mapping: Mapping[str, Any]) -> Affine | None:
    if "GeoTransform" in mapping:
        return Affine.from_gdal(*map(float, mapping["GeoTransform"].split()))
    if "transform" in array.attrs:
        return Affine(*tuple(array.attrs["transform"])[:6])
    return None


@frozen
class _Spacing:
    """Along one axis: the size of a pixel, and the outer edge of the first."""

    size: float
    edge: float


def _spacing(coordinate: xarray.DataArray, stored: _Spacing | None) -> _Spacing:
    """Slicing leaves a stored transform stale, so the coordinates decide. Where they fit it, it has more digits."""
    values = np.asarray(coordinate, float)
    size = stored.size if stored else 1.0
    if len(values) > 1:
        size = (values[-1] - values[0]) / (len(values) - 1)
    is_even = np.allclose(np.diff(values), size, rtol=0.05)
    require(is_even, f"The array's {coordinate.name} coordinates are not evenly spaced.")
    if stored and np.isclose(size, stored.size, rtol=1e-6):
        half_pixels = 2 * (values[0] - stored.edge) / stored.size
        if abs(half_pixels - round(half_pixels)) < 1e-3:  # centres, or stackstac's corners
            return _Spacing(stored.size, stored.edge + stored.size * (round(half_pixels) // 2))
    return _Spacing(size, values[0] - size / 2)


def _transform(array: xarray.DataArray, y: str, x: str, stored: Affine | None) -> Affine:
    is_rotated = stored is not None and (stored.b or stored.d)
    if is_rotated or x not in array.coords or y not in array.coords:
        return stored or Affine.identity()
    across = _spacing(array[x], _Spacing(stored.a, stored.c) if stored else None)
    down = _spacing(array[y], _Spacing(stored.e, stored.f) if stored else None)
    return Affine(across.size, 0, across.edge, 0, down.size, down.edge)


def grid_of_array(array: xarray.DataArray, y: str, x: str) -> Grid:
    """The grid of an array whose rows and columns are the dimensions `y` and `x`."""
    mapping = _grid_mapping(array)
    crs = mapping.get("crs_wkt") or mapping.get("spatial_ref") or array.attrs.get("crs")
    transform = _transform(array, y, x, _stored_transform(array, mapping))
    grid = Grid(array.sizes[x], array.sizes[y], transform, CRS.from_user_input(str(crs)) if crs else None)
    if "gcps" in mapping:  # the CRS is then the points', and the transform only says where a slice begins
        control = Control(_control_points(mapping["gcps"]), grid.crs)
        grid = replace(grid, crs=None, control=control.cut_at(round(transform.c), round(transform.f)))
    given = Axes(np.asarray(array[y]), np.asarray(array[x]))
    tolerance = abs(transform.a) / 100
    are_centres = all(np.allclose(own, centres, rtol=0, atol=tolerance) for own, centres in zip(given, grid.centres))
    has_coordinates = x in array.coords and y in array.coords  # which may be stackstac's corners
    return replace(grid, axes=given) if are_centres or has_coordinates else grid


def _coordinates(grid: Grid) -> dict[str, object]:
    import xarray

    transform = grid.transform
    mapping = {"GeoTransform": " ".join(repr(float(value)) for value in transform.to_gdal())}
    crs = grid.crs
    if grid.control.points and not grid.georeferenced:
        crs = grid.control.crs
        mapping["gcps"] = _control_geojson(grid.control.cut_at(-round(transform.c), -round(transform.f)).points)
    if crs:
        mapping |= dict.fromkeys(_CRS_KEYS, crs.to_wkt())
    axes = {} if grid.is_rotated else grid.centres._asdict()
    return {**axes, "spatial_ref": xarray.DataArray(0, attrs=mapping)}


def _read_block(read: Callable[[Window], np.ndarray], block_info: Any = None) -> np.ndarray:
    *_, (top, bottom), (left, right) = block_info[None]["array-location"]
    return read(Window(left, top, right - left, bottom - top))


@frozen
class LazyRaster:
    """What a dask array is made from. `read` gives `(bands, rows, columns)` values or, without `bands`, 2-D ones."""

    grid: Grid
    tiles: Sequence[Window]
    dtype: np.dtype
    read: Callable[[Window], np.ndarray]
    lazy_inputs: Callable[[Window], list[Delayed]]
    bands: Sequence[str] | None = None

    def to_xarray(self, name: str, attrs: Mapping[str, object]) -> xarray.DataArray:
        """A DataArray whose chunks are the tiles."""
        import xarray

        coords = _coordinates(self.grid)
        dims = ["y", "x"]
        if self.bands is not None:
            coords = {"band": list(self.bands), **coords}
            dims = ["band", *dims]
        key = f"rsclass-{uuid.uuid4().hex}"
        is_in_a_graph = bool(self.lazy_inputs(self.grid.window))
        data = self._after_inputs(key) if is_in_a_graph else self._standing_alone(key)
        array = xarray.DataArray(data, coords=coords, dims=dims, name=name, attrs=attrs)
        array.encoding["grid_mapping"] = "spatial_ref"
        return array

    @property
    def _band_axis(self) -> tuple[int, ...]:
        return () if self.bands is None else (len(self.bands),)

    def _standing_alone(self, key: str) -> dask.array.Array:
        import dask.array

        heights = tuple(tile.height for tile in self.tiles if tile.col == 0)
        widths = tuple(tile.width for tile in self.tiles if tile.row == 0)
        chunks = (*((size,) for size in self._band_axis), heights, widths)
        meta = np.empty((0,) * len(chunks), self.dtype)
        read = partial(_read_block, self.read)
        return dask.array.map_blocks(read, chunks=chunks, dtype=self.dtype, meta=meta, name=key)

    def _after_inputs(self, key: str) -> dask.array.Array:
        import dask
        import dask.array

        read = dask.delayed(self.read, name=f"job-{key}")
        rows: dict[int, list[dask.array.Array]] = {}
        for number, tile in enumerate(self.tiles):
            task = task_after(self.lazy_inputs(tile), read, tile, key=(key, number))
            block = dask.array.from_delayed(task, (*self._band_axis, *tile.shape), self.dtype)
            rows.setdefault(tile.row, []).append(block)
        return dask.array.block(list(rows.values()))
