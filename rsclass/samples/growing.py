"""Growing a region of similar pixels from one that was clicked."""

from __future__ import annotations

import heapq

import numpy as np
import shapely
from affine import Affine
from rasterio.features import shapes

from rsclass.base.errors import require
from rsclass.base.window import Window
from rsclass.scenes.layer import Pixels
from rsclass.scenes.pyramid import Pyramid

MOST_PIXELS = 2500

_REACH = 64
"""How many pixels a region may extend from its seed."""
_NEAR = 3
"""The pixels within this many of the seed show what its cover looks like, and how much that varies."""
_LEAST_VARIATION = 0.1
_MOST_VARIATION = 1.2
"""In the scene's deviations. Still water varies less than the least, and a seed on an edge more than the most."""
_USUAL_LIMIT = 1.3
"""How unlike the seed a pixel may be at a tolerance of 0.5, in the variation around the seed."""
_LIMIT_RANGE = 9
"""The limit at a tolerance of 1, over that at 0."""
_HALVING_DISTANCE = 36
"""This many pixels from the seed the limit is halved, which keeps regions compact."""
_MOST_SMOOTHING = 1.6


def _distances(values: np.ndarray, spectrum: np.ndarray) -> np.ndarray:
    return np.sqrt(np.mean((values - spectrum[:, None, None]) ** 2, axis=0))


def _unlikeness(pixels: Pixels, deviations: np.ndarray) -> np.ndarray:
    """How far each pixel lies from the seed's cover, in the variation of that cover."""
    values = np.where(pixels.valid, pixels.values, 0) / deviations[:, None, None]
    near = slice(_REACH - _NEAR, _REACH + _NEAR + 1)
    near_values = values[:, near, near]
    from_seed = _distances(near_values, values[:, _REACH, _REACH])
    is_valid = pixels.valid[near, near]
    variation = min(float(np.median(from_seed[is_valid])), _MOST_VARIATION)
    cover = near_values[:, is_valid & (from_seed <= variation)].mean(axis=1)
    return np.where(pixels.valid, _distances(values, cover) / np.hypot(variation, _LEAST_VARIATION), np.inf)


def _smoothed(unlikeness: np.ndarray) -> np.ndarray:
    """Nearer the median of the neighbours, so that noise leaves no pinholes, while a road or an outlier stands."""
    neighbours = np.lib.stride_tricks.sliding_window_view(np.pad(unlikeness, 1, "edge"), (3, 3))
    medians = np.sort(neighbours.reshape(*unlikeness.shape, 9))[..., 4]
    return medians.clip(unlikeness / _MOST_SMOOTHING, unlikeness * _MOST_SMOOTHING)


def _costs(pixels: Pixels, deviations: np.ndarray) -> np.ndarray:
    """What it takes to include each pixel. Invalid ones, and those at the window's edge, can never be had."""
    from_seed = np.hypot(*(np.indices(pixels.valid.shape) - _REACH))
    costs = _smoothed(_unlikeness(pixels, deviations)) * (1 + (from_seed / _HALVING_DISTANCE) ** 2)
    return np.where(from_seed < _REACH, costs, np.inf)


def _flood(costs: np.ndarray, limit: float) -> np.ndarray:
    """Take the cheapest neighbour again and again. The limit only says when to stop, so regions are nested."""
    width = costs.shape[1]
    unseen = costs.ravel().tolist()
    seed = costs.size // 2
    unseen[seed] = np.inf
    frontier = [(0.0, seed)]
    taken: list[int] = []
    while frontier and len(taken) < MOST_PIXELS:
        _, position = heapq.heappop(frontier)
        taken.append(position)
        for neighbour in (position - width, position - 1, position + 1, position + width):
            if unseen[neighbour] <= limit:
                heapq.heappush(frontier, (unseen[neighbour], neighbour))
                unseen[neighbour] = np.inf
    region = np.zeros(costs.shape, bool)
    region.flat[taken] = True
    return region


def _outline(region: np.ndarray, window: Window) -> shapely.Geometry:
    transform = Affine.translation(window.col, window.row)
    ((outline, _),) = shapes(region.view(np.uint8), mask=region, connectivity=4, transform=transform)
    return shapely.make_valid(shapely.geometry.shape(outline), method="structure")


def grow_region(pyramid: Pyramid, col: float, row: float, tolerance: float) -> shapely.Geometry:
    """A polygon along pixel edges, around the valid pixels that resemble this one and are joined to it by their sides.

    Every layer counts alike, whatever its units, and the region has at most `MOST_PIXELS`. `tolerance` runs from 0
    to 1, and a larger one never gives a smaller region. It is relative to the variation around the pixel, so that one
    value suits both water and town.
    """
    require(0 <= tolerance <= 1, "The tolerance runs from 0 to 1.")
    grid = pyramid.scene.grid
    require(0 <= col < grid.width and 0 <= row < grid.height, "That place is off the scene. Click on the scene.")
    window = Window(int(col), int(row), 1, 1).grown(_REACH)
    pixels = pyramid.read(0, window)
    require(pixels.valid[_REACH, _REACH], "That pixel is nodata, cloud or masked. Click on another.")
    limit = _USUAL_LIMIT * _LIMIT_RANGE ** (tolerance - 0.5)
    return _outline(_flood(_costs(pixels, pyramid.deviations()), limit), window)
