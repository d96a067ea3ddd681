"""Decoding TIFF's LZW a piece at a time."""

from collections.abc import Iterable, Iterator

import numpy as np

from rsclass.kernels import native
from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import LZW_CODES, Bits

_SINGLE_BYTES = 256
_TABLE_BITS = 12 * LZW_CODES
"""The most input from one clear code to the next."""
_TABLE_BYTES = LZW_CODES**2 // 2
"""The most output for it, as each string is at most a byte longer than the longest before."""


def lzw_decoded(pieces: Iterable[bytes], size: int) -> Iterator[memoryview]:
    """The bytes, up to the end or to a damaged code. Each piece, of about `size`, is overwritten by the next."""
    out = np.empty(_SINGLE_BYTES + size + _TABLE_BYTES + WIDTH, np.uint8)
    out[:_SINGLE_BYTES] = range(_SINGLE_BYTES)
    starts = np.arange(LZW_CODES, dtype=np.uint32)
    lengths = np.ones(LZW_CODES, np.uint32)
    reached = np.zeros(2, np.int64)
    waiting = iter(pieces)
    data = b""
    bit = 0
    while bit >= 0:
        more = next(waiting, b"")
        data = data[bit // 8 :] + more
        bit %= 8
        stop = 8 * len(data)
        pause = stop - _TABLE_BITS if more else stop
        padded = np.frombuffer(data + bytes(2), np.uint8)
        while 0 <= bit <= pause:
            native.call(
                "lzw.decode",
                bits=Bits(padded, first=bit, pause=pause, stop=stop),
                out=out,
                enough=size,
                starts=starts,
                lengths=lengths,
                reached=reached,
            )
            end, bit = reached.tolist()
            yield out[_SINGLE_BYTES:end].data
