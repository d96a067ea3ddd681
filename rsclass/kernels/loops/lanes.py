"""A numba value that holds one float64 for each of `WIDTH` neighbouring pixels.

A loop written with it reads like the formula for one pixel and always compiles to vector instructions, whatever the
band count. Every lane does the same arithmetic, so a pixel's result never depends on its place in a tile. Plain numbers
mix freely with lanes.
"""

import inspect
import itertools
import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.registry import CPUDispatcher
from numba.core.typing import Signature
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from rsclass.kernels.arguments import WIDTH
from rsclass.kernels.layouts import SUM_STEP

Lanes: TypeAlias = Any
"""Lanes or a plain number. They exist only in compiled code, where numba checks them."""
Pointer: TypeAlias = Any
"""The address of an array's first item, which is indexed as if the array were flat."""
Emitter: TypeAlias = Callable[..., ir.Value]
Intrinsic: TypeAlias = tuple[Signature, Emitter]
Function = TypeVar("Function", bound=Callable[..., object])

OPTIONS = {"forceinline": True, "error_model": "numpy", "_nrt": False}
"""One function that neither checks for division by zero nor counts references."""

EXCHANGED = 32
"""How many pairs `exchange` puts in order."""

_INT32 = ir.IntType(32)
_REALS = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_FRACTION_WIDTH = _BITS([52] * WIDTH)


def _jitted(function: Function, **options: object) -> Function:
    """What `numba.njit` makes of a function, except that `NUMBA_DISABLE_JIT` does not undo it."""
    no_wrappers = {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return CPUDispatcher(function, locals={}, targetoptions=OPTIONS | no_wrappers | options)


def inline(function: Function) -> Function:
    """Make a function part of each loop that calls it. It is compiled on its own first, once for all of them."""
    return _jitted(function)


def inline_source(function: Function) -> Function:
    """Like `inline`, but not compiled on its own. That is quicker for a function that takes in much other code."""
    return _jitted(function, inline="always")


class _LanesType(types.Type):
    pass


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: object, numba_type: _LanesType) -> None:
        super().__init__(manager, numba_type, _REALS)


_LANES = _LanesType("lanes")


def _shuffle(builder: ir.IRBuilder, vector: ir.Value, picks: list[int]) -> ir.Value:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(picks))(picks))


def repeated(builder: ir.IRBuilder, number: ir.Value, size: int) -> ir.Value:
    """Emit a vector that holds the number `size` times."""
    first = builder.insert_element(ir.VectorType(number.type, size)(ir.Undefined), number, _INT32(0))
    return _shuffle(builder, first, [0] * size)


def comparison(builder: ir.IRBuilder, dtype: types.Number) -> Emitter:
    """What emits a comparison of numbers of this type."""
    if isinstance(dtype, types.Integer):
        return builder.icmp_signed if dtype.signed else builder.icmp_unsigned
    return builder.fcmp_ordered


def _as_lanes(context: BaseContext, builder: ir.IRBuilder, value: ir.Value, numba_type: types.Type) -> ir.Value:
    if numba_type == _LANES:
        return value
    return repeated(builder, context.cast(builder, value, numba_type, types.float64), WIDTH)


def _define(function: Callable[..., object], emit: Emitter, result: types.Type = _LANES) -> None:
    """Teach numba `function` for every mix of lanes and numbers, given its LLVM instructions for lanes alone."""
    parameters = inspect.signature(function)

    def typer(*numba_types: types.Type) -> types.Type | None:
        return result if _LANES in numba_types else None

    def lower(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: list[ir.Value]) -> ir.Value:
        vectors = [_as_lanes(context, builder, value, kind) for value, kind in zip(values, signature.args)]
        return emit(builder, *vectors)

    vars(typer)["__signature__"] = parameters  # numba binds a call's arguments by its typer's signature
    type_callable(function)(lambda context: typer)
    for mix in itertools.product([_LanesType, types.Number], repeat=len(parameters.parameters)):
        if _LanesType in mix:
            lower_builtin(function, *mix)(lower)


def _llvm_function(name: str) -> Emitter:
    def emit(builder: ir.IRBuilder, *vectors: ir.Value) -> ir.Value:
        function_type = ir.FunctionType(_REALS, [_REALS] * len(vectors))
        function = cgutils.get_or_insert_function(builder.module, function_type, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, vectors)

    return emit


def _on_bits(instruction: Emitter, *constants: ir.Value) -> Emitter:
    def emit(builder: ir.IRBuilder, *vectors: ir.Value) -> ir.Value:
        bits = [builder.bitcast(vector, _BITS) for vector in vectors]
        return builder.bitcast(instruction(builder, *bits, *constants), _REALS)

    return emit


def _select_less(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, then: ir.Value, otherwise: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _all_less(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    flags = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(WIDTH))
    return builder.icmp_signed("==", flags, flags.type(-1))


def _add_halves(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    while vector.type.count > 1:
        half = vector.type.count // 2
        low = _shuffle(builder, vector, list(range(half)))
        high = _shuffle(builder, vector, list(range(half, 2 * half)))
        vector = builder.fadd(low, high)
    return builder.extract_element(vector, _INT32(0))


def fma(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """a × b + c."""


def if_less(a: Lanes, b: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    """Choose lane by lane, without a branch."""


def all_less(a: Lanes, b: Lanes) -> Lanes:
    """Whether a < b in every lane, as a plain truth value."""


def total(lanes: Lanes) -> Lanes:
    """The sum of all lanes, as a plain number."""


def into_exponent(lanes: Lanes) -> Lanes:
    """Move the lowest bits to where a float64 keeps its exponent."""


def from_exponent(lanes: Lanes) -> Lanes:
    """Move the exponent of a float64 to the lowest bits."""


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.isub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.imul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.or_, _on_bits(ir.IRBuilder.or_))
_define(operator.and_, _on_bits(ir.IRBuilder.and_))
_define(abs, _llvm_function("fabs"))
_define(math.sqrt, _llvm_function("sqrt"))
_define(fma, _llvm_function("fmuladd"))
_define(if_less, _select_less)
_define(all_less, _all_less, types.boolean)
_define(total, _add_halves, types.float64)
_define(into_exponent, _on_bits(ir.IRBuilder.shl, _FRACTION_WIDTH))
_define(from_exponent, _on_bits(ir.IRBuilder.lshr, _FRACTION_WIDTH))


def vector_address(builder: ir.IRBuilder, pointer: ir.Value, index: ir.Value, size: int = WIDTH) -> ir.Value:
    vector_type = ir.VectorType(pointer.type.pointee, size)
    return builder.bitcast(builder.gep(pointer, [index]), vector_type.as_pointer())


def _gathered(builder: ir.IRBuilder, address: ir.Value, step: ir.Value, size: int) -> ir.Value:
    vector = ir.VectorType(address.type.pointee, size)(ir.Undefined)
    for lane in range(size):
        vector = builder.insert_element(vector, builder.load(address), _INT32(lane))
        address = builder.gep(address, [step])
    return vector


def _widened(builder: ir.IRBuilder, vector: ir.Value, dtype: types.Number) -> ir.Value:
    if isinstance(dtype, types.Integer):
        convert = builder.sitofp if dtype.signed else builder.uitofp
        return convert(vector, _REALS)
    return vector if dtype == types.float64 else builder.fpext(vector, _REALS)


def _narrowed(builder: ir.IRBuilder, vector: ir.Value, dtype: types.Number) -> ir.Value:
    if isinstance(dtype, types.Integer):
        whole = builder.fptosi(vector, ir.VectorType(_INT32, WIDTH))
        if dtype.bitwidth == 32:
            return whole
        return builder.trunc(whole, ir.VectorType(ir.IntType(dtype.bitwidth), WIDTH))
    return vector if dtype == types.float64 else builder.fptrunc(vector, ir.VectorType(ir.FloatType(), WIDTH))


@intrinsic
def spread(_: object, number: types.Number) -> Intrinsic:
    """The same number in every lane."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: list[ir.Value]) -> ir.Value:
        (value,) = values
        return _as_lanes(context, builder, value, number)

    return _LANES(number), emit


@intrinsic
def lane_numbers(_: object) -> Intrinsic:
    """0 in the first lane, 1 in the second, and so on."""
    return _LANES(), lambda *_: _REALS([float(lane) for lane in range(WIDTH)])


@intrinsic
def spare_vector(_: object) -> Intrinsic:
    """A pointer to room for one vector, which lasts until the calling function returns."""

    def emit(context: BaseContext, builder: ir.IRBuilder, *_: object) -> ir.Value:
        return cgutils.alloca_once(builder, ir.DoubleType(), size=WIDTH)

    return types.CPointer(types.float64)(), emit


@intrinsic
def load(_: object, pointer: types.CPointer, index: types.Integer) -> Intrinsic:
    """Read `WIDTH` numbers of any type, from `pointer[index]` on."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: list[ir.Value]) -> ir.Value:
        vector = builder.load(vector_address(builder, *values), align=1)
        return _widened(builder, vector, pointer.dtype)

    return _LANES(pointer, types.int64), emit


@intrinsic
def gather(_: object, pointer: types.CPointer, index: types.Integer, step: types.Integer) -> Intrinsic:
    """Like `load`, for numbers that lie `step` apart."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: list[ir.Value]) -> ir.Value:
        base, offset, stride = values
        vector = _gathered(builder, builder.gep(base, [offset]), stride, WIDTH)
        return _widened(builder, vector, pointer.dtype)

    return _LANES(pointer, types.int64, types.int64), emit


@intrinsic
def store(_: object, pointer: types.CPointer, index: types.Integer, lanes: _LanesType) -> Intrinsic:
    """Write `WIDTH` numbers, from `pointer[index]` on. Whole numbers and their type must fit an int32."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: list[ir.Value]) -> None:
        base, offset, vector = values
        builder.store(_narrowed(builder, vector, pointer.dtype), vector_address(builder, base, offset), align=1)

    return types.void(pointer, types.int64, _LANES), emit


@intrinsic
def copy_vector(_: object, pointer: types.CPointer, source: types.Integer, target: types.Integer) -> Intrinsic:
    """Copy `WIDTH` numbers in their own type, from `pointer[source]` on. All are read before any is written."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: list[ir.Value]) -> None:
        base, origin, destination = values
        vector = builder.load(vector_address(builder, base, origin), align=1)
        builder.store(vector, vector_address(builder, base, destination), align=1)

    return types.void(pointer, types.int64, types.int64), emit


@intrinsic
def exchange(_: object, pointer: types.CPointer, low: types.Integer, high: types.Integer) -> Intrinsic:
    """Of each pair of numbers from `pointer[low]` and `pointer[high]` on, put the lesser first.

    They keep their own type, of which a register holds more than of float64.
    """

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: list[ir.Value]) -> None:
        base, *offsets = values
        addresses = [vector_address(builder, base, offset, EXCHANGED) for offset in offsets]
        a, b = (builder.load(address, align=1) for address in addresses)
        compare = comparison(builder, pointer.dtype)
        for address, relation in zip(addresses, "<>"):
            builder.store(builder.select(compare(relation, a, b), a, b), address, align=1)

    return types.void(pointer, types.int64, types.int64), emit


@intrinsic
def add_across(
    _: object, sums: types.CPointer, index: types.Integer, vectors: types.CPointer, start: types.Integer
) -> Intrinsic:
    """Add one lane of `SUM_STEP` stored vectors, from `vectors[start]` on, to the numbers from `sums[index]` on."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: list[ir.Value]) -> None:
        sums_base, sums_offset, base, offset = values
        column = _gathered(builder, builder.gep(base, [offset]), ir.IntType(64)(WIDTH), SUM_STEP)
        target = vector_address(builder, sums_base, sums_offset, SUM_STEP)
        builder.store(builder.fadd(builder.load(target, align=1), column), target, align=1)

    return types.void(sums, types.int64, vectors, types.int64), emit
