"""What the methods for Bessel functions of real order have in common."""

from dataclasses import dataclass

from mathkern.formats import Format
from mathkern.lanes import Bits, Lanes, convert, copysign, floor, fma, rint, scale
from mathkern.lanes.arithmetic import to_integer
from mathkern.numerics.angles import sine_and_cosine
from mathkern.numerics.coefficients import load
from mathkern.numerics.exponential import exp_parts
from mathkern.numerics.hilo import HiLo, exact_sum, select_pair
from mathkern.numerics.reduction import Angle

DATA = load("bessel_orders")
PI = load("trigonometric")["pi"]

SURELY_OUT = 1400.0
"""exp of this overflows, and its reciprocal underflows, beside any mantissa and any weight."""


@dataclass(frozen=True)
class Kind:
    """Bessel's equation or the modified one. Many formulas differ only in a sign."""

    is_modified: bool
    is_scaled: bool = False
    """Whether K has the factor exp(x). If I is wanted, both have exp(-x) instead."""

    @property
    def sign(self) -> float:
        return 1.0 if self.is_modified else -1.0


@dataclass(frozen=True)
class Scaled:
    """mantissa * 2**twos. It may be out of range until it has met its weight."""

    mantissa: Lanes
    twos: Lanes

    @staticmethod
    def of(mantissa: HiLo, growth: HiLo, twos: Lanes) -> "Scaled":
        """mantissa * exp(growth) * 2**twos, for any growth."""
        limit = HiLo.of(copysign(SURELY_OUT, growth.hi))
        power = exp_parts(select_pair(abs(growth.hi) < SURELY_OUT, growth, limit))
        return Scaled((mantissa * power.mantissa).rounded(), floor(power.step.n) + twos)

    def rounded(self) -> Lanes:
        return scale(self.mantissa, self.twos)

    def times(self, weight: Lanes) -> Lanes:
        return scale(self.mantissa * weight, self.twos)


@dataclass(frozen=True)
class Pair:
    """The two solutions, which grow and decay by reciprocal factors.

    With g = exp(growth) * 2**twos, J or I is regular/g, and Y or K is singular*g.
    """

    regular: HiLo
    singular: HiLo
    growth: HiLo
    twos: Lanes

    @staticmethod
    def of(regular: HiLo, singular: HiLo, growth: HiLo | None, format: Format) -> "Pair":
        """From FLOAT64 lanes."""
        zero = HiLo.of(convert(regular.hi.like(0.0), format))
        exponent = zero if growth is None else in_format(growth, format)
        return Pair(in_format(regular, format), in_format(singular, format), exponent, zero.hi)


def in_format(x: HiLo, format: Format) -> HiLo:
    """A FLOAT64 pair as it is, or rounded to WIDE lanes."""
    return x if format.compensated else HiLo.of(convert(x.rounded(), format))


def constant(name: str, like: Lanes) -> HiLo:
    return HiLo.constant(like, DATA[name][like.format])


def waves(quadrants: HiLo, sector: Bits | int = 0) -> tuple[Lanes, Lanes]:
    """The sine and cosine of (sector + quadrants)*π/2, for a moderate number of quadrants."""
    whole = rint(quadrants.hi)
    half_pi = HiLo.constant(whole, PI[whole.format]).scaled(0.5)
    r = exact_sum(quadrants.hi - whole, quadrants.lo) * half_pi
    return sine_and_cosine(Angle(to_integer(whole) + sector, r))


def modulated(sine: Lanes, cosine: Lanes, p_minus_one: Lanes, q: Lanes) -> HiLo:
    """P*sine + Q*cosine. Over its envelope, Y has this form, and so has J a quadrant on."""
    return exact_sum(sine, fma(sine, p_minus_one, cosine * q))
