"""Rounding once from wider lanes: float16, bfloat16, and correctly rounded float32.

A kernel's error can change a rounding only where its result lies beside a midpoint between two
floats. Those few lanes get a second look, and the hardest of all are listed, with their results.

    result      ordinary path   beside a midpoint
    16 bits     FLOAT32 lanes   the list
    float32     WIDE lanes      FLOAT64 lanes, then the list

The list depends on the function alone: it has every input that some result within the catalogue's
bound would misround. So a kernel can be retuned without a new sweep. Beside the zeros of J and Y,
whose bound is of their amplitude, that is not enough, and the tests of every 16-bit input decide.
"""

import math
from collections.abc import Callable
from functools import partial, reduce
from operator import or_
from typing import Any

from mathkern.catalogue import Function
from mathkern.formats import FLOAT32, FLOAT64, WIDE, Format
from mathkern.kernels.declaration import Kernel
from mathkern.kernels.halves import evaluate_in
from mathkern.lanes import (
    Bits,
    Lanes,
    Mask,
    amend,
    exceeds,
    halves,
    lookup,
    mark_unusual,
    narrow,
    select,
)
from mathkern.lanes.rare import low_words, out_of_line, redo
from mathkern.lanes.tables import padded, search
from mathkern.numerics.coefficients import load
from mathkern.precision.matching import substitute

Results = tuple[Lanes, ...]

WIDE_ERROR = 1 << 15
"""In WIDE lanes every kernel errs by less than this many ULP, which 2**-38 of the result is."""


def rounded_once(kernel: Kernel, function: Function, format: Format) -> Kernel:
    """A function of one argument, correctly rounded to a 16-bit format or to float32."""
    return Kernel(
        partial(_correctly_rounded, kernel, function, format),
        registers=max(2, kernel.registers // 2) if format is FLOAT32 else kernel.registers,
        screened=kernel.screened and not function.underflows,
        sorts=kernel.sorts,
    )


def _may_overflow(function: Function) -> bool:
    """Whether a narrow result can be infinite where the kernel sees nothing unusual."""
    return not (function.grows_slowly or all(map(math.isfinite, function.range)))


def _correctly_rounded(kernel: Kernel, function: Function, format: Format, x: Lanes) -> Any:
    first = evaluate_in(WIDE if format is FLOAT32 else FLOAT32, kernel, x)
    usual = tuple(map(narrow, first))

    def in_any(test: Callable[[Lanes, Format], Mask]) -> Mask:
        doubtful = reduce(or_, (test(result, format) for result in first))
        return doubtful | (x < 0) if function.scale else doubtful  # where digamma cancels

    def in_float64(x: Lanes) -> Results:
        return _settled(function, format, x, evaluate_in(FLOAT64, kernel, x))

    def settle() -> Results:
        if format is FLOAT32:
            return out_of_line(f"settle.{function.name}", in_float64, x, outputs=len(first))
        return _settled(function, format, x, first)

    def look_again() -> Results:
        return amend(usual, in_any(is_midpoint), settle)

    inputs, *outputs = load("rounding")[function.name].columns(format)
    needs_only_list = format.bits == 16 and not function.ties
    matched = substitute(x, inputs, outputs, usual) if needs_only_list else None
    results = matched or redo(usual, in_any(_has_few_bits), look_again)
    if kernel.screened and not function.underflows and _may_overflow(function):
        mark_unusual(reduce(or_, (exceeds(result, format.max) for result in results)))
    if format.bits == 16:
        results = tuple(halves.nearest(result, format) for result in results)
    return results if len(results) > 1 else results[0]


def _has_few_bits(y: Lanes, format: Format) -> Mask:
    """The quick test: whether y has at most one bit more than the format, within its error.

    That holds at every midpoint, subnormal ones too, but also for zeros and other exact results.
    """
    return _ends_in(0, _half_unit(y, format), low_words(y), y.format)


def is_midpoint(y: Lanes, format: Format) -> Mask:
    """Whether y is halfway between two floats of the format, within its error."""
    half_unit, size = _half_unit(y, format), abs(y)
    size = select(size < format.min_normal, size + format.min_normal, size)  # the same spacing
    return _ends_in(half_unit, 2 * half_unit, size.bits, y.format)


def _half_unit(y: Lanes, format: Format) -> int:
    """Half of the format's ULP, in those of y."""
    return 1 << (y.format.precision - format.precision - 1)


def _ends_in(remainder: int, modulus: int, bits: Bits, computed_in: Format) -> Mask:
    """Whether a result's bits leave this remainder by a power of two, within the kernel's error.

    A result below 1 ULP that is not on a midpoint is on the right side of it, so that is no error.
    """
    error = WIDE_ERROR if computed_in is WIDE else 0
    certain_bits = modulus - max(1, 2 * error)
    return ((bits + error) & certain_bits) == remainder


def _settled(function: Function, format: Format, x: Lanes, wider: Results) -> Results:
    if function.ties:
        wider = tuple(
            select(is_midpoint(y, format), (y.bits + function.ties).as_float(), y) for y in wider
        )
    return _with_exceptions(function, format, x, tuple(map(narrow, wider)))


def _with_exceptions(function: Function, format: Format, x: Lanes, results: Results) -> Results:
    """The results, but the listed ones for the listed inputs, which are in ascending order."""
    columns = load("rounding")[function.name].columns(format)
    if not columns[0]:
        return results
    inputs, *outputs = map(padded, columns)
    row = search(inputs, x)
    is_listed = lookup(inputs, row) == x
    pairs = zip(outputs, results, strict=True)
    return tuple(select(is_listed, lookup(column, row), result) for column, result in pairs)
