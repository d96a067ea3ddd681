"""Loops that only the tests run."""

import math

from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.loops import maths
from rsclass.kernels.loops.lanes import load, store


def exp(values, count):
    for start in range(0, count, WIDTH):
        store(values, start, maths.exp(load(values, start)))


def log(values, count):
    for start in range(0, count, WIDTH):
        store(values, start, maths.log(load(values, start)))


def sine(values):
    """LLVM turns this into a call to the C library."""
    values[0] = math.sin(values[0])


def gamma(values):
    """This calls a helper of numba's."""
    values[0] = math.gamma(values[0])


def copy(values, source, target):
    values[target] = values[source]
