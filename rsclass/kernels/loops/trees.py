"""The loop that walks decision trees."""

from rsclass.kernels.layouts import WALKERS, Forest, Spectra
from rsclass.kernels.loops.lanes import Pointer, inline


@inline
def _step(spectra: Spectra, start: int, forest: Forest, nodes: Pointer, walkers: Pointer, walking: int) -> None:
    """Move each pixel that is still walking from its branch to a child."""
    for turn in range(walking):
        pixel = walkers[turn]
        branch = nodes[pixel]
        value = spectra.values[(start + pixel) * spectra.pixel_step + forest.features[branch] * spectra.band_step]
        is_above = value > forest.thresholds[branch]
        nodes[pixel] = forest.children[2 * branch + is_above]


@inline
def _drop_arrived(nodes: Pointer, walkers: Pointer, walking: int) -> int:
    """Take the pixels that have reached a leaf out of `walkers`, without a jump, and count the rest."""
    kept = 0
    for turn in range(walking):
        pixel = walkers[turn]
        walkers[kept] = pixel
        kept += nodes[pixel] >= 0
    return kept


def walk(spectra: Spectra, forest: Forest, sums: Pointer, nodes: Pointer, walkers: Pointer) -> None:
    """Add to each pixel's `sums` the shares of the leaf that it reaches in each tree, in the trees' order.

    Alone, a pixel would wait for each node's loads and mispredict its last step, so `WALKERS` pixels go in lockstep.
    `nodes` and `walkers` have room for that many whole numbers.
    """
    classes = forest.classes
    for start in range(0, spectra.pixels, WALKERS):
        remaining = spectra.pixels - start
        count = remaining if remaining < WALKERS else WALKERS
        for tree in range(forest.trees):
            root = forest.roots[tree]
            for pixel in range(count):
                nodes[pixel] = root
                walkers[pixel] = pixel
            walking = count if root >= 0 else 0
            while walking:
                _step(spectra, start, forest, nodes, walkers, walking)
                walking = _drop_arrived(nodes, walkers, walking)
            for pixel in range(count):
                leaf = -1 - nodes[pixel]
                for k in range(classes):
                    sums[(start + pixel) * classes + k] += forest.leaf_shares[leaf * classes + k]
