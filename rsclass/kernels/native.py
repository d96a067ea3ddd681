"""Compile a numba loop once per machine, and call it afterwards without importing numba.

Starting numba and loading from its own cache takes longer than classifying a small scene. The loops
therefore take only pointers and numbers and never allocate or raise, which makes their machine code
self-contained: it is stored as an object file, and llvmlite alone loads it.
"""

import contextlib
import ctypes
import functools
import hashlib
import importlib
import importlib.util
import os
import sys
import threading
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from rsclass.base.errors import log

WIDTH = 16
"""Pixels in one vector value: enough registers' worth to hide the latency of a multiply-add."""

_ENTRY = "rsclass_loop"
_lock = threading.Lock()
_loaded: dict[tuple[str, tuple[str, ...]], tuple[Callable[..., None], object]] = {}


class Fixed(int):
    """An argument whose value is compiled into the loop, so that LLVM can unroll over it."""


def _kind(argument: Any) -> str:
    if isinstance(argument, np.ndarray):
        return argument.dtype.char
    if isinstance(argument, Fixed):
        return str(argument)
    return "float" if isinstance(argument, float) else "int"


def call(name: str, *arguments: Any) -> None:
    """Run the loop `module.function`, without the GIL. Arrays arrive as pointers to their first item."""
    kinds = tuple(map(_kind, arguments))
    if (name, kinds) not in _loaded:
        with _lock:
            if (name, kinds) not in _loaded:
                _loaded[name, kinds] = _load(name, kinds)
    _loaded[name, kinds][0](*(a.ctypes.data if isinstance(a, np.ndarray) else a for a in arguments))


def workspace(vectors: int) -> np.ndarray:
    """Scratch memory for a loop, aligned to a cache line."""
    memory = np.zeros(vectors * WIDTH + 8)
    return memory[-memory.ctypes.data % 64 // 8 :]


def _compiled_sources() -> list[Path]:
    """Every file that the machine code depends on: the loops, their constants, and numba's version."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    numba = importlib.util.find_spec("numba")
    if numba and numba.origin:
        sources += Path(numba.origin).parent.glob("_version.py")
    return sources


@functools.cache
def _machine() -> tuple[dict[str, Any], Path]:
    """Describe this processor, and name the folder for the code of these loops on it."""
    import llvmlite
    import llvmlite.binding as llvm
    import platformdirs

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}
    digest = hashlib.sha256(repr((llvm.get_process_triple(), target, llvmlite.__version__)).encode())
    for source in _compiled_sources():
        digest.update(source.read_bytes())
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    digest.update(repr(settings).encode())
    root = os.environ.get("RSCLASS_CACHE_DIR") or platformdirs.user_cache_dir("rsclass")
    return target, Path(root) / digest.hexdigest()[:20]


def _load(name: str, kinds: tuple[str, ...]) -> tuple[Callable[..., None], object]:
    import llvmlite.binding as llvm

    target, folder = _machine()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(**target, opt=3, jit=True)
    path = folder / f"{name}-{hashlib.sha256(repr(kinds).encode()).hexdigest()[:12]}.o"
    stored = b""
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
    code = stored[32:]
    if hashlib.sha256(code).digest() != stored[:32]:
        code = machine.emit_object(_compile(name, kinds))
        with contextlib.suppress(OSError):  # with nowhere to keep it, the next run compiles again
            folder.mkdir(parents=True, exist_ok=True)
            draft = folder / uuid.uuid4().hex
            draft.write_bytes(hashlib.sha256(code).digest() + code)
            draft.replace(path)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    scalars: dict[str, Any] = {"int": ctypes.c_int64, "float": ctypes.c_double}
    prototype = ctypes.CFUNCTYPE(None, *(scalars.get("int" if k.isdigit() else k, ctypes.c_void_p) for k in kinds))
    return prototype(engine.get_function_address(_ENTRY)), engine


def _compile(name: str, kinds: tuple[str, ...]) -> Any:
    if "rsclass.kernels.lanes" not in sys.modules:
        log.info("Compiling pixel loops for this machine. This takes a few seconds, once.")
    import llvmlite.binding as llvm
    import numba

    scalars = {"int": numba.int64, "float": numba.float64}
    scalars |= {kind: numba.types.IntegerLiteral(int(kind)) for kind in kinds if kind.isdigit()}
    types = [scalars.get(kind) or numba.types.CPointer(numba.from_dtype(np.dtype(kind))) for kind in kinds]
    module_name, function = name.split(".")
    loop = getattr(importlib.import_module(f"rsclass.kernels.{module_name}"), function)
    compiled = numba.cfunc(numba.void(*types), error_model="numpy", forceinline=True, _nrt=False)(loop)
    module = llvm.parse_assembly(compiled.inspect_llvm())
    outside = [f.name for f in module.functions if f.is_declaration and not f.name.startswith("llvm.")]
    if outside:
        raise RuntimeError(f"The loop {name} is not self-contained: it calls {outside}.")
    module.get_function(compiled.native_name).name = _ENTRY
    return module
