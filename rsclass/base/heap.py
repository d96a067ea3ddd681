"""How glibc's heap treats memory that is freed. With another C library, these do nothing."""

_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8


def _call(function: str, *arguments: int) -> None:
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None)[function](*arguments)


def share_one_heap() -> None:
    """Before any thread starts. Otherwise glibc keeps the memory that a thread has freed for that thread alone."""
    _call("mallopt", _M_ARENA_MAX, 1)


def reuse_freed_memory() -> None:
    """For a job that makes many arrays for each tile. Otherwise glibc returns them, and the system clears them anew."""
    _call("mallopt", _M_TRIM_THRESHOLD, 96 * 2**20)
    _call("mallopt", _M_MMAP_THRESHOLD, 30 * 2**20)


def return_freed_memory() -> None:
    """After a step whose many large arrays have left gaps, which the next step's would not fit."""
    _call("malloc_trim", 0)
