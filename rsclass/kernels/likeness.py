"""An order of pixels in which like spectra lie together.

Trees and the search for neighbours take many pixels at once, and are quick where those go the same way. The order
changes no result.
"""

import numpy as np

from rsclass.kernels import native
from rsclass.kernels.arguments import WIDTH, rounded_up
from rsclass.kernels.layouts import Cuts, Spectra

_CELL_BITS = 16
_MOST_BAND_BITS = 4
_MOST_MARKS = 4096


def _steps(places: np.ndarray) -> np.ndarray:
    """What passing each cut of a band adds to a cell's number, if the band's bits go to these places, highest first."""
    levels = np.arange(2 ** len(places))
    bits = levels[:, None] >> np.arange(len(places))[::-1] & 1
    return np.diff(bits @ 2.0**places)


def cuts_among(marks: dict[int, np.ndarray]) -> Cuts:
    """Cells that follow a Z-order curve, from the values that matter in each band. Earlier bands are cut first."""
    bands = list(marks)[:_CELL_BITS]
    cell_bits = min(_CELL_BITS, _MOST_BAND_BITS * len(bands))
    places = np.arange(cell_bits)[::-1]
    values: list[float] = []
    steps: list[float] = []
    first = [0]
    for turn, band in enumerate(bands):
        own_steps = _steps(places[turn :: len(bands)])
        ranked = np.sort(marks[band][:: len(marks[band]) // _MOST_MARKS + 1])
        levels = len(own_steps) + 1
        values.extend(ranked[np.arange(1, levels) * len(ranked) // levels])
        steps.extend(own_steps)
        first.append(len(steps))
    return Cuts(
        bands=np.array(bands, np.int32),
        band_count=len(bands),
        first=np.array(first, np.int32),
        values=np.array(values, np.float64),
        steps=np.array(steps, np.float64),
        cells=2**cell_bits,
    )


def order_by_cell(spectra: Spectra, cuts: Cuts) -> np.ndarray:
    """The pixels' positions, cell by cell. The caller has checked that they have the bands of `cuts`."""
    order = np.empty(spectra.pixels, np.int64)
    native.call(
        "likeness.order_by_cell",
        spectra=spectra,
        cuts=cuts,
        cells=np.empty(rounded_up(spectra.pixels, WIDTH), np.uint16),
        places=np.zeros(cuts.cells, np.uint32),
        order=order,
    )
    return order
