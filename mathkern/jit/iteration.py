"""Making `for v in x`, `enumerate` and `zip` as plain to the vectorizer as `range` is.

Numba's own iterators do the work. They are given arrays that say more, and yield the same values.
Only functions that call mathkern, or are patched to, are changed.
"""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from mathkern.compiler.promotion import RULES
from mathkern.jit import internals, substitution


def choose(context: Any, function: Any, kinds: Sequence[Any], usual: Any) -> Any:
    """The way to lower a call of this function."""
    if function not in ("getiter", zip) or not kinds:
        return usual
    if not all(isinstance(kind, types.Array) for kind in kinds):
        return usual
    if not (substitution.choose or internals.calls_any(context, RULES)):
        return usual
    if function is zip:
        return partial(_zip, usual, context, kinds)
    (kind,) = kinds
    is_plain = kind.ndim == 1 and kind.is_contig and isinstance(kind.dtype, types.Number)
    return partial(_iterate, usual, context, kind) if is_plain and context.enable_nrt else usual


def _iterate(
    usual: Any, context: Any, kind: Any, builder: ir.IRBuilder, values: Any, loc: Any = None
) -> ir.Value:
    """Numba reads the stride at run time even where the array's type tells it.

    The type can be wrong, since `guvectorize` passes any strides as `[::1]`. Such an array
    is copied.
    """
    array = context.make_array(kind)(context, builder, values[0])
    length, stride = (builder.extract_value(field, 0) for field in (array.shape, array.strides))
    size = stride.type(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    has_gaps = builder.icmp_signed("!=", stride, size)
    with builder.if_then(has_gaps, likely=False):
        array.meminfo = context.nrt.meminfo_alloc(builder, builder.mul(length, size))
        copy = builder.bitcast(context.nrt.meminfo_data(builder, array.meminfo), array.data.type)
        _gather(builder, kind, copy, array.data, length, stride)
        array.data = copy
    array.strides = cgutils.pack_array(builder, [size])
    iterator = usual(builder, [array._getvalue()], loc)
    with builder.if_then(has_gaps, likely=False):  # the iterator now owns the copy
        context.nrt.decref(builder, kind, array._getvalue())
    return iterator


def _gather(caller: ir.IRBuilder, kind: Any, *arguments: ir.Value) -> None:
    """Out of line, since any test of the length here would hide the loop's own from LLVM."""
    takes = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
    function = cgutils.get_or_insert_function(caller.module, takes, f"mathkern.gather.{kind.dtype}")
    if function.is_declaration:
        function.linkage = "internal"
        function.attributes.add("noinline")
        builder = ir.IRBuilder(function.append_basic_block())
        copy, data, length, stride = function.args
        with cgutils.for_range(builder, length) as loop:
            element = cgutils.pointer_add(builder, data, builder.mul(loop.index, stride))
            builder.store(builder.load(element, align=1), builder.gep(copy, [loop.index]))
        builder.ret_void()
    caller.call(function, arguments)


def _zip(
    usual: Any, context: Any, kinds: Any, builder: ir.IRBuilder, values: Any, loc: Any = None
) -> ir.Value:
    """Each array would give the loop an exit of its own, so all are cut to one length."""
    pairs = zip(kinds, values, strict=True)
    arrays = [context.make_array(kind)(context, builder, value) for kind, value in pairs]
    lengths = [builder.extract_value(array.shape, 0) for array in arrays]
    least = reduce(lambda a, b: builder.select(builder.icmp_signed("<", a, b), a, b), lengths)
    for array in arrays:
        array.shape = builder.insert_value(array.shape, least, 0)
    return usual(builder, [array._getvalue() for array in arrays], loc)
