"""What a kernel says about itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from mathkern.formats import FLOAT32, Format
from mathkern.lanes import narrow, widen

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
    fades: bool = False
    """Whether its ordinary path can give a subnormal result for a moderate argument."""
    underflows: Body | None = None
    """Stands for `Function.underflows` where that would need lanes' arithmetic, or the format."""
    pole: Body | None = None
    """Stands for `Function.pole` in the same way."""
    shortcuts: Mapping[float, Body] = field(default_factory=dict)
    """Cheaper bodies, with the same bits, for when the last argument has this value throughout.

    They take the other arguments, and are not screened.
    """
    halves: Callable[["Kernel", Format], "Kernel"] | None = None
    """Makes the 16-bit variant, where rounding the float32 result is not the way."""
    widens: bool = False
    """Whether float32 arguments are computed in WIDE lanes, and the results rounded at the end."""
    sorts: bool = False
    """Whether the array loop puts the elements in the order of the body's `sort_by`."""

    def __post_init__(self) -> None:
        if self.registers.bit_count() != 1:
            raise ValueError(f"registers must be a power of two, not {self.registers}")

    def __call__(self, *arguments: Any) -> Any:
        if not (self.widens and arguments[0].format is FLOAT32):
            return self.body(*arguments)
        results = tuple(map(narrow, as_tuple(self.body(*map(widen, arguments)))))
        return results if len(results) > 1 else results[0]

    def shortcut(self, last: float) -> "Kernel":
        """The kernel for one of the `shortcuts`. It ignores its last argument."""
        return Kernel(lambda *arguments: self.shortcuts[last](*arguments[:-1]))


def kernel(**facts: Any) -> Callable[[Body], Kernel]:
    return lambda body: Kernel(body, **facts)


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)
