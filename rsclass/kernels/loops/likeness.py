"""The loop that brings like pixels together."""

from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import Cuts, Spectra
from rsclass.kernels.loops.blocks import block_size, take
from rsclass.kernels.loops.lanes import Pointer, if_less, inline, spread, store


@inline
def _find_cells(spectra: Spectra, cuts: Cuts, cells: Pointer) -> None:
    for start in range(0, spectra.pixels, WIDTH):
        count = block_size(start, spectra.pixels)
        cell = spread(0.0)
        for turn in range(cuts.band_count):
            at = cuts.bands[turn] * spectra.band_step + start * spectra.pixel_step
            values = take(spectra.values, at, spectra.pixel_step, count)
            for cut in range(cuts.first[turn], cuts.first[turn + 1]):
                cell += if_less(cuts.values[cut], values, cuts.steps[cut], 0.0)
        store(cells, start, cell)


def order_by_cell(spectra: Spectra, cuts: Cuts, cells: Pointer, places: Pointer, order: Pointer) -> None:
    """A counting sort. `cells` has room for whole blocks of pixels, and `places` a 0 for each cell."""
    _find_cells(spectra, cuts, cells)
    for pixel in range(spectra.pixels):
        places[cells[pixel]] += 1
    taken = 0
    for cell in range(cuts.cells):
        size = places[cell]
        places[cell] = taken
        taken += size
    for pixel in range(spectra.pixels):
        cell = cells[pixel]
        order[places[cell]] = pixel
        places[cell] += 1
