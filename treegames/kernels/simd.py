"""Vectors of floats as numba types, for loops over rows that are padded to fit.

The dual's rows are short, often 32 numbers. A loop that numba vectorises spends more than that
on its alias checks and its remainder, and these have neither. Nothing here checks bounds.

A vector holds `DOUBLES` or `SINGLES`, and LLVM splits it into the registers that the machine has.
It takes +, −, * and / with another vector or with a number.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

DOUBLES, SINGLES = 16, 32

_FLAGS = ("reassoc", "contract", "nsz")
_IR_VECTORS = {
    types.float64: ir.VectorType(ir.DoubleType(), DOUBLES),
    types.float32: ir.VectorType(ir.FloatType(), SINGLES),
}

_intrinsic: Callable[[Callable[..., Any]], Any] = intrinsic


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        super().__init__(name=f"Vector({dtype})")
        self.dtype = dtype


register_model(_Vector)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, _IR_VECTORS[kind.dtype])
)


def _vector_in(row: Any) -> _Vector:
    assert (row.ndim, row.layout) == (1, "C"), "vectors come from contiguous rows"
    return _Vector(row.dtype)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    row = context.make_array(kind)(context, builder, arguments[0])
    first = builder.gep(row.data, [arguments[1]])
    return builder.bitcast(first, _IR_VECTORS[kind.dtype].as_pointer())


def _as_vectors(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arguments, with each number copied into all lanes of the result's type."""
    dtype, vectors = signature.return_type.dtype, list(arguments)
    shape = _IR_VECTORS[dtype]
    for at, kind in enumerate(signature.args):
        if not isinstance(kind, _Vector):
            number = context.cast(builder, arguments[at], kind, dtype)
            lane = builder.insert_element(shape(None), number, ir.IntType(32)(0))
            everywhere = ir.VectorType(ir.IntType(32), shape.count)(None)
            vectors[at] = builder.shuffle_vector(lane, lane, everywhere)
    return vectors


@_intrinsic
def load(_: Any, row: Any, start: Any) -> Any:
    """The vector that begins at row[start]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _vector_in(row)(row, types.intp), generate


@_intrinsic
def store(_: Any, row: Any, start: Any, vector: Any) -> Any:
    """Write a vector from row[start] on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return types.void(row, types.intp, _vector_in(row)), generate


@_intrinsic
def zeros_for(_: Any, row: Any) -> Any:
    """A vector of zeros, of the row's type."""
    return _vector_in(row)(row), lambda *_: _IR_VECTORS[row.dtype](None)


@_intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of a vector's lanes."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        shape = _IR_VECTORS[vector.dtype]
        kind = ir.FunctionType(shape.element, [shape.element, shape])
        name = f"llvm.vector.reduce.fadd.v{shape.count}f{vector.dtype.bitwidth}"
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(reduce, [shape.element(0.0), arguments[0]], fastmath=_FLAGS)

    return vector.dtype(vector), generate


def _define(symbol: Callable[[Any, Any], Any], instruction: Callable[..., Any]) -> None:
    @_intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            operands = _as_vectors(context, builder, signature, arguments)
            return instruction(builder, *operands, flags=_FLAGS)

        return (left if isinstance(left, _Vector) else right)(left, right), generate

    def choose(left, right):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        if isinstance(left, _Vector) or isinstance(right, _Vector):
            return lambda left, right: apply(left, right)
        return None

    overload(symbol, jit_options={"forceinline": True, "_nrt": False})(choose)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
