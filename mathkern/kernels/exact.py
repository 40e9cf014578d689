"""Functions whose results are exact, or are rounded once."""

import math
from dataclasses import replace
from functools import partial

from mathkern import lanes
from mathkern.formats import Format
from mathkern.kernels import halves
from mathkern.kernels.declaration import Kernel, kernel
from mathkern.lanes import (
    Bits,
    Lanes,
    Mask,
    amend,
    binade,
    copysign,
    decompose,
    flip_sign,
    floor,
    is_between,
    is_finite,
    is_infinite,
    is_normal,
    is_regular,
    iterate,
    mark_unusual,
    maximum,
    minimum,
    scale,
    select,
    to_float,
    trunc,
)
from mathkern.lanes.fields import fraction_and_exponent
from mathkern.lanes.halves import nearest


def fma_underflows(x: Lanes, y: Lanes, z: Lanes) -> Mask:
    """A sum that rounds to zero and is not has its lowest bit in range once it is scaled up.

    The scaling overflows only where x and z are too large to leave such a sum.
    """
    up = 2.0 ** (2 * x.format.precision + 2)
    scaled = abs(lanes.fma(x * up, y, z * up))
    return (x != 0) & (y != 0) & ((z == 0) | ((scaled > 0) & (scaled < math.inf)))


def fma_to_halves(format: Format, x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    """An inexact float32 sum is made odd, so that it cannot pass for a 16-bit midpoint."""
    total = lanes.fma(x, y, z)
    # The product's digits fit in a float32, so taking the total from the larger term is exact.
    error = select(abs(z) < abs(x * y), lanes.fma(x, y, -total) + z, lanes.fma(x, y, z - total))
    toward_zero = total.bits + (total.bits ^ error.bits).shift_signed(31)
    return nearest(select(abs(error) > 0, (toward_zero | 1).as_float(), total), format)


def _fma_halves(fma: Kernel, format: Format) -> Kernel:
    return replace(fma, body=partial(fma_to_halves, format))


@kernel(underflows=fma_underflows, halves=_fma_halves)
def fma(x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    """The processor's fused multiply-add."""
    return lanes.fma(x, y, z)


@kernel(registers=2, screened=True, halves=halves.unchanged)
def fmod(x: Lanes, y: Lanes) -> Lanes:
    """Long division, with a whole significand of the quotient at each step."""
    dividend, divisor = abs(x), abs(y)
    is_long = ~(dividend / divisor < 2.0**x.format.precision)

    def general() -> Lanes:
        is_due = is_long & _has_remainder(x, y)
        return amend(x.like(math.nan), is_due, lambda: _long_remainder(dividend, divisor))

    return copysign(amend(_short_remainder(dividend, divisor), is_long, general), x)


@kernel(registers=2, screened=True)
def remainder(x: Lanes, y: Lanes) -> Lanes:
    """fmod(x, y), plus y where their signs differ. That sum is the only rounding."""
    rest = abs(fmod(x, y))
    return copysign(select(_signs_differ(x, y) & (rest > 0), abs(y) - rest, rest), y)


@kernel(registers=2, screened=True)
def floor_divide(x: Lanes, y: Lanes) -> Lanes:
    """NumPy's formula: (x - fmod(x, y))/y, less 1 where `remainder` adds y, to the nearest integer.

    That is the exact floor of x/y, unless the quotient is so large that the roundings show.
    """
    is_negative = _signs_differ(x, y)
    whole, rest = _divide(abs(x), abs(y))
    down, up = select(rest < 0, whole - 1, whole), select(rest > 0, whole + 1, whole)

    def by_formula() -> Lanes:
        rest = copysign(_long_remainder(abs(x), abs(y)), x)
        quotient = (x - rest) / y - select(is_negative & (rest != 0), 1.0, x.like(0.0))
        below = floor(quotient)
        return select(quotient - below > 0.5, below + 1, below)

    def general() -> Lanes:
        limit = select(y == 0, flip_sign(whole, x.bits ^ y.bits), math.nan)
        return amend(limit, ~is_exact & _has_remainder(x, y), by_formula)

    is_exact = whole < 2.0 ** (x.format.precision - 3)  # three roundings move it by 3/8 at most
    return amend(select(is_negative, -up, down), ~is_exact, general)


def _signs_differ(x: Lanes, y: Lanes) -> Mask:
    return (x.bits ^ y.bits) < 0


def _has_remainder(x: Lanes, y: Lanes) -> Mask:
    return is_finite(x) & (abs(y) > 0)


def _divide(dividend: Lanes, divisor: Lanes) -> tuple[Lanes, Lanes]:
    """A whole quotient of at most 2**precision, where every integer is a float, and the rest.

    The rounded quotient is right or one too large, so the rest is smaller than the divisor and a
    multiple of its ULP: it is exact.
    """
    whole = trunc(dividend / divisor)
    finite_divisor = minimum(divisor, divisor.format.max)  # keeps 0 * inf out
    return whole, lanes.fma(-whole, finite_divisor, dividend)


def _short_remainder(dividend: Lanes, divisor: Lanes) -> Lanes:
    _, rest = _divide(dividend, divisor)
    return select(rest < 0, rest + divisor, rest)


def _long_remainder(dividend: Lanes, divisor: Lanes) -> Lanes:
    format = dividend.format
    unit = decompose(divisor)[1] * format.epsilon

    def shorten(rest: Lanes) -> Lanes:
        # The divisor times the least power of two that keeps the quotient short.
        return _short_remainder(rest, maximum(binade(rest) * unit, divisor))

    start = select(_has_remainder(dividend, divisor), dividend, math.nan)
    binades = format.max_exponent - format.min_exponent + format.precision
    most = binades // (format.precision - 3) + 2  # each step removes all but a few bits of a word
    return iterate(start, lambda rest: rest >= divisor, shorten, most)


@kernel(screened=True, halves=halves.unchanged)
def frexp(x: Lanes) -> tuple[Lanes, Bits]:
    """The fields of the float. Zeros, infinities and NaN come back as they are, with exponent 0."""
    return fraction_and_exponent(x)


@kernel(screened=True)
def ldexp(x: Lanes, n: Bits) -> Lanes:
    """One rounding, even where the result is subnormal."""
    result = scale(x, to_float(n))
    unusual = ~is_regular(result)

    def screen() -> Lanes:
        """Zeros are common among arguments, and need no search for warnings."""
        mark_unusual(unusual & is_regular(x))
        return result

    return amend(result, unusual, screen, warns=False)


@kernel(screened=True, halves=halves.unchanged)
def modf(x: Lanes) -> tuple[Lanes, Lanes]:
    """Both parts have the sign of x, and an infinity has no fraction."""
    whole = trunc(x)
    return copysign(select(is_infinite(x), 0.0, x - whole), x), whole


@kernel(screened=True, halves=halves.unchanged)
def round_away(x: Lanes) -> Lanes:
    """trunc(x ± h), where h is the float just below 1/2.

    The sum still rounds up to the next integer from a half, and from nothing less.
    """
    return trunc(x + copysign(0.5 - x.format.epsilon / 4, x))


def _isnormal_halves(isnormal: Kernel, format: Format) -> Kernel:
    return replace(isnormal, body=lambda x: is_between(abs(x), format.min_normal, math.inf))


@kernel(screened=True, halves=_isnormal_halves)
def isnormal(x: Lanes) -> Mask:
    """A test of the exponent field."""
    return is_normal(x)
