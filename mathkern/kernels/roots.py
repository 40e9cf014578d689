"""Cube roots, reciprocal square roots and the length of a vector.

A float's bits are nearly its logarithm, so dividing them gives a root to within a few percent. Such
an estimate is cut so short that its powers are exact, and one polynomial then corrects it.
"""

import math

from mathkern import lanes
from mathkern.formats import Format
from mathkern.kernels.declaration import kernel
from mathkern.lanes import (
    Lanes,
    amend,
    copysign,
    decompose,
    fma,
    give_sign,
    is_between,
    is_infinite,
    mark_unusual,
    maximum,
    minimum,
    power_of_two,
    select,
    shorten,
)
from mathkern.lanes.arithmetic import sqrt_of_normal
from mathkern.numerics.coefficients import load
from mathkern.numerics.polynomial import horner

_NUMBERS = load("roots")


@kernel(screened=True)
def cbrt(x: Lanes) -> Lanes:
    """g * cbrt((2 + z)/(2 - z)), for an estimate g and z = 2(x - g³)/(x + g³) in [0, 1/4)."""
    # The last rounding costs 0.5 ULP. It adds 8% at most, whose roundings cost 0.25 and whose
    # series 0.22, which makes 0.97.
    format, size = x.format, abs(x)
    least = format.min_normal / format.epsilon  # below, the residual is subnormal, which is slow
    thirds = format.precision + format.max_exponent // 3  # any that reach far enough
    unusual = ~is_between(size, least, math.inf)

    def if_tiny(tiny: Lanes, other: Lanes | float) -> Lanes:
        return select(is_between(size, format.min_subnormal, least), tiny, other)

    def stand_in() -> Lanes:
        k, m = decompose(x)
        return if_tiny(give_sign(m * power_of_two(k + 3 * thirds), x), 1.0)

    root = _cbrt(amend(x, unusual, stand_in, warns=False))
    return amend(root, unusual, lambda: if_tiny(root * 2.0**-thirds, x), warns=False)


def _cbrt(x: Lanes) -> Lanes:
    format = x.format
    half = format.bits // 2  # a product of halves is one instruction
    third = (abs(x).bits >> half) * ((1 << half) // 3)
    offset = format.max_exponent * 2 / 3 - _NUMBERS["cbrt_offset"][format][0]
    rough = (third + _as_bits(offset, format)).as_float()
    estimate = copysign(shorten(rough, format.precision // 3), x)
    residual = fma(-estimate, estimate * estimate, x)  # exact
    z = residual / fma(residual, -0.5, x)  # |g³| <= |x|, so nothing overflows
    return fma(estimate * z, horner(z, _NUMBERS["cbrt"][format]), estimate)


@kernel()
def sqrt(x: Lanes) -> Lanes:
    """The processor's own instruction."""
    return lanes.sqrt(x)


@kernel(screened=True)
def rsqrt(x: Lanes) -> Lanes:
    """g / sqrt(1 - e), for an estimate g and e = 1 - x*g², which is within 0.07 of zero."""
    # The last rounding costs 0.5 ULP. It adds 3.5% at most, whose roundings cost 0.18 and whose
    # series 0.25, which makes 0.93.
    format = x.format

    def extreme() -> Lanes:
        boost = select(x < 1, x.like(2.0**format.precision), 2.0**-format.precision)
        return _rsqrt(x * (boost * boost)) * boost

    def general() -> Lanes:
        mark_unusual(x <= 0)
        swapped = (x.bits ^ format.exponent_mask).as_float()  # zeros and infinities change places
        is_extreme = unusual & is_between(x, format.min_subnormal, math.inf)
        return amend(select(x >= 0, swapped, math.nan), is_extreme, extreme, warns=False)

    unusual = ~is_between(x, format.min_normal, 0.25 / format.min_normal)  # so that g² is normal
    # The estimate for a zero or an infinity would lead to subnormal products, which are slow.
    moderate = amend(x, unusual, lambda: x.like(1.0), warns=False)
    return amend(_rsqrt(moderate), unusual, general, warns=False)


def _rsqrt(x: Lanes) -> Lanes:
    format = x.format
    offset = format.max_exponent * 3 / 2 - _NUMBERS["rsqrt_offset"][format][0]
    rough = (_as_bits(offset, format) - (x.bits >> 1)).as_float()
    estimate = shorten(rough, format.precision // 2)
    e = fma(-x, estimate * estimate, 1)
    return fma(estimate * e, horner(e, _NUMBERS["rsqrt"][format]), estimate)


def _as_bits(exponent: float, format: Format) -> int:
    """A number in units of the exponent field."""
    return round(math.ldexp(exponent, format.fraction_bits))


@kernel(screened=True)
def hypot(x: Lanes, y: Lanes) -> Lanes:
    """The root of a sum of squares that is rounded little more than once, scaled if need be."""
    format = x.format
    larger, smaller = maximum(abs(x), abs(y)), minimum(abs(y), abs(x))  # a NaN is in one of them
    square = _sum_of_squares(larger, smaller)
    least = format.min_normal / format.epsilon
    unusual = ~is_between(square, least, math.inf)
    reach = format.max_exponent * 3 // 4  # keeps the square of any unusual float normal

    def scaling(exponent: int) -> Lanes:
        """Other lanes stay as they are, since an underflow in them would be slow."""
        down = select(square == math.inf, x.like(2.0**-exponent), 1.0)
        return select(square < least, 2.0**exponent, down)

    def extreme() -> Lanes:
        counted = select(smaller * (1 / format.epsilon) < larger, 0.0, smaller)  # or it underflows
        factor = scaling(reach)
        return lanes.sqrt(_sum_of_squares(larger * factor, counted * factor)) * scaling(-reach)

    def general() -> Lanes:
        limit = select(is_infinite(x) | is_infinite(y), math.inf, larger + smaller)
        return amend(limit, unusual & (larger < math.inf) & (smaller > 0), extreme)

    return amend(sqrt_of_normal(square), unusual, general, warns=False)


def _sum_of_squares(a: Lanes, b: Lanes) -> Lanes:
    """a² + b² for a >= b, or where 2b > a its equal 2ab + (a - b)², whose difference is exact.

    The square that is rounded first is then at most a fifth of the sum, and the root is within
    0.9 ULP. The plain sum would reach 1.03. A subnormal root is rounded again, for 0.95.
    """
    minor = minimum(b, a - b)
    return fma(a, maximum(a, b + b), minor * minor)
