"""The numba code, which is imported only to compile.

A loop takes pointers, numbers and the named groups of `layouts`, and checks none of them. So that its machine code
stands alone, it does not allocate, raise or call the C maths library. So that it compiles under `NUMBA_DISABLE_JIT`,
it avoids what numba itself implements in Python, such as `min` and `max`.
"""
