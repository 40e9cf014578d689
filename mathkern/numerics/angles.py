"""The sine and tangent of a reduced angle."""

import math
from collections.abc import Callable
from functools import partial, wraps

from mathkern.formats import FLOAT32, FLOAT64
from mathkern.lanes import Bits, Lanes, flip_sign, fma, has_bit, lookup, select, shorten
from mathkern.lanes.control import hasten
from mathkern.numerics.hilo import HiLo
from mathkern.numerics.polynomial import horner, padded_square
from mathkern.numerics.reduction import DATA, Angle, subtract_quadrants

TANGENT_PARTS = 4
"""`tangent` takes angles that are reduced by multiples of π/8."""

QUOTIENT_BITS = {FLOAT32: 8, FLOAT64: 20}
"""The bits that a product with a tabled rise or run has to spare."""

SURE_REACH = 0.785
"""Just short of π/4. No rounding can make another multiple of π/2 seem nearer."""

Unary = Callable[[Lanes], Lanes]


def bit_as_sign(sector: Bits, position: int) -> Bits:
    """One bit of the sector, moved to where `flip_sign` reads it."""
    return sector << (sector.format.bits - 1 - position)


def sine(angle: Angle) -> Lanes:
    """The last rounding costs 0.5 ULP. In an even sector the tail is a ninth of the result at most:
    its roundings add 0.24, its fit 0.05 and the low part's slope, taken as 1, 0.19, for 0.98. In an
    odd one the tail's own rounding adds 0.2, those within it 0.15 and the rest 0.06, for 0.91.
    """
    signs = bit_as_sign(angle.sector, 1)
    is_even = signs.as_float() == 0  # bit 0 has moved into the exponent, and no other is left
    hi, tail = angle.r.hi, _tail(angle.r, angle.sector)
    return flip_sign(select(is_even, hi - tail, fma(hi, tail, 1.0)), signs)


def cosine(angle: Angle) -> Lanes:
    return sine(Angle(angle.sector + 1, angle.r))


def sine_in(quadrant: int, r: HiLo) -> Lanes:
    """`sine` for a quadrant that is known while compiling."""
    return sine(Angle(r.hi.bits.like(quadrant), r))


def sine_and_cosine(angle: Angle) -> tuple[Lanes, Lanes]:
    """The bits of `sine` and `cosine`, for less than the two cost."""
    odd = has_bit(angle.sector, 0)
    sin_r, cos_r = sine_in(0, angle.r), sine_in(1, angle.r)
    return (
        flip_sign(select(odd, cos_r, sin_r), bit_as_sign(angle.sector, 1)),
        flip_sign(select(odd, sin_r, cos_r), bit_as_sign(angle.sector + 1, 1)),
    )


def sooner_if_small(is_cosine: bool) -> Callable[[Unary], Unary]:
    """In serial code, a result need not wait for a quadrant that is sure to be 0 or ±1."""

    def unreduced(x: Lanes) -> Lanes:
        return sine_in(int(is_cosine), HiLo.of(x))

    def one_quadrant_on(x: Lanes) -> Lanes:
        hi, minus_lo = subtract_quadrants(abs(x), x.like(1.0))
        result = sine_in(1 + is_cosine, HiLo(hi, -minus_lo))
        return result if is_cosine else flip_sign(result, x)

    def decorate(general: Unary) -> Unary:
        beyond = partial(
            hasten, lambda x: abs(abs(x) - math.pi / 2) < SURE_REACH, one_quadrant_on, general
        )
        return wraps(general)(partial(hasten, lambda x: abs(x) < SURE_REACH, unreduced, beyond))

    return decorate


def _tail(r: HiLo, sector: Bits) -> Lanes:
    """The t in sin(r) = r.hi - t, or for an odd sector in cos(r) = 1 + r.hi*t.

    Both are r.hi*P(r.hi**2) - r.lo, so each lane picks its coefficients and one polynomial serves.
    """
    format = r.hi.format
    sines, cosines = (0.0, *(-c for c in DATA["sin"][format])), (-0.5, *DATA["cos"][format])
    series = [lookup(pair, sector) for pair in zip(sines, cosines, strict=True)]
    minus_lo = 0.0 if r.lo.absent else -r.lo  # a zero tail must be +0, so that -0 keeps its sign
    return fma(r.hi, horner(padded_square(r.hi), series), minus_lo)


def sine_of_half_turns(sector: Bits, t: Lanes, is_dense: bool = False) -> Lanes:
    """sin(π*(sector/2 + t)), for |t| <= 1/4. π is in the series, so t needs no low part.

    The last rounding costs 0.5 ULP. In an even sector the tail is a ninth of the result at most:
    its roundings add 0.25 and its fit 0.1, for 0.85, or 0.97 if it underflows. In an odd one the
    series' roundings add 0.27, that of t**2 0.14 and the fit 0.05, for 0.96.

    If t `is_dense` in an odd sector, being x itself, then one step of it may not outrun the series'
    rounding. So most of the first term is kept out of that, and no result steps backwards.
    """
    format, z, kept_out = t.format, padded_square(t), -5.0 if is_dense else 0.0
    (pi_hi, pi_lo), (first, *others) = DATA["pi"][format], DATA["cospi"][format]
    pairs = zip((pi_lo, *DATA["sinpi"][format]), (first - kept_out, *others), strict=True)
    series = horner(z, [lookup(pair, sector) for pair in pairs])
    sin_t = fma(t, pi_hi, t * series)
    cos_t = 1 + fma(z, kept_out, z * series) if is_dense else fma(z, series, 1.0)
    signs = bit_as_sign(sector, 1)
    return flip_sign(select(signs.as_float() == 0, sin_t, cos_t), signs)  # as in `sine`


def tangent(angle: Angle) -> Lanes:
    """(rise*c + run*r)/(run*c - rise*r), with c = r*cot(r) and the direction from a table.

    The last rounding costs 0.5 ULP. It adds a correction below 3.3%, whose roundings cost 0.15.
    The error in c costs 0.15 and the tabled direction's 0.11, which makes 0.91.
    """
    r, format = angle.r, angle.r.hi.format
    rise, run = (lookup(column, angle.sector) for column in DATA["directions"].columns(format))
    z = padded_square(r.hi)
    c_minus_one = z * horner(z, DATA["cot"][format])
    rough_numerator = fma(run, r.hi, rise)
    denominator = fma(run, c_minus_one, fma(-rise, r.rounded(), run))
    if not format.compensated:
        return fma(rise, c_minus_one, rough_numerator) / denominator

    # Estimate the quotient to a few percent, and cut it short. Its residual is linear in c and r,
    # with exact weights, so neither side of the quotient is needed in hi/lo form.
    reciprocal = 1 / denominator
    quotient = shorten(rough_numerator * reciprocal, QUOTIENT_BITS[format])
    c_weight, r_weight = fma(-quotient, run, rise), fma(quotient, rise, run)
    residual = fma(c_minus_one, c_weight, fma(r.lo, r_weight, fma(r.hi, r_weight, c_weight)))
    return fma(residual, reciprocal, quotient)
