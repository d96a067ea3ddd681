"""Joining clusters, two at a time, by Ward's rule."""

from collections.abc import Iterator

import numpy as np

LEAST_SIZE = 1e-12
"""What an empty cluster weighs, so that a mean of such clusters exists."""


def ward(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """SciPy's linkage matrix for weighted centres: each join adds least to the squared error.

    A row has the two groups that join, their distance, and their number of leaves. SciPy's own `linkage` cannot
    weight its points.
    """
    count = len(centres)
    centres = centres.astype(float)
    sizes = np.maximum(sizes, LEAST_SIZE)
    leaves = np.ones(count)
    remaining = list(range(count))
    joins = []
    for new_group in range(count, 2 * count - 1):
        costs = _join_costs(centres[remaining], sizes[remaining])
        first, second = np.unravel_index(costs.argmin(), costs.shape)
        pair = [remaining[first], remaining[second]]
        centres = np.vstack([centres, np.average(centres[pair], axis=0, weights=sizes[pair])])
        sizes = np.append(sizes, sizes[pair].sum())
        leaves = np.append(leaves, leaves[pair].sum())
        remaining = [group for group in remaining if group not in pair]
        remaining.append(new_group)
        joins.append([*pair, np.sqrt(costs.min()), leaves[new_group]])
    return np.array(joins).reshape(-1, 4)


def _join_costs(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Twice what joining each two groups adds to the squared error. No group can join itself."""
    squared_gaps = ((centres[:, None] - centres) ** 2).sum(axis=2)
    costs = 2 * np.outer(sizes, sizes) / np.add.outer(sizes, sizes) * squared_gaps
    np.fill_diagonal(costs, np.inf)
    return costs


def cuts(linkage: np.ndarray) -> Iterator[np.ndarray]:
    """Each leaf's group, numbered from 0, before the first join and after each one."""
    groups = np.arange(len(linkage) + 1)
    yield groups.copy()
    for new_group, (first, second, _distance, _leaves) in enumerate(linkage, len(groups)):
        groups[(groups == first) | (groups == second)] = new_group
        yield np.unique_inverse(groups).inverse_indices
