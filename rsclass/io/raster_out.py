"""Writing several GeoTIFFs in one pass, and putting them in place only when all are whole."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.grid import Grid
from rsclass.base.sources import PathLike
from rsclass.base.window import Window
from rsclass.io.geotiff import SUFFIXES, Layout, Storage, tile_writer
from rsclass.io.outputs import check_outputs, require_suffix, staged_together
from rsclass.io.raster import open_dataset

_OVERVIEW_SUFFIXES = (".aux", ".ovr", ".rrd", ".msk")


@frozen
class RasterOutput:
    path: PathLike
    layout: Layout


def _remove_stale_overviews(path: PathLike) -> None:
    """Remove the overviews and masks that GDAL would pair with a file just written, such as `map.aux`.

    Only GDAL can tell whether a file of such a name belongs to this raster or to another.
    """
    name = os.path.expanduser(path)
    for spelling in {name, os.path.realpath(name)}:
        with open_dataset(spelling) as dataset:
            _, *beside = dataset.files
        for file in beside:
            if file.lower().endswith(_OVERVIEW_SUFFIXES):
                Path(file).unlink(missing_ok=True)


@contextlib.contextmanager
def raster_writer(
    outputs: Sequence[RasterOutput], grid: Grid, storage: Storage, *, overwrite: bool, inputs: Iterable[PathLike]
) -> Iterator[Callable[[Window, Sequence[np.ndarray]], None]]:
    """Give a function that takes a tile and an array for each output. An error in the block leaves no file."""
    paths = [output.path for output in outputs]
    for path in paths:
        require_suffix(path, SUFFIXES, "a GeoTIFF")
    check_outputs(paths, overwrite, inputs)
    with contextlib.ExitStack() as stack:
        drafts = stack.enter_context(staged_together(paths, overwrite))
        writers = [
            stack.enter_context(tile_writer(draft, grid, output.layout, storage))
            for draft, output in zip(drafts, outputs)
        ]

        def write_tile(tile: Window, arrays: Sequence[np.ndarray]) -> None:
            for write, values in zip(writers, arrays, strict=True):
                write(tile, values)

        yield write_tile
    for path in paths:
        _remove_stale_overviews(path)
