"""Running loops on copies of their arrays that lie between guard bytes."""

import numpy as np
from numpy.lib.array_utils import byte_bounds

GUARD = 1024


class Guarded:
    """A copy of an array, with the same strides, in memory that is otherwise filled with one byte."""

    def __init__(self, array, fill):
        low, high = byte_bounds(array) if array.size else (array.ctypes.data, array.ctypes.data)
        self.original = array
        self.fill = fill
        self.memory = np.full(GUARD + high - low + GUARD, fill, np.uint8)
        offset = GUARD + array.ctypes.data - low
        self.array = np.ndarray(array.shape, array.dtype, self.memory, offset, array.strides)
        self.array[...] = array

    def release(self):
        """The array's bytes after the loop, once it is known that no others changed."""
        content = self.array.copy()
        self.array[...] = np.full(self.array.itemsize, self.fill, np.uint8).view(self.array.dtype)
        assert (self.memory == self.fill).all(), "The loop wrote outside an array."
        return content


def _with_guards(argument, fill, copies):
    if isinstance(argument, np.ndarray):
        copies.append(Guarded(argument, fill))
        return copies[-1].array
    if isinstance(argument, tuple):
        return argument._make(_with_guards(field, fill, copies) for field in argument)
    return argument


def guarded(call):
    """Wrap `native.call`. A stray write changes a guard, and a stray read makes two runs with unlike guards differ."""

    def run(loop, arguments, fill):
        copies = []
        call(loop, **{name: _with_guards(argument, fill, copies) for name, argument in arguments.items()})
        return [(copy.original, copy.release()) for copy in copies]

    def checked(loop, /, **arguments):
        first = run(loop, arguments, fill=0x01)
        second = run(loop, arguments, fill=0xFF)
        for (original, content), (_, again) in zip(first, second):
            assert content.tobytes() == again.tobytes(), "The loop read outside an array."
            if content.tobytes() != original.tobytes():
                original[...] = content

    return checked
