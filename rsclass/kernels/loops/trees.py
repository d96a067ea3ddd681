"""The loop that walks decision trees."""

from rsclass.kernels.layouts import WALKERS, Forest, Spectra
from rsclass.kernels.loops.lanes import Pointer, inline


@inline
def _descend(
    spectra: Spectra, start: int, count: int, forest: Forest, root: int, nodes: Pointer, walkers: Pointer
) -> None:
    """Take `count` pixels from a root to their leaves, which are left in `nodes`.

    Alone, a pixel would wait for each node's loads and mispredict its last step. So all take one step in each round,
    and those at a leaf drop out of `walkers` without a branch.
    """
    for pixel in range(count):
        nodes[pixel] = root
        walkers[pixel] = pixel
    walking = count if root >= 0 else 0
    while walking:
        kept = 0
        for turn in range(walking):
            pixel = walkers[turn]
            node = nodes[pixel]
            value = spectra.values[(start + pixel) * spectra.pixel_step + forest.features[node] * spectra.band_step]
            child = forest.children[2 * node + (value > forest.thresholds[node])]
            nodes[pixel] = child
            walkers[kept] = pixel
            kept += child >= 0
        walking = kept


def walk(spectra: Spectra, forest: Forest, sums: Pointer, nodes: Pointer, walkers: Pointer) -> None:
    """Add to each pixel's `sums` the shares of the leaf that it reaches in each tree, in the trees' order.

    `nodes` and `walkers` have room for `WALKERS` whole numbers.
    """
    classes = forest.classes
    for start in range(0, spectra.pixels, WALKERS):
        remaining = spectra.pixels - start
        count = remaining if remaining < WALKERS else WALKERS
        for tree in range(forest.trees):
            _descend(spectra, start, count, forest, forest.roots[tree], nodes, walkers)
            for pixel in range(count):
                leaf = -1 - nodes[pixel]
                for k in range(classes):
                    sums[(start + pixel) * classes + k] += forest.leaf_shares[leaf * classes + k]
