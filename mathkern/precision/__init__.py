"""Which kernel serves a function in a format: the plain one, or one that is rounded once."""

from importlib import import_module

from mathkern.catalogue import Function
from mathkern.formats import FLOAT32, Format
from mathkern.kernels import halves
from mathkern.kernels.declaration import Kernel
from mathkern.precision.rounding import rounded_once


def find_kernel(function: Function, format: Format, correctly_rounded: bool = False) -> Kernel:
    """The kernel for operands stored in this format, as `lanes.storage` unpacks them."""
    if function.define:
        return function.define()  # type: ignore[no-any-return]
    kernel: Kernel = getattr(import_module(f"mathkern.kernels.{function.family}"), function.name)
    if correctly_rounded and not (function.rounds_correctly and format is FLOAT32):
        raise ValueError(f"{function.name} has no correctly rounded form in {format.name}")
    if function.rounds_correctly and (correctly_rounded or format.bits == 16):
        return rounded_once(kernel, function, format)
    return (kernel.halves or halves.rounded)(kernel, format) if format.bits == 16 else kernel
