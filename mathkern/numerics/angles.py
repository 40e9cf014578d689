"""The sine and tangent of a reduced angle."""

from mathkern.formats import FLOAT32, FLOAT64
from mathkern.lanes import Bits, Lanes, Mask, flip_sign, fma, has_bit, lookup, select, shorten
from mathkern.numerics.hilo import HiLo
from mathkern.numerics.polynomial import horner, padded_square
from mathkern.numerics.reduction import DATA, Angle

TANGENT_PARTS = 4
"""`tangent` takes angles that are reduced by multiples of π/8."""

QUOTIENT_BITS = {FLOAT32: 8, FLOAT64: 20}
"""The bits that a product with a tabled rise or run has to spare."""


def bit_as_sign(sector: Bits, position: int) -> Bits:
    """One bit of the sector, moved to where `flip_sign` reads it."""
    return sector << (sector.format.bits - 1 - position)


def sine(angle: Angle) -> Lanes:
    result = sine_or_cosine(angle.r, has_bit(angle.sector, 0))
    return flip_sign(result, bit_as_sign(angle.sector, 1))


def cosine(angle: Angle) -> Lanes:
    return sine(Angle(angle.sector + 1, angle.r))


def sine_or_cosine(r: HiLo, wants_cosine: Mask) -> Lanes:
    """sin(r) = r - r*z*S(z) or cos(r) = 1 - z*(1/2 + z*C(z)), where z = r**2.

    Each lane picks its coefficients, so that one polynomial serves both. The last rounding costs
    0.5 ULP. In the cosine those of z and of the bracket add 0.23 and 0.16, which makes 0.89. In the
    sine, r*z*S is a ninth of the result at most: its roundings and series add 0.4, for 0.9.
    """
    format = r.hi.format
    minus_lo = -r.lo
    cross = r.hi * minus_lo
    z = fma(r.hi, r.hi, -(cross + cross))
    pairs = zip(DATA["cos"][format], DATA["sin"][format], strict=True)
    series = horner(z, [select(wants_cosine, z.like(-c), -s) for c, s in pairs])
    tail = fma(select(wants_cosine, z, z * r.hi), series, select(wants_cosine, 0.5, minus_lo))
    return select(wants_cosine, fma(-z, tail, 1.0), r.hi - tail)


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
