"""Each is the angle of a point. The second look is at its side of the ray at the midpoint."""

from mathkern.lanes import (
    Lanes,
    decompose,
    flip_sign,
    fma,
    has_sign_bit,
    is_between,
    maximum,
    minimum,
    scale,
    select,
)
from mathkern.numerics.hilo import HiLo, exact_product, ordered_fma, ordered_sum, select_pair
from mathkern.numerics.multiword import Multiword
from mathkern.numerics.multiword_series import constant, sin_and_cos
from mathkern.numerics.polynomial import horner
from mathkern.precision.methods import UNIT, numbers, pair, tabled
from mathkern.precision.nearest import Estimate, Midpoint, Tamed, clamped, method

ERROR = 8 * UNIT
SLOPES = 16
STEEPEST = 2.0**70
"""From here on, arctan rounds as it does at infinity."""


def _small_angle(rise: HiLo, run: HiLo) -> HiLo:
    """arctan(c) + arctan(t), for 0 <= rise <= run, with c a multiple of 1/16 and |t| <= 1/31.

    t - t**3/3 is in hi/lo form. The next term is 2**-22.1 of t, which is no larger than the
    result, so each u in it costs 0.23. Budget: its eight roundings 1.9; the fit 0.8: 2.7 of 8.
    """
    shifter = rise.hi.format.shifter / SLOPES
    shifted = minimum(rise.hi / run.hi, 1 - 1 / SLOPES) + shifter
    c = shifted - shifter
    # The high part is exact: c has four bits, and the difference is at most a sixteenth of the run.
    numerator = HiLo(fma(-c, run.hi, rise.hi), fma(-c, run.lo, rise.lo))
    denominator = ordered_fma(c, rise.hi, run.hi)
    t = numerator / HiLo(denominator.hi, denominator.lo + fma(c, rise.lo, run.lo))

    z, third = exact_product(t.hi, t.hi), pair("sixth", c).scaled(-2.0)
    cube = z * t.hi
    head = ordered_fma(cube.hi, third.hi, t.hi)
    lo = fma(cube.lo, third.hi, head.lo + fma(t.lo, fma(z.hi, z.hi, -z.hi), t.lo))
    lo = fma(cube.hi, horner(z.hi, [third.lo, *numbers("arctan")]), lo)
    base = tabled("slopes", shifted.bits)
    return ordered_sum(base.hi, head.hi).plus_small(base.lo + lo)


def _angle(rise: HiLo, run: HiLo, side: Lanes | None = None) -> HiLo:
    """Of the point (±run, rise), which is on the left where `side` has its sign bit."""
    is_steep = rise.hi > run.hi
    small = _small_angle(select_pair(is_steep, run, rise), select_pair(is_steep, rise, run))
    sign, flat = select(is_steep, rise.hi.like(-1.0), 1.0), rise.hi.like(0.0)
    if side is not None:
        sign, flat = flip_sign(sign, side), select(has_sign_bit(side), 1.0, flat)
    base = pair("pi", sign).scaled(select(is_steep, 0.5, flat))
    return ordered_fma(small.hi, sign, base.hi).plus_small(fma(small.lo, sign, base.lo))


def _other_side(x: Lanes) -> HiLo:
    """sqrt(1 - x**2)."""
    square = exact_product(x, x)
    return ordered_sum(1.0, -square.hi).plus_small(-square.lo).sqrt()


def _ray(midpoint: Midpoint) -> tuple[Multiword, Multiword]:
    return sin_and_cos(midpoint.over() * constant("turns_per_radian", midpoint.exponent))


def _excess(midpoint: Midpoint, y: Lanes, x: Lanes) -> Multiword:
    n, _ = decompose(maximum(y, abs(x)))
    sin, cos = _ray(midpoint)
    return cos * scale(y, -n) - sin * scale(x, -n)


def _tame(y: Lanes, x: Lanes) -> Tamed:
    """Bring the exponents within 60 of each other.

    Past that, a small angle is y/x less under 2**-118 of it. y/x is either a midpoint or at least
    2**-108 from one, so only the sign of that correction matters.
    """
    (k, rise), (n, run) = decompose(y), decompose(x)
    gap = minimum(maximum(k - n, -60.0), 60.0)
    shift = select(x > 0, minimum(k - n - gap, 0.0), 0.0)
    return (scale(rise, gap), flip_sign(run, x)), shift


@method(lambda m, x: -(_ray(m)[0] - x))
def arcsin(x: Lanes) -> Estimate:
    return Estimate(_angle(HiLo.of(x), _other_side(x)), ERROR)


@method(lambda m, x: _ray(m)[1] - x)
def arccos(x: Lanes) -> Estimate:
    return Estimate(_angle(_other_side(x), HiLo.of(abs(x)), side=x), ERROR)


@method(lambda m, x: _excess(m, x, x.like(1.0)), tame=clamped(0, STEEPEST))
def arctan(x: Lanes) -> Estimate:
    return Estimate(_angle(HiLo.of(minimum(x, STEEPEST)), HiLo.of(x.like(1.0))), ERROR)


@method(_excess, tame=_tame)
def arctan2(y: Lanes, x: Lanes) -> Estimate:
    ordinary = is_between(y, 2.0**-200, 2.0**200) & is_between(abs(x), 2.0**-200, 2.0**200)
    return Estimate(_angle(HiLo.of(y), HiLo.of(abs(x)), side=x), ERROR, ~ordinary)
