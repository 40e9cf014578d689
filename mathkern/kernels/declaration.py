"""What a kernel says about itself, and how the loops find it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from mathkern.catalogue import Function
from mathkern.formats import Format

Body = Callable[..., Any]


@dataclass(frozen=True)
class Kernel:
    body: Body
    """From one `Lanes` or `Bits` for each input to a result, or to a tuple of results."""
    registers: int = 4
    """How many registers to work on at once, given 32 to spare. It never changes a result."""
    screened: bool = False
    """Whether every lane that merits a warning is unusual to `amend` or `mark_unusual`.

    If so, a loop looks at the results only when `Scope.amended` is set. Else it always does.
    """
    underflows: Body | None = None
    """Stands for `Function.underflows` where that would need lanes' arithmetic, or the format."""
    shortcuts: Mapping[float, Body] = field(default_factory=dict)
    """Cheaper bodies, with the same bits, for when the last argument is this very scalar.

    They take the other arguments, and are not screened.
    """

    def __call__(self, *arguments: Any) -> Any:
        return self.body(*arguments)


def kernel(**facts: Any) -> Callable[[Body], Kernel]:
    return lambda body: Kernel(body, **facts)


def find_kernel(function: Function, format: Format, correctly_rounded: bool = False) -> Kernel:
    """The kernel for operands stored in this format, as `lanes.storage` unpacks them."""
    from mathkern.kernels import rounding  # which is itself made of kernels

    found: Kernel = getattr(import_module(f"mathkern.kernels.{function.family}"), function.name)
    if correctly_rounded or format.bits == 16:
        return rounding.rounded_kernel(found, function, format)
    return found
