"""Sums of numbers that are held as logarithms, the logistic function, and their relatives."""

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
    scale_near_one,
    select,
)
from mathkern.lanes.halves import nearest
from mathkern.lanes.rare import out_of_line
from mathkern.numerics import logarithm
from mathkern.numerics.coefficients import load
from mathkern.numerics.exponential import Exponential, exp2_parts, exp_parts, expm1_parts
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
    size = abs(x)
    is_near = size < _reach(x) * math.log(2)
    # Below 1/4 a step in x moves the result less than its rounding errors do. Spacing x as at 1/4
    # keeps it monotonic, and adds 0.14 ULP to a budget of 0.85.
    gap = select(is_near, (0.5 - size) - 0.5 if x.format.compensated else -size, 0.0)
    total = _near_sum(select(x > 0, -gap, 0.0), HiLo.of(gap))
    return amend(total, ~is_near, lambda: _far_sum(maximum(x, 0), x, HiLo.of(-size), ~is_near))


@kernel(registers=8, screened=True)
def log_expit(x: Lanes) -> Lanes:
    """-softplus(-x)."""
    mirrored: Lanes = softplus(-x)
    return -mirrored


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
    return _log_of_sum(x, y, base_two=False)


@kernel(registers=8, screened=True, underflows=_has_tiny_term, halves=_sum_halves)
def logaddexp2(x: Lanes, y: Lanes) -> Lanes:
    """max(x, y) + log2(e)*log1p(2**-|x - y|), with the difference in hi/lo form."""
    return _log_of_sum(x, y, base_two=True)


def _log_of_sum(x: Lanes, y: Lanes, base_two: bool) -> Lanes:
    larger, other = maximum(x, y), minimum(y, x)  # a NaN is in one of them
    gap = exact_sum(other, -larger)
    is_near = gap.hi > -_reach(x) * _log_of_two(base_two)
    total = _near_sum(larger, select_pair(is_near, gap, HiLo.of(x.like(0.0))), base_two)
    # Two halves make log2(1), which is exactly 0. SHORT lanes leave all cancellation to float64.
    if base_two and x.format is not SHORT:
        total = select(gap.hi == 0, larger + 1, total)
    return amend(total, ~is_near, lambda: _far_sum(larger, other, gap, ~is_near, base_two))


def _near_sum(larger: Lanes, gap: HiLo, base_two: bool = False) -> Lanes:
    """larger + log(1 + b**gap), for gap <= 0, with the logarithm in the same base b.

    The power costs 0.15 ULP of the second term, its logarithm 0.2 and the last rounding 0.5, which
    makes 0.85 unless the terms cancel.
    """
    parts = (exp2_parts if base_two else exp_parts)(gap)
    head = parts.step.scaled_head()
    return _plus(larger, _log1p(ordered_fma(head, parts.excess, head)), base_two)


def _far_sum(larger: Lanes, other: Lanes, gap: HiLo, is_far: Mask, base_two: bool = False) -> Lanes:
    """The same where log1p(e) is e. A subnormal sum is rounded again, for 0.85/2 + 0.5 = 0.93."""
    format = larger.format

    def tiny_sum() -> Lanes:
        shift = 2 * format.precision  # scaled up by this, no low part that matters underflows
        parts = (exp2_parts if base_two else exp_parts)(gap)
        unit = scale_near_one(larger.like(1.0), parts.step.n + shift)
        return _plus(larger * 2.0**shift, parts.mantissa.scaled(unit), base_two) * 2.0**-shift

    alone = larger + select(is_nan(gap.hi), other, 0.0)  # for a NaN, or two like infinities
    vanishing = (math.log2(format.min_subnormal) - 2) * _log_of_two(base_two)
    return amend(alone, is_far & (gap.hi > vanishing) & (abs(larger) < 1), tiny_sum)


def _plus(larger: Lanes, increase: HiLo, base_two: bool) -> Lanes:
    """Adds a natural logarithm to one in either base, and rounds once."""
    if base_two:
        increase *= HiLo.constant(larger, logarithm.DATA["log2_of_e"][larger.format])
    return exact_sum(larger, increase.hi).plus_small(increase.lo).rounded()


def _log_of_two(base_two: bool) -> float:
    return 1.0 if base_two else math.log(2)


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
    # The last rounding costs 0.5 ULP, the exponential 0.15, and the roundings in a correction of
    # 4.5% at most 0.2, which makes 0.85.
    unusual = ~(abs(x) < _reach(x) * math.log(2))
    parts = exp_parts(-amend(x, unusual, lambda: maximum(-x, 0)))  # far out, it is the result
    head = parts.step.scaled_head()
    leading = ordered_sum(maximum(head, 1), minimum(head, 1))
    total = HiLo(leading.hi, fma(head, parts.excess, leading.lo), normalized=False)
    quotient = rounded_quotient(HiLo.of(x.like(1.0)), total, total.rounded())
    return amend(quotient, unusual, parts.rounded_anywhere)


@kernel(screened=True)
def exprel(x: Lanes) -> Lanes:
    """expm1(x) in hi/lo form, and one corrected division."""
    # The last rounding costs 0.5 ULP. The low part is 4.5% at most: the roundings in it cost 0.15
    # and those in the correction 0.2, which makes 0.85.
    negligible = x.format.epsilon / 16
    x = select(abs(x) < negligible, negligible, x)
    step, s, e = expm1_parts(x)
    base = exact_sum(s, -1.0)
    numerator = ordered_fma(s, e.hi, base.hi).plus_small(fma(s, e.lo, base.lo))

    def far_from_zero() -> Lanes:
        growth = Exponential(step, e.rounded()).mantissa
        return select(x < 0, -1 / x, step.scale(rounded_quotient(growth, HiLo.of(x), x)))

    return amend(rounded_quotient(numerator, HiLo.of(x), x), step.is_extreme(), far_from_zero)


@kernel(screened=True)
def logit(x: Lanes) -> Lanes:
    """2*arctanh(2x - 1), worked from the distance to the nearer end, which is exact."""
    # The last rounding costs 0.5 ULP, the series with its roundings 0.2, and the quotient's
    # correction 0.2, which makes 0.9. The distance and the numerator are exact.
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
