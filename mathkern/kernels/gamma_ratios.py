"""Quotients of gamma functions: beta, its logarithm, the binomial coefficient and Pochhammer's.

Each is the exponential of a sum of logarithms in hi/lo form, with a sum of arguments that is exact:

    moderate arguments          lgamma of each, to a small absolute error
    one huge, another small     the two large terms as one, by a series about their midpoint
    negative arguments          the same for their sizes, and then a sine for each

The sum is within a fifth of an ULP of 1, so a result is within about 0.9 ULP. Where poles meet in a
quotient, the result is the limit along which the arguments' differences stay whole.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import reduce

from mathkern.formats import FLOAT64
from mathkern.kernels.declaration import kernel
from mathkern.lanes import (
    Lanes,
    Mask,
    Operand,
    amend,
    convert,
    copysign,
    flip_sign,
    floor,
    fma,
    hoisted,
    is_finite,
    maximum,
    minimum,
    rint,
    rough_reciprocal,
    select,
    split_any,
)
from mathkern.numerics.exponential import exp_parts
from mathkern.numerics.hilo import HiLo, exact_sum, select_pair
from mathkern.numerics.logarithm import extended_log, log_quotient
from mathkern.numerics.piecewise import Pieces
from mathkern.numerics.polynomial import horner
from mathkern.numerics.stirling import GAMMA, log_gamma_pair

MODERATE, LARGE = 2.0**12, 2.0**16
"""Up to the first with `extended_log`, and the second with `log_quotient`, lgamma has an absolute
error of 2**-56. In WIDE lanes it is 2**-30."""

CLOSE = 2.0**-9
"""Large arguments that differ by a greater share have a quotient far beyond the range of floats."""

HUGE, SHRINK = 2.0**900, 2.0**-64
"""Beyond this size lgamma may overflow, and the logarithm of beta is proportional to the scale."""

OUT_OF_RANGE = 1000.0
"""An exponent of this size has overflowed or underflowed."""


@dataclass(frozen=True)
class _Gamma:
    """gamma(z), but for the sine that reflects it."""

    z: HiLo
    log_size: HiLo
    """log|z|, and 0 at 0."""
    term: HiLo
    """lgamma|z| with the sign of z, and 0 at 0."""

    @staticmethod
    def of(z: Lanes) -> _Gamma:
        size = abs(z)
        log, lost = extended_log(*split_any(select(z == 0, 1.0, size), 0.75)), z.nothing()

        def precise() -> tuple[HiLo, Lanes]:
            """From 2**52 on, Stirling's factor z - 1/2 is rounded too."""
            log = log_quotient(size, z.like(1.0))
            return log, ((size - (size - 0.5)) - 0.5) * (log.hi - 1)

        if z.format.compensated:
            log, lost = amend((log, lost), size > MODERATE, precise)
        return _Gamma(HiLo.of(z), log, log_gamma_pair(size, log).plus_small(lost).signed(z))

    @staticmethod
    def of_sum(a: Lanes, b: Lanes) -> _Gamma:
        """The low part enters through digamma, for which a few terms are enough."""
        pair = exact_sum(convert(a, FLOAT64), convert(b, FLOAT64))  # the sine needs it even in WIDE
        z = pair.converted(a.format)
        rounded, size = _Gamma.of(z.hi), abs(z.hi)
        if not a.format.compensated:
            return _Gamma(z, rounded.log_size, rounded.term)
        share = z.lo / select(size == 0, 1.0, z.hi)
        change = fma(z.lo, rounded.log_size.rounded(), flip_sign(share, z.hi) * _slope(size))
        return _Gamma(z, rounded.log_size.plus_small(share), rounded.term.plus_small(change))


def _slope(x: Lanes) -> Lanes:
    """x*(digamma(x) - log(x)), within 0.08."""
    return -0.5 - rough_reciprocal(fma(minimum(x, LARGE), 12.0, 2.0))


@dataclass(frozen=True)
class _Quotient:
    """sign * exp(log), times infinity to the power of `poles`."""

    log: HiLo
    sign: Lanes
    poles: Lanes

    def logarithm(self) -> Lanes:
        """What is within the sum's error of 0 is 0, as that of beta(1, 1) should be."""
        log, noise = self.log.rounded(), 2.0**-56 if self.sign.format.compensated else 2.0**-36
        return select(self.poles == 0, select(abs(log) < noise, 0.0, log), self.poles * math.inf)

    def value(self) -> Lanes:
        limit: Lanes = select(self.poles > 0, math.inf, 0.0)
        size = exp_parts(self.log.within(OUT_OF_RANGE)).rounded_anywhere()
        return select(self.poles == 0, self.sign * size, limit)


def is_pole(a: Lanes, b: Operand = 0.0) -> Mask:
    """Whether gamma has one at the exact a + b."""
    z = exact_sum(a, b)
    return (z.hi <= 0) & (floor(z.hi) == z.hi) & ~(z.lo > floor(z.lo))


def _has_pole(a: Lanes, b: Lanes) -> Mask:
    return is_pole(a) | is_pole(b)


@kernel(widens=True, pole=_has_pole, underflows=lambda a, b: _has_pole(a, b) | ~is_pole(a, b))
def beta(a: Lanes, b: Lanes) -> Lanes:
    """exp(lgamma(a) + lgamma(b) - lgamma(a + b)), all in hi/lo form."""
    quotient, _ = _beta(a, b)
    return _at_infinity(a, b, quotient.value(), 0.0)


@kernel(widens=True, pole=lambda a, b: _has_pole(a, b) | is_pole(a, b))
def betaln(a: Lanes, b: Lanes) -> Lanes:
    """The same sum. Where two of its terms are huge and cancel, a series stands for them."""
    quotient, shrinking = _beta(a, b)
    return _at_infinity(a, b, quotient.logarithm() / shrinking, -math.inf)


@kernel(widens=True, underflows=lambda n, k: ~((k < 0) & is_pole(k)) & ~is_pole(n, -k))
def binom(n: Lanes, k: Lanes) -> Lanes:
    """n!/(k! * (n - k)!), by the logarithms of `beta`."""
    shrinking = _shrinking(n, -k)
    top, first = hoisted(_Gamma.of, n * shrinking), _Gamma.of(k * shrinking)
    second = _Gamma.of_sum(top.z.hi, -first.z.hi)
    log = _balanced(top, _negated(first), second)
    log = _sum(log, _sum(top.log_size, -first.log_size, -second.log_size))
    result = _reflect(log, [top], [first, second], factorials=True).value()

    def limit() -> Lanes:
        endless = select(k == 0, 1.0, select(k > 0, n, select(k < 0, 0.0, k)))
        return select((n == math.inf) & is_finite(k), endless, math.nan)

    return amend(result, ((n < 0) & is_pole(n)) | ~(is_finite(n) & is_finite(k)), limit)


@kernel(
    widens=True,
    pole=lambda x, m: is_pole(x, m) & ~is_pole(x),
    underflows=lambda x, m: is_pole(x, m) | ~is_pole(x),
)
def poch(x: Lanes, m: Lanes) -> Lanes:
    """exp(lgamma(x + m) - lgamma(x)), as in `beta`."""
    shrinking = _shrinking(x, m)
    x, m = x * shrinking, m * shrinking
    top, bottom = _Gamma.of_sum(x, m), hoisted(_Gamma.of, x)

    def large() -> HiLo:
        return select_pair(abs(m) > HUGE, HiLo.of(copysign(HUGE, m)), _rise(x, HiLo.of(m)))

    log = amend(_sum(top.term, -bottom.term), _is_close(x, m) | (abs(m) > HUGE), large)
    result = _reflect(log, [top], [bottom]).value()

    def limit() -> Lanes:
        is_known = ((x == math.inf) & is_finite(m)) | ((x > 0) & (m == math.inf))
        return select(m == 0, 1.0, select(is_known, select(m > 0, math.inf, 0.0), math.nan))

    return amend(result, ~(is_finite(x) & is_finite(m)), limit)


def _beta(a: Lanes, b: Lanes) -> tuple[_Quotient, Lanes]:
    """It has been raised to the power of the second result."""
    shrinking = _shrinking(a, b)
    first, second = hoisted(_Gamma.of, a * shrinking), _Gamma.of(b * shrinking)
    both = _Gamma.of_sum(first.z.hi, second.z.hi)
    return _reflect(_balanced(first, second, both), [first, second], [both]), shrinking


def _at_infinity(a: Lanes, b: Lanes, result: Lanes, limit: float) -> Lanes:
    def general() -> Lanes:
        return select((a > 0) & (b > 0) & (a != b), limit, a.like(math.nan))

    return amend(result, ~(is_finite(a) & is_finite(b)), general)


def _shrinking(a: Lanes, b: Lanes) -> Lanes:
    """Shrunk, such arguments are still even whole numbers."""
    return select((minimum(abs(a), abs(b)) > HUGE) & (a != -b), SHRINK, 1.0)


def _balanced(a: _Gamma, b: _Gamma, total: _Gamma) -> HiLo:
    """The terms of a and b, less that of their sum. Of the three, any two may cancel."""
    size_a, size_b = abs(a.z.hi), abs(b.z.hi)
    least = minimum(minimum(size_a, size_b), abs(total.z.hi))

    def close() -> HiLo:
        small, sum_is_least = size_a < size_b, abs(total.z.hi) == least
        m = select_pair(sum_is_least, -total.z, select_pair(small, a.z, b.z))
        term = select_pair(sum_is_least, -total.term, select_pair(small, a.term, b.term))
        return term - _rise(select(small, b.z.hi, a.z.hi), m)

    return amend(
        _sum(a.term, b.term, -total.term), _is_close(maximum(size_a, size_b), least), close
    )


def _sum(total: HiLo, *terms: HiLo) -> HiLo:
    """The low parts are small enough to be added as they are."""
    for term in terms:
        total = exact_sum(total.hi, term.hi).plus_small(total.lo + term.lo)
    return total


def _is_close(x: Lanes, m: Lanes) -> Mask:
    return (abs(x) > LARGE) & (abs(m) < abs(x) * CLOSE)


def _rise(x: Lanes, m: HiLo) -> HiLo:
    """The term of x + m less that of x, for a large x and a far smaller m.

    About the midpoint c = |x| + (±m - 1)/2, that is m*(log(c) - (m**2 - 1)/(24c**2) - ...). The
    first term that is left out is m*(m/c)**6/2688.
    """
    offset = (m.signed(x) - 1.0).scaled(0.25)
    half = offset + abs(x) * 0.5  # c itself might overflow
    inverse = 0.5 / half.hi
    u, v = (m.hi * inverse) * (m.hi * inverse), inverse * inverse
    correction = (u - v) * horner(fma(v, -7 / 3, u), [1 / 24, 1 / 320])
    return (log_quotient(half, x.like(0.5)) - correction) * m


def _reflect(
    log: HiLo, above: list[_Gamma], below: list[_Gamma], factorials: bool = False
) -> _Quotient:
    """The quotient whose terms add up to `log`. A factorial has the further factor z.

    gamma(-y) = ±1/(y * gamma(y) * d), with d = |sin(πy)|/π. At a pole, d is the infinitesimal.
    """
    one, gammas = log.hi.like(1.0), [*above, *below]
    plain = _Quotient(log, one, one.like(0.0))

    def is_reflected(z: Lanes) -> Mask:
        return z < 0 if factorials else z <= 0

    def general() -> _Quotient:
        total, sign, poles = log, plain.sign, plain.poles
        for index, gamma in enumerate(gammas):
            z, power = gamma.z, 1.0 if index < len(above) else -1.0
            distance, parity = _from_whole(z)
            is_negative, is_whole = z.hi < 0, distance.hi == 0
            sinc = Pieces.of(GAMMA["sinc"], distance.hi).expand(distance).total()
            d = select_pair(is_whole, HiLo.of(one), distance * sinc)
            divisor = select_pair(is_negative, log_quotient(d, one) + gamma.log_size, _zero(one))
            total = total - divisor.scaled(power)
            sign = sign * select(is_negative, -parity if factorials else parity, 1.0)
            poles = poles + select(is_whole & is_reflected(z.hi), power, 0.0)
        return _Quotient(total, sign, poles)

    return amend(plain, is_reflected(reduce(minimum, (gamma.z.hi for gamma in gammas))), general)


def _from_whole(z: HiLo) -> tuple[HiLo, Lanes]:
    """The distance to the nearest whole number, and (-1)**floor(z)."""
    whole, more = rint(z.hi), rint(z.lo)
    offset = exact_sum(z.hi - whole, z.lo - more)
    carry = rint(offset.hi)  # the two fractions may add up to 3/4
    offset = HiLo(offset.hi - carry, offset.lo)
    parity = minus_one_to(whole) * minus_one_to(more) * minus_one_to(carry)
    return offset.signed(offset.hi), select(offset.hi < 0, -parity, parity)


def minus_one_to(n: Lanes) -> Lanes:
    return select(floor(n * 0.5) == n * 0.5, 1.0, -1.0)


def _negated(gamma: _Gamma) -> _Gamma:
    return _Gamma(-gamma.z, gamma.log_size, -gamma.term)


def _zero(like: Lanes) -> HiLo:
    return HiLo.of(like.like(0.0))
