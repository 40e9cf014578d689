"""Rounding once from wider lanes: float16, bfloat16, and correctly rounded float32.

A kernel's error can change a rounding only where its result lies beside a midpoint between two
floats. Those few lanes get a second look, and the hardest of all are listed, with their results.

    result      ordinary path   beside a midpoint
    16 bits     FLOAT32 lanes   the list
    float32     WIDE lanes      FLOAT64 lanes, then the list

The list depends on the function alone: it has every input that some result within the catalogue's
bound would misround. So a kernel can be retuned without a new sweep.

16-bit functions of two arguments promise only to be below 1 ULP, and most take SHORT lanes.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from operator import or_
from typing import Any

from mathkern.catalogue import CORRECTLY_ROUNDED, Function
from mathkern.formats import FLOAT32, FLOAT64, SHORT, WIDE, Format
from mathkern.kernels.declaration import Body, Kernel
from mathkern.kernels.shader import mix_underflows
from mathkern.lanes import (
    Lanes,
    Mask,
    amend,
    convert,
    fma,
    halves,
    is_between,
    lookup,
    maximum,
    minimum,
    narrow,
    select,
)
from mathkern.lanes.rare import low_words, out_of_line, redo
from mathkern.numerics.coefficients import load

Results = tuple[Lanes, ...]

WIDE_ERROR = 1 << 15
"""In WIDE lanes every kernel errs by less than this many ULP, which 2**-38 of the result is."""

SHORT_ERROR = 2.0**-20
"""In SHORT lanes `logaddexp` and `logaddexp2` err by less than this share of the larger term."""

_EXACT = ("fmod", "frexp", "modf", "round_away", "clamp", "saturate", "step")
"""Their results fit in the format that their arguments came from."""

_IN_SHORT_LANES = ("arctan2", "power")
"""A result within a quarter of an ULP rounds to one of the exact value's two neighbours."""


def rounded_kernel(kernel: Kernel, function: Function, format: Format) -> Kernel:
    """`kernel` for a 16-bit format, or correctly rounded for float32."""
    if function.name in CORRECTLY_ROUNDED and format is not FLOAT64:
        return Kernel(
            partial(_correctly_rounded, kernel, function, format),
            registers=max(2, kernel.registers // 2) if format is FLOAT32 else kernel.registers,
            screened=kernel.screened and _stays_in_range(function),
        )
    if format.bits != 16:
        raise ValueError(f"{function.name} has no correctly rounded form in {format.name}")
    if function.name in _EXACT:
        return kernel
    if function.name in _OWN_RULES:
        return _OWN_RULES[function.name](kernel, format)

    # Two roundings stay below 1 ULP. They even agree with one for ldexp and for power's square,
    # root and reciprocal, since float32 has over twice the bits.
    def rounded(body: Body) -> Body:
        body = partial(_from_short, body) if function.name in _IN_SHORT_LANES else body
        return lambda *arguments: halves.nearest(body(*arguments), format)

    shortcuts = {value: rounded(body) for value, body in kernel.shortcuts.items()}
    return Kernel(rounded(kernel), kernel.registers, shortcuts=shortcuts)


def _stays_in_range(function: Function) -> bool:
    """If not, a narrow result can overflow or underflow where the kernel sees nothing unusual."""
    grows_slowly = function.family in ("logarithm", "inverse_hyperbolic", "roots")
    return (grows_slowly or all(map(math.isfinite, function.range))) and not function.underflows


def _correctly_rounded(kernel: Kernel, function: Function, format: Format, x: Lanes) -> Any:
    first = _evaluate(kernel, WIDE if format is FLOAT32 else FLOAT32, x)
    usual = tuple(map(narrow, first))

    def in_any(test: Callable[[Lanes, Format], Mask]) -> Mask:
        doubtful = reduce(or_, (test(result, format) for result in first))
        return doubtful | (x < 0) if function.scale else doubtful  # where lgamma cancels

    def in_float64(x: Lanes) -> Results:
        return _with_exceptions(function, format, x, _from_float64(kernel, x))

    def settle() -> Results:
        if format is FLOAT32:
            return out_of_line(f"settle.{function.name}", in_float64, x, outputs=len(first))
        return _with_exceptions(function, format, x, usual)

    results = redo(usual, in_any(_has_few_bits), lambda: amend(usual, in_any(_is_midpoint), settle))
    if format.bits == 16:
        results = tuple(halves.nearest(result, format) for result in results)
    return results if len(results) > 1 else results[0]


def _evaluate(kernel: Body, lanes: Format, *arguments: Lanes) -> Results:
    results = kernel(*(convert(x, lanes) for x in arguments))
    return results if isinstance(results, tuple) else (results,)


def _from_float64(kernel: Kernel, *arguments: Lanes) -> Results:
    return tuple(map(narrow, _evaluate(kernel, FLOAT64, *arguments)))


def _from_short(kernel: Body, *arguments: Lanes) -> Lanes:
    return narrow(*_evaluate(kernel, SHORT, *arguments))


def _has_few_bits(y: Lanes, format: Format) -> Mask:
    """The quick test: whether y has at most one bit more than the format, within its error.

    That holds at every midpoint, subnormal ones too, but also for zeros and other exact results.
    """
    half_unit, error = _half_unit_and_error(y, format)
    return ((low_words(y) + error) & (half_unit - max(1, 2 * error))) == 0


def _is_midpoint(y: Lanes, format: Format) -> Mask:
    """Whether y is halfway between two floats of the format, within its error."""
    half_unit, error = _half_unit_and_error(y, format)
    size = abs(y)
    size = select(size < format.min_normal, size + format.min_normal, size)  # the same spacing
    return ((size.bits + error) & (2 * half_unit - max(1, 2 * error))) == half_unit


def _half_unit_and_error(y: Lanes, format: Format) -> tuple[int, int]:
    """In ULP of y. A result below 1 ULP that is not on a midpoint is on the right side of it."""
    return 1 << (y.format.precision - format.precision - 1), WIDE_ERROR if y.format is WIDE else 0


def _with_exceptions(function: Function, format: Format, x: Lanes, results: Results) -> Results:
    """The results, but the listed ones for the listed inputs, which are in ascending order."""
    columns = load("rounding")[function.name].columns(format)
    count = len(columns[0])
    if not count:
        return results
    halvings = (count - 1).bit_length()
    inputs, *outputs = (column + column[-1:] * (2**halvings - count) for column in columns)
    row = x.like(0.0).bits
    for stride in (1 << n for n in reversed(range(halvings))):
        row = select(lookup(inputs, row + stride) <= x, row + stride, row)
    is_listed = lookup(inputs, row) == x
    pairs = zip(outputs, results, strict=True)
    return tuple(select(is_listed, lookup(column, row), result) for column, result in pairs)


def _fused(format: Format, x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    """An inexact float32 sum is made odd, so that it cannot pass for a midpoint."""
    total = fma(x, y, z)
    # The product's digits fit in a float32, so taking the total from the larger term is exact.
    error = select(abs(z) < abs(x * y), fma(x, y, -total) + z, fma(x, y, z - total))
    toward_zero = total.bits + (total.bits ^ error.bits).shift_signed(31)
    return halves.nearest(select(abs(error) > 0, (toward_zero | 1).as_float(), total), format)


def _fma(kernel: Kernel, format: Format) -> Kernel:
    return replace(kernel, body=partial(_fused, format))


def _mix(kernel: Kernel, format: Format) -> Kernel:
    fused = partial(_fused, format)
    return Kernel(
        lambda x, y, a: fused(a, y, fused(-a, x, x)),
        underflows=partial(mix_underflows, fused=fused),
    )


def _log_of_sum(kernel: Kernel, format: Format) -> Kernel:
    """Where cancellation would bring SHORT lanes' error to 1/8 ULP, float64 is used."""

    def body(x: Lanes, y: Lanes) -> Lanes:
        result = _from_short(kernel, x, y)
        cancels = abs(result) < maximum(x, y) * (-16 * SHORT_ERROR / format.epsilon)
        name, closer = f"settle.{kernel.body.__name__}", partial(_from_float64, kernel)
        result = amend(result, cancels, lambda: out_of_line(name, closer, x, y)[0])
        return halves.nearest(result, format)

    # The only exact zero is log2(1/2 + 1/2).
    return Kernel(body, kernel.registers, underflows=lambda x, y: x != y)


def _frac(kernel: Kernel, format: Format) -> Kernel:
    below_one = 1 - format.epsilon / 2
    return replace(kernel, body=lambda x: halves.nearest(minimum(kernel(x), below_one), format))


def _isnormal(kernel: Kernel, format: Format) -> Kernel:
    return replace(kernel, body=lambda x: is_between(abs(x), format.min_normal, math.inf))


_OWN_RULES: dict[str, Callable[[Kernel, Format], Kernel]] = {
    "fma": _fma,
    "mix": _mix,
    "logaddexp": _log_of_sum,
    "logaddexp2": _log_of_sum,
    "frac": _frac,
    "isnormal": _isnormal,
}
"""The functions for which rounding the float32 result is not enough."""
