"""The sine and tangent of a reduced angle."""

from mathkern.lanes import Bits, Lanes, Mask, flip_sign, fma, select
from mathkern.numerics.hilo import HiLo, ordered_fma, rounded_quotient, select_pair
from mathkern.numerics.polynomial import horner
from mathkern.numerics.reduction import DATA, Angle


def bit_as_sign(quadrant: Bits, position: int) -> Bits:
    return quadrant << (quadrant.format.bits - 1 - position)


def is_odd(quadrant: Bits) -> Mask:
    return bit_as_sign(quadrant, 0) < 0


def sine(angle: Angle) -> Lanes:
    result = sine_or_cosine(angle.r, is_odd(angle.quadrant))
    return flip_sign(result, bit_as_sign(angle.quadrant, 1))


def cosine(angle: Angle) -> Lanes:
    return sine(Angle(angle.quadrant + 1, angle.r))


def sine_or_cosine(r: HiLo, wants_cosine: Mask) -> Lanes:
    """sin(r) = r + r*z*S(z) or cos(r) = 1 + z*(-1/2 + z*C(z)), where z = r**2.

    Each lane picks its coefficients, so that one polynomial serves both. In the cosine, the
    roundings of z and of the bracket cost 0.23 and 0.16 ULP at most.
    """
    z, tail = _tail(r, wants_cosine)
    return select(wants_cosine, fma(z, tail, 1.0), r.hi + tail)


def sine_pair(angle: Angle) -> HiLo:
    """The sine before its last rounding, to 0.4 ULP."""
    wants_cosine = is_odd(angle.quadrant)
    z, tail = _tail(angle.r, wants_cosine)
    pair = ordered_fma(tail, select(wants_cosine, z, 1.0), select(wants_cosine, 1.0, angle.r.hi))
    return pair.flipped(bit_as_sign(angle.quadrant, 1))


def _tail(r: HiLo, wants_cosine: Mask) -> tuple[Lanes, Lanes]:
    format = r.hi.format
    cross = r.hi * r.lo
    z = fma(r.hi, r.hi, cross + cross)
    pairs = zip(DATA["cos"][format], DATA["sin"][format], strict=True)
    series = horner(z, [select(wants_cosine, z.like(c), s) for c, s in pairs])
    return z, fma(select(wants_cosine, z, z * r.hi), series, select(wants_cosine, -0.5, r.lo))


def tangent(angle: Angle) -> Lanes:
    """r/d in even quadrants and -d/r in odd ones, where d = r*cot(r) = 1 + z*P(z).

    The cotangent's series is the shorter: its first pole is twice as far away.
    """
    r, odd = angle.r, is_odd(angle.quadrant)
    z = r.hi * r.hi
    series = horner(z, DATA["cot"][z.format])
    d = ordered_fma(z, series, 1.0)
    if z.format.compensated:
        z_lo = fma(r.hi + r.hi, r.lo, fma(r.hi, r.hi, -z))
        d = HiLo(d.hi, fma(z_lo, series, d.lo))
    divisor = select(odd, r.rounded(), d.hi)
    quotient = rounded_quotient(select_pair(odd, d, r), select_pair(odd, r, d), divisor)
    return flip_sign(quotient, bit_as_sign(angle.quadrant, 0))
