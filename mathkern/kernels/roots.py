"""Cube roots, reciprocal square roots and the length of a vector.

A float's bits are nearly its logarithm, so dividing them gives a root to within a few percent. Such
an estimate is cut so short that its powers are exact, and one polynomial then corrects it.

Unusual lanes are scaled or replaced on the way in and put right on the way out, so the ordinary
path runs once, and never on a subnormal.
"""

import math

from mathkern.formats import Format
from mathkern.kernels.declaration import kernel
from mathkern.lanes import (
    Lanes,
    Mask,
    amend,
    copysign,
    fma,
    is_between,
    is_infinite,
    is_normal,
    maximum,
    minimum,
    select,
    shorten,
    sqrt,
)
from mathkern.numerics.coefficients import load
from mathkern.numerics.polynomial import horner

_NUMBERS = load("roots")


@kernel(screened=True)
def cbrt(x: Lanes) -> Lanes:
    """g * cbrt((2 + z)/(2 - z)), for an estimate g and z = 2(x - g³)/(x + g³) in [0, 1/4)."""
    format, unusual = x.format, ~is_normal(x)
    boost = 2.0**format.precision

    def is_subnormal() -> Mask:
        return (x != 0) & (abs(x) < 1)

    normal = amend(x, unusual, lambda: select(is_subnormal(), x * boost**3, 1.0))

    half = format.bits // 2  # a product of halves is one instruction
    third = (abs(normal).bits >> half) * ((1 << half) // 3)
    offset = format.max_exponent * 2 / 3 - _NUMBERS["cbrt_offset"][format][0]
    rough = (third + _as_bits(offset, format)).as_float()
    estimate = copysign(shorten(rough, format.precision // 3), normal)
    residual = fma(-estimate, estimate * estimate, normal)  # exact
    z = residual / fma(residual, -0.5, normal)  # |g³| <= |x|, so nothing overflows
    root = fma(estimate * z, horner(z, _NUMBERS["cbrt"][format]), estimate)

    return amend(root, unusual, lambda: select(is_subnormal(), root * (1 / boost), x))


@kernel(screened=True)
def rsqrt(x: Lanes) -> Lanes:
    """g / sqrt(1 - e), for an estimate g and e = 1 - x*g², which is within 0.07 of zero."""
    format = x.format
    unusual = ~is_between(x, format.min_normal, 0.25 / format.min_normal)  # so that g² is normal

    def is_extreme() -> Mask:
        return (x > 0) & (x < math.inf)

    def boost() -> Lanes:
        return select(x < 1, x.like(2.0**format.precision), 2.0**-format.precision)

    moderate = amend(x, unusual, lambda: select(is_extreme(), x * (boost() * boost()), 1.0))

    offset = format.max_exponent * 3 / 2 - _NUMBERS["rsqrt_offset"][format][0]
    rough = (_as_bits(offset, format) - (moderate.bits >> 1)).as_float()
    estimate = shorten(rough, format.precision // 2)
    e = fma(-moderate, estimate * estimate, 1)
    root = fma(estimate * e, horner(e, _NUMBERS["rsqrt"][format]), estimate)

    def general() -> Lanes:
        limit = select(x == 0, copysign(math.inf, x), select(x > 0, x.like(0.0), math.nan))
        return select(is_extreme(), root * boost(), limit)

    return amend(root, unusual, general)


def _as_bits(exponent: float, format: Format) -> int:
    """A number in units of the exponent field."""
    return round(math.ldexp(exponent, format.fraction_bits))


@kernel(screened=True)
def hypot(x: Lanes, y: Lanes) -> Lanes:
    """The root of a sum of squares that is rounded little more than once, scaled if need be."""
    format = x.format
    larger, smaller = maximum(abs(x), abs(y)), minimum(abs(y), abs(x))  # a NaN is in one of them
    square = _sum_of_squares(larger, smaller)
    unusual = ~is_between(square, format.min_normal / format.epsilon, math.inf)

    def rescaling(direction: int) -> Lanes:
        # Three quarters of the way back to 1 keeps the square of any unusual float normal.
        factor = 2.0 ** (direction * (format.max_exponent * 3 // 4))
        return select(larger < 1, x.like(factor), 1 / factor)

    def rescaled_square() -> Lanes:
        return _sum_of_squares(larger * rescaling(1), smaller * rescaling(1))

    root = sqrt(amend(square, unusual, rescaled_square))
    return amend(
        root,
        unusual,
        lambda: select(is_infinite(x) | is_infinite(y), math.inf, root * rescaling(-1)),
    )


def _sum_of_squares(a: Lanes, b: Lanes) -> Lanes:
    """a² + b² for a >= b, or where 2b > a its equal 2ab + (a - b)², whose difference is exact.

    The square that is rounded first is then at most a fifth of the sum, and the root is within
    0.9 ULP. The plain sum would reach 1.03.
    """
    minor = minimum(b, a - b)
    return fma(a, maximum(a, b + b), minor * minor)
