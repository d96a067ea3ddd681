"""Percentiles and medoids of the clear dates of each pixel.

Both take `(dates, layers, pixels)` values and `(dates, pixels)` booleans, and give NaN where no date is clear.
"""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from rsclass.kernels import native
from rsclass.kernels.arguments import WIDTH, workspace
from rsclass.kernels.layouts import RUN, Choice, Dates, Network, Ranks


def result_dtype(dtype: np.dtype) -> np.dtype:
    """The least type of float that holds these values."""
    return np.result_type(dtype, np.float32)


def clear_counts(clear: np.ndarray) -> np.ndarray:
    return clear.sum(axis=0, dtype=np.uint16)


def _dates(values: np.ndarray, clear: np.ndarray) -> Dates:
    size, layers, pixels = values.shape
    if clear.shape != (size, pixels) or clear.dtype != bool or not 0 < size <= np.iinfo(np.uint16).max:
        raise ValueError("There must be from 1 to 65,535 dates, with a boolean for each of their pixels.")
    loadable = np.float32 if values.dtype == np.float16 else values.dtype
    return Dates(
        np.ascontiguousarray(values, loadable), np.ascontiguousarray(clear).view(np.uint8), size, layers, pixels
    )


def _exchanges(size: int) -> Iterator[tuple[int, int]]:
    """Batcher's odd-even merge sort: sorted stretches of 1, 2, 4 and so on are merged in pairs."""
    for power in range((size - 1).bit_length()):
        stretch = 2**power
        for gap in (stretch >> halvings for halvings in range(power + 1)):
            for first in range(gap % stretch, size - gap, 2 * gap):
                for low in range(first, min(first + gap, size - gap)):
                    if low // (2 * stretch) == (low + gap) // (2 * stretch):
                        yield low, low + gap


@functools.lru_cache(maxsize=128)
def _network(size: int) -> Network:
    lows, highs = np.array(list(_exchanges(size)), np.int64).reshape(-1, 2).T.copy()
    return Network(lows, highs, len(lows))


def _ranks(levels: Sequence[float], size: int) -> Ranks:
    lasts = np.arange(-1, size).clip(0)
    places = np.outer(np.divide(levels, 100), lasts)
    below = np.floor(places)
    shares = places - below
    shares[:, 0] = np.nan
    return Ranks(below.astype(np.int64), np.ceil(places).astype(np.int64), shares, len(levels))


def percentiles(values: np.ndarray, clear: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    """`(layers, levels, pixels)` percentiles, interpolated linearly as NumPy's are. The levels are from 0 to 100."""
    if not all(0 <= level <= 100 for level in levels):
        raise ValueError("A percentile is from 0 to 100.")
    dates = _dates(values, clear)
    dtype = dates.values.dtype
    out = np.empty((dates.layers, len(levels), dates.pixels), result_dtype(dtype))
    native.call(
        "series.percentiles",
        dates=dates,
        counts=clear_counts(clear),
        network=_network(dates.size),
        ranks=_ranks(levels, dates.size),
        last=np.array([np.inf if dtype.kind == "f" else np.iinfo(dtype).max], dtype),
        rows=np.zeros((dates.size, RUN), dtype),
        out=out,
    )
    return out


def medoids(values: np.ndarray, clear: np.ndarray, measured: Sequence[int]) -> np.ndarray:
    """`(layers, pixels)` values of the first date that is nearest to the others, in the `measured` layers."""
    pixels = values.shape[-1]
    if lacking := -pixels % WIDTH:
        padded = medoids(
            np.pad(values, [(0, 0), (0, 0), (0, lacking)]), np.pad(clear, [(0, 0), (0, lacking)]), measured
        )
        return padded[:, :pixels]
    dates = _dates(values, clear)
    if not measured or not set(measured) <= set(range(dates.layers)):
        raise ValueError("Distances must be measured in layers that exist.")
    chosen = np.empty(pixels, np.int32)
    spectra = workspace(dates.size * len(measured))
    native.call(
        "series.medoids",
        dates=dates,
        measured=Choice(np.array(measured, np.int64), len(measured)),
        spectra=spectra,
        sums=workspace(dates.size),
        out=chosen,
    )
    (out,) = np.take_along_axis(values, chosen[None, None], axis=0).astype(result_dtype(values.dtype))
    out[:, ~clear.any(axis=0)] = np.nan
    return out
