"""Angles in degrees: their sine, cosine and tangent, and the way to and from radians.

For positive angles, zeros and poles have SciPy's signs: sindg(180) and cosdg(90) are -0, and tandg
gives only +0 and +inf. Negative angles follow by symmetry.
"""

import math

from mathkern.kernels.declaration import kernel
from mathkern.lanes import (
    Lanes,
    amend,
    copysign,
    exponent,
    flip_sign,
    floor,
    fma,
    is_between,
    is_finite,
    maximum,
    power_of_two,
    rint,
    select,
)
from mathkern.numerics.angles import TANGENT_PARTS, cosine, sine, tangent
from mathkern.numerics.coefficients import load
from mathkern.numerics.hilo import HiLo, select_pair
from mathkern.numerics.reduction import Angle

_FACTORS = load("angles")

PERIOD_IN_BINADES = 12
"""2**12 is 1 mod 45. So for a multiple of 8, a factor of 2**12 changes nothing mod 360."""


@kernel()
def degrees(x: Lanes) -> Lanes:
    """x times 180/π, which is held in two floats."""
    return _times(x, *_FACTORS["degrees"][x.format])


@kernel()
def radians(x: Lanes) -> Lanes:
    """x times π/180, which is held in two floats."""
    return _times(x, *_FACTORS["radians"][x.format])


@kernel(screened=True)
def sindg(x: Lanes) -> Lanes:
    """The sine's core, with x reduced exactly to 45° or less before it meets π/180."""
    return flip_sign(sine(_reduce(abs(x))), x)


@kernel(screened=True)
def cosdg(x: Lanes) -> Lanes:
    """The cosine's core, with x reduced exactly to 45° or less before it meets π/180."""
    return cosine(_reduce(abs(x)))


@kernel(screened=True)
def tandg(x: Lanes) -> Lanes:
    """The tangent's core, with x reduced exactly to 11.25° or less before it meets π/180."""
    angle = _reduce(abs(x), TANGENT_PARTS)
    on_axis = (angle.r.hi == 0) & (angle.sector & (TANGENT_PARTS - 1) == 0)

    def zero_or_pole() -> Lanes:
        return select(angle.sector & TANGENT_PARTS == 0, x.like(0.0), math.inf)

    return flip_sign(amend(tangent(angle), on_axis, zero_or_pole), x)


def _reduce(x: Lanes, parts: int = 1) -> Angle:
    """Any x >= 0, in degrees. The angle has twice the precision, so the cores' budgets hold."""
    format = x.format
    factor = HiLo.constant(x, _FACTORS["radians"][format])
    tiny = format.min_normal * 2.0 ** (2 * format.precision)  # below, a low part may be subnormal

    def reduce(x: Lanes) -> Angle:
        shifter = format.shifter / parts
        shifted = fma(x, 1 / 90, shifter)
        return Angle(shifted.bits, factor * fma(shifted - shifter, -90.0, x))

    def extreme() -> Angle:
        angle = reduce(_without_turns(x))
        return Angle(angle.sector, select_pair(x < tiny, HiLo.of(radians(x)), angle.r))

    angle, unusual = reduce(x), ~is_between(x, tiny, _moderate(x))
    # Zero, infinity and NaN come out right as they are.
    return amend(angle, unusual, lambda: amend(angle, unusual & (x > 0) & is_finite(x), extreme))


def _moderate(x: Lanes) -> float:
    """Up to here the rounding of 1/90 adds 1/128 of a degree at most, which the series allow."""
    return 2.0 ** (x.format.precision - 7)


def _without_turns(x: Lanes) -> Lanes:
    """A moderate angle that is exactly x mod 360, for any finite x >= 0."""
    multiples_of_eight = x.format.fraction_bits + 3  # from this exponent up
    periods = floor(maximum(exponent(x) - multiples_of_eight, 0) / PERIOD_IN_BINADES)
    x = x * power_of_two(periods * -PERIOD_IN_BINADES)  # below 2**(precision + 14)
    return fma(rint(x * (1 / 360)), -360.0, x)


def _times(x: Lanes, hi: float, lo: float) -> Lanes:
    """x*(hi + lo), rounded once.

    That costs 0.5 ULP. The low product is left out where it would be infinite, and where it would
    be subnormal, which adds 0.32 and makes 0.82.
    """
    if not x.format.compensated:
        return x * hi
    has_tail = is_between(abs(x), x.format.min_normal / abs(lo), math.inf)
    return copysign(fma(x, hi, select(has_tail, x, 0.0) * lo), x)
