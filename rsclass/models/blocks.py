"""Cutting many pixels down to what is quick to work on."""

import numpy as np

_BLOCK_VALUES = 2**20
_BLOCK_STEP = 256


def blocks(count: int, values_each: int) -> list[slice]:
    """Cut `count` pixels into blocks whose work fits the processor's cache. The cuts depend on nothing else."""
    steps = max(1, _BLOCK_VALUES // values_each // _BLOCK_STEP)
    size = steps * _BLOCK_STEP
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]


def thinned(pixels: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Up to `count` of the pixels, which lie along the last axis, drawn at random and left in their order."""
    total = pixels.shape[-1]
    if total <= count:
        return pixels
    chosen = np.random.default_rng(seed).choice(total, count, replace=False)
    return pixels.take(np.sort(chosen), axis=-1)
