"""The sine and tangent of a reduced angle."""

from mathkern.formats import FLOAT32, FLOAT64
from mathkern.lanes import Bits, Lanes, Mask, flip_sign, fma, has_bit, lookup, select, shorten
from mathkern.numerics.hilo import HiLo
from mathkern.numerics.polynomial import horner, padded_square
from mathkern.numerics.reduction import DATA, Angle

TANGENT_PARTS = 4
"""`tangent` takes angles that are reduced by multiples of π/8."""

SHORT_QUOTIENT = {FLOAT32: 8, FLOAT64: 20}
"""The bits that a product with a tabled rise or run has to spare."""


def bit_as_sign(sector: Bits, position: int) -> Bits:
    return sector << (sector.format.bits - 1 - position)


def sine(angle: Angle) -> Lanes:
    result = sine_or_cosine(angle.r, has_bit(angle.sector, 0))
    return flip_sign(result, bit_as_sign(angle.sector, 1))


def cosine(angle: Angle) -> Lanes:
    return sine(Angle(angle.sector + 1, angle.r))


def sine_or_cosine(r: HiLo, wants_cosine: Mask) -> Lanes:
    """sin(r) = r - r*z*S(z) or cos(r) = 1 - z*(1/2 + z*C(z)), where z = r**2.

    Each lane picks its coefficients, so that one polynomial serves both. In the cosine, the
    roundings of z and of the bracket cost 0.23 and 0.16 ULP at most.
    """
    format = r.hi.format
    excess = -r.lo
    cross = r.hi * excess
    z = fma(r.hi, r.hi, -(cross + cross))
    pairs = zip(DATA["cos"][format], DATA["sin"][format], strict=True)
    series = horner(z, [select(wants_cosine, z.like(-c), -s) for c, s in pairs])
    drop = fma(select(wants_cosine, z, z * r.hi), series, select(wants_cosine, 0.5, excess))
    return select(wants_cosine, fma(-z, drop, 1.0), r.hi - drop)


def tangent(angle: Angle) -> Lanes:
    """(rise*c + run*r)/(run*c - rise*r), with c = r*cot(r) and the direction from a table."""
    r, format = angle.r, angle.r.hi.format
    rise, run = (lookup(column, angle.sector) for column in DATA["directions"].columns(format))
    z = padded_square(r.hi)
    bend = z * horner(z, DATA["cot"][format])  # c - 1
    rough_numerator = fma(run, r.hi, rise)
    denominator = fma(run, bend, fma(-rise, r.rounded(), run))
    if not format.compensated:
        return fma(rise, bend, rough_numerator) / denominator

    # Estimate the quotient to a few percent, and cut it short. That makes the residual's two
    # factors exact, so neither side of the quotient is needed in hi/lo form.
    reciprocal = 1 / denominator
    quotient = shorten(rough_numerator * reciprocal, SHORT_QUOTIENT[format])
    per_c, per_r = fma(-quotient, run, rise), fma(quotient, rise, run)
    residual = fma(bend, per_c, fma(r.lo, per_r, fma(r.hi, per_r, per_c)))
    return fma(residual, reciprocal, quotient)
