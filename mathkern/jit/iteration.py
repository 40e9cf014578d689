"""Making `for v in x`, `enumerate` and `zip` as plain to the vectorizer as `range` is.

Numba's own iterators do the work. They are given arrays that say more, and yield the same values.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin

from mathkern.jit import internals


def install() -> None:
    lower_builtin("getiter", types.Array)(_iterate)
    lower_builtin(zip, types.Array, types.VarArg(types.Array))(_zip)


def _iterate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    """Numba reads the stride at run time even where the array's type tells it."""
    (kind,), (array,) = signature.args, values
    if kind.ndim == 1 and kind.is_contig:
        size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
        stride = context.get_constant(types.intp, size)
        array = _with_first(context, builder, kind, array, "strides", stride)
    return internals.iterate_array(context, builder, signature, [array])


def _zip(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    """Each array would give the loop an exit of its own, so all are cut to one length."""
    arrays = list(zip(signature.args, values, strict=True))
    lengths = [
        builder.extract_value(context.make_array(kind)(context, builder, array).shape, 0)
        for kind, array in arrays
    ]
    least = reduce(lambda a, b: builder.select(builder.icmp_signed("<", a, b), a, b), lengths)
    cut = [_with_first(context, builder, kind, array, "shape", least) for kind, array in arrays]
    return internals.make_zip(context, builder, signature, cut)


def _with_first(
    context: Any, builder: ir.IRBuilder, kind: Any, array: ir.Value, field: str, value: ir.Value
) -> ir.Value:
    """The array, with another value for the first axis in its shape or its strides."""
    position = context.data_model_manager[kind].get_field_position(field)
    return builder.insert_value(array, value, [position, 0])
