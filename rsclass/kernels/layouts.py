"""The modes and groups of arguments that wrappers and loops share. Inside a loop, each array is a flat pointer."""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from rsclass.base.errors import require

_READABLE = {np.dtype(name) for name in ("uint8", "uint16", "int16", "float32", "float64")}

TURNS = 4
"""Neighbouring pixels mostly add to the same sum and would wait on each other, so they take turns at this many.

It is a power of two.
"""

OVERSHOOT = 16
"""A run of pixels is filled so many at a time."""

VOTERS = 1000
"""In the sieve, a region's state is its class's position, which is below this, or one of the following."""
NODATA, WAITING, WOKEN, UNKNOWN = range(VOTERS, VOTERS + 4)

SUM_STEP = 4
"""How many of a cluster's sums one instruction adds to."""

MASK_BITS = 64
CROWD_MASKS = 4
CROWD = CROWD_MASKS * MASK_BITS
"""Pixels that go through trees together, as the bits of a few masks."""

MIXED = -1
"""The class of a box that holds several."""

UNSETTLED = -1
"""The winner of a vote that a loop leaves to its caller."""


class Metric(IntEnum):
    """How the distance between a pixel and a centre is measured."""

    EUCLIDEAN = 0
    WHITENED = 1
    MINKOWSKI = 2
    ANGLE = 3
    TANIMOTO = 4


class Pooling(IntEnum):
    """How the costs of a class's centres become the class's."""

    DENSITY = 0
    LEAST = 1


class Spectra(NamedTuple):
    """Pixels in any layout: a value is `values[band * band_step + pixel * pixel_step]`."""

    values: np.ndarray
    band_step: int
    pixel_step: int
    bands: int
    pixels: int

    @classmethod
    def of(cls, pixels: np.ndarray, bands: int) -> Self:
        """Describe a `(bands, pixels)` array, which is copied only if the loops cannot read its type."""
        require(len(pixels) == bands, f"The model takes {bands} bands, but the pixels have {len(pixels)}.")
        if pixels.dtype not in _READABLE or not pixels.flags.aligned:
            pixels = pixels.astype(np.float64)
        band_stride, pixel_stride = pixels.strides
        return cls(
            values=pixels,
            band_step=band_stride // pixels.itemsize,
            pixel_step=pixel_stride // pixels.itemsize,
            bands=bands,
            pixels=pixels.shape[1],
        )


class Planes(NamedTuple):
    """Linear functions of a spectrum: `(functions, bands)` weights, and a constant for each."""

    weights: np.ndarray
    constants: np.ndarray
    functions: int

    @classmethod
    def between(cls, centres: np.ndarray, frame: np.ndarray | None = None) -> Self:
        """Each squared distance less that to the first centre, which is linear in the pixel and half the work."""
        steps = centres - centres[0]
        if frame is not None:
            steps = steps @ frame.T @ frame
        constants = (steps * (centres + centres[0])).sum(axis=1)
        return cls(weights=np.ascontiguousarray(-2 * steps), constants=constants, functions=len(centres))


class Centres(NamedTuple):
    """The centres of all classes. Class k owns those from `first[k]` up to `first[k + 1]`.

    Each has a constant, and a row of `row_size` numbers: its spectrum, or for `Metric.WHITENED` its whitener.
    """

    rows: np.ndarray
    row_size: int
    constants: np.ndarray
    first: np.ndarray
    classes: int
    metric: Metric
    order: float
    pooling: Pooling


class RegionRuns(NamedTuple):
    """Run i covers the flat positions from `starts[i]` up to `starts[i + 1]`, and belongs to region `owners[i]`.

    It touches no more other runs than `contacts[i]`.
    """

    starts: np.ndarray
    owners: np.ndarray
    contacts: np.ndarray
    total: int


class Borders(NamedTuple):
    """Region i has the stretches of border from `starts[i]` up to `stops[i]`.

    A stretch lies along one of the `neighbours`. Its length is the number of pairs of pixels that touch.
    """

    starts: np.ndarray
    stops: np.ndarray
    neighbours: np.ndarray
    lengths: np.ndarray


class Ballot(NamedTuple):
    """The regions that vote in one round, and room for their next states and for the regions that they wake."""

    queue: np.ndarray
    queued: int
    outcomes: np.ndarray
    woken: np.ndarray


class Supports(NamedTuple):
    """Support vector v adds the terms from `first_terms[v]` up to the next: each a weight, to a pair's margin."""

    first_terms: np.ndarray
    pairs: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray
    pair_count: int
    gamma: float


class ZoneRuns(NamedTuple):
    """Run i of zone `zones[i]` covers the columns from `starts[i]` up to `stops[i]` of row `rows[i]`."""

    rows: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    zones: np.ndarray
    total: int


class Shape(NamedTuple):
    """The size of a 2-D array."""

    height: int
    width: int


class Smoothing(NamedTuple):
    """The weights of a separable filter, which serve along rows and along columns."""

    weights: np.ndarray
    taps: int


class Cells(NamedTuple):
    """A grid over spectra, along `axes` that run from 0 to 1. Each bit of a cell's number halves an axis once more."""

    axes: Planes
    halved: np.ndarray
    halvings: int


class Forest(NamedTuple):
    """The arrays of `trees.Trees`, with its leaves numbered so that the first `classes` each hold only that class."""

    roots: np.ndarray
    children: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    leaf_shares: np.ndarray
    classes: int


class Rounds(NamedTuple):
    """Round i has the trees from `first[i]` up to `first[i + 1]`. A lead above `leads[i]` then settles a pixel."""

    first: np.ndarray
    leads: np.ndarray
    size: int


class Level(NamedTuple):
    """Nodes of trees, each with the `CROWD_MASKS` masks of the pixels that have reached it, and whether any has."""

    nodes: np.ndarray
    masks: np.ndarray
    is_reached: np.ndarray


class Tally(NamedTuple):
    """A crowd's vote so far.

    It holds the masks of the pixels that still vote, `(classes, CROWD)` votes of this round and sums of all rounds,
    and each pixel's leading class and its lead.
    """

    voters: np.ndarray
    votes: np.ndarray
    sums: np.ndarray
    leaders: np.ndarray
    leads: np.ndarray


class Election(NamedTuple):
    """Each pixel's winner, and `(summed_classes, pixels)` sums of shares: those of every class, or of none."""

    winners: np.ndarray
    sums: np.ndarray
    summed_classes: int

    @classmethod
    def blank(cls, pixels: int, summed_classes: int) -> Self:
        return cls(np.empty(pixels, np.int32), np.empty((summed_classes, pixels)), summed_classes)


class Boxes(NamedTuple):
    """A k-d tree. Box 1 holds all the `(points, bands)` values, and box n is halved into boxes 2n and 2n + 1.

    The boxes from number `leaves` on hold `leaf_size` points each, in turn. A box's `only_class` may be `MIXED`.
    """

    lows: np.ndarray
    highs: np.ndarray
    only_class: np.ndarray
    leaves: int
    leaf_size: int
    points: np.ndarray
    classes: np.ndarray


class Poll(NamedTuple):
    """The nearest `voters` vote, as do points whose squared distance is within `squared_slack` times the last one's.

    Votes beyond `most_voters` are too many.
    """

    voters: int
    most_voters: int
    squared_slack: float
    classes: int


class Search(NamedTuple):
    """Room for a block of pixels, the boxes that wait or are put off, the least distances, and what was found."""

    block: np.ndarray
    waiting: np.ndarray
    waiting_distances: np.ndarray
    put_off: np.ndarray
    least: np.ndarray
    found: np.ndarray
    votes: np.ndarray
    winners: np.ndarray


class Surface(NamedTuple):
    """Rasters whose rows are `row_step` apart, and a byte for each pixel, which is 1 where it is valid."""

    values: np.ndarray
    valid: np.ndarray
    row_step: int


class Box(NamedTuple):
    """A window of a raster."""

    col: int
    row: int
    width: int
    height: int


class Span(NamedTuple):
    """The size of a box, in a raster's columns and rows."""

    cols: float
    rows: float


RUN = 256
"""Pixels whose dates are sorted together: few enough to stay in the processor's nearest caches."""


class Dates(NamedTuple):
    """`(size, layers, pixels)` values, and `(size, pixels)` bytes that are 1 where they are clear."""

    values: np.ndarray
    clear: np.ndarray
    size: int
    layers: int
    pixels: int


class Network(NamedTuple):
    """A sorting network. Each step puts the lesser of two items at its place in `lows`, and the other in `highs`."""

    lows: np.ndarray
    highs: np.ndarray
    steps: int


class Ranks(NamedTuple):
    """For each percentile and each number of sorted values from 0: the two that it lies between, and how far along."""

    below: np.ndarray
    above: np.ndarray
    shares: np.ndarray
    percentiles: int


class Choice(NamedTuple):
    """The positions of some layers."""

    positions: np.ndarray
    size: int


LZW_CODES = 5120
"""Room for the 4,096 codes, and for as many more as libtiff lets a writer send before it clears them."""


class Bits(NamedTuple):
    """The bits of `data` from `first` up to `stop`, and two spare bytes. Past `pause`, more should be fetched."""

    data: np.ndarray
    first: int
    pause: int
    stop: int
