"""Reading scattered pixels of a scene: at given places, or spread evenly."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rsclass.base.window import View, Window
from rsclass.models.blocks import thinned
from rsclass.scenes.layer import Pixels
from rsclass.scenes.scene import Scene

if TYPE_CHECKING:
    from dask.delayed import Delayed

    from rsclass.scenes.kept_tiles import KeptTiles


class _Places(NamedTuple):
    rows: np.ndarray
    cols: np.ndarray


def _read_rows(scene: Scene, places: _Places) -> Pixels:
    """Read places that lie in one tile, a row at a time, so that the rows between them cost nothing."""
    found = scene.blank_pixels(len(places.rows))
    by_row = [np.flatnonzero(places.rows == row) for row in np.unique(places.rows)]
    windows = [Window.around(places.rows[own], places.cols[own]) for own in by_row]
    for own, window, row in zip(by_row, windows, scene.read_views([View(window) for window in windows])):
        across = places.cols[own] - window.col
        found.values[:, own] = row.values[:, 0, across]
        found.valid[own] = row.valid[0, across]
    return found


def _inputs_around(scene: Scene, places: _Places) -> list[Delayed]:
    return scene.lazy_inputs(Window.around(places.rows, places.cols))


def read_places(scene: Scene, rows: np.ndarray, cols: np.ndarray) -> Pixels:
    """`(layers, pixels)` values at these rows and columns, which all lie on the scene."""
    in_tiles = (np.flatnonzero(tile.holds(rows, cols)) for tile in scene.tiles())
    groups = [own for own in in_tiles if len(own)]
    places = [_Places(rows[own], cols[own]) for own in groups]
    parts = scene.runner.quiet().collect(partial(_read_rows, scene), places, "Reading", partial(_inputs_around, scene))
    found = scene.blank_pixels(len(rows))
    for own, part in zip(groups, parts):
        found.values[:, own] = part.values
        found.valid[own] = part.valid
    return found


class _Drawn(NamedTuple):
    """Valid pixels: their flat positions on the scene's grid, and `(layers, pixels)` values."""

    places: np.ndarray
    values: np.ndarray


def _hashed(numbers: np.ndarray, seed: int) -> np.ndarray:
    """32 well-mixed bits for each number."""
    mixed = numbers + np.uint64(seed * 0x632BE59BD9B4E019 % 2**64)
    mixed *= np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(31)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    return mixed >> np.uint64(32)


def _draw(scene: Scene, kept: KeptTiles | None, spacing: int, seed: int, tile: Window) -> _Drawn:
    """One pixel from each stretch of `spacing` in raster order, chosen by a hash of the stretch's number."""
    whole = scene.grid.window
    first = tile.row * whole.width // spacing
    last = (tile.bottom * whole.width - 1) // spacing
    stretches = np.arange(first, last + 1, dtype=np.uint64)
    offsets = _hashed(stretches, seed) % np.uint64(spacing)
    places = (stretches * np.uint64(spacing) + offsets).astype(np.int64)
    rows, cols = whole.rows_and_cols(places)
    inside = tile.holds(rows, cols)
    positions = tile.positions_of(rows[inside], cols[inside])
    values, valid = kept.read_and_keep(tile).at(positions) if kept else scene.read_at(tile, positions)
    return _Drawn(places[inside][valid], values.compress(valid, axis=1))


def spread_pixels(scene: Scene, count: int, seed: int = 0, kept: KeptTiles | None = None) -> np.ndarray:
    """Up to `count` valid pixels from all over the scene, as `(layers, pixels)`. Tiling cannot change which."""
    spacing = max(1, 2 * scene.grid.window.size // (3 * count))  # a third of a Landsat scene is fill
    while True:
        parts = scene.collect(partial(_draw, scene, kept, spacing, seed), scene.tiles(), "Sampling")
        places = np.concatenate([part.places for part in parts])
        if spacing == 1 or len(places) >= count // 2:
            break
        spacing = max(1, spacing * (len(places) + 3) // count)  # it is mostly nodata, so look closer
    values = np.concatenate([part.values for part in parts], axis=1)
    return thinned(values.take(np.argsort(places), axis=1), count, seed)
