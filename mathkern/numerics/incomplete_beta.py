"""The core of the regularized incomplete beta function I_x(a, b).

It computes one tail, which is below 0.7. With y = 1 - x, h = a*b/(a + b) and the offset a*y - b*x:

    a < 1 and x*(b + 3) <= 1            either      a power series, with expm1 for the upper tail
    h >= 12 and 0 <= offset <= 0.6*h    lower       a uniform expansion about erfc, like Temme's
    else, offset >= 0                   lower       DiDonato and Morris's continued fraction

1 - I_x(a, b) = I_y(b, a) gives the mirror image of each. The exponent comes from `stirling` in
hi/lo form, so the error does not grow in the tails or with the shapes.
"""

import math
from dataclasses import dataclass, replace

from mathkern.formats import FLOAT64, WIDE
from mathkern.lanes import (
    Counter,
    Lanes,
    Mask,
    amend,
    by_regime,
    count_down,
    floor,
    fma,
    hoisted,
    is_finite,
    iterate,
    maximum,
    minimum,
    select,
    sort_by,
    sqrt,
)
from mathkern.numerics import logarithm, stirling
from mathkern.numerics.beta_arguments import Point, Shapes
from mathkern.numerics.coefficients import load
from mathkern.numerics.exponential import expm1_parts
from mathkern.numerics.gaussian import positive_erfcx
from mathkern.numerics.hilo import HiLo, exact_product, exact_sum, ordered_sum, select_pair
from mathkern.numerics.logarithm import log_pair
from mathkern.numerics.polynomial import horner, padded_square
from mathkern.numerics.stirling import STIRLING_FROM, deviance, log_factorial, log_scaled_factorial
from mathkern.numerics.tails import Tail

DATA = load("incomplete_beta")

UNIFORM_FROM, UNIFORM_REACH = 12, 0.6
"""The least h and the largest offset/h of the uniform expansion, for which 34 terms are enough."""

_SERIES_TERMS = {FLOAT64: (5.0, 47.0), WIDE: (4.5, 25.0)}
"""So many terms, and so many more for the root of max(x, b*x/12), leave 2**-55 or 2**-30."""

_INVERSES = [1 / n for n in range(2, 34)]

_BACKWARD_LEVELS = 3
"""So many levels of the fraction damp the rounding errors of the rest, which is summed forward."""

_TOLERANCE = {FLOAT64: 2.0**-52, WIDE: 2.0**-31}
"""Of that rest. Where it converges slowly, and more is left over, those levels damp it the most."""

_MOST_LEVELS = 110
"""The fraction is slowest on the border of the series, where it takes 90."""


@dataclass(frozen=True)
class Route:
    """The method for each lane, and whether it works on the mirror image."""

    is_beside_end: Mask
    is_uniform: Mask
    is_mirrored: Mask
    key: Lanes
    """For `sort_by`."""


def route(shapes: Shapes, point: Point) -> Route:
    x, y, offset, h = point.x.hi, point.y.hi, point.offset.hi, shapes.harmonic()
    nearer = shapes.swapped(y < x)
    depth = minimum(x, y) * (nearer.b + 3)
    is_beside_end = (nearer.a < 1) & (depth <= 1)
    is_uniform = (h >= UNIFORM_FROM) & (abs(offset) <= h * UNIFORM_REACH)
    is_mirrored = select(is_beside_end, y < x, offset < 0)
    # n levels of the fraction leave about exp(-4*sqrt(n*(z + n*y))), with z = (a + b)*y.
    far = select(is_mirrored, x, y)
    z = (shapes.a + shapes.b) * far
    effort = 430 / (z + sqrt(fma(z, z, far * 380)))
    # The series is slower farther from its end, and where its recurrence has to raise b.
    kind: Lanes = select(nearer.b < STIRLING_FROM, 10.0, 1.0) + select(is_mirrored, 18.0, 0.0)
    key = select(is_beside_end, fma(depth, 8.0, kind), select(is_uniform, 0.0, effort + 37))
    return Route(is_beside_end, is_uniform, is_mirrored, key)


def beta_tail(shapes: Shapes, point: Point) -> Tail:
    """The density is the derivative with respect to log(x/y). This is the caller's `sort_by`."""
    way, h = route(shapes, point), shapes.harmonic()
    sort_by(way.key)
    turned, point = shapes.swapped(way.is_mirrored), point.mirrored(way.is_mirrored)
    a, b = turned.a, turned.b

    def by_deviance() -> Tail:
        exponent = log_fall(turned, point)

        def uniform() -> Tail:
            return _uniform((b - a) / (a + b), h * shapes.weight, exponent)

        def off_centre() -> Tail:
            at_mean = hoisted(log_scaled_binomial, shapes.a, shapes.b)
            return Tail((exponent - at_mean).normalize(), _fraction(a, b, point), h, h < 0)

        return by_regime((way.is_uniform, uniform), otherwise=off_centre)

    tail = by_regime((way.is_beside_end, lambda: _series(a, b, point)), otherwise=by_deviance)

    def lowered() -> HiLo:
        lifts = exact_product(a, select(way.is_beside_end, 0.0, point.lift)) + shapes.lift
        exponent = (tail.exponent - lifts * _ln2(a)).normalize()
        return select_pair(is_finite(exponent.hi), exponent, HiLo.of(a.like(-math.inf)))

    is_unusual = (shapes.lift + point.lift > 0) | ~is_finite(tail.exponent.hi)
    exponent = amend(tail.exponent, is_unusual, lowered, warns=False)
    is_upper = select(way.is_mirrored, ~tail.is_upper, tail.is_upper)
    return replace(tail, exponent=exponent, is_upper=is_upper)


def log_fall(shapes: Shapes, point: Point) -> HiLo:
    """The logarithm of x**a * y**b over its value at the mean, but for the lifts."""
    total = exact_sum(shapes.a, shapes.b)
    first = deviance(shapes.a, total * point.x, -point.offset)
    second = deviance(shapes.b, total * point.y, point.offset)
    return (first + second).normalize().scaled(-shapes.weight)


def log_scaled_binomial(a: Lanes, b: Lanes) -> HiLo:
    """At the mean, x**a * y**b / beta(a, b) is h over the exponential of this."""
    total = exact_sum(a, b)
    whole = log_scaled_factorial(total.hi)
    whole = HiLo(whole.hi, whole.lo + total.lo / fma(total.hi, 2.0, 1 / 3))  # a rough slope
    return (log_scaled_factorial(a) + log_scaled_factorial(b) - whole).normalize()


def _uniform(skew: Lanes, h: Lanes, exponent: HiLo) -> Tail:
    """With the exponent as -h*u**2/2, the density in u is a Gaussian times a power series.

    Integration by parts turns each power into lower ones, and leaves erfc and a polynomial whose
    coefficients are c(k) = series(k + 1) + (k + 2)/h * c(k + 2). The whole integral is 1 + c(1)/h.
    """
    variance, z, square = 1 / h, sqrt(abs(exponent.hi)), padded_square(skew)
    deviation = sqrt(variance)
    u = z * deviation * -math.sqrt(2)
    total = this = following = h.nothing()
    for k, column in reversed(list(enumerate(DATA["uniform"].columns(h.format)))):
        series = horner(square, column) if k % 2 else horner(square, column) * skew
        this, following = fma(following * variance, k + 2.0, series), this
        total = fma(total, u, this)
    height = deviation / math.sqrt(2 * math.pi) / fma(following, variance, 1.0)
    factor = fma(-total, height, positive_erfcx(z) * 0.5)
    return Tail(exponent, HiLo.of(factor), h * height, h < 0)


def _fraction(a: Lanes, b: Lanes, point: Point) -> HiLo:
    """b*(a + 1)/(a + b), over offset + 1 + α(1)/(β(1) + α(2)/(β(2) + ...)). No β is negative.

    With t = n*(b - n)*x/(a + 2n - 1),

        α(n) = t * (a + n - 1) * (a + b + n - 1)*x/(a + 2n - 1), and for n = 1 that times (a + 1)/a,
        β(n) = n + t + (a + n)/(a + 2n + 1) * (offset + 1 + n*(1 + y)).
    """
    x, total, next_a, start = point.x.hi, exact_sum(a, b), exact_sum(a, 1.0), point.offset + 1.0
    ratio = total * point.x / next_a
    held = minimum(a, 2.0**1000)  # so that its reciprocal is normal: only that ratio depends on it
    share, rise = ratio.rounded() * (held + 1), start.rounded()

    def reciprocal(n: Lanes) -> Lanes:
        return 1 / (held + fma(n, 2.0, -1.0))

    def level(n: Lanes, this: Lanes, following: Lanes) -> tuple[Lanes, Lanes]:
        """α(n) and β(n), given the reciprocals for n and n + 1."""
        t = (b - n) * x * (n * this)
        alpha = t * ((held + (n - 1)) * this) * fma(n - 1, x, share)
        return alpha, fma((held + n) * following, fma(n, 1 + point.y.hi, rise), n + t)

    def forward(state: tuple[Lanes, ...]) -> tuple[Lanes, ...]:
        """Steed's method: each convergent adds a multiple of what the last one added."""
        change, rest, inverse, n, this = state
        following = reciprocal(n + 1)
        alpha, beta = level(n, this, following)
        inverse, product = 1 / (beta + alpha * inverse), alpha * inverse
        change = change * (product * -inverse)
        return change, rest + change, inverse, n + 1, following

    counts = [a.like(n + 1.0) for n in range(_BACKWARD_LEVELS + 2)]
    reciprocals = [reciprocal(n) for n in counts]
    *levels, (alpha, beta) = map(level, counts, reciprocals, reciprocals[1:])
    inverse, least = 1 / beta, levels[-1][1] * _TOLERANCE[a.format]
    change = alpha * inverse
    first: tuple[Lanes, ...] = change, change, inverse, counts[-1], reciprocals[-1]
    rest = iterate(first, lambda state: abs(state[0]) > least, forward, _MOST_LEVELS)[1]
    for alpha, beta in reversed(levels[1:]):
        rest = alpha / (beta + rest)
    fraction = start + ratio * point.x * exact_sum(b, -1.0) / exact_sum(levels[0][1], rest)

    # The larger shape is divided first, so that only the result can underflow. Where it does,
    # the exponent is so large that no logarithm shows the factor.
    larger, lesser = (select_pair(m, next_a, HiLo.of(b)) for m in (a >= b, a < b))
    factor = larger / total * lesser / fraction
    return HiLo(maximum(factor.hi, a.format.min_normal), factor.lo)


def _series(a: Lanes, b: Lanes, point: Point) -> Tail:
    """x**a/(a*beta(a, b)) * (1 + a*sum), where the sum is of (1 - b)_n * x**n/(n! * (a + n)).

    Each factor is 1 + O(a) and is known by its excess, so 1 less their product keeps its precision.
    Without the a + n, the same terms make y**(b - 1) for the density.
    """
    x, bx, zero = point.x, b * point.x.hi, a.like(0.0)

    def add_term(k: Counter, sums: tuple[Lanes, Lanes]) -> tuple[Lanes, Lanes]:
        ratio = fma(-bx, k.entry(_INVERSES), x.hi)
        return ratio * (sums[0] + 1 / (a + (k.value + 1))), fma(ratio, sums[1], ratio)

    least, rate = _SERIES_TERMS[a.format]
    terms = fma(sqrt(maximum(x.hi, bx * (1 / 12))), rate, least)
    rest, power = count_down((zero, zero), terms, add_term, len(_INVERSES))
    first = x * exact_sum(-b, 1.0)
    excess = first * (HiLo.of(a) / ordered_sum(1.0, a) + a * rest)
    series = HiLo.of(a.like(1.0)).plus_smaller(excess)

    base, log_rest, surplus, reciprocal = hoisted(_normalization, a, b)
    exponent = ((log_pair(base * x) - _ln2(a) * point.lift) * a + log_rest).normalize()
    density = a * point.y.hi * fma(first.hi, 1 + power, 1.0) * reciprocal.hi
    lower = Tail(exponent, series * reciprocal, density, a < 0)

    _, s, e = expm1_parts(maximum(exponent.hi, -40.0))  # the lower tail is far the lesser there
    growth = (exact_sum(s, -1.0) + e * s).plus_small(exponent.lo * s)
    complement = (surplus - excess - growth * series) * reciprocal
    is_upper = complement.hi < 0.5
    upper = Tail(HiLo.of(zero), complement, density * fma(s, e.rounded(), s), is_upper)
    return upper.where(is_upper, lower)


def _normalization(a: Lanes, b: Lanes) -> tuple[HiLo, HiLo, HiLo, HiLo]:
    """c, g, e and 1/(1 + e) in 1/(a*beta(a, b)) = c**a * exp(g)/(1 + e). Errors shrink with a < 1.

    The recurrence takes b up to where Stirling's formula holds. That is subtracted term by term
    from the formula for c, which is a more.
    """

    def add_factor(k: Counter, e: HiLo) -> HiLo:
        ratio = HiLo.of(a) / (b + (k.value - 1))
        return (e + ratio + e * ratio).normalize()

    steps, zero = maximum(STIRLING_FROM - floor(b), 0.0), HiLo.constant(a, (0.0, 0.0))
    surplus = count_down(zero, steps, add_factor, int(STIRLING_FROM))
    low, high = b + steps, (exact_sum(b, steps) + a).normalize()
    s = a * 0.5 / fma(a, 0.5, low)  # log(high/low) = 2*atanh(s)
    cubic = (low - 0.5) * s * (s * s)
    logs = fma(cubic, horner(padded_square(s), logarithm.DATA["series"][a.format]), -fma(s, a, s))

    # The remainder is u*P(u**2), and Horner's rule gives P's divided difference too.
    u, v = 1 / low, 1 / high.hi
    *lower, highest = stirling.DATA["remainder"][a.format]
    value, divided, u_squared, v_squared = a.like(highest), a.nothing(), *map(padded_square, (u, v))
    for coefficient in reversed(lower):
        value, divided = fma(value, v_squared, coefficient), fma(divided, u_squared, value)
    remainders = a * u * v * fma(u * (u + v), divided, value)
    log_rest = (-log_factorial(a) + (logs - remainders)).normalize()
    return high, log_rest, surplus, HiLo.of(a.like(1.0)) / (surplus + 1.0)


def _ln2(like: Lanes) -> HiLo:
    return HiLo.constant(like, logarithm.DATA["ln2"][like.format])
