"""Decision trees as arrays, checked so that the compiled loop cannot leave them."""

import numpy as np

from rsclass.base.errors import require
from rsclass.kernels.native import call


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
        self.roots = np.ascontiguousarray(roots, np.int32).ravel()
        self.features = np.ascontiguousarray(features, np.int32).ravel()
        branches = len(self.features)
        self.children = np.ascontiguousarray(children, np.int32).reshape(branches, 2)
        self.thresholds = np.ascontiguousarray(thresholds, np.float64).reshape(branches)
        self.leaf_shares = np.ascontiguousarray(leaf_shares, np.float64)
        leaves, self.classes = self.leaf_shares.shape
        nodes = np.concatenate([self.roots, self.children.ravel()])
        exist = (nodes >= -leaves) & (nodes < branches)
        lead_on = (self.children < 0) | (self.children > np.arange(branches)[:, None])
        require(exist.all() and lead_on.all() and (self.features >= 0).all(), "The trees do not fit together.")
        self.least_bands = int(self.features.max(initial=-1)) + 1

    def summed_shares(self, X: np.ndarray) -> np.ndarray:
        """`(pixels, classes)` sums over the trees, for `(pixels, bands)` values."""
        pixels, bands = X.shape
        require(bands >= self.least_bands, f"The trees test {self.least_bands} bands, but the pixels have {bands}.")
        values = np.ascontiguousarray(X, np.float32)  # as scikit-learn compares them
        sums = np.zeros((pixels, self.classes))
        call(
            "loops_trees.walk",
            values,
            pixels,
            bands,
            self.roots,
            len(self.roots),
            self.children,
            self.features,
            self.thresholds,
            self.leaf_shares,
            self.classes,
            sums,
        )
        return sums
