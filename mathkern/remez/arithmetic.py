"""The fitter's kinds of number, and exact rounding to a format.

mpmath evaluates functions. The linear algebra runs on arrays of `Decimal`, which is many times
quicker and is specified to the last digit, so a fit is the same on every machine. Coefficients
are handed out as fractions.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import Any, Literal

import numpy as np
from mpmath import mp
from numpy.typing import NDArray

from mathkern.formats import Format
from mathkern.remez.errors import FitError

Real = Any
"""An int, a float, a Fraction or one of mpmath's real numbers."""
Array = NDArray[Any]
"""An array of Decimal objects."""
Floats = NDArray[Any]
Direction = Literal["nearest", "down", "up", "zero"]

_TO_INTEGER: dict[Direction, Callable[[Fraction], int]] = {
    "nearest": round,
    "down": math.floor,
    "up": math.ceil,
    "zero": math.trunc,
}


def to_mpf(value: Real) -> Real:
    if isinstance(value, Fraction):
        return mp.mpf(value.numerator) / value.denominator
    return +mp.convert(value)


def to_fraction(value: Real) -> Fraction:
    if isinstance(value, int | float | Fraction | Decimal):
        return Fraction(value)
    value = value if isinstance(value, mp.mpf) else to_mpf(value)
    if not mp.isfinite(value):
        raise FitError(f"{value} is not a finite number")
    return (-1 if value < 0 else 1) * abs(int(value.man)) * Fraction(2) ** int(value.exp)


def to_decimal(value: Real) -> Decimal:
    exact = to_fraction(value)
    return Decimal(exact.numerator) / exact.denominator


def decimals(values: Iterable[Real]) -> Array:
    return np.array([to_decimal(value) for value in values], dtype=object)


def largest(values: Array) -> Decimal:
    return Decimal(abs(values).max())


def spacing(value: Fraction, format: Format, bits: int) -> Fraction:
    """The distance between numbers of `bits` significant bits, in the binade of `value`."""
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    exponent -= abs(value) < Fraction(2) ** exponent
    return Fraction(2) ** max(exponent + 1 - bits, format.min_exponent - format.fraction_bits)


def ulp_at(value: Real, format: Format) -> Real:
    size = max(abs(to_fraction(value)), Fraction(format.min_normal))
    return to_mpf(spacing(size, format, format.precision))


def round_to(
    value: Real, format: Format, bits: int | None = None, direction: Direction = "nearest"
) -> Fraction:
    """Round once to the exponent range of `format`, and to its precision or to `bits`."""
    exact = to_fraction(value)
    step = spacing(exact, format, bits or format.precision)
    result = _TO_INTEGER[direction](exact / step) * step
    if abs(result) >= 2 ** (format.max_exponent + 1):
        raise FitError(f"{mp.nstr(to_mpf(exact), 5)} is too large for {format.name}")
    return result


def hex_float(value: float) -> str:
    """Exact, without trailing zeros, and readable by both C and `float.fromhex`."""
    digits, p, exponent = float(value).hex().partition("p")
    return f"{digits.rstrip('0').rstrip('.')}{p}{exponent}"


def power_of_two(error: float) -> str:
    return f"2**{float(mp.log(error, 2)):.2f}" if error else "0"


def polynomial_at(coefficients: Sequence[Real], x: Real) -> Real:
    """Lowest power first. mpmath's releases disagree on the order that their `polyval` takes."""
    return reduce(lambda total, c: c + x * total, reversed(coefficients), mp.zero)
