"""The loop that takes crowds of pixels through decision trees.

A branch tests a whole crowd at once, and splits the masks of the pixels that have reached it. A child that none reach
is passed over. The trees of a round are walked together, level by level, so that the processor always has other
branches to work on while it waits for one.
"""

from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import (
    CROWD,
    CROWD_MASKS,
    MASK_BITS,
    UNSETTLED,
    Election,
    Forest,
    Level,
    Rounds,
    Spectra,
    Tally,
)
from rsclass.kernels.loops.blocks import ranking
from rsclass.kernels.loops.lanes import Pointer, inline, load, spread, store
from rsclass.kernels.loops.masks import above, count_members, first_few, first_member


@inline
def _split(crowd: Pointer, forest: Forest, level: Level, place: int, below: Level, low: int) -> None:
    """Put the children of the branch at a place of `level` at `low` and the next place of `below`."""
    branch = level.nodes[place]
    band_start = forest.features[branch] * CROWD
    threshold = forest.thresholds[branch]
    high = low + 1
    any_lower = 0
    any_higher = 0
    for part in range(CROWD_MASKS):
        present = level.masks[place * CROWD_MASKS + part]
        higher = present & above(crowd, band_start + part * MASK_BITS, threshold)
        lower = present ^ higher
        below.masks[low * CROWD_MASKS + part] = lower
        below.masks[high * CROWD_MASKS + part] = higher
        any_lower |= lower
        any_higher |= higher
    below.nodes[low] = forest.children[2 * branch]
    below.nodes[high] = forest.children[2 * branch + 1]
    below.is_reached[low] = any_lower != 0
    below.is_reached[high] = any_higher != 0


@inline
def _arrive(forest: Forest, level: Level, place: int, tally: Tally) -> None:
    """Count the leaf at a place. Most hold one class, and their votes are quicker to count in bytes."""
    leaf = -1 - level.nodes[place]
    if leaf < forest.classes:
        for part in range(CROWD_MASKS):
            count_members(tally.votes, leaf * CROWD + part * MASK_BITS, level.masks[place * CROWD_MASKS + part])
        return
    for part in range(CROWD_MASKS):
        present = level.masks[place * CROWD_MASKS + part]
        while present:
            bit = first_member(present)
            present ^= 1 << bit
            for k in range(forest.classes):
                tally.sums[k * CROWD + part * MASK_BITS + bit] += forest.leaf_shares[leaf * forest.classes + k]


@inline
def _descend(crowd: Pointer, forest: Forest, level: Level, size: int, below: Level, tally: Tally) -> int:
    """Count the leaves of a level, put the children of its branches `below`, and say how many those are.

    No store's address depends on a test's result. Some processors would hold back every later load until it is known.
    """
    size_below = 0
    for start in range(0, size, MASK_BITS):
        reached = above(level.is_reached, start, 0) & first_few(size - start)
        branches = reached & above(level.nodes, start, -1)
        leaves = reached ^ branches
        while branches:
            bit = first_member(branches)
            branches ^= 1 << bit
            _split(crowd, forest, level, start + bit, below, size_below)
            size_below += 2
        while leaves:
            bit = first_member(leaves)
            leaves ^= 1 << bit
            _arrive(forest, level, start + bit, tally)
    return size_below


@inline
def _walk(crowd: Pointer, forest: Forest, trees: range, level: Level, below: Level, tally: Tally) -> None:
    """Add to the sums the shares of the leaves that the voters reach in these trees."""
    size = 0
    for tree in trees:
        level.nodes[size] = forest.roots[tree]
        level.is_reached[size] = True
        for part in range(CROWD_MASKS):
            level.masks[size * CROWD_MASKS + part] = tally.voters[part]
        size += 1
    while size:
        size = _descend(crowd, forest, level, size, below, tally)
        level, below = below, level
    for at in range(0, forest.classes * CROWD, WIDTH):
        store(tally.sums, at, load(tally.sums, at) + load(tally.votes, at))
        store(tally.votes, at, spread(0.0))


@inline
def _settle(classes: int, lead: float, tally: Tally) -> bool:
    """Take the pixels with more than this lead out of the vote, and say whether that is all of them."""
    for start in range(0, CROWD, WIDTH):
        leaders, leads = ranking(tally.sums, start, CROWD, classes)
        store(tally.leaders, start, leaders)
        store(tally.leads, start, leads)
    any_left = 0
    for part in range(CROWD_MASKS):
        tally.voters[part] &= ~above(tally.leads, part * MASK_BITS, lead)
        any_left |= tally.voters[part]
    return any_left == 0


def vote(
    spectra: Spectra,
    order: Pointer,
    forest: Forest,
    rounds: Rounds,
    election: Election,
    crowd: Pointer,
    level: Level,
    below: Level,
    tally: Tally,
) -> None:
    """Take the pixels through the trees, in `order`. One leaves the vote once it leads by more than a round asks.

    `crowd` has room for `CROWD` values of each band, in the thresholds' type.
    """
    for start in range(0, spectra.pixels, CROWD):
        remaining = spectra.pixels - start
        count = remaining if remaining < CROWD else CROWD
        for band in range(spectra.bands):
            for member in range(count):
                at = band * spectra.band_step + order[start + member] * spectra.pixel_step
                crowd[band * CROWD + member] = spectra.values[at]
        for at in range(0, forest.classes * CROWD, WIDTH):
            store(tally.sums, at, spread(0.0))
        for part in range(CROWD_MASKS):
            tally.voters[part] = first_few(count - part * MASK_BITS)

        for turn in range(rounds.size):
            voted = rounds.first[turn + 1]
            _walk(crowd, forest, range(rounds.first[turn], voted), level, below, tally)
            if rounds.leads[turn] < voted and _settle(forest.classes, rounds.leads[turn], tally):
                break

        for member in range(count):
            is_voting = tally.voters[member // MASK_BITS] >> member % MASK_BITS & 1
            election.winners[order[start + member]] = UNSETTLED if is_voting else tally.leaders[member]
        for k in range(election.summed_classes):
            for member in range(count):
                election.sums[k * spectra.pixels + order[start + member]] = tally.sums[k * CROWD + member]
