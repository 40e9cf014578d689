"""Dawson's integral D, Faddeeva's function w, and the Voigt profile.

For z = x + iy in the first quadrant, w(z) = smooth(z) + weight(z) * exp(-z**2):

                        smooth part                                     weight
    |z| >= 7.75         the asymptotic series                           1 beside the axis, else 0
    y < 0.3             2i/sqrt(π) * D(z), by Taylor's series           1
    elsewhere           the midpoint rule for w's integral              that of the rule's pole

The midpoint rule with its pole is Al Azah and Chandler-Wilde's. In every region the real part of
the smooth part is y times a slope, so it stays accurate however near the axis z is. Symmetries
give the other quadrants. float32 is computed in WIDE lanes.
"""

import math
from collections.abc import Iterable
from functools import partial

from mathkern.kernels.declaration import kernel
from mathkern.lanes import (
    Lanes,
    Mask,
    amend,
    by_regime,
    clamp,
    decompose,
    flip_sign,
    floor,
    fma,
    is_nan,
    iterate,
    maximum,
    minimum,
    scale,
    select,
)
from mathkern.lanes.tables import lookup_row
from mathkern.numerics.coefficients import load
from mathkern.numerics.exponential import exp_parts
from mathkern.numerics.hilo import HiLo, exact_product, select_pair
from mathkern.numerics.phasor import LARGEST_SHIFT, PARTS, phasor
from mathkern.numerics.piecewise import Pieces, reach
from mathkern.numerics.polynomial import padded_square
from mathkern.numerics.reduction import reduce_moderate, reduce_radians

DATA = load("line_shapes")

Complex = tuple[Lanes, Lanes]

DAWSON_FAR_PIECE = 15

TAYLOR_STEP = 0.5
FAR = 15.5 * TAYLOR_STEP
"""Sixteen points of Taylor's series reach so far."""

STRIP = 0.3
"""The terms of w cancel more as y rises in Taylor's series, and as it falls in the other rule."""

HEAVY_NODES = 2.0
"""The nodes below this have 99% of the weight. A rounded square would err alike in all of them."""

BESIDE_AXIS = 2.0**-20
"""Far out and above this height, exp(-z**2) is under 2**-59 of the real part."""

DISTANT = 2.0**30
"""From here, the first term of the asymptotic series is all that counts."""

LARGEST_EXPONENT = 1600.0
"""exp of this overflows whatever float it is multiplied by, and its reciprocal underflows."""

_BOOST = 128
"""A small factor is so many binades too large until the last step, so that it is not subnormal."""

_WHOLE = 2.0**_BOOST
"""A weight of 1."""


@kernel(widens=True)
def dawsn(x: Lanes) -> Lanes:
    """x times a piecewise polynomial, or far out 1/x times a polynomial in 1/x**2.

    The fit costs 0.1 ULP, the terms past the linear one 0.15 and the last rounding 0.5.
    """
    size, table = abs(x), DATA["dawsn"]
    pieces = Pieces.of(table, minimum(size, reach(table, x.format)))
    is_near, inverse = pieces.below(DAWSON_FAR_PIECE), HiLo.of(x.like(1.0)) / size
    p = pieces.pair(select(is_near, size, padded_square(inverse.hi)))
    y = (p * select_pair(is_near, HiLo.of(size), inverse)).rounded()
    return flip_sign(select(size == math.inf, 0.0, y), x)


@kernel(registers=2, widens=True)
def wofz(real: Lanes, imaginary: Lanes) -> Complex:
    """Taylor's series beside the real axis, the midpoint rule above it, and a series far out.

    Below the axis w(z) = 2*exp(-z**2) - w(-z), which is NaN if it needs a phase 2xy that overflows.
    """
    x, y, is_below = abs(real), abs(imaginary), imaginary < 0
    (slope, height), weight, is_far = _smooth_part(x, y)
    smooth = amend((y * slope, height), (x > DISTANT) | (y > DISTANT), partial(_first_term, x, y))

    # Below the axis, w is the conjugate of (2 - weight)*exp(-z**2) - smooth.
    u, v = weight
    weight = select(is_below, 2 * _WHOLE - u, u), select(is_below, -v, v)
    counts = is_below | ~is_far | (y < BESIDE_AXIS)
    (u, v), n = _gaussian(HiLo.of(x), HiLo.of(y), weight, counts)
    u, v = scale(u, n), scale(v, n)
    return (
        select(is_below, -(smooth[0] - u), smooth[0] + u),
        flip_sign(select(is_below, smooth[1] - v, smooth[1] + v), real),
    )


@kernel(registers=2, widens=True)
def voigt_profile(x: Lanes, sigma: Lanes, gamma: Lanes) -> Lanes:
    """The real part of `wofz`, with the argument in hi/lo form and the exponents kept apart."""
    x, width, larger = abs(x), abs(gamma), maximum(abs(x), gamma)

    def lorentzian() -> Lanes:
        return select(larger == 0, math.inf, _over_norm(width, 1 / math.pi, x, width))

    profile = by_regime(
        (larger >= sigma * DISTANT, lorentzian), otherwise=partial(_convolved, x, sigma, width)
    )
    is_valid = (sigma >= 0) & (gamma >= 0) & ~is_nan(x)
    return select(is_valid, select(sigma == math.inf, 0.0, profile), math.nan)


def _convolved(offset: Lanes, sigma: Lanes, gamma: Lanes) -> Lanes:
    """Re w((offset + i*gamma)/(sigma*sqrt(2))) / (sigma*sqrt(2π)), with sigma = 2**k * m."""
    k, m = decompose(sigma)
    factor, peak = (
        HiLo.constant(m, DATA[name][m.format]) / m for name in ("root_of_half", "normal_peak")
    )
    x, y = factor * scale(offset, -k), factor * scale(gamma, -k)
    (slope, _), weight, is_far = _smooth_part(x.rounded(), y.rounded())
    (core, _), n = _gaussian(x, y, weight, ~is_far | (y.hi < BESIDE_AXIS))
    wings = (factor * peak * scale(gamma, _BOOST - k) * slope).rounded()
    # Far out the terms could underflow unless they are scaled first. Near, they could overflow.
    first = select(is_far, -k, 0.0)
    total = scale(wings, first - _BOOST) + scale(core * peak.rounded(), first + n)
    return scale(total, -k - first)


def _smooth_part(x: Lanes, y: Lanes) -> tuple[Complex, Complex, Mask]:
    """Its real part over y and its imaginary part, the weight, and whether z is far out."""
    norm = fma(x, x, padded_square(y))
    is_far, is_low = ~(norm < FAR**2), y < STRIP
    plain_weight = select(is_low, x.like(_WHOLE), 0.0), x.like(0.0)
    smooth, weight = by_regime(
        (is_far, lambda: (_asymptotic(x, y, norm), plain_weight)),
        (is_low, lambda: (_taylor(x, y), plain_weight)),
        otherwise=lambda: (_midpoint_rule(x, y), _pole_weight(x, y)),
    )
    return smooth, weight, is_far


def _asymptotic(x: Lanes, y: Lanes, norm: Lanes) -> Complex:
    """i/z * S(u), where u = 1/z**2 and S(u) = a*u + b."""
    inverse = 1 / norm
    cosine, sine = x * inverse, y * inverse
    xx, yy = padded_square(cosine), padded_square(sine)
    series = reversed(DATA["asymptotic"][x.format])
    a, b = _as_linear(map(x.like, series), xx - yy, inverse * inverse)
    return fma(a, fma(xx, 3.0, -yy), b) / norm, x * fma(a, fma(yy, -3.0, xx), b) / norm


def _taylor(x: Lanes, y: Lanes) -> Complex:
    """i*(a*d + b), where d = t + iy is the way from the nearest point on the real axis."""
    shifted = fma(x, 1 / TAYLOR_STEP, x.format.shifter)
    t = fma(shifted - x.format.shifter, -TAYLOR_STEP, x)
    row = lookup_row(DATA["taylor"].columns(x.format)[::-1], shifted.bits)
    a, b = _as_linear(row, t, fma(t, t, padded_square(y)))
    return -a, fma(a, t, b)


def _as_linear(highest_first: Iterable[Lanes], real: Lanes, norm: Lanes) -> tuple[Lanes, Lanes]:
    """Real a and b with P(u) = a*u + b, for a complex u of this real part and squared modulus.

    Since u**2 = 2*real*u - norm, each of P's real coefficients costs two FMAs, and not four.
    """
    a, b, *others = highest_first
    for coefficient in others:
        a, b = fma(a, real + real, b), fma(a, -norm, coefficient)
    return a, b


def _midpoint_rule(x: Lanes, y: Lanes) -> Complex:
    """iz times the sum of weight/(z**2 - node**2), from the smallest weight up."""

    def shifted(pair: HiLo, by: float) -> Lanes:
        return pair.hi + (pair.lo + by if abs(by) < HEAVY_NODES**2 else by)

    xx, yy = exact_product(x, x), exact_product(y, y)
    difference, norm, square = xx - yy, xx + yy, 4 * (xx * yy).rounded()
    slope = height = x.nothing()
    for node_squared, weight in zip(*DATA["rule"].columns(x.format), strict=True):
        gap = shifted(difference, -node_squared)
        term = weight / fma(gap, gap, square)
        slope = fma(term, shifted(norm, node_squared), slope)
        height = fma(term, shifted(norm, -node_squared), height)
    return slope, x * height


def _pole_weight(x: Lanes, y: Lanes) -> Complex:
    """2E/(1 + E), where E = exp(2πi*z/step). The pole counts up to the height π/step."""
    (frequency,) = DATA["frequency"][x.format]
    size = exp_parts(exact_product(y, -frequency)).rounded_if_normal()
    cosine, sine = phasor(reduce_moderate(x * frequency, PARTS), x.nothing())
    factor = select(y < frequency / 2, size * (2 * _WHOLE), 0.0) / fma(
        size, fma(cosine, 2.0, size), 1.0
    )
    return factor * (cosine + size), factor * sine


def _first_term(x: Lanes, y: Lanes) -> Complex:
    """i/(sqrt(π)*z)."""
    factor = DATA["asymptotic"][x.format][0]
    return _over_norm(y, factor, x, y), _over_norm(x, factor, x, y)


def _over_norm(numerator: Lanes, factor: float, x: Lanes, y: Lanes) -> Lanes:
    """factor*numerator/(x**2 + y**2), for a numerator that is x or y. Neither is negative."""
    larger, smaller = maximum(x, y), minimum(y, x)
    k, m = decompose(larger)
    norm = fma(m, m, padded_square(scale(smaller, -k)))
    quotient = scale(scale(numerator, _BOOST - k) * factor / norm, -k - _BOOST)
    return select(is_nan(x + y), math.nan, select(larger == math.inf, 0.0, quotient))


def _gaussian(x: HiLo, y: HiLo, weight: Complex, counts: Mask) -> tuple[Complex, Lanes]:
    """weight*exp(-z**2) as a complex number and a power of two, or zero where it does not count."""
    rough, zero = (y.hi - x.hi) * (y.hi + x.hi), x.hi.like(0.0)

    def compute() -> tuple[Complex, Lanes]:
        limited = HiLo.of(clamp(rough, -LARGEST_EXPONENT, LARGEST_EXPONENT))
        power = exp_parts(select_pair(rough < LARGEST_EXPONENT, (y - x) * (y + x), limited))
        u, v = _turned(weight, select_pair(x.hi == 0, HiLo.of(zero), (x * y).scaled(-2.0)))
        size = power.rounded_mantissa()
        return (u * size, v * size), floor(power.step.n) - _BOOST

    is_lost = ~counts | (rough < -LARGEST_EXPONENT)
    return by_regime((is_lost, lambda: ((zero, zero), zero)), otherwise=compute)


def _turned(w: Complex, angle: HiLo) -> Complex:
    """w*exp(i*angle). The low part of a huge angle is no mere shift, and takes a second turn."""
    zero = angle.hi.like(0.0)

    def turn(state: tuple[Lanes, ...]) -> tuple[Lanes, ...]:
        u, v, hi, lo = state
        later = select(abs(lo) > LARGEST_SHIFT, lo, 0.0)
        cosine, sine = phasor(reduce_radians(hi, PARTS), lo - later)
        return fma(u, cosine, -(v * sine)), fma(u, sine, v * cosine), later, zero

    start: tuple[Lanes, ...] = *w, angle.hi, zero + angle.lo
    u, v, *_ = iterate(start, lambda state: state[2] != 0, turn, most=2)
    return u, v
