"""A formula's kernel: its steps in lanes, with mathkern's own kernels for the functions."""

import math
import operator
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir

from mathkern import lanes
from mathkern.compiler.expansion import kernel_of
from mathkern.formats import DType, Format, format_of, part_format
from mathkern.fusion import complex
from mathkern.fusion.formula import Formula
from mathkern.fusion.steps import COMPARISONS, FUNCTION_WEIGHT, Step, astype, empty, fill
from mathkern.kernels.declaration import Body, Kernel, as_tuple
from mathkern.kernels.shader import clamp
from mathkern.lanes import Bits, Lanes, Mask, integers, is_finite, is_nan, select, storage
from mathkern.lanes.integers import cast, cast_and_round
from mathkern.lanes.scope import Scope, splat
from mathkern.lanes.values import Vector, everywhere

Value = Any
"""A `Vector`, or for a complex number a pair of `Lanes`."""

_BOOL, _UINT8, _FLOAT64 = np.dtype(bool), np.dtype(np.uint8), np.dtype(np.float64)


# Between zeros of both signs NumPy's choice depends on the processor. These make x86's.
def _maximum(x: Any, y: Any) -> Any:
    return select(is_nan(x), x, select(x > y, x, y))


def _minimum(x: Any, y: Any) -> Any:
    return select(is_nan(x), x, select(x < y, x, y))


def _sign(x: Any) -> Any:
    return select(x > 0, 1, select(x < 0, -1, select(is_nan(x), x, 0)))


def _nextafter(x: Lanes, y: Lanes) -> Lanes:
    neighbour = select((x < y) & (x > 0) | (x > y) & (x < 0), x.bits + 1, x.bits - 1).as_float()
    moved = select(x == 0, lanes.copysign(x.format.min_subnormal, y), neighbour)
    return select(is_nan(x) | is_nan(y), math.nan, select(x == y, y, moved))


def _floored_division(n: Bits, divisor: Bits) -> tuple[Bits, Bits]:
    quotient, rest = integers.truncated_division(n, divisor)
    is_over = (rest != 0) & ((rest ^ divisor) < 0)
    return select(is_over, quotient - 1, quotient), select(is_over, rest + divisor, rest)


def _whole_power(n: Bits, exponent: int) -> Bits:
    root = _whole_power(n * n, exponent // 2) if exponent else n.like(1)
    return root * n if exponent % 2 else root


def _logical(operation: Body) -> Body:
    return lambda *operands: operation(*(cast(x, _BOOL) for x in operands))


def _same(x: Vector) -> Vector:
    return x


_ORDERS = operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne
_ON_NUMBERS: dict[str, Body] = {
    **dict(zip(COMPARISONS, _ORDERS, strict=True)),
    **dict.fromkeys(("positive", "conjugate", "floor", "ceil", "trunc"), _same),
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "square": lambda x: x * x,
    "sign": _sign,
    "isnan": is_nan,
    "maximum": _maximum,
    "minimum": _minimum,
    "fmax": lambda x, y: select(is_nan(y), x, select(x > y, x, y)),
    "fmin": lambda x, y: select(is_nan(y), x, select(x < y, x, y)),
    "clip": lambda x, lowest, highest: _minimum(_maximum(x, lowest), highest),
    "logical_and": _logical(operator.and_),
    "logical_or": _logical(operator.or_),
    "logical_xor": _logical(lambda x, y: x.instruction("xor", y)),
    "logical_not": _logical(operator.invert),
}
_ON_FLOATS: dict[str, Body] = {
    **_ON_NUMBERS,
    "absolute": abs,
    "fabs": abs,
    "negative": operator.neg,
    "divide": operator.truediv,
    "reciprocal": lambda x: 1 / x,
    "sqrt": lanes.sqrt,
    "floor": lanes.floor,
    "ceil": lambda x: x.intrinsic("ceil"),
    "trunc": lanes.trunc,
    "rint": lanes.rint,
    "copysign": lanes.copysign,
    "signbit": lanes.has_sign_bit,
    "isinf": lanes.is_infinite,
    "isfinite": is_finite,
    "nextafter": _nextafter,
    "heaviside": lambda x, middle: select(x == 0, middle, select(x < 0, 0.0, _sign(x))),
}
_ON_INTEGERS: dict[str, Body] = {
    **_ON_NUMBERS,
    "absolute": lambda n: select(n < 0, 0 - n, n),
    "negative": lambda n: 0 - n,
    "isinf": is_nan,
    "isfinite": everywhere,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "invert": lambda n: n ^ -1,
    "left_shift": integers.shift_left,
    "right_shift": integers.shift_right,
    "floor_divide": lambda n, divisor: _floored_division(n, divisor)[0],
    "remainder": lambda n, divisor: _floored_division(n, divisor)[1],
    "fmod": lambda n, divisor: integers.truncated_division(n, divisor)[1],
}
_ON_MASKS: dict[str, Body] = {
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "invert": operator.invert,
}
"""The other operations see truth values as 0 and 1."""


def formula_kernel(formula: Formula, frozen: Sequence[Any], format: Format) -> Kernel:
    """`frozen` has the numbers if they are compiled in, and `format` is the loop's."""
    steps = [step for step, _ in formula.lines]
    poles: list[tuple[Body, list[Any], Lanes]] = []  # of the latest expansion, examined next

    def body(*given: Vector) -> tuple[Vector, ...]:
        values = _in_pairs(given, formula.arrays if frozen else formula.inputs)
        values += [_constant(given[0].scope, number) for number in frozen]
        dtypes = [*formula.inputs, *(step.dtype for step in steps)]
        computed: dict[object, list[Value]] = {}
        poles.clear()
        for step, operands in formula.lines:
            pairs = zip(operands, step.takes, strict=True)
            arguments = [_converted(values[x], dtypes[x], dtype) for x, dtype in pairs]
            call = step.function, step.takes, step.gives, operands  # its results share the work
            if call not in computed:
                computed[call] = _results(step, arguments)
            values.append(computed[call][step.result])
            if pole := _pole(step):
                poles.append((pole, arguments, values[-1]))
        return tuple(_parts([values[x] for x in formula.results]))

    def meets_pole(first: Vector, *_: Vector) -> Mask:
        masks = [
            reduce(operator.and_, map(is_finite, given), lanes.is_infinite(result) & pole(*given))
            for pole, given, result in poles
        ]
        return reduce(operator.or_, masks, ~everywhere(first))

    kernels = [kernel_of(step.loop) for step in steps if step.loop]
    sorts = any(kernel.sorts for kernel in kernels)
    return Kernel(body, _registers(steps, kernels, format), pole=meets_pole, sorts=sorts)


def _registers(steps: Sequence[Step], kernels: Sequence[Kernel], format: Format) -> int:
    """How many of the loop's format to work on at once.

    Eight are under a tenth faster than four, and two a quarter slower. But each doubling doubles
    the time to compile and the room on the stack, so a large formula takes fewer.
    """
    size = sum(step.weight for step in steps) // FUNCTION_WEIGHT
    wishes = [kernel.registers for kernel in kernels] or [4]
    wanted = min(*wishes, 8 if size <= 2 else 4 if size <= 8 else 2)
    parts = [part_format(step.dtype) for step in steps]
    sizes = [
        part.bits // 8 if part else s.dtype.itemsize for s, part in zip(steps, parts, strict=True)
    ]
    return max(1, wanted * storage.working_format(format).bits // (8 * max(4, *sizes)))


def _results(step: Step, arguments: list[Value]) -> list[Value]:
    """Each has the very value that an array of its type would hold."""
    if step.loop:
        kernel, loop = kernel_of(step.loop), step.loop
        if step.constant in kernel.shortcuts:
            kernel = kernel.shortcut(step.constant)
        given = [  # an exponent has yet to be made as wide as the floats
            storage.unpack(x.scope, x.registers, step.takes[-1], loop.format) if kind == "i" else x
            for x, kind in zip(_parts(arguments), loop.function.inputs, strict=True)
        ]
        results = _in_pairs(as_tuple(kernel(*given)), step.gives)
    else:
        results = [_body(step)(*arguments)]
    return [_converted(x, None, dtype) for x, dtype in zip(results, step.gives, strict=True)]


def _body(step: Step) -> Body:
    dtype, name = step.takes[-1], step.name
    if step.function in (astype, fill):
        return lambda *operands: operands[-1]
    if step.function is empty:
        return lambda x: _constant(as_tuple(x)[0].scope, _UINT8.type(0))
    if step.function is np.where:
        return _where
    if dtype.kind == "c":
        return complex.BODIES[name]
    if format_of(dtype):
        # Between two numbers, NumPy keeps the sign of a zero that equals a bound.
        return clamp if name == "clip" and step.constant else _ON_FLOATS[name]
    if name == "power":
        return lambda n, _: _whole_power(n, step.constant)
    if dtype.kind != "b":
        return _ON_INTEGERS[name]
    return _ON_MASKS.get(name, lambda *masks: _ON_INTEGERS[name](*(cast(m, _UINT8) for m in masks)))


def _where(condition: Mask, x: Value, y: Value) -> Value:
    chosen = [select(condition, *pair) for pair in zip(as_tuple(x), as_tuple(y), strict=True)]
    return tuple(chosen) if isinstance(x, tuple) else chosen[0]


def _converted(value: Value, source: DType | None, dtype: DType) -> Value:
    if source is not None and source == dtype:
        return value
    if part := part_format(dtype):
        real, *imaginary = (cast(x, part.dtype) for x in as_tuple(value))
        return real, imaginary[0] if imaginary else real.like(0.0)
    if isinstance(value, tuple):  # as a condition
        return cast(value[0], dtype) | cast(value[1], dtype)  # type: ignore[operator]
    return cast_and_round(value, dtype)


def _parts(values: Sequence[Value]) -> Iterator[Any]:
    return (part for value in values for part in as_tuple(value))


def _in_pairs(vectors: Sequence[Vector], dtypes: Sequence[DType]) -> list[Value]:
    parts = iter(vectors)
    return [(next(parts), next(parts)) if d.kind == "c" else next(parts) for d in dtypes]


def _pole(step: Step) -> Body | None:
    """Of the finite arguments for which it gives infinity, those where that is no overflow."""
    if not all(map(format_of, (*step.takes, step.dtype))):
        return None
    if step.name in ("divide", "reciprocal"):
        return lambda *arguments: arguments[-1] == 0
    return (kernel_of(step.loop).pole or step.loop.function.pole) if step.loop else None


def _constant(scope: Scope, number: Any) -> Vector:
    """For one of NumPy's real numbers."""
    given, value = (
        (_FLOAT64, float(number)) if format_of(number.dtype) else (number.dtype, int(number))
    )
    stored = splat(ir.VectorType(storage.element_type(given), scope.count), value)
    return cast(integers.unpack(scope, [stored], given), number.dtype)
