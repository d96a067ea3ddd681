"""A false-colour picture of a scene, with its ROIs."""

from __future__ import annotations

import io
from collections.abc import Callable, Collection
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rsclass.base.colors import paint
from rsclass.base.errors import announce
from rsclass.base.frozen import frozen
from rsclass.base.sources import PathLike
from rsclass.base.window import View, Window
from rsclass.io import geotiff
from rsclass.io.outputs import check_outputs, require_suffix, write_file
from rsclass.io.raster_out import RasterOutput, raster_writer
from rsclass.maps import ClassMap
from rsclass.samples.labels import Labels
from rsclass.scenes.false_color import Stretch, read_floats, thumbnail
from rsclass.scenes.scene import Scene

if TYPE_CHECKING:
    from rsclass.plots.maps import Panel
    from rsclass.plots.overlays import Label

SUFFIXES = (".png", *geotiff.SUFFIXES)

_FLOAT_BYTES = 12
_NO_CLASS = -1


def _tile_bytes(scene: Scene, stretch: Stretch, tile: Window) -> np.ndarray:
    return stretch.apply(read_floats(scene, View(tile)))


class _TileRois(NamedTuple):
    """The picture's pixels that hold a labelled one, by flat position; their classes; each ROI's first pixel."""

    positions: np.ndarray
    classes: np.ndarray
    tops: dict[int, tuple[int, int]]


def _rois_in_tile(labels: Labels, step: int, tile: Window) -> _TileRois:
    hits = labels.hits(tile, every_point=True)
    rows, cols = tile.rows_and_cols(hits.positions)
    width = View(labels.grid.window, step).shape.width
    positions, firsts = np.unique(rows // step * width + cols // step, return_index=True)
    rois, starts = np.unique(hits.rois, return_index=True)
    tops = dict(zip(rois.tolist(), zip(rows[starts].tolist(), cols[starts].tolist())))
    return _TileRois(positions, labels.classes[hits.rois[firsts]], tops)


def _numbers(labels: Labels, tiles: list[_TileRois], flagged: Collection[str]) -> list[Label]:
    """The number of each polygon and point, above its first pixel."""
    from rsclass.plots.overlays import Label

    tops: dict[int, tuple[int, int]] = {}
    for tile in tiles:
        tops |= {roi: min(top, tops.get(roi, top)) for roi, top in tile.tops.items()}
    is_patch = labels.is_patch
    return [
        Label(str(labels.numbers[roi]), col + 0.5, row, urgent=labels.title(roi) in flagged, above=True)
        for roi, (row, col) in sorted(tops.items())
        if not is_patch[roi]
    ]


def _edges(inside: np.ndarray) -> np.ndarray:
    """`(segments, 2 ends, x and y)` lines along the pixel edges between a mask's inside and outside."""
    framed = np.pad(inside, 1)
    upright_starts = np.argwhere(framed[1:-1, 1:] != framed[1:-1, :-1])[:, None, ::-1]
    level_starts = np.argwhere(framed[1:, 1:-1] != framed[:-1, 1:-1])[:, None, ::-1]
    downward = np.array([[0, 0], [0, 1]])
    rightward = np.array([[0, 0], [1, 0]])
    return np.concatenate([upright_starts + downward, level_starts + rightward])


@frozen(eq=False)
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

    def panel(self, heading: str | None = None) -> Panel:
        """The picture as a part of a figure, by default under the names of its bands."""
        from rsclass.plots.maps import Panel

        heading = f"Bands {self.bands}" if heading is None else heading
        return Panel(self.to_numpy(), self.step, self.scene.grid, heading, is_scene=True)

    def _with_rois(self, labels: Labels, width: float, flagged: Collection[str]) -> bytes:
        from rsclass.plots import legends, report_maps

        job = partial(_rois_in_tile, labels, self.step)
        tiles = self.scene.runner.collect(job, labels.touching(self.scene.tiles()), "Drawing", labels.lazy_inputs)
        classes = np.full(View(labels.grid.window, self.step).shape, _NO_CLASS, np.int16)
        for tile in tiles:
            classes.put(tile.positions, tile.classes)
        outlines = [_edges(classes == position) * self.step for position in range(len(labels.legend))]
        entries = legends.entries_of(labels.legend)
        return report_maps.with_rois(self.panel(""), entries, outlines, _numbers(labels, tiles, flagged), width)

    def to_png(self, width: float = 10, flagged: Collection[str] = ()) -> bytes:
        """The picture; with ROIs, a figure of that width in inches with their outlines, numbers and a legend.

        The numbers of the ROIs whose titles are `flagged` stand out.
        """
        if self.labels:
            return self._with_rois(self.labels, width, flagged)
        from PIL import Image

        content = io.BytesIO()
        Image.fromarray(self.to_numpy()).save(content, "png", compress_level=1)
        return content.getvalue()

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

    @property
    def _descriptions(self) -> list[str]:
        return [band.description for band in self.scene.bands]

    def _tile_painter(self) -> Callable[[Window], np.ndarray]:
        """A job that gives a tile's `(3, rows, columns)` bytes, which are 0 only for nodata."""
        return partial(_tile_bytes, self.scene, Stretch.of(self.scene, thumbnail(self.scene, self.step)))

    def _write_geotiff(self, path: PathLike, overwrite: bool) -> None:
        if self.labels:
            announce(["ROIs are outlined only in a PNG. In QGIS, add them as a layer over the GeoTIFF."])
        scene = self.scene
        layout = geotiff.Layout(np.uint8, 0, self._descriptions, rgb=True)
        tiles = scene.tiles(_FLOAT_BYTES)
        storage = geotiff.Storage(tiles[0].shape, threads=scene.runner.threads)
        output = RasterOutput(path, layout)
        with raster_writer([output], scene.grid, storage, overwrite=overwrite, inputs=self._files) as write:

            def keep(tile: Window, values: np.ndarray) -> None:
                write(tile, [values])

            scene.runner.stream(self._tile_painter(), tiles, keep, "Writing", scene.lazy_inputs)


def _colored(class_map: ClassMap, codes: np.ndarray) -> np.ndarray:
    legend = class_map.legend
    return paint(legend.positions(codes), [entry.color for entry in legend.with_unclassified()])


def _map_tile_bytes(class_map: ClassMap, tile: Window) -> np.ndarray:
    colors = np.moveaxis(_colored(class_map, class_map.read(tile)), -1, 0)
    return np.maximum(colors[:3], colors[3] > 0)


@frozen(eq=False, kw_only=True)
class MapPreview(Preview):
    """A class map in its own colours. `scene` is on the same grid."""

    class_map: ClassMap

    @property
    def _files(self) -> list[str]:
        return [*super()._files, *self.class_map.files]

    def to_numpy(self) -> np.ndarray:
        return _colored(self.class_map, self.class_map.to_numpy(self.step))

    @property
    def _descriptions(self) -> list[str]:
        return ["red", "green", "blue"]

    def _tile_painter(self) -> Callable[[Window], np.ndarray]:
        return partial(_map_tile_bytes, self.class_map)
