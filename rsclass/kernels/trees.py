"""Decision trees as arrays, checked so that the compiled loop cannot leave them."""

import numpy as np

from rsclass.base.errors import require
from rsclass.kernels import native
from rsclass.kernels.arguments import Fixed, reals
from rsclass.kernels.layouts import WALKERS, Forest, Spectra

_MOST_UNROLLED_CLASSES = 16


def _is_sound(forest: Forest) -> bool:
    """Whether every walk ends, at a leaf that exists."""
    branches = len(forest.features)
    nodes = np.concatenate([forest.roots, forest.children.ravel()])
    exist = (nodes >= -len(forest.leaf_shares)) & (nodes < branches)
    lead_on = (forest.children < 0) | (forest.children > np.arange(branches)[:, None])
    return bool(exist.all() and lead_on.all() and (forest.features >= 0).all())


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
        self._forest = Forest(
            roots=np.ascontiguousarray(roots, np.int32).ravel(),
            trees=np.size(roots),
            children=np.ascontiguousarray(children, np.int32).reshape(branches, 2),
            features=np.ascontiguousarray(features, np.int32).ravel(),
            thresholds=reals(thresholds, branches),
            leaf_shares=reals(leaf_shares, leaves, classes),
            classes=Fixed(classes) if classes <= _MOST_UNROLLED_CLASSES else classes,
        )
        require(_is_sound(self._forest), "The trees do not fit together.")
        self.classes = classes
        self.least_bands = int(self._forest.features.max(initial=-1)) + 1

    def summed_shares(self, X: np.ndarray) -> np.ndarray:
        """`(pixels, classes)` sums over the trees, for `(pixels, bands)` values."""
        pixels, bands = X.shape
        require(bands >= self.least_bands, f"The trees test {self.least_bands} bands, but the pixels have {bands}.")
        values = np.require(X, np.float32, ["C_CONTIGUOUS", "ALIGNED"])  # as scikit-learn compares them
        sums = np.zeros((pixels, self.classes))
        native.call(
            "trees.walk",
            spectra=Spectra.of(values.T, bands)._replace(band_step=Fixed(1)),
            forest=self._forest,
            sums=sums,
            nodes=np.empty(WALKERS, np.int32),
            walkers=np.empty(WALKERS, np.int32),
        )
        return sums
