"""A formula's kernel: its steps in lanes, with mathkern's own kernels for the functions."""

import math
import operator
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir

from mathkern import lanes
from mathkern.compiler.expansion import kernel_of
from mathkern.compiler.operands import Loop
from mathkern.formats import DType, Format, format_of
from mathkern.fusion.graph import (
    COMPARISONS,
    Input,
    Kind,
    Literal,
    Node,
    Step,
    astype,
    number_type,
    refusal,
    unknown,
)
from mathkern.kernels.declaration import Body, Kernel, as_tuple
from mathkern.kernels.shader import clamp
from mathkern.lanes import Bits, Lanes, Mask, integers, is_finite, is_nan, select, storage
from mathkern.lanes.integers import cast, cast_and_round
from mathkern.lanes.scope import Scope, splat
from mathkern.lanes.values import Vector, everywhere

_STEPS_PER_FUNCTION = 16
"""About so many operators make as much code as one of mathkern's functions."""

_BOOL, _UINT8 = np.dtype(bool), np.dtype(np.uint8)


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
_ON_NUMBERS: dict[Any, Body] = {
    **dict(zip(COMPARISONS, _ORDERS, strict=True)),
    **dict.fromkeys((np.positive, np.conjugate, np.floor, np.ceil, np.trunc), _same),
    np.copy: _same,
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.square: lambda x: x * x,
    np.sign: _sign,
    np.isnan: is_nan,
    np.maximum: _maximum,
    np.minimum: _minimum,
    np.fmax: lambda x, y: select(is_nan(y), x, select(x > y, x, y)),
    np.fmin: lambda x, y: select(is_nan(y), x, select(x < y, x, y)),
    np.clip: lambda x, lowest, highest: _minimum(_maximum(x, lowest), highest),
    np.where: select,
    np.logical_and: _logical(operator.and_),
    np.logical_or: _logical(operator.or_),
    np.logical_xor: _logical(lambda x, y: x.instruction("xor", y)),
    np.logical_not: _logical(operator.invert),
}
_ON_FLOATS: dict[Any, Body] = {
    **_ON_NUMBERS,
    np.absolute: abs,
    np.fabs: abs,
    np.negative: operator.neg,
    np.divide: operator.truediv,
    np.reciprocal: lambda x: 1 / x,
    np.sqrt: lanes.sqrt,
    np.floor: lanes.floor,
    np.ceil: lambda x: x.intrinsic("ceil"),
    np.trunc: lanes.trunc,
    np.rint: lanes.rint,
    np.copysign: lanes.copysign,
    np.signbit: lanes.has_sign_bit,
    np.isinf: lanes.is_infinite,
    np.isfinite: is_finite,
    np.nextafter: _nextafter,
    np.heaviside: lambda x, middle: select(x == 0, middle, select(x < 0, 0.0, _sign(x))),
}
_ON_INTEGERS: dict[Any, Body] = {
    **_ON_NUMBERS,
    np.absolute: lambda n: select(n < 0, 0 - n, n),
    np.negative: lambda n: 0 - n,
    np.isinf: is_nan,
    np.isfinite: everywhere,
    np.bitwise_and: operator.and_,
    np.bitwise_or: operator.or_,
    np.bitwise_xor: operator.xor,
    np.invert: lambda n: n ^ -1,
    np.floor_divide: lambda n, divisor: _floored_division(n, divisor)[0],
    np.remainder: lambda n, divisor: _floored_division(n, divisor)[1],
    np.fmod: lambda n, divisor: integers.truncated_division(n, divisor)[1],
}
_ON_MASKS: dict[Any, Body] = {
    np.bitwise_and: operator.and_,
    np.bitwise_or: operator.or_,
    np.invert: operator.invert,
}
"""The other operations see truth values as 0 and 1."""


def formula_kernel(
    nodes: Sequence[Node],
    inputs: Sequence[Input],
    results: Sequence[Step],
    frozen: Mapping[Node, Any],
    format: Format,
) -> Kernel:
    """`nodes` are in order, `frozen` has the numbers to compile in, and `format` is the loop's."""
    steps = [node for node in nodes if isinstance(node, Step)]
    bodies = {step: _body(step) for step in steps}
    numbers = {node: node.value for node in nodes if isinstance(node, Literal)} | dict(frozen)
    values: dict[Node, Any] = {}  # of the latest expansion, whose warnings are looked at next

    def arguments(step: Step) -> list[Any]:
        scope = values[inputs[0]].scope
        return [
            _constant(scope, numbers[x], dtype) if x in numbers else cast(values[x], dtype)
            for x, dtype in zip(step.operands, step.takes, strict=False)
        ]

    def body(*given: Vector) -> tuple[Vector, ...]:
        values.update(zip(inputs, given, strict=True))
        for step in steps:
            if step.operation is astype:
                values[step] = cast_and_round(values[step.operands[0]], step.dtype)
            elif step.operation is operator.getitem:
                values[step] = values[step.operands[0]][numbers[step.operands[1]]]
            else:
                computed = as_tuple(bodies[step](*arguments(step)))
                typed = tuple(map(cast, computed, step.gives))
                values[step] = typed if len(typed) > 1 else typed[0]
        return tuple(cast_and_round(values[result], result.dtype) for result in results)

    def meets_pole(first: Vector, *_: Vector) -> Mask:
        masks = [~everywhere(first)]
        for step in steps:
            if pole := _pole(step):
                given, is_infinite = arguments(step), lanes.is_infinite(values[step])
                masks += [reduce(operator.and_, map(is_finite, given), is_infinite & pole(*given))]
        return reduce(operator.or_, masks)

    return Kernel(body, _registers(steps, format), pole=meets_pole)


def _registers(steps: Sequence[Step], format: Format) -> int:
    """How many of the loop's format to work on at once.

    Eight are under a tenth faster than four, and two a quarter slower. But each doubling doubles
    the time to compile and the room on the stack, so a large formula takes fewer.
    """
    wishes = [kernel_of(step.loop).registers for step in steps if step.loop]
    size = len(wishes) + len(steps) // _STEPS_PER_FUNCTION
    wanted = max([4, *wishes]) if size <= 2 else 4 if size <= 8 else 2
    widest = max(4, *(dtype.itemsize for step in steps for dtype in step.gives))
    return max(1, wanted * storage.working_format(format).bits // (8 * widest))


def _body(step: Step) -> Body:
    """From the converted operands to the results. Else a `TypeError`."""
    operation, last = step.operation, step.operands[-1]
    if operation in (astype, operator.getitem):
        return _same
    if step.loop:
        return _function(step.loop, last)
    dtype = step.takes[-1]
    if operation is np.power:
        if not isinstance(last, Literal) or last.value < 0:
            raise refusal("this power of integers", "make the base a float, as in (-1.0) ** n")
        return lambda n, _: _whole_power(n, int(last.value))
    if operation is np.clip and dtype.kind == "f" and all(map(_is_number, step.operands[1:])):
        return clamp  # here NumPy keeps the sign of a zero that equals a bound
    if dtype.kind == "b" and operation in _ON_MASKS:
        return _ON_MASKS[operation]
    table = _ON_FLOATS if format_of(dtype) else _ON_INTEGERS
    if operation not in table or (operation is np.nextafter and dtype.itemsize == 2):
        raise unknown(f"{operation.__name__} of {dtype}")
    if dtype.kind == "b" and operation is not np.where:
        return lambda *masks: table[operation](*(cast(mask, _UINT8) for mask in masks))
    return table[operation]


def _is_number(node: Node) -> bool:
    return isinstance(node, Input) and node.kind is Kind.NUMBER


def _function(loop: Loop, last: Node) -> Body:
    kernel = kernel_of(loop)
    if isinstance(last, Literal) and last.value in kernel.shortcuts:
        kernel = kernel.shortcut(last.value)

    def call(*arguments: Vector) -> Any:
        """An exponent has yet to be made as wide as the floats."""
        pairs = zip(arguments, loop.inputs, strict=True)
        return kernel(*(storage.unpack(x.scope, x.registers, d, loop.format) for x, d in pairs))

    return call


def _pole(step: Step) -> Body | None:
    """Of the finite arguments for which it gives infinity, those where that is no overflow."""
    if step.operation in (np.divide, np.reciprocal):
        return lambda *arguments: arguments[-1] == 0
    return step.loop.function.pole if step.loop else None


def _constant(scope: Scope, number: Any, dtype: DType) -> Vector:
    given = number_type(dtype)
    value = float(number) if given.kind == "f" else int(given.type(number))
    stored = splat(ir.VectorType(storage.element_type(given), scope.count), value)
    return cast(integers.unpack(scope, [stored], given), dtype)
