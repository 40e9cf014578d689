"""The error function, its complement, and the normal distribution."""

import math
from dataclasses import dataclass, replace

from mathkern.formats import FLOAT32, FLOAT64
from mathkern.kernels.declaration import kernel
from mathkern.lanes import Lanes, Mask, amend, copysign, fma, is_nan, minimum, select
from mathkern.numerics.coefficients import Entry, load
from mathkern.numerics.exponential import Exponential, exp_parts
from mathkern.numerics.hilo import HiLo, exact_product, ordered_sum, rounded_quotient
from mathkern.numerics.logarithm import SQRT_HALF, log_pair
from mathkern.numerics.piecewise import Expansion, Pieces, reach
from mathkern.numerics.polynomial import horner, padded_square

DATA = load("error")


@dataclass(frozen=True)
class Tail:
    """The function at_zero * exp(g(x) - decay*x**2) of x >= 0, with g a piecewise polynomial."""

    at_zero: float
    decay: float
    near: Entry
    """g, up to where float32 results round to zero."""
    far: Entry
    """g from there, up to where float64 results do."""
    normal_limit: float
    """Up to here, float32 results are normal."""

    def is_ordinary(self, x: Lanes) -> Mask:
        """Whether the near table serves |x|, and gives a normal float."""
        return abs(x) < (self.normal_limit if x.format is FLOAT32 else reach(self.near, x.format))

    def near_size(self, x: Lanes) -> Lanes:
        """|x|, or 0 beyond the near table, where computing an underflow would be slow."""
        return select(abs(x) < reach(self.near, x.format), abs(x), 0.0)

    def exponent(self, x: Lanes, g: Expansion) -> HiLo:
        """g - decay*x**2, within epsilon/8."""
        rate = x * -self.decay
        power = fma(rate, x, g.rounded())
        if not x.format.compensated:
            return HiLo.of(power)
        # g.value.hi is short enough for this difference to be exact. The large terms then cancel
        # within one FMA, which leaves about -t*slope, a sixth at most, to be rounded.
        left_over = fma(g.t, g.slope, fma(rate, x, g.value.hi - power))
        return HiLo(power, left_over + g.value.lo)

    def parts(self, x: Lanes, table: Entry) -> Exponential:
        return exp_parts(self.exponent(x, Pieces.of(table, x).expand(x)))

    def vanishing(self, x: Lanes, near: Exponential) -> Lanes:
        """The result for positive x that is not ordinary, given the near table's. NaN stays."""

        def scaled(y: Exponential) -> Lanes:
            return y.step.scale(y.rounded_mantissa() * self.at_zero)

        result, near_end = select(is_nan(x), x, 0.0), reach(self.near, x.format)
        if x.format is FLOAT32:
            return select(x < near_end, scaled(near), result)
        if x.format is FLOAT64:
            is_far = (x >= near_end) & (x < reach(self.far, FLOAT64))
            size = select(is_far, x, near_end)
            return amend(result, is_far, lambda: scaled(self.parts(size, self.far)))
        return result  # in WIDE lanes the near table has served every nonzero result


ERFC = Tail(1.0, 1.0, DATA["erfc_near"], DATA["erfc_far"], normal_limit=9.0)
NDTR = Tail(0.5, 0.5, DATA["ndtr_near"], DATA["ndtr_far"], normal_limit=12.75)
LOG_NDTR = replace(NDTR, near=DATA["log_ndtr"])
"""-log(ndtr(x)), which is ndtr(-x) far out."""


@kernel(screened=True)
def erf(x: Lanes) -> Lanes:
    """erf(x) = min(x, knee) + p(x), with the knee just below 1 and p a piecewise polynomial.

    The last rounding costs 0.5 ULP. p is at most a sixth of the result, so its roundings add
    0.25 and its fit 0.15, which makes 0.9.
    """
    (knee,) = DATA["erf_knee"][x.format]
    size = minimum(abs(x), reach(DATA["erf"], x.format))
    correction = Pieces.of(DATA["erf"], size).expand(size).rounded()
    return copysign(minimum(size, knee) + correction, x)


@kernel(registers=8, screened=True)
def erfc(x: Lanes) -> Lanes:
    """erfc(x) = exp(g(x) - x**2), with g a piecewise polynomial, and erfc(-x) = 2 - erfc(x)."""
    return _reflected(x, ERFC)


@kernel(registers=8, screened=True)
def ndtr(x: Lanes) -> Lanes:
    """ndtr(-x) = exp(g(x) - x**2/2)/2, with g a piecewise polynomial, and ndtr(x) = 1 - ndtr(-x).

    It has tables of its own: rounding x/sqrt(2) for erfc would cost x**2 ULP.
    """
    return _reflected(-x, NDTR)


def _reflected(x: Lanes, tail: Tail) -> Lanes:
    """The tail of x, or 2*at_zero less the tail of -x.

    The exponent's error costs 0.25 ULP, exp's 0.15 and the rounding 0.5, which makes 0.9. For
    negative x these count half, and the difference's rounding adds 0.5, which makes 0.95.
    """
    y = tail.parts(tail.near_size(x), tail.near)
    signed = copysign(tail.at_zero, x)
    result = fma(signed, y.step.scale_normal(y.rounded_mantissa()), tail.at_zero - signed)
    return amend(
        result, ~tail.is_ordinary(x), lambda: select(x < 0, 2 * tail.at_zero, tail.vanishing(x, y))
    )


@kernel(registers=8, screened=True)
def log_ndtr(x: Lanes) -> Lanes:
    """g(x) - x**2/2 for x < 0, and else -exp(g(x) - x**2/2)/2, with g a piecewise polynomial.

    The exponent's error costs 0.25 ULP, exp's 0.15 and the last rounding 0.5, which makes 0.9.
    """
    size, is_negative = LOG_NDTR.near_size(x), x < 0
    g = Pieces.of(LOG_NDTR.near, size).mirrored(is_negative).expand(size)
    exponent = LOG_NDTR.exponent(size, g)
    y = exp_parts(exponent)
    positive = y.step.scale_normal(y.rounded_mantissa()) * -0.5
    result = select(is_negative, exponent.rounded(), positive)

    def far_left() -> Lanes:
        # The logarithm is 4% of the result at most, and is lost in it from 1/epsilon on.
        scaled = _far_erfcx(minimum(abs(x), 1 / x.format.epsilon) * SQRT_HALF)
        return fma(x * -0.5, x, log_pair(scaled * 0.5).rounded())

    def general() -> Lanes:
        return amend(-LOG_NDTR.vanishing(x, y), is_negative & ~LOG_NDTR.is_ordinary(x), far_left)

    return amend(result, ~LOG_NDTR.is_ordinary(x), general)


@kernel(screened=True)
def erfcx(x: Lanes) -> Lanes:
    """A piecewise polynomial, or far out a series in 1/x**2. erfcx(-x) = 2*exp(x**2) - erfcx(x).

    The last rounding costs 0.5 ULP. The polynomial varies by a seventh within a piece, so its
    roundings add 0.3 and its fit 0.05, which makes 0.85. For negative x these two count half, and
    exp and the difference add 0.25, which makes 0.93.
    """
    format, end = x.format, reach(DATA["erfcx"], x.format)
    size = minimum(abs(x), end)
    p = Pieces.of(DATA["erfcx"], size).expand(size)

    def reflected() -> Lanes:
        # At this limit the result has overflowed, but not yet its half, which is what is computed.
        limited = minimum(abs(x), math.sqrt((format.max_exponent + 0.5) * math.log(2)))
        y = exp_parts(exact_product(limited, limited))
        scale = y.step.scaled_head()
        head = ordered_sum(scale, p.value.hi * -0.5)
        return (head.hi + fma(scale, y.excess, fma(p.t * -0.5, p.slope, head.lo))) * 2

    def far() -> Lanes:
        return select(x == math.inf, 0.0, _far_erfcx(x))

    return amend(amend(p.rounded(), x < 0, reflected), x > end, far)


def _far_erfcx(x: Lanes) -> Lanes:
    """(1/sqrt(π) + z*P(z))/x, with z = 1/x**2, for finite x beyond the reach of the pieces.

    z*P is below 1% of the numerator, so it adds 0.05 ULP to the last rounding's 0.5. Where the
    quotient's correction is subnormal, its rounding adds 0.25, which makes 0.8.
    """
    z = padded_square(1 / x)
    limit = HiLo.constant(x, DATA["erfcx_limit"][x.format])
    numerator = limit.plus_small(z * horner(z, DATA["erfcx_series"][x.format]))
    return rounded_quotient(numerator, HiLo.of(x), x)
