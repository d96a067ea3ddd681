"""A map as polygons."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from rsclass.base.grid import Window
from rsclass.base.resample import padded
from rsclass.base.sources import PathLike
from rsclass.io.outputs import check_outputs, require_suffix
from rsclass.io.vector_out import layer_writer
from rsclass.maps import ClassMap, open_map
from rsclass.maps.outlines import Joiner, Strip, trace

SUFFIXES = (".gpkg", ".geojson")
_STRIP_PIXELS, _STRIPS_AT_ONCE, _BATCH = 2**19, 4, 50_000


def _trace(class_map: ClassMap, strip: Window) -> Strip:
    grid, codes = class_map.grid, class_map.legend.codes
    outer = Window(-1, strip.row - 1, grid.width + 2, strip.height + 1)
    index = class_map.legend.positions(padded(class_map.read, grid, outer, codes[-1], codes.dtype))
    areas = grid.cell_area(*np.ogrid[strip.row : strip.row + strip.height, -1 : grid.width + 1])
    return trace(index, strip.row, len(codes) - 1, np.nan if areas is None else areas)


def _batches(class_map: ClassMap) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Polygons and their totals. The strips depend on the grid alone, and so does the polygons' order."""
    grid = class_map.grid
    strips = list(Window(0, 0, grid.width, grid.height + 1).split(max(1, _STRIP_PIXELS // grid.width), grid.width))
    joiner, ready = Joiner(len(class_map.legend.codes) - 1, grid.transform), list[Any]()
    for start in range(0, len(strips), _STRIPS_AT_ONCE):
        ready += map(
            joiner.add,
            class_map.runner.quiet().collect(partial(_trace, class_map), strips[start : start + _STRIPS_AT_ONCE], ""),
        )
        done = min(start + _STRIPS_AT_ONCE, len(strips))
        if done == len(strips) or sum(len(polygons) for polygons, _ in ready) >= _BATCH:
            polygons, totals = (np.concatenate(part, axis=-1) for part in zip(*ready))
            ready.clear()
            yield polygons, totals
        if class_map.runner.progress:
            class_map.runner.progress("Tracing", done, len(strips))


def vectorize(class_map: Any, path: PathLike, *, overwrite: bool = False, **options: Any) -> int:
    """Write a polygon for each region of pixels that share an edge and a class, and return how many.

    The fields are `class` (the id), `name`, `color`, `pixels` and `area_ha`. The options are those of `open_map`.
    """
    require_suffix(path, SUFFIXES, "a polygon layer")
    opened = open_map(class_map, **options)
    check_outputs([path], overwrite, opened.files)
    entries = opened.legend.with_unclassified()
    ids, names, colors = (
        np.array([getattr(e, key) for e in entries], kind)
        for key, kind in (("id", np.int32), ("name", object), ("color", object))
    )
    with layer_writer(path, "Polygon", opened.grid.crs, overwrite) as writer:
        for polygons, (classes, pixels, areas) in _batches(opened):
            k = classes.astype(int)
            columns = {
                "class": ids[k],
                "name": names[k],
                "color": colors[k],
                "pixels": pixels.astype(np.int64),
                "area_ha": areas / 1e4,
            }
            writer.add(polygons, columns)
    return writer.count
