"""Moving `WIDTH` pixels at a time between arrays and lanes. An array's last block may have fewer.

A `block` is a workspace with a vector for each band of the pixels in hand.
"""

from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import Spectra
from rsclass.kernels.loops.lanes import (
    Lanes,
    Pointer,
    gather,
    if_less,
    inline,
    load,
    spare_vector,
    spread,
    store,
    total,
)
from rsclass.kernels.loops.maths import greater, lesser


@inline
def vector(work: Pointer, slot: int) -> Lanes:
    return load(work, slot * WIDTH)


@inline
def set_vector(work: Pointer, slot: int, lanes: Lanes) -> None:
    store(work, slot * WIDTH, lanes)


@inline
def block_size(start: int, pixels: int) -> int:
    """How many pixels the block that begins at `start` has."""
    remaining = pixels - start
    return remaining if remaining < WIDTH else WIDTH


@inline
def take(values: Pointer, at: int, step: int, count: int) -> Lanes:
    """Read `count` numbers that lie `step` apart. The other lanes are 0."""
    if count == WIDTH:
        return load(values, at) if step == 1 else gather(values, at, step)
    spare = spare_vector()
    store(spare, 0, spread(0.0))
    for lane in range(count):
        spare[lane] = values[at + lane * step]
    return load(spare, 0)


@inline
def put(out: Pointer, at: int, count: int, lanes: Lanes) -> None:
    """Write the first `count` lanes."""
    if count == WIDTH:
        store(out, at, lanes)
        return
    spare = spare_vector()
    store(spare, 0, lanes)
    for lane in range(count):
        out[at + lane] = spare[lane]


@inline
def any_valid(valid: Pointer, start: int, count: int) -> bool:
    return valid[start] != 0 or total(take(valid, start, 1, count)) != 0


@inline
def read_block(spectra: Spectra, start: int, count: int, block: Pointer) -> None:
    for band in range(spectra.bands):
        at = band * spectra.band_step + start * spectra.pixel_step
        set_vector(block, band, take(spectra.values, at, spectra.pixel_step, count))


@inline
def ranking(votes: Pointer, at: int, step: int, classes: int) -> tuple[Lanes, Lanes]:
    """The first class with the most votes, and its lead over the next. The classes' vectors lie `step` apart."""
    leader = spread(0.0)
    best = load(votes, at)
    second = spread(0.0)
    for k in range(1, classes):
        own = load(votes, at + k * step)
        leader = if_less(best, own, k, leader)
        second = greater(second, lesser(own, best))
        best = greater(own, best)
    return leader, best - second
