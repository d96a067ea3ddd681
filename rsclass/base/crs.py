"""Moving points between coordinate reference systems, and naming those."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rsclass.base.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from rasterio.crs import CRS

LONLAT = "EPSG:4326"


class Coordinates(NamedTuple):
    x: np.ndarray
    y: np.ndarray


def _reproject_flat(x: np.ndarray, y: np.ndarray, source: CRS | str, target: CRS | str) -> np.ndarray:
    """`(2, points)` coordinates."""
    from rasterio._err import CPLE_BaseError, CPLE_NotSupportedError
    from rasterio.warp import transform

    try:
        return np.array(transform(source, target, x.tolist(), y.tolist()))
    except CPLE_NotSupportedError as error:
        raise InputError(f"Coordinates cannot be converted between these two CRSs: {error}") from error
    except CPLE_BaseError:  # one point that has no place fails the whole call, so close in on it
        if len(x) == 1:
            return np.full((2, 1), np.inf)
        half = len(x) // 2
        first = _reproject_flat(x[:half], y[:half], source, target)
        second = _reproject_flat(x[half:], y[half:], source, target)
        return np.hstack([first, second])


def reproject(x: ArrayLike, y: ArrayLike, source: CRS | str | None, target: CRS | str | None) -> Coordinates:
    """Move points between CRSs, if both are known. A point that has no place in the target becomes infinite."""
    points = Coordinates(np.asarray(x, float), np.asarray(y, float))
    if not source or not target or source == target or not points.x.size:
        return points
    moved_x, moved_y = _reproject_flat(points.x.ravel(), points.y.ravel(), source, target)
    return Coordinates(moved_x.reshape(points.x.shape), moved_y.reshape(points.x.shape))


def is_on_globe(crs: CRS | None) -> bool:
    return bool(crs and (crs.is_projected or crs.is_geographic))


def crs_name(crs: CRS | None) -> str:
    if not crs:
        return "no CRS"
    if authority := crs.to_authority():
        return ":".join(authority)
    _, name, *_ = crs.to_wkt().split('"')
    return str(name)


def describe_extent(bounds: Iterable[float], crs: CRS | None) -> str:
    left, bottom, right, top = (f"{round(float(value), 4):.9g}" for value in bounds)
    return f"x {left} to {right}, y {bottom} to {top} ({crs_name(crs)})"
