"""How arguments reach a loop: as one 8-byte word each, in which an array is the address of its first item."""

import math
import struct
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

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


def kind_of(argument: Argument) -> Kind:
    if isinstance(argument, np.ndarray):
        return argument.dtype.str
    if isinstance(argument, Fixed):
        return argument
    if isinstance(argument, tuple):
        return Group(type(argument), tuple(map(kind_of, argument)))
    return REAL if isinstance(argument, float) else WHOLE


def _packed(argument: Argument) -> bytes:
    if isinstance(argument, np.ndarray):
        return _WHOLE_WORD.pack(argument.ctypes.data)
    if isinstance(argument, tuple):
        return pack(argument)
    if isinstance(argument, float):
        return _REAL_WORD.pack(argument)
    return _WHOLE_WORD.pack(argument)


def pack(arguments: Iterable[Argument]) -> bytes:
    """The arguments' words, with each group's in its place."""
    return b"".join(map(_packed, arguments))


def rounded_up(number: int, step: int) -> int:
    return -(-number // step) * step


def reals(values: ArrayLike, *shape: int) -> np.ndarray:
    """A contiguous float64 array of this shape. Values of another size are refused."""
    return np.ascontiguousarray(values, np.float64).reshape(shape)


def aligned_zeros(*shape: int) -> np.ndarray:
    """A float64 array that starts on a cache line."""
    size = math.prod(shape) * 8
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(np.float64).reshape(shape)


def workspace(vectors: int) -> np.ndarray:
    """Zeroed scratch memory for a loop."""
    return aligned_zeros(vectors, WIDTH)
