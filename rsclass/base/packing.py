"""Arrays as short text, for JSON files."""

import base64
import zlib

import numpy as np

from rsclass.base import limits


def pack(array: np.ndarray) -> str:
    """An array's bytes, compressed and in base 64."""
    return base64.b64encode(zlib.compress(array.tobytes())).decode()


def unpack(text: str, dtype: str) -> np.ndarray:
    """The flat array that `pack` was given. Damaged text raises `ValueError`."""
    stream = zlib.decompressobj()
    try:
        content = stream.decompress(base64.b64decode(text), limits.PACKED_BYTES)
    except zlib.error as error:
        raise ValueError("a packed array cannot be read") from error
    if not stream.eof:
        raise ValueError("a packed array is cut short, or too large")
    return np.frombuffer(content, dtype)
