"""The common ways to make a kernel's 16-bit variant, whose arguments come in float32 lanes."""

from collections.abc import Callable
from functools import partial

from mathkern.formats import SHORT, Format
from mathkern.kernels.declaration import Body, Kernel, as_tuple
from mathkern.lanes import Lanes, convert, narrow
from mathkern.lanes.halves import nearest


def unchanged(kernel: Kernel, format: Format) -> Kernel:
    """For results that fit in the format that their arguments came from."""
    return kernel


def rounded(kernel: Kernel, format: Format, adapt: Callable[[Body], Body] = lambda f: f) -> Kernel:
    """Two roundings stay below 1 ULP.

    They even agree with one for a scaling, a square, a root and a reciprocal, since float32 has
    over twice the bits.
    """

    def narrowed(body: Body) -> Body:
        return lambda *arguments: nearest(adapt(body)(*arguments), format)

    shortcuts = {value: narrowed(body) for value, body in kernel.shortcuts.items()}
    return Kernel(
        narrowed(kernel),
        kernel.registers,
        underflows=kernel.underflows,
        pole=kernel.pole,
        shortcuts=shortcuts,
        sorts=kernel.sorts,
    )


def in_short_lanes(kernel: Kernel, format: Format) -> Kernel:
    """A result within a quarter of an ULP rounds to one of the exact value's two neighbours."""
    return rounded(kernel, format, lambda body: partial(from_short, body))


def from_short(body: Body, *arguments: Lanes) -> Lanes:
    return narrow(*evaluate_in(SHORT, body, *arguments))


def evaluate_in(format: Format, body: Body, *arguments: Lanes) -> tuple[Lanes, ...]:
    """The results of a body that runs in lanes of another format."""
    return as_tuple(body(*(convert(x, format) for x in arguments)))
