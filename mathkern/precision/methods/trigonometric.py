"""sin(a + r) = sin(a)*cos(r) + cos(a)*sin(r), with a a multiple of π/16 and |r| <= π/32."""

import math
from collections.abc import Callable
from dataclasses import replace

from mathkern.lanes import Bits, Lanes, amend, exceeds, flip_sign, floor, fma, rint
from mathkern.lanes.rare import out_of_line
from mathkern.numerics.angles import bit_as_sign
from mathkern.numerics.hilo import HiLo, ordered_fma, ordered_sum
from mathkern.numerics.multiword import Multiword
from mathkern.numerics.multiword_series import sin_and_cos, turns_in
from mathkern.numerics.polynomial import horner
from mathkern.numerics.reduction import Angle
from mathkern.precision.methods import UNIT, numbers, pair, tabled
from mathkern.precision.nearest import (
    TINY_EXPONENT,
    Estimate,
    Midpoint,
    Tamed,
    as_they_are,
    lifted,
    method,
    needs_lifting,
)

SECTORS = 16
"""In half a turn."""
MODERATE = 2.0**20
"""Up to here, the number of sectors times the middle part of π/16 is exact."""
MODERATE_HALF_TURNS = 2.0**46


def _radians(x: Lanes) -> Angle:
    """Cody and Waite's method errs by 2**-135 * x. If that is 2**-77 of r, it will not do."""
    shifted = fma(x, SECTORS / math.pi, x.format.shifter)
    k = shifted - x.format.shifter
    head, middle, last = numbers("sector")
    r = ordered_sum(fma(-k, head, x), k * -middle)  # the first term has no bits below the second's

    def in_full(x: Lanes) -> tuple[Lanes, ...]:
        turns = turns_in(x)
        k = rint(turns.pair().hi * (2 * SECTORS))
        r = (turns - k * (0.5 / SECTORS)).pair() * pair("pi", x).scaled(2.0)
        r = ordered_sum(r.hi, r.lo)
        return k + x.format.shifter, r.hi, r.lo

    is_hard = exceeds(k, MODERATE * SECTORS / math.pi) | (abs(r.hi) < x * 2.0**-58)
    usual: tuple[Lanes, ...] = shifted, r.hi, fma(-k, last, r.lo)
    shifted, hi, lo = amend(usual, is_hard, lambda: out_of_line("sectors", in_full, x, outputs=3))
    return Angle(shifted.bits, HiLo(hi, lo))


def _half_turns(x: Lanes) -> Angle:
    shifter = x.format.shifter / SECTORS
    shifted = x + shifter
    return Angle(shifted.bits, pair("pi", x) * (x - (shifted - shifter)))


def _direction(sector: Bits) -> tuple[HiLo, HiLo]:
    """The sine and cosine of the sector, less any half turns."""
    return tabled("sines", sector), tabled("cosines", sector)


def _rotate(s: HiLo, c: HiLo, r: HiLo) -> tuple[HiLo, Lanes]:
    """s*cos(r) + c*sin(r) = s + c*r - z/6 * (3s + c*r) + z**2 * rest, with z = r**2, and a bound.

    Only the last term is in plain floats. s is at most twice the result, and so rest is at most
    0.092 of it. Budget, in u: z**2 is off by 8.4, since it leaves r.lo out; rest by 2.3; the last
    sum by 1. That is 1.08u * z**2 of 1.5u. The fits and the reduction add 1 unit of 4.
    """
    z, turned = r * r, c * r
    head = ordered_sum(s.hi, turned.hi)
    bracket = fma(s.hi, 3.0, turned.hi)
    bracket_lo = (fma(s.hi, 3.0, -bracket) + turned.hi) + fma(s.lo, 3.0, turned.lo)
    factor = z * -pair("sixth", r.hi)
    total = ordered_fma(factor.hi, bracket, head.hi)
    lo = fma(factor.hi, bracket_lo, fma(factor.lo, bracket, s.lo + turned.lo))
    rest = fma(s.hi, horner(z.hi, numbers("cos")), turned.hi * horner(z.hi, numbers("sin")))
    fourth = z.hi * z.hi
    value = HiLo(total.hi, fma(fourth, rest, lo + (total.lo + head.lo)), normalized=False)
    return value, fma(fourth, 1.5 * 2.0**-53, 4 * UNIT)


def _sine(angle: Angle, quarter_turns: int = 0) -> Estimate:
    sector = angle.sector + quarter_turns * SECTORS // 2
    value, error = _rotate(*_direction(sector), angle.r)
    sign = bit_as_sign(sector, SECTORS.bit_length() - 1)
    hi, lo = flip_sign(value.hi, sign), flip_sign(value.lo, sign)
    return Estimate(HiLo(hi, lo, normalized=False), error)


def _tangent(angle: Angle) -> Estimate:
    (s, c), r = _direction(angle.sector), angle.r
    (sine, error), (cosine, _) = _rotate(s, c, r), _rotate(c, -s, r)
    return Estimate(sine / cosine, error * 2)


def _sin_excess(midpoint: Midpoint, turns: Multiword) -> Multiword:
    return sin_and_cos(turns)[0] - midpoint.over()


def _cos_excess(midpoint: Midpoint, turns: Multiword) -> Multiword:
    return sin_and_cos(turns)[1] - midpoint.over()


def _tan_excess(midpoint: Midpoint, turns: Multiword) -> Multiword:
    sin, cos = sin_and_cos(turns)
    shift = midpoint.exponent.like(16.0)  # a tangent is below 2**62
    excess = sin.scaled(-shift) - cos * midpoint.over(shift)
    return excess.where(cos.pair().hi > 0, -excess)


Excess = Callable[[Midpoint, Multiword], Multiword]


def _of_radians(excess: Excess) -> Callable[[Midpoint, Lanes], Multiword]:
    return lambda midpoint, x: excess(midpoint, turns_in(x))


def _of_half_turns(excess: Excess) -> Callable[[Midpoint, Lanes], Multiword]:
    return lambda midpoint, x: excess(midpoint, Multiword.of(x * 0.5))


def _within_a_turn(x: Lanes) -> Lanes:
    return fma(floor(x * 0.5), -2.0, x)


def _tame_odd(x: Lanes) -> Tamed:
    return lifted(_within_a_turn(x))


def _with_positive_zero(estimate: Estimate) -> Estimate:
    return replace(estimate, value=replace(estimate.value, hi=estimate.value.hi + 0.0))


@method(_of_radians(_sin_excess))
def sin(x: Lanes) -> Estimate:
    return _sine(_radians(x))


@method(_of_radians(_cos_excess))
def cos(x: Lanes) -> Estimate:
    return _sine(_radians(x), quarter_turns=1)


sincos = sin, cos


@method(_of_radians(_tan_excess))
def tan(x: Lanes) -> Estimate:
    return _tangent(_radians(x))


@method(_of_half_turns(_sin_excess), tame=_tame_odd)
def sinpi(x: Lanes) -> Estimate:
    unusual = needs_lifting(x) | (x > MODERATE_HALF_TURNS)
    return replace(_with_positive_zero(_sine(_half_turns(x))), unusual=unusual)


@method(_of_half_turns(_cos_excess), tame=lambda x: as_they_are(_within_a_turn(x)))
def cospi(x: Lanes) -> Estimate:
    estimate = _with_positive_zero(_sine(_half_turns(x), quarter_turns=1))
    return replace(estimate, unusual=x > MODERATE_HALF_TURNS)


@method(_of_half_turns(_tan_excess), tame=_tame_odd)
def tanpi(x: Lanes) -> Estimate:
    """A pole gives NaN. A zero, whose sign alternates, is unusual like any tiny result."""
    estimate = _tangent(_half_turns(x))
    is_tiny = abs(estimate.value.hi) < 2.0**TINY_EXPONENT
    return replace(estimate, unusual=is_tiny | (x > MODERATE_HALF_TURNS))
