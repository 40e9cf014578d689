"""Sums of numbers that are held as logarithms, and the logistic function with its inverse."""

import math

from mathkern.formats import FLOAT64, SHORT, Format
from mathkern.kernels.declaration import Kernel, kernel
from mathkern.kernels.halves import evaluate_in, from_short
from mathkern.kernels.inverse_hyperbolic import log_of_ratio, plus_log_of_power
from mathkern.lanes import (
    Lanes,
    Mask,
    amend,
    copysign,
    exponent,
    fma,
    is_nan,
    is_positive_normal,
    mantissa,
    maximum,
    minimum,
    narrow,
    select,
)
from mathkern.lanes.halves import nearest
from mathkern.lanes.rare import out_of_line
from mathkern.numerics import logarithm
from mathkern.numerics.coefficients import load
from mathkern.numerics.exponential import exp2_parts, exp_parts
from mathkern.numerics.hilo import (
    HiLo,
    exact_sum,
    ordered_fma,
    ordered_sum,
    rounded_quotient,
    select_pair,
)

DATA = load("logspace")

SHORT_ERROR = 2.0**-20
"""In SHORT lanes `logaddexp` and `logaddexp2` err by less than this share of the larger term."""


@kernel(registers=8, screened=True)
def softplus(x: Lanes) -> Lanes:
    """max(x, 0) + log1p(exp(-|x|))."""
    return _log_of_sum(maximum(x, 0), minimum(x, 0), HiLo.of(-abs(x)), base_two=False)


def _sum_halves(log_of_sum: Kernel, format: Format) -> Kernel:
    """Where cancellation would bring SHORT lanes' error to 1/8 ULP, float64 is used."""

    def closer(x: Lanes, y: Lanes) -> tuple[Lanes]:
        return (narrow(*evaluate_in(FLOAT64, log_of_sum, x, y)),)

    def body(x: Lanes, y: Lanes) -> Lanes:
        result, name = from_short(log_of_sum, x, y), f"settle.{log_of_sum.body.__name__}"
        cancels = abs(result) < maximum(x, y) * (-16 * SHORT_ERROR / format.epsilon)
        return nearest(amend(result, cancels, lambda: out_of_line(name, closer, x, y)[0]), format)

    # The only exact zero is log2(1/2 + 1/2).
    return Kernel(body, log_of_sum.registers, underflows=lambda x, y: x != y)


def _has_tiny_term(x: Lanes, y: Lanes) -> Mask:
    """Only then is a zero result an underflow, and not the cancellation that the bound allows."""
    return minimum(abs(x), abs(y)) < x.format.min_normal


@kernel(registers=8, screened=True, underflows=_has_tiny_term, halves=_sum_halves)
def logaddexp(x: Lanes, y: Lanes) -> Lanes:
    """max(x, y) + log1p(exp(-|x - y|)), with the difference in hi/lo form."""
    return _log_of_sum(*_in_order(x, y), base_two=False)


@kernel(registers=8, screened=True, underflows=_has_tiny_term, halves=_sum_halves)
def logaddexp2(x: Lanes, y: Lanes) -> Lanes:
    """max(x, y) + log2(e)*log1p(2**-|x - y|), with the difference in hi/lo form."""
    return _log_of_sum(*_in_order(x, y), base_two=True)


def _in_order(x: Lanes, y: Lanes) -> tuple[Lanes, Lanes, HiLo]:
    larger, other = maximum(x, y), minimum(y, x)  # a NaN is in one of them
    return larger, other, exact_sum(other, -larger)


def _log_of_sum(larger: Lanes, other: Lanes, gap: HiLo, base_two: bool) -> Lanes:
    """larger + log(1 + b**gap), for gap <= 0, with the logarithm in the same base b."""
    power = exp2_parts if base_two else exp_parts

    def in_base(natural: HiLo) -> HiLo:
        if not base_two:
            return natural
        return natural * HiLo.constant(larger, logarithm.DATA["log2_of_e"][larger.format])

    is_near = gap.hi > -_reach(larger) * (1 if base_two else math.log(2))
    parts = power(select_pair(is_near, gap, HiLo.of(larger.like(0.0))))
    head = parts.step.scaled_head()
    increase = in_base(_log1p(ordered_fma(head, parts.excess, head)))
    total = exact_sum(larger, increase.hi).plus_small(increase.lo).rounded()
    # Two halves make log2(1), which is exactly 0. SHORT lanes leave all cancellation to float64.
    if base_two and larger.format is not SHORT:
        total = select(gap.hi == 0, larger + 1, total)

    def far_apart() -> Lanes:
        # Here log1p(e) is e, and its rounding costs up to 1.7 ULP of the scale if the sum cancels.
        # The gap is NaN for a NaN, and for two like infinities.
        parts = power(gap)
        increase = parts.step.scale(in_base(parts.mantissa).rounded())
        return larger + select(is_nan(gap.hi), other, increase)

    return amend(total, ~is_near, far_apart)


def _log1p(ratio: HiLo) -> HiLo:
    """For a ratio from 0 to 1."""
    if ratio.hi.format is SHORT:
        return HiLo.of(logarithm.short_log1p(ratio.hi, DATA["short_series"]))
    s, tail = logarithm.half_log1p(ratio.hi, ratio.lo, DATA["series"])
    return HiLo(s + s, tail, normalized=False)


def _reach(x: Lanes) -> int:
    """Down to 2**-reach the square of a ratio is normal. Long before, 1 + ratio rounds to 1."""
    return -x.format.min_exponent // 2 - 2


@kernel(registers=8, screened=True)
def expit(x: Lanes) -> Lanes:
    """1/(1 + exp(-x)), with the sum in hi/lo form and one corrected division."""
    unusual = ~(abs(x) < _reach(x) * math.log(2))
    parts = exp_parts(-amend(x, unusual, lambda: x.like(0.0)))
    head = parts.step.scaled_head()
    leading = ordered_sum(maximum(head, 1), minimum(head, 1))
    total = HiLo(leading.hi, fma(head, parts.excess, leading.lo), normalized=False)
    quotient = rounded_quotient(HiLo.of(x.like(1.0)), total, total.rounded())
    return amend(quotient, unusual, lambda: exp_parts(minimum(x, 0)).rounded_anywhere())


@kernel(screened=True)
def logit(x: Lanes) -> Lanes:
    """2*arctanh(2x - 1), worked from the distance to the nearer end, which is exact."""
    format = x.format
    distance = minimum(x, 1 - x)
    unusual = ~is_positive_normal(distance)
    stand_in_binade = -format.precision  # from here down, logit(x) is log(x)

    def normalized() -> Lanes:
        return distance * 2.0**format.precision

    moderate = amend(distance, unusual, lambda: mantissa(normalized()) * 2.0**stand_in_binade)
    below = moderate + moderate
    size = log_of_ratio(1 - below, below, lambda weight: fma(-weight, below, 1))

    def general() -> Lanes:
        shift = (format.precision + stand_in_binade) - exponent(normalized())
        limit = select(distance == 0, x.like(math.inf), math.nan)
        return select(distance > 0, plus_log_of_power(size, shift), limit)

    return copysign(amend(size, unusual, general), x - 0.5)
