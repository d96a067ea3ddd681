"""A false-colour picture of a scene, with its ROIs."""

from __future__ import annotations

import io
from dataclasses import dataclass
from functools import partial

import numpy as np

from rsclass.base.errors import announce
from rsclass.base.sources import PathLike
from rsclass.base.window import View, Window
from rsclass.io import geotiff
from rsclass.io.outputs import check_outputs, require_suffix, write_file
from rsclass.io.raster_out import RasterOutput, raster_writer
from rsclass.samples.labels import Labels
from rsclass.scenes.false_color import Stretch, read_floats, thumbnail
from rsclass.scenes.scene import Scene

SUFFIXES = (".png", *geotiff.SUFFIXES)

_FLOAT_BYTES = 12
_NO_CLASS = -1


def _tile_bytes(scene: Scene, stretch: Stretch, tile: Window) -> np.ndarray:
    return stretch.apply(read_floats(scene, View(tile)))


def _classes_in_tile(labels: Labels, step: int, tile: Window) -> tuple[np.ndarray, np.ndarray]:
    """The picture's pixels that hold a labelled one, however small its ROI, by flat position; and their classes."""
    hits = labels.hits(tile)
    rows, cols = tile.rows_and_cols(hits.positions)
    width = View(labels.grid.window, step).shape.width
    positions, firsts = np.unique(rows // step * width + cols // step, return_index=True)
    return positions, labels.classes[hits.rois[firsts]]


def _edges(inside: np.ndarray) -> np.ndarray:
    """`(segments, 2 ends, x and y)` lines along the pixel edges between a mask's inside and outside."""
    framed = np.pad(inside, 1)
    upright_starts = np.argwhere(framed[1:-1, 1:] != framed[1:-1, :-1])[:, None, ::-1]
    level_starts = np.argwhere(framed[1:, 1:-1] != framed[:-1, 1:-1])[:, None, ::-1]
    downward = np.array([[0, 0], [0, 1]])
    rightward = np.array([[0, 0], [1, 0]])
    return np.concatenate([upright_starts + downward, level_starts + rightward])


@dataclass(frozen=True, eq=False)
class Preview:
    """Three bands stretched between their 2nd and 98th percentiles; see `preview`. It shows itself in a notebook."""

    scene: Scene
    step: int
    labels: Labels | None = None

    @property
    def bands(self) -> str:
        return "-".join(band.name for band in self.scene.bands)

    @property
    def _files(self) -> list[str]:
        return [*self.scene.files, *(self.labels.files if self.labels else ())]

    def to_numpy(self) -> np.ndarray:
        """`(rows, columns, 4)` bytes of red, green, blue and opacity."""
        values = thumbnail(self.scene, self.step)
        red, green, blue = Stretch.of(self.scene, values).apply(values)
        opacity = (red > 0) * np.uint8(255)
        return np.dstack([red, green, blue, opacity])

    def _outlines(self, labels: Labels) -> list[np.ndarray]:
        """The edges of each class, in the scene's pixels."""
        classes = np.full(View(labels.grid.window, self.step).shape, _NO_CLASS, np.int16)
        job = partial(_classes_in_tile, labels, self.step)
        tiles = labels.touching(self.scene.tiles())
        for positions, found in self.scene.runner.collect(job, tiles, "Drawing", labels.lazy_inputs):
            classes.put(positions, found)
        return [_edges(classes == position) * self.step for position in range(len(labels.legend))]

    def to_png(self, width: float = 10) -> bytes:
        """The picture; with ROIs, a figure of that width in inches with their outlines and a legend."""
        image = self.to_numpy()
        if self.labels is None:
            from PIL import Image

            content = io.BytesIO()
            Image.fromarray(image).save(content, "png", compress_level=1)
            return content.getvalue()
        from rsclass.plots import maps

        outlines = self._outlines(self.labels)
        overview = maps.Overview(image, self.step, self.scene.grid)
        return maps.scene_with_rois(overview, self.labels.legend, outlines, width)

    def _repr_png_(self) -> bytes:
        return self.to_png(8)

    def write(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a PNG, or a georeferenced GeoTIFF at full resolution to draw ROIs on."""
        suffix = require_suffix(path, SUFFIXES, "a preview")
        check_outputs([path], overwrite, self._files)
        if suffix == ".png":
            write_file(path, self.to_png(), overwrite, self._files)
        else:
            self._write_geotiff(path, overwrite)

    def _write_geotiff(self, path: PathLike, overwrite: bool) -> None:
        if self.labels:
            announce(["ROIs are outlined only in a PNG. In QGIS, add them as a layer over the GeoTIFF."])
        scene = self.scene
        stretch = Stretch.of(scene, thumbnail(scene, self.step))
        layout = geotiff.Layout(np.uint8, 0, [band.description for band in scene.bands], rgb=True)
        tiles = scene.tiles(_FLOAT_BYTES)
        storage = geotiff.Storage(tiles[0].shape, threads=scene.runner.threads)
        output = RasterOutput(path, layout)
        with raster_writer([output], scene.grid, storage, overwrite=overwrite, inputs=self._files) as write:

            def keep(tile: Window, values: np.ndarray) -> None:
                write(tile, [values])

            scene.runner.stream(partial(_tile_bytes, scene, stretch), tiles, keep, "Writing", scene.lazy_inputs)
