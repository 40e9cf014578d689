"""The fields of a float: its class, its exponent and its mantissa."""

import math

from mathkern.lanes.arithmetic import clamp, copysign, floor, fma, select, to_float, to_integer
from mathkern.lanes.control import amend
from mathkern.lanes.target import primitive
from mathkern.lanes.values import Bits, Lanes, Mask


def is_nan(x: Lanes) -> Mask:
    return x != x


@primitive
def is_infinite(x: Lanes) -> Mask:
    return abs(x) == math.inf


@primitive
def is_finite(x: Lanes) -> Mask:
    return abs(x) < math.inf


@primitive
def is_regular(x: Lanes) -> Mask:
    """Finite, and not zero."""
    return is_between(abs(x), x.format.min_subnormal, math.inf)


@primitive
def is_normal(x: Lanes) -> Mask:
    return is_positive_normal(abs(x))


def is_subnormal(x: Lanes) -> Mask:
    """Told from the bits, which no floating-point mode changes."""
    return is_between(abs(x), x.format.min_subnormal, x.format.min_normal)


@primitive
def is_positive_normal(x: Lanes) -> Mask:
    return is_between(x, x.format.min_normal, math.inf)


@primitive
def is_between(x: Lanes, lowest: float, limit: float) -> Mask:
    """lowest <= x < limit, for positive ends: the bits of such floats are in the same order."""
    start = x.like(lowest).bits
    return (x.bits - start).below_unsigned(x.like(limit).bits - start)


@primitive
def exceeds(x: Lanes, limit: float) -> Mask:
    """|x| > limit, in a form that is cheap to branch on. x is computed, so no NaN in it signals."""
    return abs(x) > limit


@primitive
def has_bit(n: Bits, position: int) -> Mask:
    return (n << (n.format.bits - 1 - position)) < 0  # a blend reads the top bit


def shorten(x: Lanes, bits: int) -> Lanes:
    """x cut to this many significant bits, so that its products with short numbers are exact."""
    return (x.bits & -(1 << (x.format.precision - bits))).as_float()


def nearest_exponent(x: Lanes, factor: float, offset: int) -> tuple[Lanes, Lanes]:
    """n = rint(x * factor), and 2**(n + offset), which must be normal."""
    shifter = x.format.shifter + x.format.max_exponent + offset
    shifted = fma(x, factor, shifter)
    return shifted - shifter, (shifted.bits << x.format.fraction_bits).as_float()


def power_of_two(n: Lanes) -> Lanes:
    """2**n, for whole n in the range of normal floats."""
    format = n.format
    return ((n + (format.shifter + format.max_exponent)).bits << format.fraction_bits).as_float()


@primitive
def scale(x: Lanes, n: Lanes) -> Lanes:
    """x * 2**n, rounded once, for any x and any finite whole n. Other n give no sure result."""
    # Three steps cross the whole range. Going down, the two full ones come last, and each stops
    # `precision` short of a subnormal factor: if an earlier step rounds, the result is zero.
    format = x.format
    lowest, highest = format.min_exponent + format.precision, format.max_exponent
    last = clamp(n, lowest, highest)
    middle = clamp(n - last, lowest, highest)
    first = clamp(n - last - middle, format.min_exponent, highest)
    return x * power_of_two(first) * power_of_two(middle) * power_of_two(last)


def is_far_out(n: Lanes) -> Mask:
    """Whether 2**n takes every float within 2**±32 to zero or to infinity."""
    return abs(n) > 1.5 * n.format.max_exponent


@primitive
def scale_near_one(x: Lanes, n: Lanes) -> Lanes:
    """x * 2**floor(n) for positive x within 2**±32, and any n.

    Where n is far out of range, x may be anything and the result is 0 or infinity.
    """
    is_far = is_far_out(n)
    whole = floor(select(is_far, 0.0, n))  # computing an underflow is slower than choosing it
    half = floor(whole * 0.5)
    scaled = x * power_of_two(half) * power_of_two(whole - half)  # the first product is exact
    return select(is_far, select(n > 0, math.inf, 0.0), scaled)


@primitive
def scale_normal(x: Lanes, n: Lanes, shifted: Lanes, fraction_bits: int) -> Lanes:
    """x * 2**floor(n), where x and the result are normal.

    `n` is a multiple of 2**-fraction_bits, and `shifted` holds it in its low bits, as
    `n + shifter / 2**fraction_bits` does. Targets differ in which of the two they want.
    """
    exponent = (shifted.bits >> fraction_bits) << x.format.fraction_bits
    return (x.bits + exponent).as_float()


@primitive
def exponent(x: Lanes) -> Lanes:
    """floor(log2(x)), for positive normal x."""
    offset = x.like(2.0**x.format.fraction_bits)
    biased = ((x.bits >> x.format.fraction_bits) | offset.bits).as_float()
    return biased - (2.0**x.format.fraction_bits + x.format.max_exponent)


def mantissa(x: Lanes) -> Lanes:
    """|x| scaled into [1, 2), for normal x."""
    return ((x.bits & x.format.fraction_mask) | x.like(1.0).bits).as_float()


@primitive
def split(x: Lanes, lowest: float) -> tuple[Lanes, Lanes]:
    """k and m with x = 2**k * m and m in [lowest, 2*lowest), for positive normal x.

    For other x, k means nothing, and m is in that range or NaN with x.
    """
    format, start = x.format, x.like(lowest).bits
    moved = x.bits - start
    k = to_float(moved.shift_signed(format.fraction_bits))
    return k, ((moved & format.fraction_mask) + start).as_float()


def power_between(x: Lanes, m: Lanes) -> Lanes:
    """m/x, for normal floats that differ in their exponents alone, if that is normal."""
    return rough_quotient(m, x)


def binade(x: Lanes) -> Lanes:
    """The largest power of two that is not above |x|, for normal x."""
    return (x.bits & x.format.exponent_mask).as_float()


def rough_quotient(a: Lanes, b: Lanes, factor: float = 1.0) -> Lanes:
    """factor * a/b, for a power of two as the factor, and positive normal a, b and result.

    A float's bits are nearly its logarithm, so one subtraction divides. The result is up to an
    eighth too large, and exact if a/b or b is a power of two.
    """
    return (a.bits + (a.like(factor).bits - b.bits)).as_float()


def rough_reciprocal(x: Lanes, numerator: float = 1.0) -> Lanes:
    """numerator/x within 6%, for a power of two over a normal x. It is finite at zero.

    It is `rough_quotient` with the error centred, which is accurate enough to scale a residual.
    """
    centring = int(0.1 * 2**x.format.fraction_bits)
    return (x.like(numerator).bits + x.like(1.0).bits - centring - x.bits).as_float()


@primitive
def decompose(x: Lanes) -> tuple[Lanes, Lanes]:
    """k and m with |x| = 2**k * m and m in [1, 2), for finite, nonzero x.

    It does no arithmetic on a subnormal, which is slow on most processors.
    """
    size = abs(x)
    is_tiny = size < x.format.min_normal
    normal = select(is_tiny, (size.bits | x.like(1.0).bits).as_float() - 1, size)
    return exponent(normal) + select(is_tiny, x.like(x.format.min_exponent), 0.0), mantissa(normal)


@primitive
def fraction_and_exponent(x: Lanes) -> tuple[Lanes, Bits]:
    """C's `frexp`, for every x."""
    format = x.format
    field = x.bits & format.exponent_mask
    fraction = ((x.bits ^ field) | x.like(0.5).bits).as_float()
    fields = fraction, (field >> format.fraction_bits) + format.min_exponent
    return amend(fields, ~is_normal(x), lambda: decomposed_fraction(x), warns=False)


def decomposed_fraction(x: Lanes) -> tuple[Lanes, Bits]:
    """The same with no rare path, for more steps unless a target has its own `decompose`."""
    k, m = decompose(x)
    has_fields = is_regular(x)
    return select(has_fields, copysign(m * 0.5, x), x), select(has_fields, to_integer(k) + 1, 0)


@primitive
def split_any(x: Lanes, lowest: float) -> tuple[Lanes, Lanes]:
    """`split` for every x. Where log(x) is infinite, so is k, and where it is NaN, so is k + m."""
    k, m = split(x, lowest)

    def subnormal() -> tuple[Lanes, Lanes]:
        whole, normal = decompose(x)
        k, m = split(normal, lowest)
        return whole + k, m

    def general() -> tuple[Lanes, Lanes]:
        return amend((special_log(x), m), is_subnormal(x) & (x > 0), subnormal)

    return amend((k, m), ~is_positive_normal(x), general)


def special_log(x: Lanes) -> Lanes:
    """log(x) where it is not finite."""
    return select(x == 0, -math.inf, select(x < 0, math.nan, x))
