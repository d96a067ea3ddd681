"""From the scene's columns and rows back to a file's own coordinates: the reverse of `rois.placing`."""

from __future__ import annotations

import numpy as np
import shapely
from rasterio.crs import CRS

from rsclass.base.crs import LONLAT, is_on_globe
from rsclass.base.errors import InputError, require
from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.rois.features import Features, parse_crs
from rsclass.rois.options import RoiOptions

_SAME_PLACE = 0.01
"""In pixels."""
_PROBED_VERTICES = 50
_FULL_TURN = 360


@frozen
class MapFrame:
    """Map coordinates in `crs`, or else in the grid's own."""

    grid: Grid
    crs: CRS | str | None = None

    def to_file(self, shapes: np.ndarray) -> np.ndarray:
        moved = shapely.transform(shapes, lambda xy: np.column_stack(self.grid.to_map(xy[:, 0], xy[:, 1], self.crs)))
        require(np.isfinite(shapely.get_coordinates(moved)).all(), "The shape lies off the globe. Draw it again.")
        return moved

    def _in_pixels(self, xy: np.ndarray) -> np.ndarray:
        return np.column_stack(self.grid.to_pixels(xy[:, 0], xy[:, 1], self.crs))

    def to_pixels(self, shapes: np.ndarray) -> np.ndarray:
        return shapely.transform(shapes, self._in_pixels)

    def explains(self, in_file: np.ndarray, in_pixels: np.ndarray) -> bool:
        try:
            found = self._in_pixels(in_file)
        except InputError:
            return False
        if self.grid.crs and self.grid.crs.is_geographic:  # longitudes may have been moved by a turn
            turn = _FULL_TURN / abs(self.grid.transform.a or 1)
            found[:, 0] += np.round((in_pixels[:, 0] - found[:, 0]) / turn) * turn
        return bool(np.allclose(found, in_pixels, rtol=0, atol=_SAME_PLACE))


@frozen
class ImageFrame:
    """The columns and rows of the whole image. With `upward`, rows count down from 0, as QGIS shows a plain image."""

    grid: Grid
    upward: bool = False

    @property
    def _origin(self) -> tuple[int, int]:
        image = self.grid.cut_from or self.grid.window
        return image.col, image.row

    @property
    def _signs(self) -> tuple[int, int]:
        return 1, -1 if self.upward else 1

    def _moved(self, xy: np.ndarray) -> np.ndarray:
        return (xy - self._origin) * self._signs

    def to_pixels(self, shapes: np.ndarray) -> np.ndarray:
        return shapely.transform(shapes, lambda xy: xy * self._signs + self._origin)

    def to_file(self, shapes: np.ndarray) -> np.ndarray:
        moved = shapely.transform(shapes, self._moved)
        if self.upward:  # one vertex above the image would turn the whole file over
            for position in np.flatnonzero(shapely.bounds(moved)[:, 3] > 0):
                moved[position] = _below_zero(moved[position])
        return moved

    def explains(self, in_file: np.ndarray, in_pixels: np.ndarray) -> bool:
        return bool(np.allclose(self._moved(in_pixels), in_file, rtol=0, atol=_SAME_PLACE))


Frame = MapFrame | ImageFrame


def _below_zero(shape: shapely.Geometry) -> shapely.Geometry:
    left, bottom, right, _ = shape.bounds
    require(bottom < 0, "The shape lies off the scene. Draw it again.")
    return shape.intersection(shapely.box(left - 1, bottom - 1, right + 1, 0))


def _candidates(features: Features, grid: Grid, options: RoiOptions) -> list[Frame]:
    """The likeliest comes first, and serves for a file without shapes."""
    if options.in_pixels:
        return [ImageFrame(grid)]
    if not grid.georeferenced:
        return [ImageFrame(grid, upward=True), ImageFrame(grid)]
    given = parse_crs(options.roi_crs, "`roi_crs=`") if options.roi_crs else None
    frames: list[Frame] = [MapFrame(grid, crs) for crs in (features.crs, given) if crs]
    frames.append(MapFrame(grid))
    if is_on_globe(grid.crs):
        frames.append(MapFrame(grid, LONLAT))
    return frames


def frame_of(features: Features, placed: np.ndarray, grid: Grid, options: RoiOptions) -> Frame:
    """The frame in which the file's shapes come to lie where `place` has put them."""
    has_place = ~shapely.is_missing(placed)
    in_file = shapely.get_coordinates(features.geometries[has_place])
    in_pixels = shapely.get_coordinates(placed[has_place])
    nearest = np.argsort(abs(in_pixels).sum(axis=1))[:_PROBED_VERTICES]
    for frame in _candidates(features, grid, options):
        if frame.explains(in_file[nearest], in_pixels[nearest]):
            return frame
    raise InputError(f"Cannot tell how to add shapes to {features.source}. Save it in the scene's CRS.")
