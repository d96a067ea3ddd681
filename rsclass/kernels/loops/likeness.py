"""The loop that brings like pixels together."""

from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import Cells, Spectra
from rsclass.kernels.loops.blocks import block_size, read_block, set_vector, vector
from rsclass.kernels.loops.distances import plane
from rsclass.kernels.loops.lanes import Lanes, Pointer, if_less, inline, spread, store


@inline
def _cell(cells: Cells, block: Pointer, bands: int, offsets: Pointer) -> Lanes:
    """A pixel beyond the ends of an axis, or one that is not a number, still gets a cell."""
    for axis in range(cells.axes.functions):
        set_vector(offsets, axis, plane(cells.axes, axis, block, bands))
    cell = spread(0.0)
    for turn in range(cells.halvings):
        axis = cells.halved[turn]
        offset = vector(offsets, axis)
        half = if_less(offset, 0.5, 0.0, 1.0)
        set_vector(offsets, axis, offset + offset - half)
        cell = cell + cell + half
    return cell


def order_by_cell(
    spectra: Spectra, cells: Cells, numbers: Pointer, places: Pointer, order: Pointer, block: Pointer, offsets: Pointer
) -> None:
    """A counting sort. `numbers` has room for whole blocks of pixels, and `places` holds a 0 for each cell."""
    for start in range(0, spectra.pixels, WIDTH):
        read_block(spectra, start, block_size(start, spectra.pixels), block)
        store(numbers, start, _cell(cells, block, spectra.bands, offsets))
    for pixel in range(spectra.pixels):
        places[numbers[pixel]] += 1
    taken = 0
    for cell in range(1 << cells.halvings):
        size = places[cell]
        places[cell] = taken
        taken += size
    for pixel in range(spectra.pixels):
        cell = numbers[pixel]
        order[places[cell]] = pixel
        places[cell] += 1
