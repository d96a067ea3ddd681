"""Cutting a grid into tiles that suit the layout of its file, and finding the parts of a tile that are needed."""

from collections.abc import Iterator

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.base.window import Shape, Window, round_up

TILE_BYTES = 16 * 2**20
SIDE_MULTIPLE = 16
"""A GeoTIFF's blocks have sides that are multiples of this."""

_HEIGHTS = (1024, 512, 256, 128, 64, 32, 16)
_USUAL_BLOCK = 256
_LARGEST_BLOCK = 2048
_OVERDRAFT = 4
"""A tile may be this many times the usual size, to avoid decoding a block of its file twice."""
_WORTHWHILE_HEIGHT = 128
"""Fewer whole rows spend much of their time on opening files and on Python, so these may take more than usual."""
_WORTHWHILE_OVERDRAFT = 2.5
_DENSE_SHARE = 50
"""A tile is read whole if more than one of this many pixels is wanted."""


def _rounded_down(width: int) -> int:
    return width // _USUAL_BLOCK * _USUAL_BLOCK


def _shape_for_strips(grid_width: int, strip_height: int, budget: int) -> Shape:
    """Whole rows, if at all possible, and whole strips up to the usual height."""
    fitting = [height for height in _HEIGHTS if height <= _USUAL_BLOCK and height * grid_width <= budget]
    if _WORTHWHILE_HEIGHT * grid_width <= _WORTHWHILE_OVERDRAFT * budget:
        fitting.append(_WORTHWHILE_HEIGHT)
    height = max([*fitting, min(round_up(strip_height, SIDE_MULTIPLE), _USUAL_BLOCK)])
    while height * _USUAL_BLOCK > _OVERDRAFT * budget and height > SIDE_MULTIPLE:
        height = max(lower for lower in _HEIGHTS if lower < height)
    if height * grid_width <= _OVERDRAFT * budget:
        return Shape(height, grid_width)
    allowance = budget if height == SIDE_MULTIPLE else _OVERDRAFT * budget
    return Shape(height, max(_USUAL_BLOCK, _rounded_down(allowance // height)))


def _shape_for_blocks(blocks: Shape, budget: int) -> Shape:
    """One row of as many whole blocks as fit."""
    height = min(round_up(blocks.height, _USUAL_BLOCK), _LARGEST_BLOCK)
    block_width = min(round_up(blocks.width, _USUAL_BLOCK), _LARGEST_BLOCK)
    while height * block_width > _OVERDRAFT * budget and height > SIDE_MULTIPLE:
        height = max(lower for lower in _HEIGHTS if lower < height)
    blocks_across = max(1, budget // height // block_width)
    return Shape(height, blocks_across * block_width)


def tile_shape(grid_width: int, blocks: Shape, pixel_bytes: int) -> Shape:
    """The shape of the tiles of a job that takes `pixel_bytes` a pixel, for a file that is stored in `blocks`."""
    budget = TILE_BYTES // pixel_bytes
    if blocks.width >= grid_width:
        return _shape_for_strips(grid_width, blocks.height, budget)
    return _shape_for_blocks(blocks, budget)


@frozen(eq=False)
class Cover:
    """A window that holds some wanted pixels: `which` of them, and their flat `positions` in it."""

    window: Window
    which: np.ndarray | slice
    positions: np.ndarray


def covers(tile: Window, positions: np.ndarray, blocks: Shape) -> Iterator[Cover]:
    """Small windows that hold all these flat positions of a tile, so that few other blocks need be read."""
    if len(positions) > tile.size // _DENSE_SHARE:
        yield Cover(tile, slice(None), positions)
        return
    rows, cols = tile.rows_and_cols(positions)
    columns_of_blocks = (cols - tile.col) // max(_USUAL_BLOCK, blocks.width)
    is_unused = np.bincount(columns_of_blocks) == 0
    groups = np.cumsum(is_unused)[columns_of_blocks]  # neighbouring columns are read together
    for group in np.unique(groups):
        which = np.flatnonzero(groups == group)
        window = Window.around(rows[which], cols[which])
        yield Cover(window, which, window.positions_of(rows[which], cols[which]))
