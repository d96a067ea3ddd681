"""Training pixels in a k-d tree, and the vote of those that are nearest to a pixel."""

import math

import numpy as np

from rsclass.base.errors import require
from rsclass.base.window import ceil_divide
from rsclass.kernels import native
from rsclass.kernels.arguments import reals, workspace
from rsclass.kernels.layouts import MIXED, Boxes, Election, Poll, Search, Spectra
from rsclass.kernels.likeness import like_together

_MOST_LEAF_POINTS = 16


def _tree_order(points: np.ndarray, depth: int) -> np.ndarray:
    """The points' positions after halving them `depth` times, each time at the median of the band that varies most."""
    order = np.arange(len(points))
    for level in range(depth):
        members = order.reshape(2**level, -1)
        size = members.shape[1]
        glimpse = points[members[:, :: size // 32 + 1]]
        bands = glimpse.var(axis=1).argmax(axis=1)
        halves = np.argpartition(points[members, bands[:, None]], size // 2, axis=1)
        order = np.take_along_axis(members, halves, axis=1).ravel()
    return order


def _bounds(of_leaves: np.ndarray, outer: np.ufunc) -> np.ndarray:
    """A row for each box, from those of the leaves. Row 0 belongs to none."""
    levels = [of_leaves]
    while len(levels[0]) > 1:
        levels.insert(0, outer(levels[0][::2], levels[0][1::2]))
    return np.vstack([levels[0], *levels])


def _boxes(points: np.ndarray, class_index: np.ndarray) -> Boxes:
    """Copies of some points make all leaves equal in size, and are then moved out of reach."""
    count, bands = points.shape
    depth = max(0, math.ceil(math.log2(count / _MOST_LEAF_POINTS)))
    leaves = 2**depth
    leaf_size = ceil_divide(count, leaves)
    sources = np.arange(leaves * leaf_size) % count
    order = _tree_order(points[sources], depth)
    ordered = points[sources[order]]
    by_leaf = ordered.reshape(leaves, leaf_size, bands)
    lows = _bounds(by_leaf.min(axis=1), np.minimum)
    highs = _bounds(by_leaf.max(axis=1), np.maximum)
    ordered[order >= count] = np.inf
    classes = class_index[sources[order]].astype(np.int32)
    first_class = _bounds(classes.reshape(leaves, leaf_size, 1).min(axis=1), np.minimum)
    last_class = _bounds(classes.reshape(leaves, leaf_size, 1).max(axis=1), np.maximum)
    return Boxes(
        lows=lows,
        highs=highs,
        only_class=np.where(first_class == last_class, first_class, MIXED),
        leaves=leaves,
        leaf_size=leaf_size,
        points=ordered,
        classes=classes,
    )


class Neighbours:
    """`(points, bands)` training pixels, each with its class's position."""

    def __init__(self, points: np.ndarray, class_index: np.ndarray, poll: Poll) -> None:
        count, self._bands = np.shape(points)
        points = reals(points, count, self._bands)
        have_classes = np.shape(class_index) == (count,) and ((class_index >= 0) & (class_index < poll.classes)).all()
        is_sound = have_classes and 1 <= poll.voters <= count and np.isfinite(points).all()
        require(is_sound, "The training pixels do not fit together.")
        self._poll = poll
        self._boxes = _boxes(points, class_index)

    def vote(self, pixels: np.ndarray, *, with_sums: bool) -> Election:
        """For `(bands, pixels)` values. The sums are the votes of all the points within reach, however many."""
        spectra = Spectra.of(pixels, self._bands)
        election = Election.blank(spectra.pixels, summed_classes=self._poll.classes if with_sums else 0)
        most_waiting = self._boxes.leaves.bit_length()
        native.call(
            "neighbours.vote",
            spectra=spectra,
            order=like_together(pixels),
            boxes=self._boxes,
            poll=self._poll,
            election=election,
            search=Search(
                block=workspace(self._bands),
                waiting=np.empty(most_waiting, np.int64),
                waiting_distances=workspace(most_waiting),
                put_off=np.empty(self._boxes.leaves, np.int64),
                least=workspace(self._poll.voters),
                found=np.empty(len(self._boxes.points), np.int32),
                votes=workspace(self._poll.classes),
                winners=workspace(1),
            ),
        )
        return election
