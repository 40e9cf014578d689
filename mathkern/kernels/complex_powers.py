"""2**z and z**w, for z = x + iy and w = a + ib.

| where | z**w |
|---|---|
| w is whole, and below 100 in size | repeated squaring, which carries its rounding errors along |
| z or w is zero, infinite or NaN | NumPy's values |
| elsewhere | exp(w*log(z)), with the angles counted in quadrants |
"""

import math
from dataclasses import replace
from functools import partial

from mathkern.formats import FLOAT32, FLOAT64
from mathkern.kernels.complex_exponential import DATA, Parts, exp_times, polar
from mathkern.kernels.complex_logarithm import clog, is_extreme, rescale, sum_of_squares
from mathkern.kernels.declaration import kernel
from mathkern.lanes import (
    Lanes,
    Mask,
    amend,
    binade,
    by_regime,
    copysign,
    decompose,
    exponent,
    flip_sign,
    fma,
    has_sign_bit,
    is_finite,
    is_infinite,
    is_nan,
    iterate,
    lookup,
    maximum,
    minimum,
    rint,
    scale,
    select,
    split,
)
from mathkern.lanes.rare import in_float64
from mathkern.numerics import exponential, reduction
from mathkern.numerics.angles import sine_and_cosine
from mathkern.numerics.hilo import HiLo, exact_product, exact_sum, ordered_fma, ordered_sum
from mathkern.numerics.logarithm import extended_log
from mathkern.numerics.polynomial import horner
from mathkern.numerics.reduction import Angle, reduce_huge

Pairs = tuple[HiLo, HiLo]

WHOLE_LIMIT = 100
"""As in NumPy, whose special values change here."""

MODERATE = {FLOAT32: 2.0**14, FLOAT64: 2.0**40}
"""Up to here, three parts of the period leave more than enough bits of the smallest remainder."""


@kernel(registers=4)
def cexp2(x: Lanes, y: Lanes) -> Parts:
    """exp(z*log(2)), with y reduced exactly by multiples of π/(2*log(2)) before it meets log(2).

    It errs as exp does.
    """
    format, size = x.format, abs(y)
    ln2 = HiLo.constant(x, exponential.DATA["ln2"][format])
    growth, lift = ln2 * x, 2 * format.precision
    real, imaginary = polar(growth, size, *sine_and_cosine(_reduce_multiple(size, ln2)))

    def tiny() -> Lanes:
        return exp_times(growth, (ln2 * (size * 2.0**lift)).rounded(), exponent=-lift)[0]

    is_tiny = (size > 0) & (size < format.min_normal / format.epsilon)
    return real, flip_sign(amend(imaginary, is_tiny, tiny), y)


def _reduce_multiple(y: Lanes, ln2: HiLo) -> Angle:
    """The angle y*log(2)."""
    head, middle, last = DATA["quarter_period"][y.format]
    shifted = fma(y, 1 / head, y.format.shifter)
    k = shifted - y.format.shifter
    product = exact_product(-k, middle)
    rest = exact_sum(fma(-k, head, y), product.hi).plus_small(fma(-k, last, product.lo))
    angle = Angle(shifted.bits, replace(rest * ln2, normalized=False).normalize())
    is_huge = (y > MODERATE[y.format]) & is_finite(y)
    return amend(angle, is_huge, lambda: reduce_huge(y, DATA["windows"]))


def _underflows(x: Lanes, y: Lanes, a: Lanes, b: Lanes) -> Mask:
    """Whether the modulus does. One part alone may be an exact zero."""
    (log_size,) = in_float64(_log_of_modulus, x, y, a, b, outputs=1)
    return (log_size < math.log(x.format.min_normal)) & ((x != 0) | (y != 0))


def _log_of_modulus(x: Lanes, y: Lanes, a: Lanes, b: Lanes) -> tuple[Lanes]:
    log_size, angle = clog(x, y)
    return (a * log_size - b * angle,)


@kernel(registers=4, widens=True, underflows=_underflows)
def cpow(x: Lanes, y: Lanes, a: Lanes, b: Lanes) -> Parts:
    """exp(w*log(z)) with 7 spare bits in the logarithm, or repeated squaring for a small whole w.

    In ULP of the modulus, the sine or cosine costs 1.2, the exponential 0.3 and the rounding 0.5.
    The logarithm costs 0.01 * |w|.
    """
    power = by_regime(
        (_is_small_whole(a, b), partial(_whole_power, x, y, a)),
        otherwise=partial(_exp_of_product, x, y, a, b),
    )
    is_zero_base, is_zero_exponent = (x == 0) & (y == 0), (a == 0) & (b == 0)
    are_finite = is_finite(x) & is_finite(y) & is_finite(a) & is_finite(b)

    def special() -> Parts:
        is_trivial = is_zero_base | is_zero_exponent
        zero: Lanes = select(is_zero_exponent | (a > 0), 0.0, math.nan)
        trivial: tuple[Lanes, ...] = select(is_zero_exponent, 1.0, zero), zero
        limit = partial(in_float64, _not_finite, x, y, a, b, outputs=2)
        real, imaginary = amend(trivial, ~(are_finite | is_trivial), limit)
        return real, imaginary

    return amend(power, is_zero_base | is_zero_exponent | ~are_finite, special)


def _is_small_whole(a: Lanes, b: Lanes) -> Mask:
    return (b == 0) & (rint(a) == a) & (abs(a) < WHOLE_LIMIT)


def _exp_of_product(x: Lanes, y: Lanes, a: Lanes, b: Lanes) -> Parts:
    """Counted in quadrants, the phase reduces exactly, and so (-1)**0.5 is just i."""
    half_pi = HiLo.constant(x, reduction.DATA["pi"][x.format]).scaled(0.5)
    inverse = HiLo.constant(x, DATA["inverse_half_pi"][x.format])
    n, u, v = amend((x.like(0.0), x, y), is_extreme(x, y), lambda: rescale(x, y))
    log_size, quadrants = _log_size(n, u, v), _quadrants(u, v, inverse)
    growth = log_size * a - quadrants * half_pi * b
    phase = quadrants * a + log_size * inverse * b

    # The sign goes in last, so that conjugates give conjugates.
    hi, lo = (_within_a_turn(flip_sign(part, phase.hi)) for part in (phase.hi, phase.lo))
    turn = exact_sum(hi, lo) if x.format.compensated else HiLo.of(hi)
    shifted = turn.hi + x.format.shifter
    r = half_pi * ordered_sum(turn.hi - (shifted - x.format.shifter), turn.lo)
    sin, cos = (part + 0.0 for part in sine_and_cosine(Angle(shifted.bits, r)))  # zeros are +0
    settled = growth.normalize()
    settled = replace(settled, hi=select(is_finite(growth.hi), settled.hi, growth.hi))
    real, imaginary = polar(settled, turn.hi, sin, cos)
    return real, flip_sign(imaginary, phase.hi)


def _within_a_turn(quadrants: Lanes) -> Lanes:
    return fma(rint(quadrants * 0.25), -4.0, quadrants)


def _log_size(n: Lanes, x: Lanes, y: Lanes) -> HiLo:
    """log(2**n * |z|)."""
    square = sum_of_squares(x, y, x.nothing())
    k, m = split(square.hi, 0.75)
    log = extended_log(fma(n, 2.0, k), m)
    if x.format.compensated:
        log = log.plus_small(square.lo / square.hi)
    return log.scaled(0.5).normalize()


def _quadrants(x: Lanes, y: Lanes, inverse_half_pi: HiLo) -> HiLo:
    """arctan2(y, x)/(π/2), within 2**-64, from the nearest of 16 slopes up to 1."""
    rise, run = minimum(abs(y), abs(x)), maximum(abs(x), abs(y))
    slopes = DATA["slopes"].columns(x.format)
    # Erring towards the lesser slope keeps the numerator's first difference exact.
    index = fma(rise / run, len(slopes[0]) - 1.01, x.format.shifter).bits
    slope, hi, lo = (lookup(column, index) for column in slopes)
    along = exact_product(slope, run)
    t = ordered_sum(rise - along.hi, -along.lo) / ordered_fma(slope, rise, run)
    z = t.hi * t.hi
    rest = t.plus_small(t.hi * z * horner(z, DATA["arctan"][x.format])) * inverse_half_pi
    octant = HiLo(hi, lo if x.format.compensated else lo.nothing()).plus_smaller(rest)

    is_steep = abs(y) > abs(x)
    axis: Lanes = select(is_steep, 1.0, select(has_sign_bit(x), x.like(2.0), 0.0))
    turned = octant.scaled(flip_sign(select(is_steep, x.like(-1.0), 1.0), x))
    return HiLo.of(axis).plus_smaller(turned).normalize().scaled(copysign(1.0, y))


def _whole_power(x: Lanes, y: Lanes, n: Lanes) -> Parts:
    """z is scaled to about 1 where a step, or the squared modulus, could leave the range."""
    is_far = (abs(exponent(abs(x) + abs(y))) + 1) * abs(n) > x.format.max_exponent // 3

    def moderate() -> tuple[Lanes, Lanes, Lanes]:
        k = decompose(maximum(abs(x), abs(y)))[0]
        return k, scale(x, -k), scale(y, -k)

    def scaled_back() -> Parts:
        return select(n == 1, x, scale(u, k * n)), select(n == 1, y, scale(v, k * n))

    k, c, d = amend((x.like(0.0), x, y), is_far, moderate)
    u, v = by_regime(
        ((n == 2) | (n == 3), partial(_square_or_cube, c, d, n)),
        otherwise=partial(_by_squaring, c, d, n),
    )
    return amend((u, v), is_far, scaled_back)


def _square_or_cube(x: Lanes, y: Lanes, n: Lanes) -> Parts:
    """Plain arithmetic will do: the cube's three roundings cost 3.3 ULP of the modulus at most."""
    p, q = x * x, y * y
    real = select(n == 2, p - q, x * fma(q, -3.0, p))
    return real, y * select(n == 2, x + x, fma(p, 3.0, -q))


def _by_squaring(x: Lanes, y: Lanes, n: Lanes) -> Parts:
    """From the leading bit of n down. Each part is exact if every step's parts fit a float."""
    base = HiLo.of(x), HiLo.of(y)

    def step(state: tuple[Pairs, Lanes, Lanes]) -> tuple[Pairs, Lanes, Lanes]:
        (real, imaginary), bit, left = state
        square = _sum(real * real, -(imaginary * imaginary)), (real * imaginary).scaled(2.0)
        is_set = left >= bit
        power = by_regime((is_set, partial(_product, square, base)), otherwise=lambda: square)
        return power, bit * 0.5, left - select(is_set, bit, 0.0)

    def reciprocal() -> Parts:
        norm = _sum(real * real, imaginary * imaginary)
        u, v = (real / norm).rounded(), (-imaginary / norm).rounded()
        return select(u == 0, 0.0 * -v, u), select(v == 0, 0.0 * u, v)  # as in NumPy's division

    def rounded() -> Parts:
        """Zeros keep their signs. From n = 4 on, a product with 1 + 0i makes 16 + 0i of (-2)**4."""
        u, v = (select(part.lo == 0, part.hi, part.rounded()) for part in (real, imaginary))
        return select(n < 4, u, fma(-0.0, v, u)), select(n < 4, v, fma(0.0, u, v))

    top, no_error = binade(n), x.like(0.0) if x.format.compensated else x.nothing()
    start = (HiLo(x, no_error), HiLo(y, no_error)), top * 0.5, abs(n) - top
    (real, imaginary), _, _ = iterate(start, lambda s: s[1] >= 1, step, WHOLE_LIMIT.bit_length())
    return by_regime((n < 0, reciprocal), otherwise=rounded)


def _product(z: Pairs, w: Pairs) -> Pairs:
    return _sum(z[0] * w[0], -(z[1] * w[1])), _sum(z[0] * w[1], z[1] * w[0])


def _sum(a: HiLo, b: HiLo) -> HiLo:
    """The low part stays small beside the modulus, which is all that a product needs."""
    return replace(a + b, normalized=True)


def _not_finite(x: Lanes, y: Lanes, a: Lanes, b: Lanes) -> Parts:
    """The first three powers are plain products, and the other small whole ones NaN.

    The rest are exp(w*log(z)), with Annex G's product, which is infinite if either factor is.
    """
    square = x * x - y * y, 2 * x * y
    cube = square[0] * x - square[1] * y, square[0] * y + square[1] * x
    whole = [
        select(a == 1, first, select(a == 2, second, select(a == 3, third, math.nan)))
        for first, second, third in zip((x, y), square, cube, strict=True)
    ]

    c, d = clog(x, y)
    u, v = a * c - b * d, a * d + b * c
    is_lost = is_nan(u) & is_nan(v) & (is_infinite(a) | is_infinite(b) | is_infinite(c))
    (p, q), (r, s) = _direction(a, b), _direction(c, d)
    u = select(is_lost, (p * r - q * s) * math.inf, u)
    v = select(is_lost, (p * s + q * r) * math.inf, v)
    vanishes, is_whole = u == -math.inf, _is_small_whole(a, b)
    real = select(vanishes, 0.0, u)
    imaginary = select(vanishes, select(v < 0, x.like(-0.0), 0.0), math.nan)
    return select(is_whole, whole[0], real), select(is_whole, whole[1], imaginary)


def _direction(x: Lanes, y: Lanes) -> list[Lanes]:
    """A finite number that points the same way. NaN counts as zero."""
    is_far = is_infinite(x) | is_infinite(y)
    return [
        select(is_infinite(part), copysign(1.0, part), select(is_far | is_nan(part), 0.0, part))
        for part in (x, y)
    ]
