"""`mathkern.sin` and the rest in numba-cuda's kernels. All its private names are used here."""
# mypy: disable-error-code="attr-defined"

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba.cuda import cgutils, types
from numba.cuda.core import errors
from numba.cuda.core import ir as cuda_ir
from numba.cuda.core.rewrites import Rewrite, register_rewrite
from numba.cuda.descriptor import cuda_target
from numba.cuda.models import FloatModel, register_model
from numba.cuda.target import CUDATargetContext, CUDATypingContext
from numba.cuda.typing.templates import AbstractTemplate

from mathkern.compiler.operands import Loop
from mathkern.compiler.promotion import Argument, Rules, observe
from mathkern.cuda.device import call_inline
from mathkern.cuda.expansion import word
from mathkern.cuda.variants import resolve
from mathkern.formats import DType, dtype_named, parts_of
from mathkern.jit import internals, literals
from mathkern.jit.overloads import one_or_tuple
from mathkern.lanes.scope import members


class _MarkConstants(literals.Marking, Rewrite):
    ir = cuda_ir


def register() -> None:
    internals.require(type(cuda_target), "typing_context target_context")
    internals.require(CUDATypingContext, "insert_user_function")
    internals.require(CUDATargetContext, "insert_func_defn")
    register_rewrite("before-inference")(_MarkConstants)
    register_model(literals.FloatLiteral)(lambda manager, _: FloatModel(manager, types.float64))
    observe(_install)


def _install(rules: Rules) -> None:
    steps = partial(_infer, rules), partial(_lower, rules)
    internals.add_function(rules.ufunc, *steps, cuda_target, AbstractTemplate)


def _infer(rules: Rules, positional: Sequence[Any], keywords: Any) -> Any:
    if keywords:
        raise errors.TypingError(f"{rules} takes no keywords in a GPU kernel")
    return one_or_tuple(list(map(_numba_type, _resolve(rules, positional).outputs)))(*positional)


def _numba_type(dtype: DType) -> Any:
    return getattr(types, "boolean" if dtype.kind == "b" else dtype.name)


def _dtype(given: Any) -> DType:
    return dtype_named("bfloat16" if given == types.bfloat16 else types.unliteral(given).name)


def _resolve(rules: Rules, given: Sequence[Any]) -> Loop:
    if len(given) != rules.ufunc.nin or not all(
        isinstance(each, types.Number | types.Boolean) for each in given
    ):
        raise errors.TypingError(rules.refusal([types.unliteral(each) for each in given]))
    arguments: list[Argument] = [literals.python_type(each) or _dtype(each) for each in given]
    try:
        return resolve(rules, arguments)
    except TypeError as error:
        raise errors.TypingError(str(error)) from None


def _lower(
    rules: Rules, context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]
) -> ir.Value:
    """Even conversions happen in the assembly, since fast-math ones flush subnormals."""
    loop = _resolve(rules, signature.args)
    given, values = list(map(_dtype, signature.args)), list(values)
    for k, written in enumerate(signature.args):
        if constant := literals.as_float64(written, loop.dtypes[k]):
            given[k], values[k] = np.dtype(float), constant
    parts = [p for x in zip(values, given, loop.inputs, strict=True) for p in _parts(builder, *x)]
    words = [
        builder.bitcast(value, word(dtype.itemsize))
        if dtype.kind == "f"
        else builder.zext(value, word(max(dtype.itemsize, 2)))
        for value, dtype in parts
    ]
    is_complex = 2 in loop.parts
    if is_complex:
        loop = Loop.of(loop.function, loop.format)
    returned = call_inline(builder, loop, tuple(dtype for _, dtype in parts), words)
    wanted = [context.get_value_type(_numba_type(dtype)) for dtype in loop.outputs]
    results = [
        builder.trunc(bits, to) if isinstance(to, ir.IntType) else builder.bitcast(bits, to)
        for bits, to in zip(returned, wanted, strict=True)
    ]
    if is_complex:
        return cgutils.pack_struct(builder, results)
    return context.make_tuple(builder, signature.return_type, results) if wanted[1:] else results[0]


def _parts(
    builder: ir.IRBuilder, value: ir.Value, given: DType, wanted: DType
) -> list[tuple[ir.Value, DType]]:
    """The kernel's arguments for one operand. Numba's complex number is a structure of two."""
    if given.kind == "c":
        return list(zip(members(builder, value), parts_of(given), strict=True))
    zero = ir.FloatType()(0), np.dtype(np.float32)
    return [(value, given), zero] if wanted.kind == "c" else [(value, given)]
