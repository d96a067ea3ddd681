"""Writing a scene's layers as one GeoTIFF."""

from __future__ import annotations

from typing import Unpack

import numpy as np

from rsclass.base.signatures import takes_options_of
from rsclass.base.sources import PathLike, SceneSource
from rsclass.base.window import Window
from rsclass.io.geotiff import Layout, Storage
from rsclass.io.raster_out import RasterOutput, raster_writer
from rsclass.scenes.copies import SceneCopy
from rsclass.scenes.opening import SceneOptions, open_scene


@takes_options_of(open_scene)
def stack(
    scene: SceneSource, path: PathLike, *, overwrite: bool = False, cog: bool = False, **reading: Unpack[SceneOptions]
) -> None:
    """Write the bands with their names and units, and masked pixels as nodata, so that the file classifies alike.

    Parameters
    ----------
    scene
        A `Scene`, or anything that `open_scene` takes.
    path
        The GeoTIFF to write.
    overwrite
        Replace a file that exists. An input is never replaced.
    cog
        Write a cloud-optimised GeoTIFF.
    **reading
        The options of `open_scene`.

    Examples
    --------
    >>> rsclass.stack("scenes/LT05", "stack.tif", bands="red,nir", window=(0, 0, 64, 32))
    >>> rsclass.open_scene("stack.tif").read().values.shape
    (2, 32, 64)
    """
    opened = open_scene(scene, **reading)
    opened.require_complete()
    copy = SceneCopy.of(opened)
    output = RasterOutput(path, Layout(copy.dtype, copy.nodata, copy.descriptions, tags=copy.tags))
    tiles = opened.tiles()
    storage = Storage(tiles[0].shape, threads=opened.runner.threads, cog=cog)
    with raster_writer([output], opened.grid, storage, overwrite=overwrite, inputs=opened.files) as write:

        def keep(tile: Window, values: np.ndarray) -> None:
            write(tile, [values])

        opened.runner.stream(copy.read, tiles, keep, "Stacking", opened.lazy_inputs)
