"""Two vector loops, written as LLVM instructions, for rows that are padded to `LANES`.

The dual's rows are short, often 32 numbers. A loop that numba vectorises spends more than that
on its alias checks and its remainder, and these two have neither. They do not check bounds.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from treegames.core.arrays import Floats

LANES = 16

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_FLAGS = ("reassoc", "contract", "nsz")


def _is_row(kind: Any) -> bool:
    return isinstance(kind, types.Array) and (kind.dtype, kind.ndim, kind.layout) == (
        types.float64,
        1,
        "C",
    )


def _open(context: Any, builder: Any, kind: Any, value: Any) -> tuple[Any, Any]:
    """A row as a pointer to vectors, and how many whole vectors it holds."""
    array = context.make_array(kind)(context, builder, value)
    count = builder.udiv(array.nitems, array.nitems.type(LANES))
    return builder.bitcast(array.data, _VECTOR.as_pointer()), count


def _load(builder: Any, row: Any, index: Any) -> Any:
    return builder.load(builder.gep(row, [index]), align=8)


def _triple_product(_: Any, first: Any, second: Any, third: Any) -> Any:
    """Σ first·second·third over the length of `first`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (a, count), (b, _), (c, _) = (
            _open(context, builder, *pair) for pair in zip(signature.args, arguments, strict=True)
        )
        total = cgutils.alloca_once_value(builder, _VECTOR([0.0] * LANES))
        with cgutils.for_range(builder, count) as loop:
            x, y, z = (_load(builder, row, loop.index) for row in (a, b, c))
            term = builder.fmul(builder.fmul(x, y), z, flags=("contract",))
            builder.store(builder.fadd(builder.load(total), term, flags=_FLAGS), total)
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), _VECTOR])
        name = f"llvm.vector.reduce.fadd.v{LANES}f64"
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(reduce, [ir.DoubleType()(0.0), builder.load(total)], fastmath=_FLAGS)

    if all(map(_is_row, (first, second, third))):
        return types.float64(first, second, third), generate
    return None


def _add_multiple(_: Any, target: Any, source: Any, scale: Any) -> Any:
    """target += scale·source over the length of `source`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        into, _ = _open(context, builder, signature.args[0], arguments[0])
        row, count = _open(context, builder, signature.args[1], arguments[1])
        lane = builder.insert_element(_VECTOR(None), arguments[2], ir.IntType(32)(0))
        factor = builder.shuffle_vector(lane, lane, ir.VectorType(ir.IntType(32), LANES)(None))
        with cgutils.for_range(builder, count) as loop:
            term = builder.fmul(factor, _load(builder, row, loop.index), flags=_FLAGS)
            value = builder.fadd(_load(builder, into, loop.index), term, flags=_FLAGS)
            builder.store(value, builder.gep(into, [loop.index]), align=8)
        return context.get_dummy_value()

    if _is_row(target) and _is_row(source):
        return types.void(target, source, types.float64), generate
    return None


triple_product = cast(Callable[[Floats, Floats, Floats], float], intrinsic(_triple_product))
add_multiple = cast(Callable[[Floats, Floats, float], None], intrinsic(_add_multiple))
