"""Loops over the regions of a map: connected pixels of equal value.

They work on runs of equal pixels along a row. In a speckled map no branch can be foreseen, so the inner loops add
comparisons instead, and write entries that the next step may overwrite.
"""

from rsclass.kernels.layouts import OVERSHOOT, UNKNOWN, VOTERS, WAITING, WOKEN, Ballot, Borders, RegionRuns, Shape
from rsclass.kernels.loops.lanes import Pointer, inline

_Rows = tuple[int, int, int]
"""The first runs of a row, of the next, and of the one after that."""

_VOTE = 2**12
"""What a vote adds to a score. The bits below it settle ties."""
_STALE = UNKNOWN + 1
"""The place of a score that is above those of all earlier regions' classes, so that none need be cleared."""


@inline
def _greater(a: int, b: int) -> int:
    return a if a > b else b


@inline
def _root(parents: Pointer, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@inline
def _unite(parents: Pointer, run: int, other: int) -> None:
    """Join two runs' regions under the earlier root."""
    root = _root(parents, run)
    other_root = _root(parents, other)
    earlier = root if root < other_root else other_root
    parents[root] = earlier
    parents[other_root] = earlier


@inline
def _list_runs(values: Pointer, first: int, stop: int, starts: Pointer, count: int) -> int:
    """Add a row's runs to the `count` that there are, and give the new count."""
    starts[count] = first
    count += 1
    for place in range(first + 1, stop):
        starts[count] = place
        count += values[place] != values[place - 1]
    starts[count] = stop
    return count


@inline
def _list_links(values: Pointer, width: int, diagonal: bool, runs: RegionRuns, rows: _Rows, links: Pointer) -> int:
    """List the pairs of equal runs that touch across two rows. Give twice their count."""
    above, run, end = rows
    listed = 0
    while run < end:
        runs.contacts[run] += 1
        runs.contacts[above] += 1
        value = values[runs.starts[run]]
        value_above = values[runs.starts[above]]
        links[listed] = run
        links[listed + 1] = above
        listed += 2 * (value == value_above)
        stop = runs.starts[run + 1]
        stop_above = runs.starts[above + 1] + width
        if diagonal and stop == stop_above and run + 1 < end:
            links[listed] = run
            links[listed + 1] = above + 1
            listed += 2 * (value == values[stop - width])
            links[listed] = run + 1
            links[listed + 1] = above
            listed += 2 * (value_above == values[stop])
        run += stop <= stop_above
        above += stop_above <= stop
    return listed


def link(values: Pointer, shape: Shape, diagonal: bool, runs: RegionRuns, links: Pointer, found: Pointer) -> None:
    """Find the runs. As its owner each gets a parent: an earlier run of its region, or itself.

    `found[0]` gets their count. `links` has room for six times the width.
    """
    count = 0
    first_above = 0
    for row in range(shape.height):
        first = count
        count = _list_runs(values, row * shape.width, (row + 1) * shape.width, runs.starts, count)
        for run in range(first, count):
            runs.owners[run] = run
            runs.contacts[run] = 6 if diagonal else 2  # at its ends
        if row:
            listed = _list_links(values, shape.width, diagonal, runs, (first_above, first, count), links)
            for pair in range(0, listed, 2):
                _unite(runs.owners, links[pair], links[pair + 1])
        first_above = first
    found[0] = count


def number(runs: RegionRuns, firsts: Pointer, sizes: Pointer, contacts: Pointer, found: Pointer) -> None:
    """Replace each run's parent with its region's number. `found[0]` gets the count of regions.

    `firsts` gets each region's first pixel. `sizes` and `contacts` start at 0, and get the sums over its runs.
    """
    count = 0
    for run in range(runs.total):
        parent = runs.owners[run]
        runs.owners[run] = count
        owner = runs.owners[parent]  # a parent precedes its child, so it has its number by now
        runs.owners[run] = owner
        sizes[owner] += runs.starts[run + 1] - runs.starts[run]
        contacts[owner] += runs.contacts[run]
        firsts[count] = runs.starts[run]
        count += parent == run
    found[0] = count


def paint(runs: RegionRuns, by_region: Pointer, out: Pointer) -> None:
    """Give each pixel its region's entry. `out` has room for `OVERSHOOT` more."""
    for run in range(runs.total):
        entry = by_region[runs.owners[run]]
        place = runs.starts[run]
        stop = runs.starts[run + 1]
        while place < stop:
            for step in range(OVERSHOOT):
                out[place + step] = entry
            place += OVERSHOOT


@inline
def _add_border(borders: Borders, region: int, neighbour: int, length: int) -> None:
    """Stretch 0 takes whatever is not to be kept."""
    stretch = borders.stops[region]
    borders.neighbours[stretch] = neighbour
    borders.lengths[stretch] = length
    borders.stops[region] = stretch + ((stretch > 0) & (region != neighbour))


@inline
def _add_both(borders: Borders, region: int, other: int, length: int) -> None:
    _add_border(borders, region, other, length)
    _add_border(borders, other, region, length)


def borders(runs: RegionRuns, width: int, diagonal: bool, second_row: int, out: Borders) -> None:
    """List the borders of the regions that have room in `out`. `second_row` is the first run of that row.

    No such region lies at the edge, so the end of a row may be taken to touch the start of the next.
    """
    owners = runs.owners
    for run in range(1, runs.total):
        _add_both(out, owners[run - 1], owners[run], 1)
    run = second_row
    above = 0
    place = width
    began_apart = False
    while run < runs.total:
        stop = runs.starts[run + 1]
        stop_above = runs.starts[above + 1] + width
        reached = stop if stop < stop_above else stop_above
        length = reached - place
        if diagonal:
            length = 3 * length - 2 + began_apart + (stop != stop_above)
            began_apart = stop != stop_above
        _add_both(out, owners[run], owners[above], length)
        if diagonal and stop == stop_above and run + 1 < runs.total:
            _add_both(out, owners[run], owners[above + 1], 1)
            _add_both(out, owners[run + 1], owners[above], 1)
        place = reached
        run += stop <= stop_above
        above += stop_above <= stop


@inline
def _poll(
    borders: Borders, states: Pointer, region: int, scores: Pointer, waiting: Pointer, listed: int
) -> tuple[int, int]:
    """The class with the longest border, the lowest on a tie; or `UNKNOWN` if such neighbours could outvote it.

    The `WAITING` neighbours are added to those `listed` in `waiting`, whose new count comes second.
    """
    stale = scores[_STALE]
    best = stale
    votes = 0
    scores[UNKNOWN] = 0
    stretch = borders.starts[region]
    borders.neighbours[borders.stops[region]] = -1  # a loop of known length would be unrolled, which slows short ones
    while borders.neighbours[stretch] >= 0:
        neighbour = borders.neighbours[stretch]
        state = states[neighbour]
        length = borders.lengths[stretch]
        score = _greater(scores[state], stale + _VOTE - 1 - state) + length * _VOTE
        scores[state] = score
        best = _greater(best, score * (state < VOTERS))
        votes += length * (state < VOTERS)
        waiting[listed] = neighbour
        listed += state == WAITING
        stretch += 1
    winning_votes = (best - stale) // _VOTE
    unknown_votes = (scores[UNKNOWN] - stale) // _VOTE
    scores[_STALE] = stale + (winning_votes + 1) * _VOTE
    if unknown_votes > 0 and 2 * winning_votes <= votes + unknown_votes:
        return UNKNOWN, listed
    return _VOTE - 1 - best % _VOTE if votes else WAITING, listed


def vote(borders: Borders, states: Pointer, ballot: Ballot, scores: Pointer, found: Pointer) -> None:
    """Give the queued regions their next states, all at once. `scores` starts at 0, with one more than the states.

    It wakes and lists those that still wait beside the ones that it decided, and `found[0]` gets their count.
    """
    listed = 0
    for entry in range(ballot.queued):
        state, with_its_own = _poll(borders, states, ballot.queue[entry], scores, ballot.woken, listed)
        ballot.outcomes[entry] = state
        listed = listed if state == WAITING else with_its_own
    for entry in range(ballot.queued):
        states[ballot.queue[entry]] = ballot.outcomes[entry]
    count = 0
    for entry in range(listed):
        region = ballot.woken[entry]
        waits = states[region] == WAITING
        states[region] += waits * (WOKEN - WAITING)
        ballot.woken[count] = region
        count += waits
    found[0] = count
