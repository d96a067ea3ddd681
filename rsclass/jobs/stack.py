"""A scene's chosen bands as one GeoTIFF."""

from functools import partial
from typing import Any, Unpack

import numpy as np

from rsclass.base.grid import Window
from rsclass.base.sources import PathLike
from rsclass.io.geotiff import Layout
from rsclass.maps.base import write_rasters
from rsclass.scenes.opening import SceneOptions, open_scene
from rsclass.scenes.scene import Scene


def _tile(scene: Scene, tile: Window) -> list[np.ndarray]:
    return [scene.read_filled(tile)]


def stack(
    scene: Any, path: PathLike, *, overwrite: bool = False, cog: bool = False, **options: Unpack[SceneOptions]
) -> None:
    """Write the bands with their names and units, and masked pixels as nodata, so that it classifies alike.

    The options are those of `open_scene`.
    """
    opened = open_scene(scene, **options)
    opened.require_complete()
    layout = Layout(*opened.storage(), [band.description for band in opened.bands], tags=opened.tags)
    write_rasters(
        [(path, layout)],
        partial(_tile, opened),
        opened.tiles(),
        opened.grid,
        opened.runner,
        "Stacking",
        overwrite,
        opened.files,
        cog,
    )
