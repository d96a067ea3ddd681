"""The loop that finds the nearest training pixels, for `WIDTH` like pixels at a time."""

import math
from typing import NamedTuple

from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import MIXED, UNSETTLED, Boxes, Election, Poll, Search, Spectra
from rsclass.kernels.loops.blocks import block_size, ranking, set_vector, vector
from rsclass.kernels.loops.lanes import Lanes, Pointer, all_less, fma, if_less, inline, spread, total
from rsclass.kernels.loops.maths import greater, lesser

_ROOT = 1


class _Progress(NamedTuple):
    """How many points were found and boxes put off, and the squared distance beyond which no point can vote.

    `favourite` is the class of the nearest leaf, if that has only one.
    """

    found: int
    put_off: int
    reach: Lanes
    favourite: int


@inline
def _to_point(block: Pointer, bands: int, boxes: Boxes, point: int) -> Lanes:
    squared = spread(0.0)
    for band in range(bands):
        gap = vector(block, band) - boxes.points[point * bands + band]
        squared = fma(gap, gap, squared)
    return squared


@inline
def _to_box(block: Pointer, bands: int, boxes: Boxes, box: int) -> Lanes:
    squared = spread(0.0)
    for band in range(bands):
        values = vector(block, band)
        nearest = lesser(greater(values, boxes.lows[box * bands + band]), boxes.highs[box * bands + band])
        gap = values - nearest
        squared = fma(gap, gap, squared)
    return squared


@inline
def _insert(least: Pointer, size: int, squared: Lanes) -> Lanes:
    """Keep the least distances in order, and give the greatest of them."""
    kept = squared
    for rank in range(size):
        held = vector(least, rank)
        kept = lesser(squared, held)
        set_vector(least, rank, kept)
        squared = greater(squared, held)
    return kept


@inline
def _search(bands: int, boxes: Boxes, poll: Poll, search: Search, top: int, before: _Progress) -> _Progress:
    """List the points in a box that may vote. From the root, the boxes that hold only the favourite are put off."""
    found, put_off, reach, favourite = before
    search.waiting[0] = top
    set_vector(search.waiting_distances, 0, _to_box(search.block, bands, boxes, top))
    depth = 1
    while depth:
        depth -= 1
        box = search.waiting[depth]
        if all_less(reach, vector(search.waiting_distances, depth)):
            continue
        if top == _ROOT and favourite != MIXED and found >= poll.voters and boxes.only_class[box] == favourite:
            search.put_off[put_off] = box
            put_off += 1
            continue
        if box >= boxes.leaves:
            if found == 0:
                favourite = boxes.only_class[box]
            first = (box - boxes.leaves) * boxes.leaf_size
            for point in range(first, first + boxes.leaf_size):
                squared = _to_point(search.block, bands, boxes, point)
                if not all_less(reach, squared):
                    reach = _insert(search.least, poll.voters, squared) * poll.squared_slack
                    search.found[found] = point
                    found += 1
            continue
        to_first = _to_box(search.block, bands, boxes, 2 * box)
        to_second = _to_box(search.block, bands, boxes, 2 * box + 1)
        first_on_top = total(to_first - to_second) < 0  # so the nearer is searched first
        search.waiting[depth + first_on_top] = 2 * box
        set_vector(search.waiting_distances, depth + first_on_top, to_first)
        search.waiting[depth + 1 - first_on_top] = 2 * box + 1
        set_vector(search.waiting_distances, depth + 1 - first_on_top, to_second)
        depth += 2
    return _Progress(found, put_off, reach, favourite)


@inline
def _favourite_wins(bands: int, boxes: Boxes, poll: Poll, search: Search, progress: _Progress) -> bool:
    """Whether the other classes have under half of the votes. The boxes that were put off could only take some away."""
    others = spread(0.0)
    for place in range(progress.found):
        point = search.found[place]
        if boxes.classes[point] != progress.favourite:
            others += if_less(progress.reach, _to_point(search.block, bands, boxes, point), 0.0, 1.0)
    return all_less(others, poll.voters / 2)


@inline
def _count(bands: int, boxes: Boxes, poll: Poll, search: Search, progress: _Progress) -> Lanes:
    """Count the votes of the points within reach, and give each pixel's winner."""
    for k in range(poll.classes):
        set_vector(search.votes, k, spread(0.0))
    cast = spread(0.0)
    for place in range(progress.found):
        point = search.found[place]
        votes = if_less(progress.reach, _to_point(search.block, bands, boxes, point), 0.0, 1.0)
        k = boxes.classes[point]
        set_vector(search.votes, k, vector(search.votes, k) + votes)
        cast += votes
    leader, lead = ranking(search.votes, 0, WIDTH, poll.classes)
    excess = cast - poll.most_voters
    return if_less(excess, lead, leader, if_less(0.0, excess, UNSETTLED, leader))


@inline
def _winners(bands: int, boxes: Boxes, poll: Poll, search: Search, with_votes: bool) -> Lanes:
    for rank in range(poll.voters):
        set_vector(search.least, rank, spread(math.inf))
    progress = _search(bands, boxes, poll, search, _ROOT, _Progress(0, 0, spread(math.inf), MIXED))
    if progress.put_off and not with_votes and _favourite_wins(bands, boxes, poll, search, progress):
        return spread(progress.favourite)
    for place in range(progress.put_off):
        progress = _search(bands, boxes, poll, search, search.put_off[place], progress)
    return _count(bands, boxes, poll, search, progress)


def vote(spectra: Spectra, order: Pointer, boxes: Boxes, poll: Poll, election: Election, search: Search) -> None:
    """Let the training pixels within reach vote. If too many do, and it matters which, a pixel is left unsettled."""
    for start in range(0, spectra.pixels, WIDTH):
        count = block_size(start, spectra.pixels)
        for lane in range(WIDTH):
            at = order[start + lane if lane < count else start] * spectra.pixel_step
            for band in range(spectra.bands):
                search.block[band * WIDTH + lane] = spectra.values[at + band * spectra.band_step]
        set_vector(search.winners, 0, _winners(spectra.bands, boxes, poll, search, election.summed_classes > 0))
        for lane in range(count):
            pixel = order[start + lane]
            election.winners[pixel] = search.winners[lane]
            for k in range(election.summed_classes):
                election.sums[k * spectra.pixels + pixel] = search.votes[k * WIDTH + lane]
