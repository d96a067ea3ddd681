"""False-colour pictures of a scene."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rsclass.base import bands as naming
from rsclass.base.errors import announce, require
from rsclass.base.grid import Window
from rsclass.base.sources import PathLike
from rsclass.io import geotiff
from rsclass.io.outputs import check_outputs, require_suffix, write_file
from rsclass.maps.base import thin, thumbnail, write_rasters
from rsclass.samples.labels import Labels
from rsclass.scenes.scene import Scene, no_valid_pixel

SUFFIXES = (".png", *geotiff.SUFFIXES)
_COMPOSITES = (("swir2", "nir", "red"), ("swir1", "nir", "red"), ("nir", "red", "green"), ("red", "green", "blue"))


def composite(scene: Scene, rgb: str | Sequence[str | int] | None = None) -> Scene:
    """The scene's red, green and blue: by default TM 7-4-3, or the nearest that it has."""
    ids = [band.id for band in scene.product.bands]
    if rgb is not None:
        if isinstance(rgb, str) and rgb.isdigit() and len(rgb) == 3:
            rgb = list(rgb)
        chosen = naming.choose(ids, rgb, scene.name, repeats=True)
        require(len(chosen) == 3, f"`rgb=` takes three bands, such as 7,4,3, not {len(chosen)}.")
        return scene.with_bands(chosen)
    roles = {ids[i].role: i for i in scene.chosen}
    usual = next(([roles[role] for role in wish] for wish in _COMPOSITES if set(wish) <= set(roles)), None)
    last = len(scene.chosen) - 1
    return scene.with_bands(usual or [scene.chosen[round(last * place)] for place in (1, 0.6, 0.2)])


def _read_floats(scene: Scene, window: Window) -> np.ndarray:
    values, valid = scene.read(window)
    return np.where(valid, values, np.float32("nan")).astype(np.float32, copy=False)


def _read_thinned(scene: Scene, step: int, tile: Window) -> np.ndarray:
    values, valid = (thin(layer, tile, step) for layer in scene.read(tile))
    return np.where(valid, values, np.nan).astype(np.float32)


def _stretched(values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Bytes from 1 to 255 between the limits, and 0 for NaN."""
    low, high = limits.astype(np.float32)[:, :, None, None]
    scaled = (values - low) * (254 / np.where(high > low, high - low, 1))
    return np.fmax(scaled.clip(0, 254, out=scaled) + 1.5, 0, out=scaled).astype(np.uint8)


def _tile_bytes(scene: Scene, limits: np.ndarray, tile: Window) -> list[np.ndarray]:
    return [_stretched(_read_floats(scene, tile), limits)]


def _outline_tile(labels: Labels, step: int, tile: Window) -> np.ndarray:
    """Class positions from 1, kept even where an ROI is smaller than a pixel of the picture."""
    hits, top, left = labels.hits(tile), -tile.row % step, -tile.col % step
    out = np.zeros((len(range(top, tile.height, step)), len(range(left, tile.width, step))), np.int16)
    rows, cols = np.divmod(hits.positions, tile.width)
    if out.size:
        out[((rows - top) // step).clip(0), ((cols - left) // step).clip(0)] = labels.classes[hits.rois] + 1
    return out


def _edges(inside: np.ndarray, step: int) -> np.ndarray:
    """Segments along the pixel edges between a mask's inside and outside."""
    padded = np.pad(inside, 1)
    upright = np.argwhere(padded[1:-1, 1:] != padded[1:-1, :-1])[:, None, ::-1] + np.array([[0, 0], [0, 1]])
    level = np.argwhere(padded[1:, 1:-1] != padded[:-1, 1:-1])[:, None, ::-1] + np.array([[0, 0], [1, 0]])
    return np.concatenate([upright, level]) * step


@dataclass(frozen=True, eq=False)
class Preview:
    """Three bands stretched between their 2nd and 98th percentiles. It shows itself in a notebook."""

    scene: Scene
    step: int
    labels: Labels | None = None

    @property
    def bands(self) -> str:
        return "-".join(band.name for band in self.scene.bands)

    def _thumbnail(self) -> tuple[np.ndarray, np.ndarray]:
        scene = self.scene
        values = thumbnail(partial(_read_thinned, scene, self.step), scene.tiles(), scene.grid, scene.runner, self.step)
        known = values.reshape(3, -1).compress(np.isfinite(values[0]).ravel(), axis=1)
        require(known.size, no_valid_pixel(scene))
        return values, np.percentile(known[:, :: known.shape[1] // 200_000 + 1], [2, 98], axis=1)

    def to_numpy(self) -> np.ndarray:
        """`(rows, columns, 4)` bytes of red, green, blue and opacity."""
        image = _stretched(*self._thumbnail())
        return np.dstack([*image, (image[0] > 0) * np.uint8(255)])

    def to_png(self, width: float = 10) -> bytes:
        """The picture; with ROIs, a figure of that width in inches with their outlines and a legend."""
        scene, image, labels = self.scene, self.to_numpy(), self.labels
        if labels is None:
            from PIL import Image

            Image.fromarray(image).save(out := io.BytesIO(), "png", compress_level=1)
            return out.getvalue()
        from rsclass.plots import maps

        classes = thumbnail(
            partial(_outline_tile, labels, self.step), scene.tiles(), scene.grid, scene.runner, self.step
        )
        edges = [_edges(classes == k + 1, self.step) for k in range(len(labels.legend))]
        return maps.scene_with_rois(maps.Overview(image, self.step, scene.grid), labels.legend, edges, width)

    def _repr_png_(self) -> bytes:
        return self.to_png(8)

    def write(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a PNG, or a georeferenced GeoTIFF at full resolution to draw ROIs on."""
        scene, files = self.scene, [*self.scene.files, *(self.labels.files if self.labels else ())]
        suffix = require_suffix(path, SUFFIXES, "a preview")
        check_outputs([path], overwrite, files)
        if suffix == ".png":
            write_file(path, self.to_png(), overwrite, files)
            return
        announce(
            ["ROIs are outlined only in a PNG. In QGIS, add them as a layer over the GeoTIFF."] * bool(self.labels)
        )
        layout = geotiff.Layout(np.uint8, 0, [band.description for band in scene.bands], rgb=True)
        job = partial(_tile_bytes, scene, self._thumbnail()[1])
        write_rasters([(path, layout)], job, scene.tiles(12), scene.grid, scene.runner, "Writing", overwrite, files)
