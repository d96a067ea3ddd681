"""Sets as the bits of one whole number. The lowest bit stands for the first of `MASK_BITS` items."""

from llvmlite import ir
from numba.core import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from rsclass.kernels.layouts import MASK_BITS
from rsclass.kernels.loops.lanes import Intrinsic, comparison, inline, repeated, vector_address

_FLAGS = ir.VectorType(ir.IntType(1), MASK_BITS)
_MASK = ir.IntType(MASK_BITS)


@intrinsic
def above(_: object, pointer: types.CPointer, index: types.Integer, limit: types.Number) -> Intrinsic:
    """Which of the numbers from `pointer[index]` on exceed `limit`. They are compared in their own type."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: list[ir.Value]) -> ir.Value:
        base, offset, number = values
        vector = builder.load(vector_address(builder, base, offset, MASK_BITS), align=1)
        flags = comparison(builder, pointer.dtype)(">", vector, repeated(builder, number, MASK_BITS))
        return builder.bitcast(flags, _MASK)

    return types.int64(pointer, types.int64, pointer.dtype), emit


@intrinsic
def count_members(_: object, counts: types.CPointer, index: types.Integer, mask: types.Integer) -> Intrinsic:
    """Add 1 to those of the whole numbers from `counts[index]` on that are in the mask."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: list[ir.Value]) -> None:
        base, offset, bits = values
        address = vector_address(builder, base, offset, MASK_BITS)
        before = builder.load(address, align=1)
        minus_ones = builder.sext(builder.bitcast(bits, _FLAGS), before.type)
        builder.store(builder.sub(before, minus_ones), address, align=1)

    return types.void(counts, types.int64, types.int64), emit


@intrinsic
def first_member(_: object, mask: types.Integer) -> Intrinsic:
    """The number of the lowest bit of a mask that is not empty."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: list[ir.Value]) -> ir.Value:
        (bits,) = values
        return builder.cttz(bits, ir.IntType(1)(True))

    return types.int64(types.int64), emit


@inline
def first_few(count: int) -> int:
    """The mask of the first `count` items, which may be too few or too many for it."""
    if count <= 0:
        return 0
    return -1 if count >= MASK_BITS else ~(-1 << count)
