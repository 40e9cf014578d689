"""The error function, its complement, and the normal distribution."""

import math
from dataclasses import dataclass, replace

from mathkern.formats import FLOAT32, FLOAT64
from mathkern.kernels.declaration import kernel
from mathkern.lanes import Lanes, Mask, amend, flip_sign, fma, give_sign, is_nan, minimum, select
from mathkern.numerics.coefficients import Entry, load
from mathkern.numerics.exponential import Exponential, exp_parts
from mathkern.numerics.gaussian import KNEE, far_erfcx, neighbourhood
from mathkern.numerics.hilo import HiLo, exact_product, ordered_sum
from mathkern.numerics.logarithm import SQRT_HALF, log_pair
from mathkern.numerics.piecewise import Expansion, Pieces, reach

DATA = load("error")

_BOOST = 2.0**64
"""An exponential is this much too large until the last step, so that it is never subnormal."""


@dataclass(frozen=True)
class Tail:
    """The function at_zero * exp(g(x) - decay*x**2) of x >= 0, with g a piecewise polynomial."""

    at_zero: float
    decay: float
    near: Entry
    """g, up to where float32 results round to zero. With a `mean`, 64-bit lanes get points."""
    mean: Entry | None
    far: Entry
    """g from there, up to where float64 results do."""
    nonzero_limit: float
    """Up to here, no float32 result does."""

    def is_ordinary(self, x: Lanes) -> Mask:
        """Whether the near table serves |x|, and the result is not zero."""
        return abs(x) < (self.nonzero_limit if x.format is FLOAT32 else reach(self.near, x.format))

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

    def vanishing(self, x: Lanes, near: Lanes) -> Lanes:
        """The result for positive x that is not ordinary, given the near table's. NaN stays."""
        result, near_end = select(is_nan(x), x, 0.0), reach(self.near, x.format)
        if x.format is not FLOAT64:
            return select(x < near_end, near, result)
        is_far = (x >= near_end) & (x < reach(self.far, FLOAT64))

        def far() -> Lanes:
            y = self.parts(select(is_far, x, near_end), self.far)
            return y.step.scale(y.rounded_mantissa() * self.at_zero)

        return amend(result, is_far, far)


ERFC = Tail(1.0, 1.0, DATA["erfc_near"], DATA["erfc_mean"], DATA["erfc_far"], nonzero_limit=10.0)
NDTR = Tail(0.5, 0.5, DATA["ndtr_near"], DATA["ndtr_mean"], DATA["ndtr_far"], nonzero_limit=14.0)
LOG_NDTR = replace(NDTR, near=DATA["log_ndtr"], mean=None)
"""-log(ndtr(x)), which is ndtr(-x) far out."""


@kernel(screened=True)
def erf(x: Lanes) -> Lanes:
    """erf(x) = x + p(x) up to a knee just below 1, and from there a constant plus p(x).

    p is a piecewise polynomial in float32, and else comes from the nearest tabulated point. The
    last rounding costs 0.5 ULP. p is at most a quarter of the result, so its own rounding adds
    0.125, those within it 0.2 and its fit 0.1, which makes 0.93.
    """
    table = DATA["erf" if x.format is FLOAT32 else "erf_points"]
    size = minimum(abs(x), reach(table, x.format))
    if x.format is FLOAT32:
        (knee,) = DATA["erf_knee"][x.format]
        return give_sign(minimum(size, knee) + Pieces.of(table, size).expand(size).rounded(), x)
    p = neighbourhood(table, DATA["erf_mean"], size)
    is_rising = p.n < KNEE
    slope = fma(p.slope + select(is_rising, x.like(1.0), 0.0), p.excess, p.slope)
    return give_sign(select(is_rising, size, 1.0) + fma(p.d, slope, p.value.hi), x)


@kernel(registers=8, screened=True, fades=True)
def erfc(x: Lanes) -> Lanes:
    """exp(g(x) - x**2), or a step from a tabulated point. erfc(-x) = 2 - erfc(x)."""
    return _reflected(x, ERFC)


@kernel(registers=8, screened=True)
def ndtr(x: Lanes) -> Lanes:
    """ndtr(-x) = exp(g(x) - x**2/2)/2, or a step from a tabulated point. ndtr(x) = 1 - ndtr(-x).

    It has tables of its own: rounding x/sqrt(2) for erfc would cost x**2 ULP.
    """
    return _reflected(-x, NDTR)


def _reflected(x: Lanes, tail: Tail) -> Lanes:
    """The tail of x, or 2*at_zero less the tail of -x.

    The exponent's error costs 0.25 ULP, exp's 0.15 and the rounding 0.5, which makes 0.9. A step
    from a point is a tenth of the result at most, so its roundings and fit cost as much. For
    negative x these count half, and the difference's rounding adds 0.5, which makes 0.95.
    """
    size = tail.near_size(x)
    if tail.mean and x.format.bits == 64:
        boost, y = 1.0, neighbourhood(tail.near, tail.mean, size).rounded()
    else:
        boost, y = _BOOST, tail.parts(size, tail.near).rounded_if_normal(_BOOST)
    factor = flip_sign(tail.at_zero / boost, x)
    result = fma(factor, y, fma(factor, -boost, tail.at_zero))

    def general() -> Lanes:
        return select(x < 0, 2 * tail.at_zero, tail.vanishing(x, result))

    return amend(result, ~tail.is_ordinary(x), general)


@kernel(registers=8, screened=True)
def log_ndtr(x: Lanes) -> Lanes:
    """g(x) - x**2/2 for x < 0, and else -exp(g(x) - x**2/2)/2, with g a piecewise polynomial.

    The exponent's error costs 0.25 ULP, exp's 0.15 and the last rounding 0.5, which makes 0.9.
    """
    size, is_negative = LOG_NDTR.near_size(x), x < 0
    g = Pieces.of(LOG_NDTR.near, size).mirrored(is_negative).expand(size)
    exponent = LOG_NDTR.exponent(size, g)
    positive = exp_parts(exponent).rounded_if_normal(_BOOST) * (-0.5 / _BOOST)
    result, unusual = select(is_negative, exponent.rounded(), positive), ~LOG_NDTR.is_ordinary(x)

    def far_left() -> Lanes:
        # The logarithm is 4% of the result at most, and is lost in it from 1/epsilon on.
        scaled = far_erfcx(minimum(abs(x), 1 / x.format.epsilon) * SQRT_HALF)
        return fma(x * -0.5, x, log_pair(scaled * 0.5).rounded())

    def general() -> Lanes:
        limit = select(is_negative, x * -0.5 * x, -LOG_NDTR.vanishing(x, -positive))
        return amend(limit, unusual & is_negative & (x > -1 / x.format.epsilon), far_left)

    return amend(result, unusual, general)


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
        return select(x == math.inf, 0.0, far_erfcx(x))

    return amend(amend(p.rounded(), x < 0, reflected), x > end, far)
