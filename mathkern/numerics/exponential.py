"""The exponential core: b**x = 2**n * b**r, where n is a multiple of 1/8 and r is what is left.

The eight powers 2**(j/8) come from a table that fits in a register or two. SHORT lanes do
without it: their n is whole, so r ranges 8 times as far, and the mantissa is from 0.7 to 1.42.
"""

import math
from dataclasses import dataclass

from mathkern.formats import Format
from mathkern.lanes import (
    Lanes,
    Mask,
    amend,
    exceeds,
    fma,
    lookup,
    scale_near_one,
)
from mathkern.lanes.tables import scaled_entry
from mathkern.numerics.coefficients import Entry, Values, load
from mathkern.numerics.hilo import HiLo, as_pair
from mathkern.numerics.polynomial import estrin, horner

DATA = load("exponential")


def step_bits(format: Format) -> int:
    """How many bits n has after the point."""
    heads, _ = DATA["steps"].columns(format)
    return len(heads).bit_length() - 1


@dataclass(frozen=True)
class Eighths:
    """2**n = 2**floor(n) * head * exp(tail), for the multiple n of 1/8."""

    n: Lanes
    shifted: Lanes
    """Holds 8n in its low bits."""
    head: Lanes
    tail: Lanes

    def is_extreme(self) -> Mask:
        """Whether a mantissa between 1/2 and 2 may leave the normal range when it is scaled."""
        return exceeds(self.n, -2 - self.n.format.min_exponent)

    def scaled_head(self, power_of_two: float = 1.0) -> Lanes:
        """2**n but for the tail, times a constant, where that is normal."""
        heads, _ = DATA["steps"].columns(self.n.format)
        return scaled_entry([head * power_of_two for head in heads], self.n, self.shifted)

    def scale(self, mantissa: Lanes) -> Lanes:
        """mantissa * 2**floor(n), for a positive mantissa within 2**±32, whatever the result."""
        return scale_near_one(mantissa, self.n)


@dataclass(frozen=True)
class Exponential:
    """2**floor(step.n) * step.head * (1 + excess), to 0.15 ULP. |excess| < 0.045."""

    step: Eighths
    excess: Lanes

    @property
    def mantissa(self) -> HiLo:
        """Between 0.95 and 1.92."""
        return HiLo(self.step.head, self.step.head * self.excess, normalized=False)

    def over(self, k: Lanes) -> "Exponential":
        """Divided by 2**k, for whole k."""
        step = self.step
        return Exponential(Eighths(step.n - k, step.shifted - k, step.head, step.tail), self.excess)

    def rounded_mantissa(self) -> Lanes:
        return fma(self.step.head, self.excess, self.step.head)

    def rounded_if_normal(self, power_of_two: float = 1.0) -> Lanes:
        """Times a constant. Right unless that is near an end of the range. NaN flows through."""
        s = self.step.scaled_head(power_of_two)
        return fma(s, self.excess, s)

    def rounded_anywhere(self) -> Lanes:
        return self.step.scale(self.rounded_mantissa())

    def rounded(self) -> Lanes:
        """The nearest float, or nearly. Lanes near either end of the range are unusual."""
        return amend(self.rounded_if_normal(), self.step.is_extreme(), self.rounded_anywhere)


def nearest_step(x: Lanes, log2_base: float = 1 / math.log(2)) -> Eighths:
    """The step nearest to x * log2_base."""
    shifter = x.format.shifter / 2 ** step_bits(x.format)
    shifted = fma(x, log2_base, shifter)
    heads, tails = DATA["steps"].columns(x.format)
    tail = lookup(tails, shifted.bits) if x.format.compensated else x.nothing()
    return Eighths(shifted - shifter, shifted, lookup(heads, shifted.bits), tail)


def remainder(x: HiLo, step: Eighths, log_of_2: Values) -> HiLo:
    """x - n*log_of_2, by Cody and Waite's method.

    The first step is exact: 8n is whole, and the difference is under a sixteenth of log_of_2.
    """
    unit = HiLo.constant(x.hi, log_of_2)
    head = fma(-step.n, unit.hi, x.hi)
    if x.lo.absent:  # whoever has no low part wants none back
        return HiLo.of(fma(-step.n, unit.lo, head))
    return HiLo(head, fma(-step.n, unit.lo, x.lo), normalized=False)


def exponential(step: Eighths, reduced: Lanes, series: Entry) -> Exponential:
    """2**n * b**reduced, where b**r = 1 + r*series(r)."""
    return Exponential(step, fma(reduced, horner(reduced, series[reduced.format]), step.tail))


def exp_parts(x: Lanes | HiLo) -> Exponential:
    """exp(x), before it is rounded and scaled. Beyond twice the range it means nothing."""
    x = as_pair(x).normalize()
    return exp_near(x, x.hi)


def times_exp(y: HiLo, x: Lanes) -> Lanes:
    """y*exp(x), rounded, for any x. If that is near an end of the range, y is from 2**-30 to 1."""
    power = exp_parts(x)
    return power.step.scale((y * power.mantissa).rounded())


def exp_near(x: HiLo, estimate: Lanes) -> Exponential:
    """`exp_parts` for a low part of up to about 1/16, given x to a few ULP."""
    step = nearest_step(estimate)
    return exponential(step, remainder(x, step, DATA["ln2"][x.hi.format]).rounded(), DATA["exp"])


def exp2_parts(x: Lanes | HiLo) -> Exponential:
    """2**x, in the same form."""
    x = as_pair(x).normalize()
    step = nearest_step(x.hi, 1.0)
    return exponential(step, (x.hi - step.n) + x.lo, DATA["exp2"])


def expm1_parts(x: Lanes | HiLo) -> tuple[Eighths, Lanes, HiLo]:
    """The step, s and e with exp(x) = s * (1 + e), where s is a normal float.

    e is accurate relative to exp(x) - 1, and e.lo is below 2% of that.
    """
    x = as_pair(x).normalize()
    step, format = nearest_step(x.hi), x.hi.format
    r = remainder(x.plus_small(step.tail), step, DATA["ln2"][format])
    rounded = r.rounded()
    lo = fma(rounded * rounded, estrin(rounded, DATA["expm1"][format]), r.lo)
    return step, step.scaled_head(), HiLo(r.hi, lo, normalized=False)
