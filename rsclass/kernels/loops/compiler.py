"""Compiling a loop into a C function of one argument: the address of the words that `arguments.encode` makes."""

import functools
import importlib
import inspect
import itertools
import re
from collections.abc import Callable, Iterator

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba.core import types
from numba.core.base import BaseContext
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from rsclass.kernels.arguments import REAL, WHOLE, Fixed, Group, Kind, Variant
from rsclass.kernels.loops.lanes import OPTIONS, Intrinsic, inline

_WORDS = types.CPointer(types.int64)
_LIBRARY_CALL = re.compile(r"llvm\.(a?(sin|cos|tan)h?|atan2|sincos|exp\d*|log\d*|powi?|ldexp|frexp)\.")
"""LLVM's own functions that become calls to the C maths library, not instructions."""


class NotSelfContainedError(Exception):
    """A loop's machine code needs something that only numba can link it to."""


def _numba_type(kind: Kind) -> types.Type:
    if isinstance(kind, Group):
        return types.BaseTuple.from_types([_numba_type(field) for field in kind.kinds], kind.layout)
    if isinstance(kind, Fixed) or kind == WHOLE:
        return types.int64
    if kind == REAL:
        return types.float64
    return types.CPointer(numba.from_dtype(np.dtype(kind)))


def _read(context: BaseContext, builder: ir.IRBuilder, kind: Kind, addresses: Iterator[ir.Value]) -> ir.Value:
    """Emit the reading of one argument, which takes as many of `addresses` as it has words."""
    numba_type = _numba_type(kind)
    if isinstance(kind, Group):
        fields = [_read(context, builder, field, addresses) for field in kind.kinds]
        return context.make_tuple(builder, numba_type, fields)
    address = next(addresses)
    if isinstance(kind, Fixed):
        return context.get_constant(numba_type, int(kind))
    typed_address = builder.bitcast(address, context.get_value_type(numba_type).as_pointer())
    return builder.load(typed_address, align=1)


def _unpacker(variant: Variant, parameters: list[str]) -> Callable[..., tuple[object, ...]]:
    """A numba function that turns the variant's words into a tuple in the order of `parameters`."""
    kinds = dict(zip(variant.names, variant.kinds))
    result = types.Tuple([_numba_type(kinds[name]) for name in parameters])

    def emit(context: BaseContext, builder: ir.IRBuilder, _: object, values: list[ir.Value]) -> ir.Value:
        (words,) = values
        addresses = (builder.gep(words, [ir.IntType(64)(offset)]) for offset in itertools.count())
        arguments = {name: _read(context, builder, kind, addresses) for name, kind in kinds.items()}
        return context.make_tuple(builder, result, [arguments[name] for name in parameters])

    @intrinsic
    def unpack(_: object, words: types.Type) -> Intrinsic:
        return result(words), emit

    return unpack


@functools.cache
def c_function(variant: Variant) -> CFunc:
    """The loop as numba compiles and links it."""
    module_name, function_name = variant.loop.split(".")
    function = vars(importlib.import_module(f"{__package__}.{module_name}"))[function_name]
    parameters = list(inspect.signature(function).parameters)
    if set(parameters) != set(variant.names):
        raise TypeError(f"The loop {variant.loop} takes {parameters}, not {list(variant.names)}.")
    loop = inline(function)
    unpack = _unpacker(variant, parameters)

    def entry(words: np.ndarray) -> None:
        loop(*unpack(words))

    return numba.cfunc(types.void(_WORDS), **OPTIONS)(entry)


def _is_instruction(name: str) -> bool:
    return name.startswith("llvm.") and not _LIBRARY_CALL.match(name)


def standalone_module(variant: Variant, entry_name: str) -> llvm.ModuleRef:
    """The loop as an LLVM module that refers to nothing outside itself."""
    function = c_function(variant)
    module = llvm.parse_assembly(function.inspect_llvm())
    declared = [symbol.name for symbol in (*module.functions, *module.global_variables) if symbol.is_declaration]
    outside = [name for name in declared if not _is_instruction(name)]
    if outside:
        raise NotSelfContainedError(f"The loop {variant.loop} refers to {', '.join(outside)}.")
    module.get_function(function.native_name).name = entry_name
    return module
