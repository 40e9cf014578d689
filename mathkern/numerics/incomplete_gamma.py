"""The core of the regularized incomplete gamma functions P(a, x) and Q(a, x) = 1 - P(a, x).

It computes one tail, which is at most 0.53, by one of four methods:

    x < 1 and a < 1.25                  either      the alternating series, with expm1 for Q
    a >= 10 and 0.3*a <= x <= 2.3*a     either      Temme's uniform expansion about erfc
    else, x < a - 1/4                   P           the positive series
    else                                Q           Legendre's continued fraction

Each is summed from its small end, with a number of terms that is known beforehand. The exponent
comes from `stirling` in hi/lo form, so the error does not grow in the tails or with the shape.
"""

import math
from dataclasses import dataclass, replace

from mathkern.formats import FLOAT64, WIDE
from mathkern.lanes import (
    Counter,
    Lanes,
    Mask,
    amend,
    binade,
    by_regime,
    clamp,
    count_down,
    flip_sign,
    floor,
    fma,
    hoisted,
    is_between,
    maximum,
    minimum,
    rough_quotient,
    select,
    sort_by,
    split_any,
    sqrt,
    to_float,
)
from mathkern.numerics import logarithm
from mathkern.numerics.coefficients import load
from mathkern.numerics.exponential import exp_parts, expm1_parts
from mathkern.numerics.gaussian import positive_erfcx
from mathkern.numerics.hilo import HiLo, exact_product, exact_sum
from mathkern.numerics.logarithm import extended_log
from mathkern.numerics.stirling import deviance, log_factorial, log_scaled_factorial
from mathkern.numerics.tails import Tail

DATA = load("incomplete_gamma")

SMALL_X = 1.0
"""Up to here the alternating series loses two bits at most. The fraction slows down as 1/x."""

MEDIAN_GAP = 0.25
"""From x = 1 on, both tails are within 0.03 of a half where x is so far below a."""

UNIFORM_FROM = 10.0
"""From this shape on, the least term of Temme's expansion is negligible."""

UNIFORM_RATIOS = 0.3, 2.3
"""Between these values of x/a, Temme's |η| is at most 1."""

_LINEAR_BELOW, _BOOST = 2.0**-512, 400
"""Q is proportional to so small a shape, which is raised by this power of two while computing."""


@dataclass(frozen=True)
class _Terms:
    """least + rate*size terms: an envelope of the counts that leave 2**-55, or 2**-30 in WIDE."""

    least: float
    rate: float
    largest_size: float

    def of(self, size: Lanes) -> Lanes:
        return floor(fma(size, self.rate, self.least))

    @property
    def most(self) -> int:
        return int(self.least + self.rate * self.largest_size)


_ALTERNATING = {FLOAT64: _Terms(6.5, 10.5, 1), WIDE: _Terms(3.5, 7.5, 1)}
_SERIES = {FLOAT64: _Terms(8.5, 9, 3.2), WIDE: _Terms(5, 6.2, 3.2)}
_FRACTION = {FLOAT64: _Terms(10.5, 52, 1), WIDE: _Terms(8.5, 9, 1)}
_UNIFORM = {FLOAT64: _Terms(4.5, 10.5, 1.5), WIDE: _Terms(2.7, 5.6, 1.5)}


def gamma_tail(shape: Lanes, point: Lanes, unit: float = 1.0) -> Tail:
    """Of a = shape/unit and x = point/unit, for a power of two as the unit, and any arguments.

    The density is the derivative with respect to log(x). This is the caller's `sort_by`.
    """
    format = shape.format
    is_regular = _is_positive(shape) & _is_positive(point)
    is_linear = is_regular & (shape < _LINEAR_BELOW)
    shape = select(is_linear, shape * 2.0**_BOOST, shape) if format.compensated else shape
    a, x = (shape, point) if unit == 1 else (shape * (1 / unit), point * (1 / unit))
    lowest, highest = UNIFORM_RATIOS
    is_small = (x < SMALL_X) & (a < SMALL_X + MEDIAN_GAP)
    is_uniform = (a >= UNIFORM_FROM) & (x >= a * lowest) & (x <= a * highest)
    is_below = x < a - MEDIAN_GAP
    regime = select(is_small, x.like(0.0), select(is_uniform, 192.0, select(is_below, 64.0, 128.0)))
    sort_by(select(is_regular, regime + _quarter_binade(x), 0.0))

    def limit() -> Tail:
        is_defined = (shape >= 0) & (point >= 0) & (shape != point)
        nothing = HiLo.of(x.like(-math.inf))
        return Tail(nothing, HiLo.of(select(is_defined, 1.0, math.nan)), a, point > shape)

    def by_deviance() -> Tail:
        exponent = -deviance(shape, point).scaled(1 / unit)

        def off_centre() -> Tail:
            factor = by_regime((is_below, lambda: _series(a, x)), otherwise=lambda: _fraction(a, x))
            return Tail(exponent - hoisted(log_scaled_factorial, a), factor, a, ~is_below)

        return by_regime((is_uniform, lambda: _uniform(a, x, exponent)), otherwise=off_centre)

    def small() -> Tail:
        k, m = split_any(point, 0.75)
        return _alternating(a, x, extended_log(k - math.log2(unit), m))

    tail = by_regime((~is_regular, limit), (is_small, small), otherwise=by_deviance)

    def lowered() -> HiLo:
        ln2 = HiLo.constant(x, logarithm.DATA["short_ln2"][format])
        return tail.exponent - ln2.scaled(_BOOST)  # exact, since the high part is short

    if not format.compensated:  # no float32 is that small
        return tail
    return replace(tail, exponent=amend(tail.exponent, is_linear, lowered))


def _alternating(a: Lanes, x: Lanes, log_x: HiLo) -> Tail:
    """P = x**a / gamma(1 + a) * (1 + w), with w = a * sum of (-x)**k / (k! * (a + k)) from k = 1.

    As a vanishes so does Q, and so do both the exponent and w, whose leading terms are pairs.
    """
    terms, coefficients = _ALTERNATING[a.format], DATA["alternating"][a.format]
    log_gamma, first = hoisted(lambda a: (log_factorial(a), HiLo.of(a) / exact_sum(a, 1.0)), a)

    def step(k: Counter, total: Lanes) -> Lanes:
        return fma(total, x, k.entry(coefficients) / (a + (k.value + 1)))

    rest = count_down(x.like(0.0), terms.of(sqrt(x)), step, terms.most)
    w = (-first).plus_smaller(exact_product(a * x, rest)) * x
    exponent = (log_x * a - log_gamma).normalize()
    decay = a * exp_parts(-x).rounded_if_normal()
    lower = Tail(exponent, HiLo.of(x.like(1.0)).plus_smaller(w), decay, x < 0)

    # exp(exponent) * (1 + w) = s * (1 + e) * (1 + v) = s * (1 + excess)
    is_upper = exponent.hi + w.hi > -0.6  # P is from 0.46 to 0.55 there
    _, s, e = expm1_parts(exponent.hi)
    v, growth = w.plus_small(fma(w.hi, exponent.lo, exponent.lo)), e.normalize()
    excess = growth + v + growth * v
    complement = excess * -s + (1 - s)
    upper = Tail(HiLo.of(x.like(0.0)), complement, decay * fma(s, growth.hi, s), is_upper)
    return upper.where(is_upper, lower)


def _series(a: Lanes, x: Lanes) -> HiLo:
    """1 + x/(a + 1) * (1 + x/(a + 2) * (1 + ...)), as one quotient."""
    terms, unit = _SERIES[a.format], _inverse_binade(a)
    size = sqrt(minimum(x, x / a * 33))  # at a large shape the ratio decides
    a, x = a * unit, x * unit

    def step(k: Counter, quotient: tuple[Lanes, Lanes]) -> tuple[Lanes, Lanes]:
        top, bottom = quotient
        bottom = fma(bottom, a, bottom * (k.value * unit))  # a + k would round alike for many k
        return fma(top, x, bottom), bottom

    top, bottom = count_down((x.like(1.0), x.like(1.0)), terms.of(size), step, terms.most)
    return HiLo.of(top) / bottom


def _fraction(a: Lanes, x: Lanes) -> HiLo:
    """a/t(1), where t(k) = x + (k - a)/(1 + k/t(k + 1)).

    That is ((x - a + k)*t + k*x)/(t + k), in which every term is positive. The last t is from the
    asymptotic solution of this recurrence, which saves a third of the terms.
    """
    terms, unit = _FRACTION[a.format], _inverse_binade(x)
    count, gap = terms.of(1 / x), (x - a) * unit
    x, middle = x * unit, fma(unit, 0.25, gap * 0.5)
    last = middle + sqrt(fma(middle, fma(unit, -0.5, middle), x * unit * (count + 0.5)))

    def step(k: Counter, quotient: tuple[Lanes, Lanes]) -> tuple[Lanes, Lanes]:
        top, bottom = quotient
        part = k.value * unit * bottom
        return fma(fma(k.value, unit, gap), top, x * part), top + part

    top, bottom = count_down((last, x.like(1.0)), count, step, terms.most)
    # Where the ratio would underflow, x is so large that no logarithm shows it.
    return exact_product(maximum(a * unit, 2.0**-900), bottom) / top


def _uniform(a: Lanes, x: Lanes, exponent: HiLo) -> Tail:
    """erfc(z)/2 ± exp(-z**2) * sum of b(n)*η**n / (sqrt(2πa) * (1 + b(1)/a)), with a*η**2/2 = z**2.

    z**2 is the deviance. This is the form of Gil, Segura and Temme, in which one recurrence,
    b(n) = d(n + 1) + (n + 2)/a * b(n + 2), stands for Temme's table of coefficients.
    """
    terms, (for_even, for_odd) = _UNIFORM[a.format], DATA["uniform"].columns(a.format)
    twice_inverse = 2 / a
    width, z, side = sqrt(twice_inverse), sqrt(abs(exponent.hi)), x - a
    eta = flip_sign(z * width, side)

    def step(k: Counter, sums: tuple[Lanes, Lanes, Lanes]) -> tuple[Lanes, Lanes, Lanes]:
        even, odd, total = sums
        even = fma(k.value * twice_inverse, even, k.entry(for_even))
        odd = fma((k.value + 0.5) * twice_inverse, odd, k.entry(for_odd))
        return even, odd, fma(total, eta * eta, fma(odd, eta, even))

    size, zero = width * sqrt(6 - exponent.hi), x.like(0.0)
    _, odd, total = count_down((zero, zero, zero), terms.of(size), step, terms.most)
    weight = width * (1 / math.sqrt(math.pi)) / fma(odd, twice_inverse, 2.0)
    factor = fma(flip_sign(total, side), weight, positive_erfcx(z) * 0.5)
    return Tail(exponent, HiLo.of(factor), a * weight, side >= 0)


def _is_positive(x: Lanes) -> Mask:
    return is_between(x, x.format.min_subnormal, math.inf)


def _inverse_binade(x: Lanes) -> Lanes:
    """A normal power of two near 1/x, which keeps a long product from overflowing."""
    return rough_quotient(x.like(1.0), binade(minimum(x, 2.0**1020)))


def _quarter_binade(x: Lanes) -> Lanes:
    """From 0 at 2**-6 to 63 at 2**10. Within each regime the number of terms follows x."""
    quarters = to_float(x.bits >> (x.format.fraction_bits - 2))
    return clamp(quarters - 4 * (x.format.max_exponent - 6), 0.0, 63.0)
