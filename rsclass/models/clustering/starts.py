"""Starting centres for clustering. Pixels are `(bands, pixels)` arrays."""

import math
from typing import Any

import numpy as np

from rsclass.base.errors import require
from rsclass.kernels.spectral import Components

NAMES = ("kmeans++", "maxmin", "envi")
_TOO_FEW = "The pixels hold only {} distinct spectra, too few for {} clusters. Ask for fewer with `n_clusters=`."


def _gaps(pixels: np.ndarray, picks: Any) -> np.ndarray:
    return Components(pixels[:, picks].T).costs(pixels)


def squared_distances(pixels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each pixel's squared distance from the nearest centre."""
    nearest = np.full(pixels.shape[1], np.inf)
    for centre in centres:
        np.minimum(nearest, Components(centre[None]).costs(pixels)[0], out=nearest)
    return nearest


def best_draw(
    pixels: np.ndarray, nearest: np.ndarray, draws: int, random: np.random.Generator
) -> tuple[int, np.ndarray]:
    """Draw pixels in proportion to `nearest`, their squared distances from the centres so far.

    Return the position of the one that helps most as a centre, and the squared distances with it added.
    """
    running = np.cumsum(nearest)
    candidates = np.searchsorted(running, random.random(draws) * running[-1], "right")
    options = np.minimum(_gaps(pixels, candidates), nearest)
    best = int(options.sum(axis=1).argmin())
    return int(candidates[best]), options[best]


def kmeans_plus_plus(pixels: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Start at a random pixel, and go on with the best of a few draws each time."""
    picks = [int(random.integers(pixels.shape[1]))]
    nearest = _gaps(pixels, picks)[0]
    while len(picks) < count:
        require(nearest.any(), _TOO_FEW.format(len(picks), count))
        pick, nearest = best_draw(pixels, nearest, 2 + int(math.log(count)), random)
        picks.append(pick)
    return pixels[:, picks].T.astype(float)


def farthest(pixels: np.ndarray, centres: np.ndarray, count: int) -> np.ndarray:
    """Add the pixel farthest from every centre, again and again, until there are `count` centres."""
    nearest = squared_distances(pixels, centres)
    while len(centres) < count:
        require(nearest.max() > 0, _TOO_FEW.format(len(centres), count))
        pick = int(np.argmax(nearest >= nearest.max() * (1 - 1e-6)))
        centres = np.vstack([centres, pixels[:, pick]])
        np.minimum(nearest, _gaps(pixels, [pick])[0], out=nearest)
    return centres


def max_min(pixels: np.ndarray, count: int) -> np.ndarray:
    """Start at the first pixel, and go on by the max-min distance rule."""
    return farthest(pixels, pixels[:, :1].T.astype(float), count)


def moments(pixels: np.ndarray) -> np.ndarray:
    """Each band's count, sum and sum of squares, which add up over tiles."""
    return np.array([(band.size, band.sum(dtype=float), np.square(band, dtype=float).sum()) for band in pixels]).T


def along_diagonal(sums: np.ndarray, count: int) -> np.ndarray:
    """ENVI's start, from `moments`: evenly spaced from mean - sd to mean + sd."""
    mean, square = sums[1:] / sums[0]
    steps = np.linspace(-1, 1, count) if count > 1 else np.zeros(1)
    return mean + steps[:, None] * np.sqrt((square - mean**2).clip(0))
