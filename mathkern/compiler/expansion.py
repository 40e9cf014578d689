"""The one expansion of a kernel: unpack the stored operands, compute, and pack the results."""

from collections.abc import Callable, Sequence

from llvmlite import ir

from mathkern.compiler.operands import Loop
from mathkern.kernels.declaration import Kernel, as_tuple
from mathkern.lanes import integers, storage
from mathkern.lanes.scope import Scope
from mathkern.lanes.values import Vector
from mathkern.precision import find_kernel

Stored = Sequence[ir.Value]
"""Vectors of an operand's `storage.element_type`, which hold a scope's lanes in order."""


def kernel_of(loop: Loop, last: float | None = None) -> Kernel:
    """`last` picks a shortcut, by the value of the last argument."""
    kernel = find_kernel(loop.function, loop.format, loop.correctly_rounded)
    return kernel if last is None else kernel.shortcut(last)


def unpack(scope: Scope, loop: Loop, inputs: Sequence[Stored]) -> Sequence[Vector]:
    if loop.parts == 2:
        return storage.unpack_parts(scope, inputs[0], loop.format)
    return [
        integers.unpack(scope, stored, dtype)
        if letter == "n"
        else storage.unpack(scope, stored, dtype, loop.format)
        for stored, dtype, letter in zip(inputs, loop.inputs, loop.function.inputs, strict=True)
    ]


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
    if loop.parts == 2:
        return [storage.pack_parts(*results)]
    return [storage.pack(*pair) for pair in zip(results, loop.outputs, strict=True)]
