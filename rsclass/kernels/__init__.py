"""Compiled pixel loops.

Modules such as `spectral` and `trees` check shapes, allocate results and call the loops of the same names in `loops/`.
They do so through `native`, which keeps the machine code, so that numba is imported only to compile.
"""
