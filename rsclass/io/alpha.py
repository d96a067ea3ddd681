"""Telling an alpha band from a fourth band of data, which GDAL tags as alpha unless it is told otherwise."""

from collections.abc import Iterator

import numpy as np
from rasterio.enums import ColorInterp
from rasterio.io import DatasetReader
from rasterio.windows import Window as GdalWindow

_PATCHES_A_SIDE = 3
_PATCH_SIDE = 32
_ROWS_AT_ONCE = 256
_MOSTLY = 0.9
"""Of an alpha band's pixels that are not transparent, this share is opaque. The rest soften its edges."""


def _starts(size: int) -> list[int]:
    last = max(size - _PATCH_SIDE, 0)
    return sorted({last * step // (_PATCHES_A_SIDE - 1) for step in range(_PATCHES_A_SIDE)})


def _glances(dataset: DatasetReader) -> Iterator[list[GdalWindow]]:
    """A few patches, and then strips, for a picture that is transparent in all those patches."""
    height, width = dataset.shape
    yield [GdalWindow(col, row, _PATCH_SIDE, _PATCH_SIDE) for row in _starts(height) for col in _starts(width)]
    for row in range(0, height, _ROWS_AT_ONCE):
        yield [GdalWindow(0, row, width, _ROWS_AT_ONCE)]


def _holds_opacity(dataset: DatasetReader) -> bool:
    for windows in _glances(dataset):
        values = np.concatenate([dataset.read(dataset.count, window=window).ravel() for window in windows])
        shown = values[values != 0]
        if shown.size:
            return bool(np.isin(shown, (255, 65535)).mean() >= _MOSTLY)
    return False


def alpha_band(dataset: DatasetReader, description: str | None) -> int | None:
    """The index of the last band, which has this `description`, if it says how opaque the others are."""
    if dataset.count == 1 or dataset.colorinterp[-1] != ColorInterp.alpha:
        return None
    if dataset.count != 4:
        return int(dataset.count)
    is_alpha = "alpha" in description.lower() if description else _holds_opacity(dataset)
    return 4 if is_alpha else None
