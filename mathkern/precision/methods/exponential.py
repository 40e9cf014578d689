"""exp(t) = 2**n * exp(r), with n a multiple of 1/256 and |r| <= log(2)/512 = 2**-9.53."""

import math
from dataclasses import dataclass

from mathkern.lanes import Lanes, Mask, exceeds, floor, fma, maximum, minimum, power_of_two
from mathkern.numerics.hilo import HiLo, as_pair, exact_sum, ordered_fma
from mathkern.numerics.multiword import Multiword
from mathkern.numerics.multiword_series import Exponential, constant
from mathkern.numerics.polynomial import horner
from mathkern.precision.methods import UNIT, numbers, pair, tabled
from mathkern.precision.nearest import Estimate, Midpoint, clamped, method

STEP_BITS = 8
EXP_ERROR, EXPM1_ERROR = 16 * UNIT, 8 * UNIT

SATURATED = 800.0
"""Beyond this |t|, exp(t) rounds to zero or to infinity."""


@dataclass(frozen=True)
class FineStep:
    """The multiple n of 1/256."""

    n: Lanes
    shifted: Lanes
    """Holds 256n in its low bits."""

    @staticmethod
    def nearest(x: Lanes, factor: float) -> "FineStep":
        shifter = x.format.shifter / 2**STEP_BITS
        shifted = fma(x, factor, shifter)
        return FineStep(shifted - shifter, shifted)

    def mantissa(self) -> HiLo:
        """2**(n - floor(n)), from two tables of 16. Its low part is at most 3u of it."""
        bits = self.shifted.bits
        return tabled("coarse_steps", bits >> 4) * tabled("fine_steps", bits)

    def is_extreme(self) -> Mask:
        return exceeds(self.n, -1 - self.n.format.min_exponent)


def _reduce(t: HiLo) -> tuple[FineStep, HiLo]:
    """r is within 2**-92, with a low part below 2**-41.

    Its high part is exact: unless n is 0, it is a multiple of 2**-62 below 2**-9.
    """
    step, ln2 = FineStep.nearest(t.hi, 1 / math.log(2)), pair("ln2", t.hi)
    return step, HiLo(fma(-step.n, ln2.hi, t.hi), fma(-step.n, ln2.lo, t.lo), normalized=False)


def exp_of(t: Lanes | HiLo) -> Estimate:
    """2**n * (1 + r.hi + rest), where rest = r.lo + r**2 * P(r) is below 2**-20.

    Budget: the fit 3.2; rounding r 1.4; its square, P, rest and the last sum 1 each; and the
    product of rest with the mantissa's low part, which is left out, 3. That is 12 of 16.
    """
    step, r = _reduce(as_pair(t))
    s, rounded = step.mantissa(), r.rounded()
    rest = fma(rounded * rounded, horner(rounded, numbers("exp")), r.lo)
    head = ordered_fma(s.hi, r.hi, s.hi)
    lo = fma(s.hi, rest, head.lo + fma(s.lo, rounded, s.lo))
    return Estimate(HiLo(head.hi, lo, False), EXP_ERROR, step.is_extreme(), floor(step.n))


def inverse_power(k: Lanes) -> Lanes:
    """2**-k, or where that is negligible beside 1, another number that is."""
    return power_of_two(-minimum(k, 200.0))


def expm1_of(x: Lanes) -> Estimate:
    """2**k * (s - 2**-k + s*e), where e = expm1(r) has r + r**2/2 in hi/lo form. For x >= -50.

    The result is no smaller than s*e but for 0.3%, and the cubic term is 2**-21.6 of that, so each
    u in it costs 0.33. Budget: its five roundings 1.7; the mantissa's low part times it 1; r.lo
    times it 1; the fit 0.5. That is 4.2 of 8.
    """
    step, r = _reduce(HiLo.of(x))
    s, k = step.mantissa(), floor(step.n)
    e = ordered_fma(r.hi, r.hi * 0.5, r.hi)
    cube = r.hi * r.hi * r.hi
    e_lo = fma(cube, horner(r.hi, numbers("expm1")), e.lo + fma(r.lo, e.hi, r.lo))
    base = exact_sum(s.hi, -inverse_power(k))
    head = ordered_fma(s.hi, e.hi, base.hi)  # at worst it halves the base, within one binade
    lo = fma(s.hi, e_lo, (head.lo + base.lo) + fma(s.lo, e.hi, s.lo))
    return Estimate(HiLo(head.hi, lo, False), EXPM1_ERROR, step.is_extreme(), k, sign=x)


def exp_excess(midpoint: Midpoint, t: Multiword) -> Multiword:
    power = Exponential.of(t)
    return power.rising - midpoint.over(power.n)


def _expm1_excess(midpoint: Midpoint, x: Lanes) -> Multiword:
    power = Exponential.of(Multiword.of(x))
    n = maximum(power.n, 0.0)
    return (
        power.rising.scaled(power.n - n) - Multiword.of(x.like(1.0)).scaled(-n) - midpoint.over(n)
    )


@method(lambda m, x: exp_excess(m, Multiword.of(x)), tame=clamped(-SATURATED, SATURATED))
def exp(x: Lanes) -> Estimate:
    return exp_of(x)


@method(
    lambda m, x: exp_excess(m, constant("ln2", x) * x), tame=clamped(-1100, 1100), has_ties=True
)
def exp2(x: Lanes) -> Estimate:
    """The one tie is 2**-1075."""
    return exp_of(pair("ln2", x) * x)


@method(lambda m, x: exp_excess(m, constant("ln10", x) * x), tame=clamped(-330, 330), has_ties=True)
def exp10(x: Lanes) -> Estimate:
    """The one tie is 10**23."""
    return exp_of(pair("ln10", x) * x)


@method(_expm1_excess, tame=clamped(-50, SATURATED))
def expm1(x: Lanes) -> Estimate:
    return expm1_of(maximum(x, -50.0))
