"""The types and the code of a call, on scalars or arrays, in Numba's CPU target."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from inspect import Parameter, Signature
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.np.numpy_support import as_dtype

from mathkern.compiler.operands import Loop
from mathkern.compiler.promotion import Argument, Rules, numpy_twin
from mathkern.formats import DType
from mathkern.jit import integers, internals, literals, names
from mathkern.startup import load


class Choice(NamedTuple):
    inputs: tuple[DType, ...]
    outputs: tuple[DType, ...]
    loop: Loop | None
    """None for the arithmetic that has no kernel, such as that of integers."""


def install(rules: Rules) -> None:
    if rules.function.define:
        names.enter_all(rules.function)
    internals.add_function(rules.ufunc, partial(_infer, rules), partial(_lower, rules))


def _choose(rules: Rules, inputs: Sequence[Any]) -> Choice:
    """Compiled code has no float16, so the small integers that NumPy takes there go to float32."""
    arguments, count = [_argument(given) for given in inputs], rules.ufunc.nin
    numbers = [argument for argument in arguments if argument is not None]
    if rules.function.takes_integer:  # an exponent says nothing of the float's type
        numbers = [np.dtype(number) for number in numbers]
    with suppress(TypeError):
        if len(numbers) == len(inputs) == count:
            resolved = rules.resolve(numbers)
            dtypes = tuple(np.dtype(np.float32) if d == np.float16 else d for d in resolved)
            if all(map(_holds, dtypes, inputs)):
                return Choice(dtypes[:count], dtypes[count:], rules.loop(dtypes))
    raise TypingError(rules.refusal([types.unliteral(given) for given in inputs]))


def _holds(dtype: np.dtype[Any], given: Any) -> bool:
    """300 would wrap in an int8. Once that is refused, Numba offers the constant as an int64."""
    if dtype.kind not in "iu" or not isinstance(given, types.IntegerLiteral):
        return True
    return bool(np.iinfo(dtype).min <= given.literal_value <= np.iinfo(dtype).max)


def _argument(given: Any) -> Argument | None:
    if constant := literals.python_type(given):
        return constant
    element = given.dtype if isinstance(given, types.Array) else types.unliteral(given)
    return as_dtype(element) if isinstance(element, types.Number | types.Boolean) else None


def _present(given: Any) -> Any:
    return given.type if isinstance(given, types.Optional) else given


def one_or_tuple(results: Sequence[Any]) -> Any:
    return results[0] if len(results) == 1 else types.Tuple(results)


def _infer(rules: Rules, positional: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    ufunc = rules.ufunc
    if set(keywords) - {"out"} or (keywords and ufunc.nout > 1):
        allowed = "only the keyword `out`" if ufunc.nout == 1 else "its outputs by position"
        raise TypingError(f"{rules} takes {allowed} in compiled code")
    operands = [_present(given) for given in (*positional, *keywords.values())]
    choice = _choose(rules, operands[: min(ufunc.nin, len(positional))])
    dimensions, layout = internals.result_shape(ufunc, operands)
    if choice.loop is None:
        _check_numpy_twin(rules, choice)
    results: list[Any] = [from_dtype(dtype) for dtype in choice.outputs]
    given = operands[ufunc.nin :]
    for result, output in zip(results, given, strict=False):
        if _argument(output) is None or not np.can_cast(
            result.name, output.dtype.name, "same_kind"
        ):
            raise TypingError(f"{rules} cannot store {result} in {output}")
        if output.ndim < dimensions:
            raise TypingError(f"{rules} cannot store {dimensions} dimensions in {output}")
    if dimensions:
        results = [types.Array(result, dimensions, layout or "C") for result in results]
    signature = one_or_tuple([*given, *results[len(given) :]])(*operands)
    labels = [*(f"x{k}" for k in range(len(positional))), *keywords]
    parameters = [Parameter(label, Parameter.POSITIONAL_OR_KEYWORD) for label in labels]
    return signature.replace(pysig=Signature(parameters))


def _check_numpy_twin(rules: Rules, choice: Choice) -> None:
    inputs = [from_dtype(dtype) for dtype in choice.inputs]
    with suppress(TypingError):
        if internals.resolve_call(numpy_twin(rules.ufunc.__name__), inputs):
            return
    raise TypingError(rules.refusal(inputs))


def _lower(
    rules: Rules, context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]
) -> ir.Value:
    choice = _choose(rules, signature.args[: rules.ufunc.nin])
    inputs, outputs = (list(map(from_dtype, dtypes)) for dtypes in (choice.inputs, choice.outputs))

    def convert(value: ir.Value, source: Any, wanted: Any, written: Any) -> ir.Value:
        if constant := literals.as_float64(written, as_dtype(wanted)):
            value, source = constant, types.float64
        return context.cast(builder, value, source, wanted)

    def element(given: Sequence[ir.Value], outer: Any) -> ir.Value:
        arguments = list(map(convert, given, outer.args, inputs, signature.args))
        if isinstance(inputs[0], types.Integer):
            # In 64 bits, whose products wrap to the same low bits whatever the signs.
            wide = types.uint64 if inputs[0] == types.uint64 else types.int64
            arguments = [context.cast(builder, value, inputs[0], wide) for value in arguments]
            exact = getattr(integers, rules.function.name)
            result = context.compile_internal(builder, exact, wide(wide, wide), arguments)
            results = [context.cast(builder, result, wide, outputs[0])]
        elif choice.loop is None:
            twin = numpy_twin(rules.ufunc.__name__)
            results = [context.get_function(twin, outputs[0](*inputs))(builder, arguments)]
        else:
            stored = _call_form(builder, choice.loop, arguments)
            models = (context.data_model_manager[output] for output in outputs)
            results = [m.from_data(builder, value) for m, value in zip(models, stored, strict=True)]
        wanted = [outer.return_type] if len(outputs) == 1 else outer.return_type
        results = list(map(partial(context.cast, builder), results, outputs, wanted))
        return results[0] if len(results) == 1 else context.make_tuple(builder, wanted, results)

    if len(values) > rules.ufunc.nin:
        _check_output_shapes(rules, context, builder, signature.args, values)
    return internals.broadcast(context, builder, signature, values, rules.ufunc, element)


def _call_form(builder: ir.IRBuilder, loop: Loop, arguments: Sequence[ir.Value]) -> list[ir.Value]:
    declare = load("jit.forms").declare
    if 2 in loop.parts:  # Numba's complex number is a structure of two floats, as two results are
        parts = [
            part
            for x, dtype in zip(arguments, loop.inputs, strict=True)
            for part in (cgutils.unpack_tuple(builder, x) if dtype.kind == "c" else [x])
        ]
        return [builder.call(declare(builder.module, Loop.of(loop.function, loop.format)), parts)]
    returned = builder.call(declare(builder.module, loop), arguments)
    return [builder.extract_value(returned, k) for k in range(len(loop.outputs))]


def _check_output_shapes(
    rules: Rules,
    context: Any,
    builder: ir.IRBuilder,
    operands: Sequence[Any],
    values: Sequence[ir.Value],
) -> None:
    """Numba's loop takes its shape from the first output, and trusts the others to fit."""
    shapes = {
        k: [builder.extract_value(shape, axis) for axis in reversed(range(operand.ndim))]
        for k, operand in enumerate(operands)
        if isinstance(operand, types.Array)
        for shape in [context.make_array(operand)(context, builder, values[k]).shape]
    }
    misfit = ir.IntType(1)(False)
    for k, shape in shapes.items():
        for length, wanted in zip(shape, shapes[rules.ufunc.nin], strict=False):
            differs = builder.icmp_signed("!=", length, wanted)
            if k < rules.ufunc.nin:
                differs = builder.and_(differs, builder.icmp_signed("!=", length, length.type(1)))
            misfit = builder.or_(misfit, differs)
    with builder.if_then(misfit, likely=False):
        message = f"{rules}: the arguments do not broadcast to the shape of the output"
        context.call_conv.return_user_exc(builder, ValueError, (message,))
