"""Compiled pixel loops.

`lanes` and `loops*` hold numba code and are imported only to compile. The other modules check
shapes, allocate results and call the machine code that `native` keeps.
"""
