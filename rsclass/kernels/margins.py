"""The margins of support vector machines with the RBF kernel, one for each pair of classes."""

import numpy as np

from rsclass.base.errors import require
from rsclass.kernels import native
from rsclass.kernels.arguments import reals, workspace
from rsclass.kernels.layouts import Planes, Spectra, Supports


def _pairs_of_classes(count: int) -> np.ndarray:
    """`(classes, classes - 1)` numbers of the pairs that each class makes with the others in turn."""
    table = np.zeros((count, count), np.int64)
    table[np.triu_indices(count, 1)] = np.arange(count * (count - 1) // 2)
    return (table + table.T)[~np.eye(count, dtype=bool)].reshape(count, count - 1)


class Machines:
    """margin = Σ w exp(-γ |z - v|²) + b, from arrays that are laid out as in `SupportVectors`."""

    def __init__(
        self, vectors: np.ndarray, sizes: np.ndarray, weights: np.ndarray, intercepts: np.ndarray, gamma: float
    ) -> None:
        count, self._bands = vectors.shape
        classes = len(sizes)
        are_owned = classes > 1 and sizes.sum() == count and 0 <= sizes.min() <= sizes.max() <= count
        require(are_owned and np.isfinite(vectors).all(), "The support vectors do not fit together.")
        vectors = reals(vectors, count, self._bands)
        self._exponents = Planes(2 * gamma * vectors, -gamma * (vectors**2).sum(axis=1), functions=count)
        by_vector = reals(weights, classes - 1, count).T
        is_term = by_vector != 0  # most vectors support their class against only one or two others
        pair_count = classes * (classes - 1) // 2
        self._supports = Supports(
            first_terms=np.append(0, is_term.sum(axis=1).cumsum()),
            pairs=np.repeat(_pairs_of_classes(classes), sizes, axis=0)[is_term],
            weights=by_vector[is_term],
            intercepts=reals(intercepts, pair_count),
            pair_count=pair_count,
            gamma=float(gamma),
        )

    def margins(self, pixels: np.ndarray) -> np.ndarray:
        """`(pairs, pixels)` values for `(bands, pixels)` ones."""
        spectra = Spectra.of(pixels, self._bands)
        out = np.empty((self._supports.pair_count, spectra.pixels))
        native.call(
            "margins.margins",
            spectra=spectra,
            exponents=self._exponents,
            supports=self._supports,
            out=out,
            block=workspace(self._bands),
            sums=workspace(len(out)),
        )
        return out
