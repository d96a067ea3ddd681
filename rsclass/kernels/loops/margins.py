"""Loops over the support vectors of machines with the RBF kernel. `sums` has a vector for each pair of classes."""

from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import Planes, Spectra, Supports
from rsclass.kernels.loops.blocks import block_size, put, read_block, set_vector, vector
from rsclass.kernels.loops.distances import plane
from rsclass.kernels.loops.lanes import Pointer, fma, inline, spread
from rsclass.kernels.loops.maths import exp


@inline
def _sum_up(exponents: Planes, supports: Supports, block: Pointer, bands: int, sums: Pointer) -> None:
    shared = spread(0.0)
    for band in range(bands):
        shared = fma(vector(block, band), vector(block, band), shared)
    shared = shared * supports.gamma
    for pair in range(supports.pair_count):
        set_vector(sums, pair, spread(supports.intercepts[pair]))
    for support in range(exponents.functions):
        likeness = exp(plane(exponents, support, block, bands) - shared)
        for term in range(supports.first_terms[support], supports.first_terms[support + 1]):
            pair = supports.pairs[term]
            set_vector(sums, pair, fma(likeness, supports.weights[term], vector(sums, pair)))


def margins(
    spectra: Spectra, exponents: Planes, supports: Supports, out: Pointer, block: Pointer, sums: Pointer
) -> None:
    """Fill `out`, which is `(pairs, pixels)`."""
    for start in range(0, spectra.pixels, WIDTH):
        count = block_size(start, spectra.pixels)
        read_block(spectra, start, count, block)
        _sum_up(exponents, supports, block, spectra.bands, sums)
        for pair in range(supports.pair_count):
            put(out, pair * spectra.pixels + start, count, vector(sums, pair))
