"""Decision trees as arrays, checked so that the compiled loop cannot leave them."""

import numpy as np

from rsclass.base.errors import require
from rsclass.kernels import native
from rsclass.kernels.arguments import aligned_zeros, reals
from rsclass.kernels.layouts import (
    CROWD,
    CROWD_MASKS,
    UNSETTLED,
    Election,
    Forest,
    Level,
    Rounds,
    Spectra,
    Tally,
)
from rsclass.kernels.likeness import like_together

_ROUND_TREES = 64
"""The most trees that are walked at once. A byte must hold their votes."""
_LATER_ROUNDS = 5
"""No pixel is settled before half of the trees have voted. The others vote in about so many rounds."""
_ROUNDING = 1e-9
"""More than the order of adding can change a sum by, for each tree."""


def _is_sound(forest: Forest) -> bool:
    """Whether every walk ends, at a leaf that exists and holds shares."""
    branches = len(forest.features)
    nodes = np.concatenate([forest.roots, forest.children.ravel()])
    exist = (nodes >= -len(forest.leaf_shares)) & (nodes < branches)
    lead_on = (forest.children < 0) | (forest.children > np.arange(branches)[:, None])
    are_shares = (forest.leaf_shares >= 0) & (forest.leaf_shares <= 1)
    return bool(exist.all() and lead_on.all() and are_shares.all() and (forest.features >= 0).all())


def _with_pure_leaves_first(forest: Forest) -> Forest:
    """The same trees, in which all the leaves that hold only class k have become leaf k."""
    shares = forest.leaf_shares
    is_mixed = (np.count_nonzero(shares, axis=1) != 1) | (shares.sum(axis=1) != 1)
    new_leaves = np.where(is_mixed, forest.classes + np.cumsum(is_mixed) - 1, shares.argmax(axis=1))

    def renumbered(nodes: np.ndarray) -> np.ndarray:
        is_leaf = nodes < 0
        result = nodes.copy()
        result[is_leaf] = -1 - new_leaves[-1 - nodes[is_leaf]]
        return result

    return forest._replace(
        roots=renumbered(forest.roots),
        children=renumbered(forest.children),
        leaf_shares=np.vstack([np.eye(forest.classes), shares[is_mixed]]),
    )


def _thresholds_for(thresholds: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Thresholds that split values of this type alike, in the narrowest type that the values can be compared in.

    scikit-learn rounds every value to float32 before it compares.
    """
    if dtype.kind in "iu" and (thresholds >= np.iinfo(dtype).min).all():
        return np.floor(thresholds).clip(max=np.iinfo(dtype).max).astype(dtype)
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def _rounds(first: np.ndarray, leads: np.ndarray) -> Rounds:
    return Rounds(first=first.astype(np.int32), leads=reals(leads, len(leads)), size=len(leads))


def _settling_rounds(trees: int, sums_are_exact: bool) -> Rounds:
    """Rounds after which a pixel is settled if the remaining trees cannot overturn its lead.

    With exact sums, the last round settles ties too.
    """
    majority = trees // 2 + 1
    later_size = min(trees // (2 * _LATER_ROUNDS) + 1, _ROUND_TREES)
    first = np.array([*range(0, majority, _ROUND_TREES), *range(majority, trees, later_size), trees])
    leads = trees - first[1:] + trees * _ROUNDING
    if sums_are_exact:
        leads[-1] = -1
    return _rounds(first, leads)


def _full_rounds(trees: int, size: int) -> Rounds:
    """Rounds of `size` trees, in all of which every pixel takes part."""
    first = np.array([*range(0, trees, size), trees])
    return _rounds(first, leads=np.full(len(first) - 1, np.inf))


def _level() -> Level:
    """Room for both children of a branch for each pixel in each tree."""
    size = 2 * CROWD * _ROUND_TREES
    return Level(
        nodes=np.empty(size, np.int32),
        masks=np.empty((size, CROWD_MASKS), np.int64),
        is_reached=np.empty(size, np.uint8),
    )


class Trees:
    """The branches and leaves of several trees. A node is a branch's number, or -1 less a leaf's.

    roots: each tree's first node.
    children: `(branches, 2)` nodes, for values up to the threshold and above it. They follow their parent.
    features, thresholds: what each branch tests.
    leaf_shares: `(leaves, classes)` probabilities.
    """

    def __init__(
        self,
        roots: np.ndarray,
        children: np.ndarray,
        features: np.ndarray,
        thresholds: np.ndarray,
        leaf_shares: np.ndarray,
    ) -> None:
        branches = np.size(features)
        leaves, classes = np.shape(leaf_shares)
        forest = Forest(
            roots=np.ascontiguousarray(roots, np.int32).ravel(),
            children=np.ascontiguousarray(children, np.int32).reshape(branches, 2),
            features=np.ascontiguousarray(features, np.int32).ravel(),
            thresholds=reals(thresholds, branches),
            leaf_shares=reals(leaf_shares, leaves, classes),
            classes=classes,
        )
        require(len(forest.roots) and _is_sound(forest), "The trees do not fit together.")
        self.count = len(forest.roots)
        self.least_bands = int(forest.features.max(initial=-1)) + 1
        self._forest = _with_pure_leaves_first(forest)
        self._thresholds: dict[np.dtype, np.ndarray] = {}
        self._settling_rounds = _settling_rounds(self.count, sums_are_exact=len(self._forest.leaf_shares) == classes)

    def mean_shares(self, pixels: np.ndarray) -> np.ndarray:
        """`(classes, pixels)` means over the trees, for `(bands, pixels)` values."""
        return self._mean_shares(pixels, round_size=_ROUND_TREES)

    def winners(self, pixels: np.ndarray) -> np.ndarray:
        """The position of the class with the largest mean share, for `(bands, pixels)` values.

        Where rounding could decide, the shares are added one tree after another, as scikit-learn adds them.
        """
        winners = self._vote(pixels, self._settling_rounds, summed_classes=0).winners
        close = np.flatnonzero(winners == UNSETTLED)
        if len(close):
            winners[close] = self._mean_shares(pixels[:, close], round_size=1).argmax(axis=0)
        return winners

    def _mean_shares(self, pixels: np.ndarray, round_size: int) -> np.ndarray:
        sums = self._vote(pixels, _full_rounds(self.count, round_size), summed_classes=self._forest.classes).sums
        sums /= self.count
        return sums

    def _vote(self, pixels: np.ndarray, rounds: Rounds, summed_classes: int) -> Election:
        bands = len(pixels)
        require(bands >= self.least_bands, f"The trees test {self.least_bands} bands, but the pixels have {bands}.")
        spectra = Spectra.of(pixels, bands)
        dtype = spectra.values.dtype
        if dtype not in self._thresholds:
            self._thresholds[dtype] = _thresholds_for(self._forest.thresholds, dtype)
        forest = self._forest._replace(thresholds=self._thresholds[dtype])
        election = Election.blank(spectra.pixels, summed_classes)
        native.call(
            "trees.vote",
            spectra=spectra,
            order=like_together(pixels),
            forest=forest,
            rounds=rounds,
            election=election,
            crowd=aligned_zeros(bands, CROWD, dtype=forest.thresholds.dtype),
            level=_level(),
            below=_level(),
            tally=Tally(
                voters=np.empty(CROWD_MASKS, np.int64),
                votes=aligned_zeros(forest.classes, CROWD, dtype=np.uint8),
                sums=aligned_zeros(forest.classes, CROWD),
                leaders=aligned_zeros(CROWD, dtype=np.int32),
                leads=aligned_zeros(CROWD),
            ),
        )
        return election
