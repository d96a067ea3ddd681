"""The majority filter."""

import numpy as np


def majority(padded: np.ndarray, size: int, values: np.ndarray, nodata: int) -> np.ndarray:
    """The commonest of `values` in each `size` × `size` window, for a map with a margin of `size // 2`.

    A pixel keeps its class on a tie that includes it; other ties go to the first value. Nodata has no vote,
    and stays.
    """
    margin = size // 2
    height, width = (side - 2 * margin for side in padded.shape)
    own = padded[margin : margin + height, margin : margin + width]
    dtype = np.min_scalar_type(2 * size * size + 1)
    result, best = own.copy(), np.zeros(own.shape, dtype)
    for value in values:
        present = (padded == value).astype(dtype)
        if not present.any():
            continue
        down = sum((present[i : i + height] for i in range(1, size)), present[:height])
        votes = sum((down[:, i : i + width] for i in range(1, size)), down[:, :width])
        score = votes + votes + (own == value)
        result += (score > best) * (value - result)  # unlike a masked write, this needs no branch
        np.maximum(best, score, out=best)
    np.copyto(result, nodata, where=own == nodata)
    return result
