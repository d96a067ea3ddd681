"""How arguments reach a loop: as one 8-byte word each, in which an array is the address of its first item."""

import math
import struct
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

WIDTH = 16
"""Pixels in one vector value: enough registers' worth to hide the latency of a multiply-add."""

WHOLE = "whole"
REAL = "real"

_CACHE_LINE = 64
_WHOLE_WORD = struct.Struct("q")
_REAL_WORD = struct.Struct("d")


class Fixed(int):
    """An argument whose value is compiled into the loop, so that LLVM can unroll over it."""


class Group(NamedTuple):
    """The kind of a named tuple of arguments."""

    layout: type
    kinds: tuple["Kind", ...]


Argument: TypeAlias = "np.ndarray | int | float | tuple[Argument, ...]"
Kind: TypeAlias = str | Fixed | Group
"""What a loop is compiled for: `WHOLE`, `REAL`, an array's type code, a fixed value or a group."""


class Variant(NamedTuple):
    """A loop, as "module.function", with the names and kinds of its arguments in the order of their words."""

    loop: str
    names: tuple[str, ...]
    kinds: tuple[Kind, ...]


def encode(arguments: Iterable[Argument], words: bytearray) -> tuple[Kind, ...]:
    """Append the arguments to `words`, with each group's in its place, and return their kinds."""
    kinds: list[Kind] = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            words += _WHOLE_WORD.pack(argument.ctypes.data)
            kinds.append(argument.dtype.char)
        elif isinstance(argument, tuple):
            kinds.append(Group(type(argument), encode(argument, words)))
        elif isinstance(argument, float):
            words += _REAL_WORD.pack(argument)
            kinds.append(REAL)
        else:
            words += _WHOLE_WORD.pack(argument)
            kinds.append(argument if isinstance(argument, Fixed) else WHOLE)
    return tuple(kinds)


def reals(values: ArrayLike, *shape: int) -> np.ndarray:
    """A contiguous float64 array of this shape. Values of another size are refused."""
    return np.ascontiguousarray(values, np.float64).reshape(shape)


def aligned_zeros(*shape: int, dtype: DTypeLike = np.float64) -> np.ndarray:
    """An array that starts on a cache line."""
    memory = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, buffer=memory, offset=-memory.ctypes.data % _CACHE_LINE)


def workspace(vectors: int) -> np.ndarray:
    """Zeroed scratch memory for a loop."""
    return aligned_zeros(vectors, WIDTH)
