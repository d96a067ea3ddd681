"""Joining clusters, two at a time, by Ward's rule."""

from collections.abc import Iterator

import numpy as np


def ward(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """SciPy's linkage matrix for weighted centres: each step adds least to the squared error.

    SciPy's own `linkage` cannot weight its points.
    """
    groups = list(range(len(centres)))
    centres, sizes, leaves = centres.astype(float), np.maximum(sizes, 1e-12), np.ones(len(centres))
    steps = []
    for new in range(len(groups), 2 * len(groups) - 1):
        c, n = centres[groups], sizes[groups]
        cost = 2 * np.outer(n, n) / (n[:, None] + n) * ((c[:, None] - c) ** 2).sum(axis=2)
        np.fill_diagonal(cost, np.inf)
        pair = [groups[i] for i in divmod(int(cost.argmin()), len(groups))]
        centres = np.vstack([centres, np.average(centres[pair], axis=0, weights=sizes[pair])])
        sizes, leaves = np.append(sizes, sizes[pair].sum()), np.append(leaves, leaves[pair].sum())
        groups = [group for group in groups if group not in pair] + [new]
        steps.append([*pair, np.sqrt(cost.min()), leaves[-1]])
    return np.array(steps).reshape(-1, 4)


def cuts(linkage: np.ndarray) -> Iterator[np.ndarray]:
    """Each leaf's group, numbered from 0, before the first join and after each one."""
    groups = np.arange(len(linkage) + 1)
    yield groups.copy()
    for new, step in enumerate(linkage, len(groups)):
        groups[np.isin(groups, step[:2])] = new
        yield np.unique(groups, return_inverse=True)[1]
