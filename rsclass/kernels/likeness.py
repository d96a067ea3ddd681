"""An order of pixels in which like spectra lie together.

Trees and the search for neighbours take many pixels at once, and are quick where those go the same way. The order
changes no result.
"""

import numpy as np

from rsclass.base.window import ceil_divide, round_up
from rsclass.kernels import native
from rsclass.kernels.arguments import WIDTH, reals, workspace
from rsclass.kernels.layouts import Cells, Planes, Spectra

_MOST_BANDS = 16
_MOST_HALVINGS = 18
_GLIMPSE = 512
_AXIS_DEVIATIONS = 5
_LEAST_VARIANCE = 1e-12


def _cells(pixels: np.ndarray) -> Cells:
    """About as many cells as pixels, along the principal components of a few of them. The widest side is halved."""
    bands, count = pixels.shape
    glimpse = pixels[:, :: count // _GLIMPSE + 1].astype(np.float64)
    with np.errstate(all="ignore"):
        mean = glimpse.mean(axis=1)
        factors = np.nan_to_num(1 / glimpse.std(axis=1), posinf=0)
        standard = np.nan_to_num((glimpse - mean[:, None]) * factors[:, None], posinf=0, neginf=0)
        components = np.linalg.eigh(standard @ standard.T / standard.shape[1])
        deviations = np.sqrt(components.eigenvalues.clip(_LEAST_VARIANCE))[::-1]
        weights = components.eigenvectors.T[::-1] * factors / (_AXIS_DEVIATIONS * deviations[:, None])
        constants = 0.5 - weights @ mean
    halvings = min(count.bit_length(), _MOST_HALVINGS)
    sides = deviations[:, None] / 2 ** np.arange(halvings)
    halved = np.argsort(-sides, axis=None, kind="stable")[:halvings] // halvings
    used = int(halved.max()) + 1
    axes = Planes(weights=reals(weights[:used], used, bands), constants=reals(constants[:used], used), functions=used)
    return Cells(axes=axes, halved=halved.astype(np.int32), halvings=halvings)


def like_together(pixels: np.ndarray) -> np.ndarray:
    """The positions of `(bands, pixels)` values, cell by cell."""
    count = pixels.shape[1]
    if count <= WIDTH:
        return np.arange(count, dtype=np.int64)
    some_bands = pixels[:: ceil_divide(len(pixels), _MOST_BANDS)]
    bands = len(some_bands)
    cells = _cells(some_bands)
    order = np.empty(count, np.int64)
    native.call(
        "likeness.order_by_cell",
        spectra=Spectra.of(some_bands, bands),
        cells=cells,
        numbers=np.empty(round_up(count, WIDTH), np.int32),
        places=np.zeros(2**cells.halvings, np.uint32),
        order=order,
        block=workspace(bands),
        offsets=workspace(cells.axes.functions),
    )
    return order
