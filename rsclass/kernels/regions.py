"""The regions of a map, and merging some into their surroundings."""

from functools import cached_property

import numpy as np

from rsclass.base.frozen import frozen
from rsclass.kernels import native
from rsclass.kernels.arguments import Fixed
from rsclass.kernels.layouts import OVERSHOOT, UNKNOWN, WAITING, Ballot, Borders, RegionRuns, Shape

MOST_PIXELS = np.iinfo(np.int32).max
MOST_RUNS = MOST_PIXELS // 12
"""For `absorb`, as runs have ten contacts each at most, on average."""


@frozen
class Regions:
    """Connected pixels of equal value, numbered from 0. `values`, `sizes` and the runs' `contacts` go by region."""

    shape: Shape
    diagonal: bool
    runs: RegionRuns
    values: np.ndarray
    sizes: np.ndarray
    contacts: np.ndarray

    def painted(self, by_region: np.ndarray) -> np.ndarray:
        """Each pixel's entry in an array that has one for each region."""
        if by_region.shape != self.sizes.shape:
            raise ValueError("Each region needs one entry.")
        pixels = self.shape.height * self.shape.width
        patterns = np.ascontiguousarray(by_region).view(f"u{by_region.itemsize}")
        out = np.empty(pixels + OVERSHOOT, patterns.dtype)
        native.call("regions.paint", runs=self.runs, by_region=patterns, out=out)
        return out[:pixels].view(by_region.dtype).reshape(self.shape)

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each pixel's region."""
        return self.painted(np.arange(len(self.sizes), dtype=np.int32))

    @cached_property
    def first_runs(self) -> np.ndarray:
        """That of each row, and then the count of runs."""
        row_starts = np.arange(self.shape.height + 1, dtype=np.int32) * self.shape.width
        return np.searchsorted(self.runs.starts, row_starts)

    @cached_property
    def at_edge(self) -> np.ndarray:
        """The regions of the outermost pixels."""
        owners = self.runs.owners
        firsts = self.first_runs
        return np.concatenate([owners[: firsts[1]], owners[firsts[-2] :], owners[firsts[:-1]], owners[firsts[1:] - 1]])


def _linked_runs(values: np.ndarray, diagonal: bool) -> RegionRuns:
    shape = Shape(*values.shape)
    starts, owners, contacts = (np.empty(values.size + 1, np.int32) for _ in range(3))
    found = np.zeros(1, np.int64)
    native.call(
        "regions.link",
        values=values,
        shape=shape,
        diagonal=Fixed(diagonal),
        runs=RegionRuns(starts, owners, contacts, total=0),
        links=np.empty(6 * shape.width, np.int32),
        found=found,
    )
    total = found.item()
    return RegionRuns(starts[: total + 1], owners[:total], contacts[:total], total)


def regions(values: np.ndarray, *, diagonal: bool) -> Regions:
    """The regions of a 2-D array, in the order of their first pixels. With `diagonal`, corners connect too."""
    if not 0 < values.size <= MOST_PIXELS:
        raise ValueError(f"Regions can be found among 1 to {MOST_PIXELS:,} pixels at once.")
    values = np.ascontiguousarray(values)
    runs = _linked_runs(values, diagonal)
    firsts, sizes, contacts = (np.zeros(runs.total, np.int32) for _ in range(3))
    found = np.zeros(1, np.int64)
    native.call("regions.number", runs=runs, firsts=firsts, sizes=sizes, contacts=contacts, found=found)
    count = found.item()
    return Regions(Shape(*values.shape), diagonal, runs, values.take(firsts[:count]), sizes[:count], contacts[:count])


def _borders(found: Regions, chosen: np.ndarray) -> Borders:
    """Those of the chosen regions. The others' lists are empty, at 0."""
    rooms = (found.contacts + 1) * chosen
    ends = np.cumsum(rooms, dtype=np.int32) + 1
    starts = (ends - rooms) * chosen
    width = found.shape.width
    length_dtype = np.uint16 if 3 * width < 2**16 else np.int64
    out = Borders(starts, starts.copy(), np.empty(ends[-1], np.int32), np.empty(ends[-1], length_dtype))
    native.call(
        "regions.borders",
        runs=found.runs,
        width=width,
        diagonal=Fixed(found.diagonal),
        second_row=int(found.first_runs[1]),
        out=out,
    )
    return out


def absorb(found: Regions, states: np.ndarray) -> None:
    """Give each `WAITING` region the class that it shares most border with, the lowest on a tie.

    `states` are those of `layouts.py`, by region. A region beside no class takes one in a later round, once a neighbour
    has; if none ever does, it still waits. A region becomes `UNKNOWN` if such neighbours could change its class.
    """
    if states.shape != found.sizes.shape or states.dtype != np.uint16 or not states.flags.c_contiguous:
        raise ValueError("Each region needs a state of two bytes.")
    if states.max() > UNKNOWN or (states[found.at_edge] == WAITING).any() or found.runs.total > MOST_RUNS:
        raise ValueError("A state does not exist, a region at the edge waits, or there are too many runs.")
    borders = _borders(found, states == WAITING)
    woken = np.empty_like(borders.neighbours)
    scores = np.zeros(UNKNOWN + 2, np.int64)
    count = np.zeros(1, np.int64)
    queue = np.flatnonzero(states == WAITING).astype(np.int32)
    while len(queue):
        ballot = Ballot(queue, len(queue), np.empty(len(queue), states.dtype), woken)
        native.call("regions.vote", borders=borders, states=states, ballot=ballot, scores=scores, found=count)
        queue = np.sort(woken[: count.item()])
