"""The error function, its complement and inverse, and the normal distribution."""

import math

from mathkern.kernels.declaration import kernel
from mathkern.lanes import Lanes, amend, copysign, fma, is_between, is_nan, minimum, select
from mathkern.numerics.coefficients import Entry, load
from mathkern.numerics.exponential import Exponential, exp_parts
from mathkern.numerics.hilo import HiLo
from mathkern.numerics.logarithm import log_complement
from mathkern.numerics.piecewise import Pieces, reach

DATA = load("error")


@kernel(screened=True)
def erf(x: Lanes) -> Lanes:
    """erf(x) = min(x, knee) + p(x), with the knee just below 1 and p a piecewise polynomial.

    p is at most a sixth of the result, so plain arithmetic is enough for it.
    """
    (knee,) = DATA["erf_knee"][x.format]
    size = minimum(abs(x), reach(DATA["erf"], x.format))
    correction = Pieces.of(DATA["erf"], size).expand(size).rounded()
    return copysign(minimum(size, knee) + correction, x)


@kernel(registers=8, screened=True)
def erfc(x: Lanes) -> Lanes:
    """erfc(x) = exp(g(x) - x**2), with g a piecewise polynomial, and erfc(-x) = 2 - erfc(x)."""
    return _tail(x, DATA["erfc_near"], DATA["erfc_far"], decay=1.0, at_zero=1.0)


@kernel(registers=8, screened=True)
def ndtr(x: Lanes) -> Lanes:
    """ndtr(-x) = exp(g(x) - x**2/2)/2, with g a piecewise polynomial, and ndtr(x) = 1 - ndtr(-x).

    It has tables of its own: rounding x/sqrt(2) for erfc would cost x**2 ULP.
    """
    return _tail(-x, DATA["ndtr_near"], DATA["ndtr_far"], decay=0.5, at_zero=0.5)


def _tail(x: Lanes, near: Entry, far: Entry, decay: float, at_zero: float) -> Lanes:
    """at_zero * erfc(x*sqrt(decay)). Within the reach of `near`, results are normal."""

    def far_out() -> Lanes:
        y = _gaussian(minimum(abs(x), reach(far, x.format)), far, decay)
        return y.step.scale(y.rounded_mantissa() * at_zero)

    def beyond() -> Lanes:
        is_far = (x > reach(near, x.format)) & (x < reach(far, x.format))
        return amend(select(is_nan(x), x, 0.0), is_far, far_out)

    y = _gaussian(minimum(abs(x), reach(near, x.format)), near, decay)
    signed = copysign(at_zero, x)
    reflected = fma(signed, y.step.scale_normal(y.rounded_mantissa()), at_zero - signed)
    return amend(reflected, ~(x <= reach(near, x.format)), beyond)


def _gaussian(x: Lanes, table: Entry, decay: float) -> Exponential:
    """exp(g(x) - decay*x**2), for x >= 0 and the g of this table."""
    g = Pieces.of(table, x).expand(x)
    rate = x * -decay
    power = fma(rate, x, g.rounded())
    if not x.format.compensated:
        return exp_parts(power)
    # g.value.hi is short enough for this difference to be exact. The large terms then cancel
    # within one FMA, which leaves about -t*slope and rounds at 1/8 ULP of the result.
    left_over = fma(g.t, g.slope, fma(rate, x, g.value.hi - power))
    return exp_parts(HiLo(power, left_over + g.value.lo))


@kernel(registers=8, screened=True)
def erfinv(x: Lanes) -> Lanes:
    """erfinv(x) = x * p(w), with w = -log(1 - x**2) and p a piecewise polynomial.

    p grows only as sqrt(w), so sixteen pieces reach the last float below 1. An error in w
    moves p by a quarter of it at most, so w needs no relative accuracy near 0.
    """
    size = abs(x)
    w = -log_complement(size)
    p = Pieces.of(DATA["erfinv"], w.rounded()).expand(w)
    ordinary = fma(size, p.value.hi, size * p.rest())

    def tiny() -> Lanes:
        # x is scaled up, or the low part of its product would be lost to underflow.
        boost = 2.0**x.format.precision
        hi, lo = DATA["erfinv_slope"][x.format]
        return fma(size * boost, hi, size * boost * lo) * (1 / boost)

    def general() -> Lanes:
        limit = select(size == 1, x.like(math.inf), math.nan)
        return amend(limit, size < x.format.epsilon, tiny)

    return copysign(amend(ordinary, ~is_between(size, x.format.epsilon, 1), general), x)
