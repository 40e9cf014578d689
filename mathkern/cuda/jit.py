"""`mathkern.sin` and the rest in numba-cuda's kernels. All its private names are used here."""
# mypy: disable-error-code="attr-defined"

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba.cuda import types
from numba.cuda.core import errors
from numba.cuda.core import ir as cuda_ir
from numba.cuda.core.rewrites import Rewrite, register_rewrite
from numba.cuda.descriptor import cuda_target
from numba.cuda.models import FloatModel, register_model
from numba.cuda.typing.templates import AbstractTemplate

from mathkern.compiler.literals import FloatLiteral, Marking
from mathkern.compiler.operands import Loop
from mathkern.compiler.promotion import Argument, Rules, observe
from mathkern.cuda.device import call_inline
from mathkern.cuda.expansion import word
from mathkern.cuda.variants import resolve
from mathkern.formats import DType, dtype_named


class _MarkConstants(Marking, Rewrite):
    ir = cuda_ir


def register() -> None:
    register_rewrite("before-inference")(_MarkConstants)
    register_model(FloatLiteral)(lambda manager, _: FloatModel(manager, types.float64))
    observe(_install)


def _install(rules: Rules) -> None:
    """At once, since the compiler may be in the middle of typing a call."""
    ufunc = rules.ufunc

    class Template(AbstractTemplate):
        key, prefer_literal = ufunc, True

        def generic(self, positional: Sequence[Any], keywords: Any) -> Any:
            if keywords:
                raise errors.TypingError(f"{rules} takes no keywords in a GPU kernel")
            results = [_numba_type(d) for d in _resolve(rules, positional)[1][ufunc.nin :]]
            return (results[0] if len(results) == 1 else types.Tuple(results))(*positional)

    cuda_target.typing_context.insert_user_function(ufunc, Template)
    definition = partial(_lower, rules), ufunc, (types.VarArg(types.Any),)
    cuda_target.target_context.insert_func_defn([definition])


def _numba_type(dtype: DType) -> Any:
    return getattr(types, "boolean" if dtype.kind == "b" else dtype.name)


def _dtype(given: Any) -> DType:
    return dtype_named("bfloat16" if given == types.bfloat16 else types.unliteral(given).name)


def _resolve(rules: Rules, given: Sequence[Any]) -> tuple[Loop, tuple[DType, ...]]:
    if len(given) != rules.ufunc.nin or not all(
        isinstance(each, types.Number | types.Boolean) for each in given
    ):
        raise errors.TypingError(rules.refusal([types.unliteral(each) for each in given]))
    literals = {types.IntegerLiteral: int, FloatLiteral: float}
    arguments: list[Argument] = [literals.get(type(each)) or _dtype(each) for each in given]
    try:
        return resolve(rules, arguments)
    except TypeError as error:
        raise errors.TypingError(str(error)) from None


def _lower(
    rules: Rules, context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]
) -> ir.Value:
    """Even conversions happen in the assembly, since fast-math ones flush subnormals."""
    loop, dtypes = _resolve(rules, signature.args)
    given, values = list(map(_dtype, signature.args)), list(values)
    for k, written in enumerate(signature.args):
        if isinstance(written, types.IntegerLiteral) and dtypes[k].kind != "i":
            # NumPy rounds a Python integer to float64 on its way to any other float.
            given[k], values[k] = np.dtype(float), ir.DoubleType()(float(written.literal_value))
    words = [
        builder.bitcast(value, word(dtype.itemsize))
        if dtype.kind == "f"
        else builder.zext(value, word(max(dtype.itemsize, 2)))
        for value, dtype in zip(values, given, strict=True)
    ]
    wanted = [context.get_value_type(_numba_type(dtype)) for dtype in dtypes[len(values) :]]
    results = [
        builder.trunc(bits, to) if isinstance(to, ir.IntType) else builder.bitcast(bits, to)
        for bits, to in zip(call_inline(builder, loop, tuple(given), words), wanted, strict=True)
    ]
    return context.make_tuple(builder, signature.return_type, results) if wanted[1:] else results[0]
