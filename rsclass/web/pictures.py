"""The scene, and the user's other images, as the page's tiles."""

from __future__ import annotations

import io
import math
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from rsclass.base.crs import LONLAT, crs_name, is_on_globe
from rsclass.base.grid import Grid
from rsclass.base.window import Window
from rsclass.scenes.false_color import Stretch, composite
from rsclass.scenes.layer import Pixels
from rsclass.scenes.pyramid import Pyramid
from rsclass.scenes.scene import Scene

TILE_SIDE = 256

_PRESETS = {
    "False colour": ("swir2", "nir", "red"),
    "True colour": ("red", "green", "blue"),
    "Colour infrared": ("nir", "red", "green"),
    "Crops": ("swir1", "nir", "blue"),
}
_OPAQUE = 255


def presets_of(scene: Scene) -> list[dict[str, Any]]:
    """Positions of layers to show as red, green and blue. The first is what `preview` shows."""
    roles = [band.role for band in scene.bands]
    presets = {name: [roles.index(role) for role in rgb] for name, rgb in _PRESETS.items() if set(rgb) <= set(roles)}
    usual = composite(scene).bands
    first = [scene.bands.index(band) for band in usual] if set(usual) <= set(scene.bands) else [0, 0, 0]
    if first not in presets.values():
        presets = {"Default": first, **presets}
    greys = {
        band.name: [position] * 3 for position, band in enumerate(scene.bands) if band.is_added and not band.raster
    }
    rasters = {band.name: [position] * 3 for position, band in enumerate(scene.bands) if band.raster == band.name}
    for raster in dict.fromkeys(band.raster for band in scene.bands if band.raster):
        names = [band.name for band in scene.bands]
        wanted = [f"{role}_{raster}" for role in _PRESETS["False colour"]]
        if set(wanted) <= set(names):
            rasters[raster] = [names.index(name) for name in wanted]
    ordered = sorted(presets.items(), key=lambda preset: preset[1] != first)
    return [{"name": name, "bands": bands} for name, bands in [*ordered, *greys.items(), *rasters.items()]]


def _degrees_to_north(grid: Grid) -> float | None:
    """Clockwise from the top of the screen, at the scene's centre."""
    if not is_on_globe(grid.crs):
        return None
    (lon,), (lat,) = grid.to_map(np.array([grid.width / 2]), np.array([grid.height / 2]), LONLAT)
    cols, rows = grid.to_pixels([lon, lon], [lat - 1e-4, lat], LONLAT)
    return math.degrees(math.atan2(cols[1] - cols[0], rows[0] - rows[1]))


def scene_json(scene: Scene, pyramid: Pyramid) -> dict[str, Any]:
    grid = scene.grid
    return {
        "name": scene.name,
        "width": grid.width,
        "height": grid.height,
        "topLevel": pyramid.top_level,
        "crs": crs_name(grid.crs) if grid.crs else None,
        "metresAPixel": grid.cell_width(),
        "north": _degrees_to_north(grid),
        "layers": [band.role or band.name for band in scene.bands],
        "unitsDiffer": len({layer.units for layer in scene.layers}) > 1,
        "presets": presets_of(scene),
    }


def stretch_json(scene: Scene, values: np.ndarray) -> dict[str, Any]:
    """Every layer's darkest and brightest values to show, from `(layers, pixels)` valid ones."""
    stretch = Stretch.of(scene, values.astype(np.float32))
    return {"low": stretch.low.ravel(), "high": stretch.high.ravel()}


def pixel_json(scene: Scene, pyramid: Pyramid, col: int, row: int) -> dict[str, Any]:
    grid = scene.grid
    values, valid = pyramid.read(0, Window(col, row, 1, 1))
    centre = np.array([col + 0.5]), np.array([row + 0.5])
    return {
        "place": np.ravel(grid.to_map(*centre)) if grid.georeferenced else None,
        "lonLat": np.ravel(grid.to_map(*centre, LONLAT)) if is_on_globe(grid.crs) else None,
        "values": values.ravel() if valid.all() else None,
    }


def tile_window(col: int, row: int) -> Window:
    return Window(col * TILE_SIDE, row * TILE_SIDE, TILE_SIDE, TILE_SIDE)


def as_png(pixels: Pixels, bands: Sequence[int], stretch: Stretch) -> bytes:
    """Three layers in colour. Invalid pixels are transparent."""
    values, valid = pixels
    shown = np.where(valid, values[list(bands)], 0).astype(np.float32)
    rgba = np.dstack([*stretch.apply(shown), valid * np.uint8(_OPAQUE)])
    png = io.BytesIO()
    Image.fromarray(rgba).save(png, "PNG", compress_level=1, compress_type=zlib.Z_RLE)
    return png.getvalue()
