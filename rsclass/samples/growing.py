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
_LEAST_VARIATION = 0.1
_USUAL_LIMIT = 1.5
_LIMIT_RANGE = 16
_HALVING_DISTANCE = 40


def _costs(pixels: Pixels, deviations: np.ndarray) -> np.ndarray:
    """How unlike the seed each pixel of its window is."""
    values = np.where(pixels.valid, pixels.values, 0) / deviations[:, None, None]
    seed = Window(_REACH, _REACH, 1, 1)
    whole = seed.grown(_REACH)
    near = seed.grown(_NEAR).slices_in(whole)
    from_seed = np.sqrt(np.mean((values - values[seed.slices_in(whole)]) ** 2, axis=0))
    variation = np.median(from_seed[near][pixels.valid[near]])
    alike = pixels.valid[near] & (from_seed[near] <= variation)
    centre = values[near][:, alike].mean(axis=1)
    unlike = np.sqrt(np.mean((values - centre[:, None, None]) ** 2, axis=0)) / np.hypot(variation, _LEAST_VARIATION)
    rows, cols = np.indices(whole.shape) - _REACH
    costs = unlike * (1 + (rows**2 + cols**2) / _HALVING_DISTANCE**2)
    return np.where(pixels.valid & (rows**2 + cols**2 < _REACH**2), costs, np.inf)


def _flood(costs: np.ndarray, limit: float) -> np.ndarray:
    """Take the cheapest neighbour again and again. The limit only says when to stop, so regions are nested."""
    width = costs.shape[1]
    waiting = costs.ravel().tolist()
    seed = costs.size // 2
    waiting[seed] = np.inf
    frontier = [(0.0, seed)]
    taken: list[int] = []
    while frontier and len(taken) < MOST_PIXELS:
        _, position = heapq.heappop(frontier)
        taken.append(position)
        for neighbour in (position - width, position - 1, position + 1, position + width):
            if waiting[neighbour] <= limit:
                heapq.heappush(frontier, (waiting[neighbour], neighbour))
                waiting[neighbour] = np.inf
    region = np.zeros(costs.shape, bool)
    region.flat[taken] = True
    return region


def _outline(region: np.ndarray, window: Window) -> shapely.Geometry:
    transform = Affine.translation(window.col, window.row)
    ((outline, _),) = shapes(region.view(np.uint8), mask=region, connectivity=4, transform=transform)
    return shapely.make_valid(shapely.geometry.shape(outline), method="structure")


def grow_region(pyramid: Pyramid, col: float, row: float, tolerance: float) -> shapely.Geometry:
    """A polygon along pixel edges, around the valid pixels that resemble this one and are joined to it by their sides.

    `tolerance` runs from 0 to 1, and a larger one never gives a smaller region.
    """
    require(0 <= tolerance <= 1, "The tolerance runs from 0 to 1.")
    grid = pyramid.scene.grid
    require(0 <= col < grid.width and 0 <= row < grid.height, "That place is off the scene. Click on the scene.")
    window = Window(int(col), int(row), 1, 1).grown(_REACH)
    pixels = pyramid.read(0, window)
    require(pixels.valid[_REACH, _REACH], "That pixel is nodata, cloud or masked. Click on another.")
    limit = _USUAL_LIMIT * _LIMIT_RANGE ** (tolerance - 0.5)
    return _outline(_flood(_costs(pixels, pyramid.deviations()), limit), window)
