"""Measures of a raster around each pixel, or around any position. Invalid pixels take no part in them."""

from typing import NamedTuple

import numpy as np

from rsclass.base.window import Window, round_up
from rsclass.kernels import native
from rsclass.kernels.arguments import WIDTH, aligned_zeros, reals
from rsclass.kernels.layouts import Box, Shape, Span, Surface


class BoxMeans(NamedTuple):
    means: np.ndarray
    found: np.ndarray


def _padded(values: np.ndarray, valid: np.ndarray) -> Surface:
    """With 0 where it is invalid, and room for a vector past the end of each row."""
    height, width = valid.shape
    room = (height, round_up(width, WIDTH) + WIDTH)
    numbers = np.zeros(room, np.result_type(values.dtype, np.float32))
    flags = np.zeros(room, np.uint8)
    np.copyto(numbers[:, :width], values, where=valid)
    flags[:, :width] = valid
    return Surface(numbers, flags, row_step=room[1])


def _inner_shape(valid: np.ndarray, side: int) -> Shape:
    height, width = valid.shape
    if side < 1 or side > min(height, width):
        raise ValueError("The array must hold the margin.")
    return Shape(height - side + 1, width - side + 1)


def _room_for(shape: Shape) -> np.ndarray:
    return np.empty((shape.height, round_up(shape.width, WIDTH)), np.float32)


def local_deviation(values: np.ndarray, valid: np.ndarray, side: int) -> np.ndarray:
    """The standard deviation in each square of `side` pixels that lies wholly in a 2-D array."""
    shape = _inner_shape(valid, side)
    surface = _padded(values, valid)
    out = _room_for(shape)
    lines = aligned_zeros(3, surface.row_step)
    native.call("surfaces.deviation", surface=surface, shape=Shape(*out.shape), side=side, out=out, lines=lines)
    return out[:, : shape.width]


def steepness(values: np.ndarray, valid: np.ndarray, *, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """The tangent of the slope at all but the outermost pixels. `across` and `down` are their sides, row by row."""
    shape = _inner_shape(valid, 3)
    out = _room_for(shape)
    native.call(
        "surfaces.steepness",
        surface=_padded(values, valid),
        shape=Shape(*out.shape),
        across=reals(across, shape.height),
        down=reals(down, shape.height),
        out=out,
    )
    return out[:, : shape.width]


def box_means(
    values: np.ndarray, valid: np.ndarray, window: Window, *, cols: np.ndarray, rows: np.ndarray, span: Span
) -> BoxMeans:
    """The mean in a box of `span` around each position, from the `(layers, rows, columns)` values of a window.

    Positions count from the raster's corner, not the window's, so that no window rounds them in its own way. One is
    `found` if it lies on a valid pixel.
    """
    layers = len(values)
    if values.shape[1:] != window.shape or valid.shape != window.shape or not 1 <= min(span) <= max(span) < 2**20:
        raise ValueError("The values must fill the window, and a box must span a pixel or more.")
    dtype = np.result_type(values.dtype, np.float32)
    means = np.zeros((layers, *cols.shape), dtype)
    found = np.zeros(cols.shape, np.uint8)
    native.call(
        "surfaces.box_means",
        surface=Surface(np.ascontiguousarray(values, dtype), np.ascontiguousarray(valid).view(np.uint8), window.width),
        layers=layers,
        window=Box(*map(int, window)),
        cols=reals(cols, cols.size),
        rows=reals(rows, cols.size),
        pixels=cols.size,
        span=Span(*map(float, span)),
        means=means,
        found=found,
        sums=np.zeros(layers),
    )
    return BoxMeans(means, found.view(bool))
