"""A sharper image or another date in colour, on a scene's grid or on one that is 2, 4 or more times finer."""

from __future__ import annotations

import math
import threading

from affine import Affine

from rsclass.base.grid import Grid
from rsclass.base.window import View, Window
from rsclass.io.chunks import computed
from rsclass.io.sources import Handles
from rsclass.scenes.added.warp import Warp
from rsclass.scenes.false_color import Stretch, composite, thumbnail
from rsclass.scenes.layer import Pixels, Reading
from rsclass.scenes.opening import open_scene
from rsclass.scenes.scene import Scene

_MOST_HALVINGS = 8
_THUMBNAIL_SIDE = 400


class ImageBeside:
    """Level 0 is the scene's grid, and each level below it halves the pixels, down to `finest_level`."""

    def __init__(self, image: Scene, grid: Grid) -> None:
        self.name = image.name
        self.files = image.files
        self._colors = composite(open_scene(image, keep_clouds=True))  # whoever labels must see the cloud
        self._grid = grid
        halvings = math.ceil(math.log2(max(Warp.onto(grid, self._colors).span)) - 0.1)
        self.finest_level = -min(max(halvings, 0), _MOST_HALVINGS)
        self._lock = threading.Lock()
        self._stretch: Stretch | None = None
        self._warps: dict[int, Warp] = {}

    def stretch(self) -> Stretch:
        with self._lock:
            if self._stretch is None:
                colors = self._colors
                self._stretch = Stretch.of(colors, thumbnail(colors, colors.grid.step_for(_THUMBNAIL_SIDE)))
            return self._stretch

    def _warp(self, level: int) -> Warp:
        if level not in self._warps:
            grid = self._grid
            finer = 2**-level
            target = Grid(grid.width * finer, grid.height * finer, grid.transform @ Affine.scale(1 / finer), grid.crs)
            self._warps[level] = Warp.onto(target if level else grid, self._colors)
        return self._warps[level]

    def read(self, level: int, window: Window) -> Pixels:
        """Red, green and blue, in a window of that level's pixels."""
        warp = self._warp(level)
        with computed(warp.lazy_inputs(window)), Handles() as handles:
            return warp.read(Reading(View(window), handles))
