"""Rational functions of exp(x) or expm1(x). None magnifies their error, so their bounds hold."""

from dataclasses import replace
from functools import partial

from mathkern.lanes import Lanes, minimum
from mathkern.numerics.hilo import HiLo, exact_sum
from mathkern.numerics.multiword import Multiword
from mathkern.numerics.multiword_series import Exponential
from mathkern.precision.methods.exponential import (
    SATURATED,
    exp_of,
    expm1_of,
    inverse_power,
)
from mathkern.precision.nearest import Estimate, Midpoint, clamped, method

TANH_SATURATED = 20.0
SINH, COSH = range(2)
"""Their places in `sinh_and_cosh`."""


def _excess(which: int, midpoint: Midpoint, x: Lanes) -> Multiword:
    power = Exponential.of(Multiword.of(x))
    return power.sinh_and_cosh()[which] - midpoint.over(power.n - 1)


def _tanh_excess(midpoint: Midpoint, x: Lanes) -> Multiword:
    sinh, cosh = Exponential.of(Multiword.of(x)).sinh_and_cosh()
    return sinh - cosh * midpoint.over()


def _parts(estimate: Estimate) -> tuple[HiLo, Lanes]:
    """The value, and what stands for 1 beside it."""
    assert estimate.exponent is not None
    return estimate.value.normalize(), inverse_power(estimate.exponent)


def _plus(a: HiLo, b: Lanes) -> HiLo:
    """For positive terms."""
    total = exact_sum(a.hi, b)
    return HiLo(total.hi, total.lo + a.lo)


@method(partial(_excess, SINH), tame=clamped(0, SATURATED))
def sinh(x: Lanes) -> Estimate:
    """(e + e/(e + 1))/2, with e = expm1(x)."""
    estimate = expm1_of(x)
    e, one = _parts(estimate)
    twice = e.plus_smaller((e / _plus(e, one)).scaled(one))
    return replace(estimate, value=twice.scaled(0.5), sign=None)


@method(partial(_excess, COSH), tame=clamped(0, SATURATED))
def cosh(x: Lanes) -> Estimate:
    """(e + 1/e)/2, with e = exp(x)."""
    estimate = exp_of(x)
    e, one = _parts(estimate)
    return replace(estimate, value=e.plus_smaller(HiLo.of(one * one) / e).scaled(0.5))


@method(_tanh_excess, tame=clamped(0, TANH_SATURATED))
def tanh(x: Lanes) -> Estimate:
    """e/(e + 2), with e = expm1(2x)."""
    estimate = expm1_of(minimum(x, TANH_SATURATED) * 2)
    e, one = _parts(estimate)
    return Estimate(e / _plus(e, one * 2), estimate.error)
