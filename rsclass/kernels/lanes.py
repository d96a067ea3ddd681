"""A numba value that holds one float64 for each of `WIDTH` neighbouring pixels.

A loop written with it reads like the formula for one pixel and always compiles to vector
instructions, whatever the band count. Every lane does the same arithmetic, so a pixel's result never
depends on its place in a tile. Plain numbers mix freely with lanes.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from rsclass.kernels.native import WIDTH

type_of_lanes = type("LanesType", (types.Type,), {})
_LANES = type_of_lanes("lanes")
_REALS = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
register_model(type_of_lanes)(
    type("LanesModel", (models.PrimitiveModel,), {
        "__init__": lambda self, manager, kind: models.PrimitiveModel.__init__(self, manager, kind, _REALS)
    })
)  # fmt: skip

Lanes = Any
Pointer = Any
inline = numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy", _nrt=False)


def _shuffle(builder: Any, vector: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(picks))(picks))


def _define(function: Any, emit: Callable[..., Any], count: int, result: Any = _LANES) -> Any:
    """Teach numba `function` on lanes, given the LLVM instructions for it."""

    def typer(*kinds: Any) -> Any:
        return result if _LANES in kinds or function is spread else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = []
        for value, kind in zip(values, signature.args):
            if kind != _LANES:
                number = context.cast(builder, value, kind, types.float64)
                first = builder.insert_element(_REALS(ir.Undefined), number, ir.IntType(32)(0))
                value = _shuffle(builder, first, [0] * WIDTH)
            vectors.append(value)
        return emit(builder, *vectors)

    by_count = {
        1: lambda a: typer(a),
        2: lambda a, b: typer(a, b),
        3: lambda a, b, c: typer(a, b, c),
        4: lambda a, b, c, d: typer(a, b, c, d),
    }
    type_callable(function)(lambda context: by_count[count])
    for mix in range(0 if function is spread else 1, 2**count):
        lower_builtin(function, *(type_of_lanes if mix >> i & 1 else types.Number for i in range(count)))(lower)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_REALS, [_REALS] * len(vectors))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, vectors)

    return emit


def _total(builder: Any, vector: Any) -> Any:
    size = WIDTH
    while size := size // 2:
        low, high = (_shuffle(builder, vector, list(range(at, at + size))) for at in (0, size))
        vector = builder.fadd(low, high)
    return builder.extract_element(vector, ir.IntType(32)(0))


def _shift(direction: str) -> Callable[..., Any]:
    return lambda builder, x: builder.bitcast(
        getattr(builder, direction)(builder.bitcast(x, _BITS), _BITS([52] * WIDTH)), _REALS
    )


def _bitwise(name: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.bitcast(
        getattr(builder, name)(builder.bitcast(a, _BITS), builder.bitcast(b, _BITS)), _REALS
    )


def spread(number: float) -> Lanes:
    """The same number in every lane."""


def fma(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """a × b + c."""


def if_less(a: Lanes, b: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    """Choose lane by lane, without a branch."""


def total(lanes: Lanes) -> Any:
    """The sum of all lanes."""


def _into_exponent(lanes: Lanes) -> Lanes:
    """Move the lowest bits to where a float64 keeps its exponent."""


def _from_exponent(lanes: Lanes) -> Lanes:
    """Move the exponent of a float64 to the lowest bits."""


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _operator in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _define(_operator, getattr(ir.IRBuilder, _instruction), 2)
_define(operator.or_, _bitwise("or_"), 2)
_define(operator.and_, _bitwise("and_"), 2)
_define(abs, _llvm("fabs"), 1)
_define(math.sqrt, _llvm("sqrt"), 1)
_define(spread, lambda builder, x: x, 1)
_define(fma, _llvm("fmuladd"), 3)
_define(if_less, lambda builder, a, b, x, y: builder.select(builder.fcmp_ordered("<", a, b), x, y), 4)
_define(total, _total, 1, types.float64)
_define(_into_exponent, _shift("shl"), 1)
_define(_from_exponent, _shift("lshr"), 1)


def _address(builder: Any, pointer: Any, index: Any) -> Any:
    vector = ir.VectorType(pointer.type.pointee, WIDTH)
    return builder.bitcast(builder.gep(pointer, [index]), vector.as_pointer())


def _as_reals(builder: Any, vector: Any, dtype: Any) -> Any:
    if isinstance(dtype, types.Integer):
        return (builder.sitofp if dtype.signed else builder.uitofp)(vector, _REALS)
    return vector if dtype == types.float64 else builder.fpext(vector, _REALS)


@intrinsic
def load(_: Any, pointer: Any, index: Any) -> Any:
    """Read `WIDTH` numbers of any type, from `pointer[index]` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_reals(builder, builder.load(_address(builder, *values), align=1), pointer.dtype)

    return _LANES(pointer, types.int64), emit


@intrinsic
def gather(_: Any, pointer: Any, index: Any, step: Any) -> Any:
    """Like `load`, for numbers that lie `step` apart."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.gep(values[0], [values[1]])
        vector = ir.VectorType(address.type.pointee, WIDTH)(ir.Undefined)
        for lane in range(WIDTH):
            vector = builder.insert_element(vector, builder.load(address), ir.IntType(32)(lane))
            address = builder.gep(address, [values[2]])
        return _as_reals(builder, vector, pointer.dtype)

    return _LANES(pointer, types.int64, types.int64), emit


@intrinsic
def store(_: Any, pointer: Any, index: Any, lanes: Any) -> Any:
    """Write `WIDTH` numbers, from `pointer[index]` on. Whole numbers must fit 32 bits."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, vector = _address(builder, *values[:2]), values[2]
        if isinstance(pointer.dtype, types.Integer):
            vector = builder.fptosi(vector, ir.VectorType(ir.IntType(32), WIDTH))
            if pointer.dtype.bitwidth < 32:
                vector = builder.trunc(vector, address.type.pointee)
        elif pointer.dtype == types.float32:
            vector = builder.fptrunc(vector, address.type.pointee)
        builder.store(vector, address, align=1)

    return types.void(pointer, types.int64, _LANES), emit


@intrinsic
def add_across(_: Any, sums: Any, index: Any, vectors: Any, lane: Any) -> Any:
    """Add one lane of four stored vectors to the four numbers from `sums[index]` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        four = ir.VectorType(ir.DoubleType(), 4)
        first, column = builder.gep(values[2], [values[3]]), four(ir.Undefined)
        for n in range(4):
            number = builder.load(builder.gep(first, [ir.IntType(64)(n * WIDTH)]))
            column = builder.insert_element(column, number, ir.IntType(32)(n))
        target = builder.bitcast(builder.gep(values[0], [values[1]]), four.as_pointer())
        builder.store(builder.fadd(builder.load(target, align=1), column), target, align=1)

    return types.void(sums, types.int64, vectors, types.int64), emit


@inline
def lesser(a: Lanes, b: Lanes) -> Lanes:
    return if_less(a, b, a, b)


@inline
def greater(a: Lanes, b: Lanes) -> Lanes:
    return if_less(b, a, a, b)


_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest whole number in the lowest bits
_FRACTION_BITS = math.nextafter(2.0**-1022, 0)
_LN2 = math.log(2)
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(11, -1, -1))
_LOG_SERIES = tuple(2 / n for n in range(17, 0, -2))


@inline
def exp(x: Lanes) -> Lanes:
    """e^x for x up to 700, to a relative 1e-13; below -700 it stays at e^-700.

    LLVM would call the C library once a lane, which costs more than the rest of a mixture.
    """
    x = greater(x, -700.0)
    rounded = fma(x, 1 / _LN2, _ROUNDER + 1023)
    rest = fma(rounded - (_ROUNDER + 1023), -_LN2, x)
    series = spread(_EXP_SERIES[0])
    for n in range(1, len(_EXP_SERIES)):
        series = fma(series, rest, _EXP_SERIES[n])
    return series * _into_exponent(rounded)


@inline
def log(x: Lanes) -> Lanes:
    """The natural logarithm, to 1e-13; below 1e-300 it stays at that value's."""
    x = greater(x, 1e-300)
    power = (_from_exponent(x) | 2.0**52) - 2.0**52 - 1022.5
    fraction = (x & _FRACTION_BITS) | 1.0
    ratio = (fraction - math.sqrt(2)) / (fraction + math.sqrt(2))
    series = spread(_LOG_SERIES[0])
    for n in range(1, len(_LOG_SERIES)):
        series = fma(series, ratio * ratio, _LOG_SERIES[n])
    return fma(power, _LN2, series * ratio)
