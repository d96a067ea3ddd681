"""Compile a numba loop once per machine, and call it afterwards without importing numba.

Starting numba and loading from its own cache takes longer than classifying a small scene. The machine code of a loop
is self-contained, so it is stored as an object file, and llvmlite alone loads it. Where any step of that fails, numba
compiles the same loop and runs it itself.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import threading
import time
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING

from rsclass.base.errors import log
from rsclass.base.frozen import frozen
from rsclass.kernels import cache
from rsclass.kernels.arguments import Argument, Variant, encode

if TYPE_CHECKING:
    from llvmlite.binding import TargetMachine

_ENTRY = "rsclass_loop"
_PROTOTYPE = ctypes.CFUNCTYPE(None, ctypes.c_char_p)


@frozen
class _Loaded:
    """A loop that takes its arguments' words. Its machine code lasts as long as `owner` does."""

    run: Callable[[bytes], None]
    owner: object


_lock = threading.Lock()
_loaded: dict[Variant, _Loaded] = {}
_loading_seconds: list[float] = []


def call(loop: str, /, **arguments: Argument) -> None:
    """Run the loop "module.function" of `loops/`, without the GIL."""
    words = bytearray()
    variant = Variant(loop, names=tuple(arguments), kinds=encode(arguments.values(), words))
    loaded = _loaded.get(variant) or _load_once(variant)
    loaded.run(bytes(words))


def _load_once(variant: Variant) -> _Loaded:
    with _lock:
        if variant not in _loaded:
            start = time.perf_counter()
            _loaded[variant] = _load(variant)
            _loading_seconds.append(time.perf_counter() - start)
        return _loaded[variant]


def working_seconds() -> float:
    """A clock that stands still while loops are compiled or loaded."""
    return time.perf_counter() - sum(_loading_seconds)


def begin_first_run() -> bool:
    """True once for each cache, and never where code cannot be stored. It then says that it compiles."""
    try:
        cache.mark_begun(_host())
    except Exception:  # it is marked or cannot be, or llvmlite fails as it will in `_load`
        return False
    _say_compiling()
    return True


def _load(variant: Variant) -> _Loaded:
    try:
        return _load_object_file(variant)
    except Exception:  # whatever llvmlite's version, the platform or numba's settings may cause
        log.debug("The loop %s runs through numba.", variant.loop, exc_info=True)
    return _load_through_numba(variant)


def _load_object_file(variant: Variant) -> _Loaded:
    path = cache.path_of(variant, _host())
    stored = cache.read(path)
    if stored:
        with contextlib.suppress(Exception):  # new code takes the place of any that does not load
            return _link(stored)
    if not path.parent.exists():
        _say_compiling()
    module = _compiler().standalone_module(variant, _ENTRY)
    code = _target_machine().emit_object(module)
    loaded = _link(code)
    cache.write(path, code)
    return loaded


def _load_through_numba(variant: Variant) -> _Loaded:
    _say_compiling()
    function = _compiler().c_function(variant)
    return _Loaded(_PROTOTYPE(function.address), owner=function)


@functools.cache
def _say_compiling() -> None:
    """It is said only by the first run, which finds no stored code at all."""
    log.info("Compiling pixel loops for this machine. Only the first run takes this long.")


def _compiler() -> ModuleType:
    from rsclass.kernels.loops import compiler

    return compiler


@functools.cache
def _host() -> cache.Host:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return cache.Host(
        triple=llvm.get_process_triple(),
        cpu=llvm.get_host_cpu_name(),
        features=llvm.get_host_cpu_features().flatten(),
    )


def _target_machine() -> TargetMachine:
    import llvmlite.binding as llvm

    host = _host()
    target = llvm.Target.from_triple(host.triple)
    return target.create_target_machine(cpu=host.cpu, features=host.features, opt=3, jit=True)


def _link(code: bytes) -> _Loaded:
    import llvmlite.binding as llvm

    object_file = llvm.ObjectFileRef.from_data(code)
    if not object_file:  # llvmlite would crash on it
        raise ValueError("The code is not an object file.")
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
    engine.add_object_file(object_file)
    engine.finalize_object()
    address = engine.get_function_address(_ENTRY)
    if not address:
        raise LookupError(f"The object file has no function {_ENTRY}.")
    return _Loaded(_PROTOTYPE(address), owner=engine)
