"""A look at a few of a band's stored values, where they alone can tell two conventions apart."""

from dataclasses import replace

import numpy as np

from rsclass.base.window import Window
from rsclass.scenes.stored_band import UNSCALED, StoredBand

_PLACES = (1 / 6, 1 / 2, 5 / 6)
_MARGIN = 64


def glance(band: StoredBand) -> np.ndarray:
    """The values other than 0 and nodata in nine patches. A band that dask would have to compute gives none."""
    grid = band.grid
    if band.lazy_inputs(grid.window):
        return np.empty(0)
    stored = replace(band, scaling=UNSCALED, quality=None).with_nodata(0)
    centres = [Window(int(x * grid.width), int(y * grid.height), 0, 0) for y in _PLACES for x in _PLACES]
    patches = [stored.read(centre.grown(_MARGIN).overlap(grid.window)) for centre in centres]
    return np.concatenate([patch.values[patch.valid] for patch in patches])
