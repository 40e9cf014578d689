"""Hurwitz's zeta function, the sum of (q + k)**-s over k = 0, 1, ..., and the polygamma functions.

    q >= 8 + s/2                Euler and Maclaurin's expansion
    0 < q < 8 + s/2             terms up to there, or until they are negligible, and then the same
    q < 0, for a whole s        three sums of positive q, since the terms below 0 mirror those above

The power q**(1 - s) is taken out in hi/lo form, so the terms that are left need no more than a
float. polygamma's factorial joins it in the exponent, where neither can overflow.
"""

import math
from collections.abc import Callable

from mathkern.formats import FLOAT64, WIDE
from mathkern.kernels.declaration import kernel
from mathkern.kernels.exponential import expm1
from mathkern.kernels.gamma import digamma
from mathkern.kernels.gamma_ratios import is_pole, minus_one_to
from mathkern.kernels.logarithm import log1p
from mathkern.lanes import (
    Counter,
    Lanes,
    amend,
    by_regime,
    count_down,
    decompose,
    floor,
    fma,
    hoisted,
    maximum,
    minimum,
    scale,
    select,
    sort_by,
    sqrt,
)
from mathkern.numerics.coefficients import load
from mathkern.numerics.exponential import exp_parts
from mathkern.numerics.hilo import HiLo, exact_sum
from mathkern.numerics.logarithm import log_quotient
from mathkern.numerics.stirling import log_scaled_factorial

DATA = load("zeta")

REACH = {FLOAT64: 8.0, WIDE: 4.5}
"""From w = REACH + s/2, a term of the expansion is a tenth of the one before it, on average."""

DEPTH = {FLOAT64: 39.0, WIDE: 22.0}
"""A term that is below exp(-DEPTH) of the first is negligible. No sum has so many terms."""

EXPANSION_TERMS = {FLOAT64: (2.5, 14.0), WIDE: (1.5, 8.0)}
"""The first, plus the second times sqrt((REACH + s/2)/w), is enough."""

_ONE_TERM_FROM = 64.0
"""From this s on, the two parts that may cancel are their first terms alone."""

_STEEPEST = 2.0**900
"""A larger order gives the same results, and its products would overflow."""

_FARTHEST = 2.0**44
"""`exp_parts` keeps its precision up to here."""


@kernel(widens=True, sorts=True, pole=lambda s, q: (s == 1) | is_pole(q))
def zeta(s: Lanes, q: Lanes) -> Lanes:
    """A few terms, and Euler and Maclaurin's expansion for the rest. Negative q is reflected."""
    order = exact_sum(minimum(s, _STEEPEST), -1.0)
    result = _scaled_sum(
        order, q, minus_one_to(s), lambda q: -(log_quotient(q, s.like(1.0)) * order)
    )
    return select(s > 1, result, select(s == 1, math.inf, math.nan))


@kernel(widens=True, sorts=True, pole=lambda n, x: is_pole(x))
def polygamma(n: Lanes, x: Lanes) -> Lanes:
    """(-1)**(n + 1) * n! * zeta(n + 1, x), or digamma(x)."""
    order = HiLo.of(minimum(n, _STEEPEST))

    def log_scale(x: HiLo) -> HiLo:
        """n!/x**n, whose logarithm is that of the scaled factorial less n*log(e*x/n)."""
        quarter = select(x.hi > 1, 0.25, x.hi.like(1.0))  # so that the product cannot overflow
        point = x.scaled(quarter).converted(FLOAT64)
        product = point * HiLo.constant(point.hi, DATA["e"][FLOAT64])
        log = log_quotient(product.converted(n.format), n * quarter)
        return hoisted(log_scaled_factorial, order.hi) - log * order

    sign = -minus_one_to(n)
    result = sign * _scaled_sum(order, x, sign, log_scale)
    result = select((n > 0) & (n < math.inf) & (floor(n) == n), result, math.nan)
    return amend(result, n == 0, lambda: digamma(x))


def _scaled_sum(order: HiLo, q: Lanes, parity: Lanes, log_scale: Callable[[HiLo], HiLo]) -> Lanes:
    """zeta(order + 1, q) times a constant c, where `log_scale(q)` is log(c / q**order).

    For negative q with the fraction f, it is zeta(f) + parity*(zeta(1 - f) - zeta(1 - q)). The
    parts add up as a mantissa and a power of two, so that only the total can overflow.
    """
    s, whole, zero = (order + 1.0).hi, floor(q), q.like(0.0)
    at_pole = is_pole(q)
    is_reflected = (q < 0) & ~at_pole & (floor(order.hi) == order.hi)
    is_positive = (q > 0) & (q < math.inf)
    parts = select(order.hi > 0, select(is_positive, 1.0, select(is_reflected, 3.0, zero)), zero)
    sort_by(select(is_positive, fma(sqrt(_nearness(s, q)), 15.0, _terms(s, q)), 64 * parts))

    def add_part(k: Counter, state: tuple[Lanes, Lanes]) -> tuple[Lanes, Lanes]:
        def mirrored() -> tuple[HiLo, Lanes]:
            start = select(k.value == 3, -whole, select(k.value == 2, whole + 1, 1.0))
            sign = parity * (k.value * 2 - 3)
            point = exact_sum(start, select(k.value == 3, q, -q))
            is_pair = (k.value > 1) & (parity < 0) & (s > _ONE_TERM_FROM)
            weight = select(is_pair, _less_its_mirror(s, point.hi), 1.0)
            return point, weight * select(k.value == 3, 1.0, sign)

        point, sign = amend((HiLo.of(q), q.like(1.0)), is_reflected, mirrored)
        limit: Lanes = select(k.value == 1, _FARTHEST / 2, _FARTHEST)  # that part stays the least
        y = exp_parts(log_scale(point).within(limit))
        doublings, size = decompose(minimum(_relative_sum(s, order, point.hi), q.format.max))
        product = sign * fma(size, y.step.head, size * y.mantissa.lo)
        doublings = doublings + floor(y.step.n)
        total, so_far = state
        so_far = select(total == 0, doublings, so_far)
        most = maximum(so_far, doublings)
        return scale(total, so_far - most) + scale(product, doublings - most), most

    result: Lanes = scale(*count_down((zero, zero), parts, add_part, most=3))
    limit: Lanes = select(at_pole, math.inf, select(q == math.inf, 0.0, math.nan))
    return select(parts > 0, result, limit)


def _less_its_mirror(s: Lanes, f: Lanes) -> Lanes:
    """1 - (f/(1 - f))**s for the nearer of two parts, and 0 for the farther, which it takes in."""
    f = minimum(f, 0.5)
    excess: Lanes = expm1(log1p(fma(f, 2.0, -1.0) / (1 - f)) * s)
    return abs(excess)


def _relative_sum(s: Lanes, order: HiLo, q: Lanes) -> Lanes:
    """zeta(s, q) * q**order, for order = s - 1."""
    terms, inverse = _terms(s, q), minimum(1 / q, q.format.max)  # the power then overflows
    w, bernoulli = q + terms, DATA["bernoulli"][q.format]
    ratio, nearness = 1 / w, _nearness(s, w)

    def expand(k: Counter, total: Lanes) -> Lanes:
        rising = fma(k.value, 2.0, s) * ratio
        return fma(total, rising * (rising - ratio), k.entry(bernoulli))

    least, rate = EXPANSION_TERMS[q.format]
    count = select(nearness < 1.01, fma(sqrt(nearness), rate, least), 0.0)
    series = count_down(q.like(0.0), count, expand, most=int(least + rate))
    rest = fma(fma(series, s * ratio, 0.5), ratio, 1 / order.hi)

    def with_terms() -> Lanes:
        def add(k: Counter, total: Lanes) -> Lanes:
            return total + _decay(HiLo.of(log1p(k.value * inverse) * -s))

        head = count_down(q.like(0.0), terms - 1, add, most=int(DEPTH[q.format]))
        share = _decay(-(log_quotient(exact_sum(q, terms), q) * order))
        return fma(head, inverse, share * rest) + inverse

    return by_regime((terms > 0, with_terms), otherwise=lambda: rest)


def _terms(s: Lanes, q: Lanes) -> Lanes:
    """How many are added one by one. Those from q*expm1(y) on are negligible."""
    y = DEPTH[q.format] / s
    enough = select(y < 2, q * y * fma(y, 1.1, 1.0) + 1, math.inf)  # a bound for such y
    return maximum(floor(minimum(fma(s, 0.5, REACH[q.format] + 1) - q, enough)), 0.0)


def _nearness(s: Lanes, w: Lanes) -> Lanes:
    """Up to 1 where the expansion serves. It is held at 2."""
    return minimum(fma(s, 0.5, REACH[w.format]) / w, 2.0)


def _decay(exponent: HiLo) -> Lanes:
    """The exponential of a negative number, held clear of underflow."""
    return exp_parts(exponent.within(200.0)).rounded_if_normal()
