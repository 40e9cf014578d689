"""Which kernel a loop runs, and its one expansion: unpack the operands, compute, and pack."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from llvmlite import ir

from mathkern.catalogue import Function
from mathkern.compiler.operands import Loop
from mathkern.formats import FLOAT64, Format, part_format
from mathkern.kernels import default_kernel, halves
from mathkern.kernels.declaration import Kernel, as_tuple
from mathkern.lanes import integers, storage
from mathkern.lanes.scope import Scope
from mathkern.lanes.values import Vector
from mathkern.operation import Operation
from mathkern.precision import find_methods
from mathkern.precision.nearest import nearest_kernel
from mathkern.precision.rounding import rounded_once

Stored = Sequence[ir.Value]
"""Vectors of an operand's `storage.element_type`, which hold a scope's lanes in order."""


def find_kernel(function: Operation, format: Format, correctly_rounded: bool = False) -> Kernel:
    """The kernel for operands stored in this format, as `lanes.storage` unpacks them."""
    if function.define:
        return function.define()  # type: ignore[no-any-return]
    assert isinstance(function, Function)
    if correctly_rounded and format not in function.rounded_formats:
        raise ValueError(f"{function.name} has no correctly rounded form in {format.name}")
    if correctly_rounded and (format is FLOAT64 or not function.rounds_correctly):
        return nearest_kernel(find_methods(function), format)
    kernel = default_kernel(function)
    if kernel.widens and format is not FLOAT64:  # the last rounding may overflow unseen
        kernel = replace(kernel, registers=max(1, kernel.registers // 2), screened=False)
    if function.rounds_correctly and (correctly_rounded or format.bits == 16):
        return rounded_once(kernel, function, format)
    return (kernel.halves or halves.rounded)(kernel, format) if format.bits == 16 else kernel


def kernel_of(loop: Loop, last: float | None = None) -> Kernel:
    """`last` picks a shortcut, by the value of the last argument."""
    kernel = find_kernel(loop.function, loop.format, loop.correctly_rounded)
    return kernel if last is None else kernel.shortcut(last)


def unpack(scope: Scope, loop: Loop, inputs: Sequence[Stored]) -> Sequence[Vector]:
    arguments: list[Vector] = []
    for stored, dtype in zip(inputs, loop.inputs, strict=True):
        if part := part_format(dtype):
            arguments += storage.unpack_parts(scope, stored, part)
        elif loop.function.inputs[len(arguments)] == "n":
            arguments.append(integers.unpack(scope, stored, dtype))
        else:
            arguments.append(storage.unpack(scope, stored, dtype, loop.format))
    return arguments


def expand(
    scope: Scope,
    loop: Loop,
    inputs: Sequence[Stored],
    last: float | None = None,
    inspect: Callable[[Sequence[Vector]], None] = lambda _: None,
) -> list[Stored]:
    """The outputs, one vector for each register. `inspect` sees the results before packing."""
    results = as_tuple(kernel_of(loop, last)(*unpack(scope, loop, inputs)))
    inspect(results)
    parts = iter(results)
    return [
        storage.pack_parts(part, next(parts)) if dtype.kind == "c" else storage.pack(part, dtype)
        for dtype, part in zip(loop.outputs, parts, strict=True)
    ]
