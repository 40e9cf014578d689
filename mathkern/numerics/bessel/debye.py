"""Debye's expansions, which hold far from the turning point at w = sqrt(v**2 ± x**2) = 0.

With the sums `even` and `odd` of the terms P_k(v**2/w**2)/w**k, and g = v*log((v + w)/x) - w,

    J or I = exp(-g) * (even + odd) / sqrt(2πw),
    -Y*π/2 or K = exp(g) * (even - odd) * sqrt(π/2w).

Past the turning point w is imaginary, and g becomes a phase. At v = 0 these are Hankel's
expansions, and as x goes to 0 they are Stirling's. An error in g is a relative error in the
result, so all of this runs in hi/lo form, for float32 too.
"""

from mathkern.formats import FLOAT64, Format
from mathkern.lanes import (
    Lanes,
    Mask,
    by_regime,
    convert,
    fma,
    lookup,
    maximum,
    minimum,
    rint,
    select,
)
from mathkern.numerics.bessel.pair import DATA, Kind, Pair, constant, modulated, waves
from mathkern.numerics.hilo import HiLo, exact_product, exact_sum, ordered_sum, select_pair
from mathkern.numerics.logarithm import log_quotient
from mathkern.numerics.polynomial import horner
from mathkern.numerics.reduction import reduce_radians

DEPTH = 29.0
"""The least distance d from a turning point, as the change of g along the way.

Term k is about gamma(k)/(2d)**k/π, so the 16th is below 2**-55, and the 7th below 2**-33.
"""

HUGE, SHRINK = 2.0**400, 2.0**-600
"""Arguments beyond the first are scaled by the second, so that their squares are far in range."""


def holds(order: Lanes, x: Lanes, kind: Kind) -> Mask:
    """Whether the distance is at least `DEPTH`."""
    if kind.is_modified:
        return fma(order, order, x * x) >= DEPTH**2
    larger = maximum(order, x)
    ratio = minimum(order, x) / larger
    square = fma(-ratio, ratio, 1.0)  # of w/larger
    # The distance is larger * square**1.5 / divisor. Each divisor is 3 at the turning point. The
    # first errs by 1% at most, and the second only on the safe side.
    divisor = select(x > order, horner(ratio, [1.0, 1.57, 0.43]), fma(square, -1.8, 3.0))
    width, limit = larger * square, DEPTH * divisor
    return width * width * square >= limit * limit


def by_expansion(order: Lanes, argument: Lanes, kind: Kind) -> Pair:
    format = order.format
    order, argument = convert(order, FLOAT64), convert(argument, FLOAT64)
    is_huge = maximum(order, argument) > HUGE
    shrink: Lanes = select(is_huge, SHRINK, 1.0)
    restore: Lanes = select(is_huge, 1 / SHRINK, 1.0)
    v, x = order * shrink, maximum(argument * shrink, FLOAT64.min_normal)

    order_squared = exact_product(v, v)
    if kind.is_modified:
        w = (order_squared + exact_product(x, x)).sqrt()
    else:
        larger, smaller = maximum(v, x), minimum(v, x)
        w = (ordered_sum(larger, -smaller) * ordered_sum(larger, smaller)).sqrt()
    envelope = HiLo.of(select(is_huge, SHRINK**0.5, 1.0)) / w.sqrt()
    oscillates = x > v
    sign = 1.0 if kind.is_modified else select(oscillates, -1.0, 1.0)
    reciprocal = 1 / w.hi
    p = v * reciprocal
    even, odd = _sums(p * p * sign, reciprocal * shrink, sign, format)

    def gap() -> HiLo:
        """|w - x|, with no cancellation."""
        return order_squared / (w + x)

    def monotonic() -> Pair:
        growth = log_quotient(w + v, x) * v - (gap() if kind.is_scaled else w)
        root = constant("root_two_over_pi", v)
        factor = constant("root_half_pi", v) if kind.is_modified else -root
        regular = envelope * root.scaled(0.5) * ordered_sum(1.0, even + odd)
        singular = envelope * factor * ordered_sum(1.0, even - odd)
        return Pair.of(regular, singular, growth.normalize().scaled(restore), format)

    def oscillating() -> Pair:
        """The phase is w - v*arctan(w/v) - π/4. For w > v, x and v*π/2 are taken out exactly."""
        is_far, pair = w.hi > v, HiLo.of(v)
        turn = _arctan(select_pair(is_far, pair, w), select_pair(is_far, w, pair)) * v
        rest = select_pair(is_far, turn, w) - select_pair(is_far, gap(), turn)
        angle = reduce_radians(select(is_far, argument, 0.0))
        radians = rest.normalize().scaled(restore) + exact_sum(angle.r.hi, angle.r.lo)
        quadrants = radians * constant("two_over_pi", v)
        offset = exact_sum(select(is_far, _less_turns(order), 0.0), 0.5)
        phase = exact_sum(_less_turns(quadrants.hi), _less_turns(quadrants.lo)) - offset
        sine, cosine = waves(phase, angle.sector)
        amplitude = envelope * constant("root_two_over_pi", v)
        j, y = modulated(cosine, -sine, even, -odd), modulated(sine, cosine, even, -odd)
        return Pair.of(amplitude * j, amplitude * y, None, format)

    if kind.is_modified:
        return monotonic()
    return by_regime((oscillates, oscillating), otherwise=monotonic)


def _sums(
    p_squared: Lanes, reciprocal: Lanes, sign: Lanes | float, format: Format
) -> tuple[Lanes, Lanes]:
    """even - 1 and odd. Where w is imaginary the sign is negative, and odd has lost a factor i."""
    terms = [horner(p_squared, polynomial) for polynomial in DATA["debye"].columns(format)]
    z = reciprocal * reciprocal * sign
    return z * horner(z, terms[1::2]), reciprocal * horner(z, terms[::2])


def _less_turns(quadrants: Lanes) -> Lanes:
    """The remainder by 4, which is exact."""
    return fma(rint(quadrants * 0.25), -4.0, quadrants)


def _arctan(rise: HiLo, run: HiLo) -> HiLo:
    """arctan(rise/run) to 2**-67, for a slope from 0 to 1: a tabled angle, and what is left."""
    slopes, hi, lo = DATA["slopes"].columns(FLOAT64)
    index = fma(rise.hi / run.hi, len(slopes) - 1.0, FLOAT64.shifter).bits
    slope, angle = lookup(slopes, index), HiLo(lookup(hi, index), lookup(lo, index))
    t = (rise - run * slope) / run.plus_smaller(rise * slope)
    z = t.hi * t.hi
    tail = z * fma(t.hi, horner(z, DATA["arctan"][FLOAT64]), -t.lo)
    return angle.plus_smaller(t).plus_small(tail)
