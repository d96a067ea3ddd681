"""Loops over the dates of each pixel. Values are `(dates, layers, pixels)`, and `clear` is `(dates, pixels)`."""

import math

from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import RUN, Choice, Dates, Network, Ranks
from rsclass.kernels.loops.lanes import EXCHANGED, Pointer, exchange, if_less, inline, load, spread, store

_TIED = 1 - 1e-12
"""Sums that differ only by their rounding are a tie."""


@inline
def _set_out(dates: Dates, layer: int, start: int, length: int, last: Pointer, rows: Pointer) -> None:
    """Copy a run of pixels to a row for each date, with a value that sorts last where the date is not clear."""
    filler = last[0]
    for date in range(dates.size):
        first_value = (date * dates.layers + layer) * dates.pixels + start
        first_flag = date * dates.pixels + start
        for pixel in range(length):
            value = dates.values[first_value + pixel]
            rows[date * RUN + pixel] = value if dates.clear[first_flag + pixel] else filler


@inline
def _sort_rows(network: Network, length: int, rows: Pointer) -> None:
    for step in range(network.steps):
        low = network.lows[step] * RUN
        high = network.highs[step] * RUN
        for pixel in range(0, length, EXCHANGED):
            exchange(rows, low + pixel, high + pixel)


def percentiles(
    dates: Dates, counts: Pointer, network: Network, ranks: Ranks, last: Pointer, rows: Pointer, out: Pointer
) -> None:
    """Fill `(layers, percentiles, pixels)` values. `rows` has room for `RUN` values of each date."""
    for start in range(0, dates.pixels, RUN):
        rest = dates.pixels - start
        length = rest if rest < RUN else RUN
        for layer in range(dates.layers):
            _set_out(dates, layer, start, length, last, rows)
            _sort_rows(network, length, rows)
            for percentile in range(ranks.percentiles):
                first_out = (layer * ranks.percentiles + percentile) * dates.pixels + start
                for pixel in range(length):
                    entry = percentile * (dates.size + 1) + counts[start + pixel]
                    below = rows[ranks.below[entry] * RUN + pixel]
                    above = rows[ranks.above[entry] * RUN + pixel]
                    share = ranks.shares[entry]
                    out[first_out + pixel] = below * (1.0 - share) + above * share


@inline
def _sum_distances(dates: Dates, measured: Choice, start: int, spectra: Pointer, sums: Pointer) -> None:
    """Each date's summed distance to the clear ones. It means nothing where the date itself is not clear."""
    for date in range(dates.size):
        store(sums, date * WIDTH, spread(0.0))
        for layer in range(measured.size):
            value = load(dates.values, (date * dates.layers + measured.positions[layer]) * dates.pixels + start)
            store(spectra, (date * measured.size + layer) * WIDTH, value)
    for date in range(dates.size):
        is_clear = load(dates.clear, date * dates.pixels + start)
        summed = load(sums, date * WIDTH)
        for later in range(date + 1, dates.size):
            squared = spread(0.0)
            for layer in range(measured.size):
                own = load(spectra, (date * measured.size + layer) * WIDTH)
                gap = own - load(spectra, (later * measured.size + layer) * WIDTH)
                squared += gap * gap
            both_clear = is_clear * load(dates.clear, later * dates.pixels + start)
            distance = if_less(0.0, both_clear, math.sqrt(squared), 0.0)
            summed += distance
            store(sums, later * WIDTH, load(sums, later * WIDTH) + distance)
        store(sums, date * WIDTH, summed)


def medoids(dates: Dates, measured: Choice, spectra: Pointer, sums: Pointer, out: Pointer) -> None:
    """Give each pixel the first clear date whose summed distance is least, in the `measured` layers.

    The pixels are a multiple of `WIDTH`. `spectra` has a vector for each date and layer, and `sums` for each date.
    """
    for start in range(0, dates.pixels, WIDTH):
        _sum_distances(dates, measured, start, spectra, sums)
        least = spread(math.inf)
        chosen = spread(0.0)
        for date in range(dates.size):
            is_clear = load(dates.clear, date * dates.pixels + start)
            summed = if_less(0.0, is_clear, load(sums, date * WIDTH), math.inf)
            chosen = if_less(summed, least * _TIED, date, chosen)
            least = if_less(summed, least * _TIED, summed, least)
        store(out, start, chosen)
