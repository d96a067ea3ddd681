"""The majority filter."""

import numpy as np


def window_sums(padded: np.ndarray, size: int) -> np.ndarray:
    """The sum in each `size` × `size` window that lies within the array, in the array's own type."""
    height = padded.shape[0] - size + 1
    width = padded.shape[1] - size + 1
    down = padded[:height].copy()
    for row in range(1, size):
        down += padded[row : row + height]
    sums = down[:, :width].copy()
    for col in range(1, size):
        sums += down[:, col : col + width]
    return sums


def majority(padded: np.ndarray, size: int, codes: np.ndarray, nodata: int) -> np.ndarray:
    """The commonest of `codes` in each `size` × `size` window, for a map with a margin of `size // 2`.

    A pixel keeps its class on a tie that includes it; other ties go to the first code. Nodata has no vote, and stays.
    """
    margin = size // 2
    height, width = padded.shape
    own = padded[margin : height - margin, margin : width - margin]
    score_dtype = np.min_scalar_type(2 * size * size + 1)
    winners = own.copy()
    best = np.zeros(own.shape, score_dtype)
    for code in codes:
        present = padded == code
        if not present.any():
            continue
        score = window_sums(present.astype(score_dtype), size)
        score += score  # a vote is worth two, so that the pixel's own class only breaks ties
        score += own == code
        winners += (score > best) * (code - winners)  # unlike a masked write, this needs no branch
        np.maximum(best, score, out=best)
    np.copyto(winners, nodata, where=own == nodata)
    return winners
