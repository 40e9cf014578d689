"""Which kernel serves a function in a format: the plain one, or one that rounds correctly."""

from dataclasses import replace
from importlib import import_module

from mathkern.catalogue import Function
from mathkern.formats import FLOAT64, Format
from mathkern.kernels import default_kernel, halves
from mathkern.kernels.declaration import Kernel, as_tuple
from mathkern.operation import Operation
from mathkern.precision.nearest import Method, nearest_kernel
from mathkern.precision.rounding import rounded_once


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


def find_methods(function: Function) -> tuple[Method, ...]:
    """One for each result of a function that is correctly rounded in float64."""
    family = import_module(f"mathkern.precision.methods.{function.family}")
    return as_tuple(getattr(family, function.name))
