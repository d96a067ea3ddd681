"""The loop that walks decision trees."""

from rsclass.kernels.lanes import Pointer

_BLOCK = 512
"""Pixels that walk one tree before the next, which keeps that tree in the processor's cache."""


def walk(
    x: Pointer,
    pixels: int,
    bands: int,
    roots: Pointer,
    trees: int,
    children: Pointer,
    features: Pointer,
    thresholds: Pointer,
    leaf_shares: Pointer,
    classes: int,
    sums: Pointer,
) -> None:
    """Add to each pixel's `sums` the shares of the leaf that it reaches in each tree, in the trees' order."""
    for start in range(0, pixels, _BLOCK):
        for tree in range(trees):
            for pixel in range(start, min(start + _BLOCK, pixels)):
                node = roots[tree]
                while node >= 0:
                    above = x[pixel * bands + features[node]] > thresholds[node]
                    node = children[2 * node + above]
                leaf = -1 - node
                for k in range(classes):
                    sums[pixel * classes + k] += leaf_shares[leaf * classes + k]
